"""Tags for what visitors take elsewhere: files, links and previews."""

from typing import Any

from django import template
from django.conf import settings
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_block_tag
def captured(content: SafeString) -> SafeString:
    """Used with `as`, this tag lets a page's title serve twice, which a block alone cannot."""
    return content


@register.simple_tag
def site_name() -> str:
    return settings.SITE_NAME


@register.simple_tag(takes_context=True)
def site_url(context: RequestContext) -> str:
    return settings.SITE_URL or context.request.build_absolute_uri("/").removesuffix("/")


@register.simple_tag(takes_context=True)
def downloads(
    context: RequestContext, title: str, name: str, *args: Any, **more: Any
) -> SafeString:
    """Links to the URL `name` in both formats, with the page's query and `more`."""
    if context.get("published"):  # whose files are all in one place
        return SafeString()
    params = dict(context["params"].lists()) if "params" in context else {}
    params |= {key: value for key, value in more.items() if value}
    csv, json = (reverse(name, args=[*args, kind], query=params) for kind in ("csv", "json"))
    return format_html(
        '<span>{0}: <a href="{1}" rel="nofollow" aria-label="{0}, as CSV">CSV</a>'
        ' · <a href="{2}" rel="nofollow" aria-label="{0}, as JSON">JSON</a></span>',
        title,
        csv,
        json,
    )
