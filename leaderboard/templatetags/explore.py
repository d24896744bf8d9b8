"""Tags for pages whose whole state is in their address."""

from collections.abc import Sequence
from typing import Any

import orjson
from django import template
from django.http import QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from leaderboard.standings.table import Row

register = template.Library()


@register.simple_tag
def carry(params: QueryDict, *names: str) -> SafeString:
    """Hidden fields that keep those parts of the address which have no control on the page."""
    kept = ((name, value) for name in names for value in params.getlist(name))
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', kept)


@register.filter
def at_setting(address: str, setting: str) -> str:
    """Put the visitor's setting into an address that has a query of its own."""
    return address.replace("?", f"{setting}&", 1)


@register.simple_tag
def agent_options(
    rows: Sequence[Row], chosen: Row | None, without: Row | None = None
) -> SafeString:
    """The options of a list of agents, which a template loop would be slow to write."""
    listed = (row for row in rows if row is not without)
    options = ((row.agent_id, " selected" * (row is chosen), row.agent) for row in listed)
    return format_html_join("", '<option value="{}"{}>{}</option>', options)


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
