"""The files of a published board: a folder of them, an archive of that, or one report."""

import gzip
import io
import json
import re
import zipfile
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import orjson
from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe

from leaderboard.export import results_file
from leaderboard.export.formats import csv_lines, with_setting
from leaderboard.publishing.page import own_standings, render_page
from leaderboard.standings.table import Standings
from matches.models import Board
from roster.errors import Refused

FOLDER = "mashq"
"""All files but the page are in here, so that none overwrites the publisher's own."""
MARK = b'<meta name="generator" content="mashq publish">'
ICON = "icon.svg"
STYLES = ("site.css", "published.css")
SCRIPTS = ("plotly/plotly.min.js", "charts.js", "published.js")
MOST_IN_REPORT = 100_000
"""A report to mail holds the measurements of up to this many answers."""

Files = dict[str, Iterable[bytes]]


def site_files(board: Board) -> Files:
    """Return each file's content by its path, with the page last."""
    table = own_standings(board)
    results = _csv(csv_lines(results_file.COLUMNS, results_file.records(board)))
    data = {**_standings_files(table), "results.csv": results}
    page = render_page(
        board,
        table,
        styles=[_path(name) for name in STYLES],
        icon=_path(ICON),
        scripts=[_path(name) for name in SCRIPTS],
        data={name: _path(name) for name in data},
    )
    files = data | {name: [_asset(name)] for name in (ICON, *STYLES, *SCRIPTS)}
    return {_path(name): content for name, content in files.items()} | {
        "README.md": [_space_card(board)],
        "index.html": [page.encode()],
    }


def report(board: Board) -> bytes:
    """Return the whole site as one page. Its measurements come without the answers' texts."""
    table = own_standings(board)
    data = {name: b"".join(content) for name, content in _standings_files(table).items()}
    if sum(row.tasks for row in table.rows) <= MOST_IN_REPORT:
        columns = [name for name in results_file.COLUMNS if name != "text"]
        results = b"".join(_csv(csv_lines(columns, results_file.records(board))))
        data["results.csv.gz"] = gzip.compress(results, compresslevel=6, mtime=0)
    page = render_page(
        board,
        table,
        single_file=True,
        styles=[_inline(name) for name in STYLES],
        icon=_data_url(_asset(ICON), "image/svg+xml"),
        scripts=[_inline(name) for name in SCRIPTS],
        data={name: _data_url(content) for name, content in data.items()},
    )
    return page.encode()


def write(board: Board, to: Path, *, single_file: bool = False) -> Path:
    """Write the site into a folder, and return its page. A report may be given a file's name."""
    page = to if single_file and to.suffix.lower() in (".html", ".htm") else to / "index.html"
    try:
        if page.exists() and MARK not in page.read_bytes():
            raise Refused(f"{page} exists, and is not a published board. Choose another place.")
        files: Files = {page.name: [report(board)]} if single_file else site_files(board)
        for name, content in files.items():
            path = page.parent / name
            if name != "README.md" or not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    file.writelines(content)
    except OSError as error:
        raise Refused(f"Cannot write {error.filename or to}: {error.strerror}.") from None
    return page


def download(board: Board, format: Literal["zip", "html"]) -> HttpResponse:
    content = report(board) if format == "html" else _zipped(site_files(board))
    headers = {"Content-Disposition": content_disposition_header(True, f"{board.slug}.{format}")}
    kind = "text/html; charset=utf-8" if format == "html" else "application/zip"
    return HttpResponse(content, content_type=kind, headers=headers)


def _zipped(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for name, content in files.items():
            with archive.open(name, "w") as file:
                file.writelines(content)
    return packed.getvalue()


def _standings_files(table: Standings) -> Files:
    rows = with_setting(table.columns, table.records(), table.query.weights, table.cost)
    return {
        "standings.csv": _csv(csv_lines(*rows)),
        "standings.json": [orjson.dumps(table.as_json(), option=orjson.OPT_INDENT_2)],
    }


def _csv(lines: Iterable[str]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # tells a spreadsheet that names are in UTF-8
    yield from map(str.encode, lines)


def _space_card(board: Board) -> bytes:
    """A Hugging Face Space reads from its README that it is a static site."""
    title = json.dumps(f"{board.slug}: {settings.SITE_NAME}")
    return f"---\ntitle: {title}\nsdk: static\n---\n\nOpen `index.html`.\n".encode()


def _path(name: str) -> str:
    return f"{FOLDER}/{Path(name).name}"


def _asset(name: str) -> bytes:
    return Path(str(finders.find(name))).read_bytes()


def _inline(name: str) -> str:
    """Return an asset's text, with nothing in it that would end its element early."""
    return mark_safe(re.sub(r"<(?=/script|!--)", r"\\x3C", _asset(name).decode(), flags=re.I))


def _data_url(content: bytes, kind: str = "application/octet-stream") -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
