from django import template
from django.template.context import RequestContext
from django.template.defaulttags import querystring

register = template.Library()


@register.simple_tag(takes_context=True)
def page_link(context: RequestContext, parameter: str, number: int) -> str:
    """This URL at another page of one of its lists, each of which has its own parameter."""
    return querystring(context, None, **{parameter or "page": number})
