"""Shows things in a notebook. IPython is no dependency: it is used only if it runs us."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.html import format_html, format_html_join


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def display(formats: Mapping[str, object], **options: object) -> Any:
    """Show one thing, which is given in one or more media types."""
    return sys.modules["IPython"].display.display(formats, raw=True, **options)


def html_table(rows: list[dict[str, str]], caption: str, notes: Iterable[str] = ()) -> str:
    """Each row maps headings to cells. The classes keep MathJax away from dollar signs."""
    head = format_html_join("", "<th>{}</th>", zip(rows[0] if rows else ()))
    lines = (format_html_join("", "<td>{}</td>", zip(row.values())) for row in rows)
    return format_html(
        '<div class="tex2jax_ignore mathjax_ignore"><b>{}</b>'
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>{}</div>",
        caption,
        head,
        format_html_join("", "<tr>{}</tr>", zip(lines)),
        format_html_join("", "<div><small>{}</small></div>", zip(notes)),
    )
