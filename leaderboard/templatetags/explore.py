"""Tags for pages whose whole state is in their address."""

from typing import Any

import orjson
from django import template
from django.http import QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
def carry(query: QueryDict, *names: str) -> SafeString:
    """Hidden fields that keep those parts of the address which have no control on the page."""
    kept = ((name, value) for name in names for value in query.getlist(name))
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', kept)


@register.simple_tag
def chart(name: str, figure: dict[str, Any], description: str) -> SafeString:
    """A figure for `charts.js`. Its frame outlives a swap, so that Plotly redraws in place."""
    return format_html(
        '<div class="chart" id="{0}" role="img" aria-label="{1}" hx-preserve></div>'
        '<data hidden data-chart="{0}" value="{2}"></data>',
        name,
        description,
        orjson.dumps(figure, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
    )
