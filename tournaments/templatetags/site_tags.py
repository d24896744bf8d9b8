"""Tags for the state of boards, for waiting times and for paged lists."""

from django import template
from django.template.context import RequestContext
from django.template.defaulttags import querystring

from matches import boards
from matches.detector_versions import outdated, superseded

register = template.Library()
register.filter(outdated)
register.filter(superseded)
register.filter(boards.playable)


@register.simple_tag(takes_context=True)
def page_link(context: RequestContext, parameter: str, number: int) -> str:
    """This URL at another page of one of its lists, each of which has its own parameter."""
    return querystring(context, None, **{parameter or "page": number})


@register.filter
def wait(seconds: float) -> str:
    """Roughly, in the largest unit of which there are two."""
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return "a moment"
