"""Shows progress: as a bar on a terminal or in a notebook, and as an odd line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.utils.html import format_html
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from mashq.python_api import notebook
from mashq.python_api.session import Stopped, stopping
from matches.detectors import Detector
from roster.errors import Refused
from roster.local.hub import ModelUnavailable
from tournaments.scheduling.progress import Progress as PlayProgress
from tournaments.worker.foreground import Show

LINE_SECONDS = 10
NOTEBOOK_SECONDS = 0.2

Report = Callable[[str, int, int], None]
"""Is told what is going on, or "" for nothing, then how much is done and how much there is."""


@contextmanager
def showing(unit: str, first_line: float = LINE_SECONDS) -> Iterator[Report]:
    """Give a function that shows progress, and raises `Stopped` once the caller is interrupted.

    A log gets its first line after `first_line` seconds.
    """
    stop = stopping.get()
    with _in_notebook(unit) if notebook.in_notebook() else _on_stderr(unit, first_line) as draw:

        def report(doing: str, done: int, total: int) -> None:
            if stop and stop.is_set():
                raise Stopped
            draw(doing, done, total)

        yield report


@contextmanager
def _on_stderr(unit: str, first_line: float) -> Iterator[Report]:
    console, next_line = Console(stderr=True), time.monotonic() + first_line
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        disable=not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=2,
        transient=True,
    )
    task = bar.add_task("")

    def draw(doing: str, done: int, total: int) -> None:
        nonlocal next_line
        bar.update(task, description=doing, completed=done, total=total)
        (bar.start if doing else bar.stop)()
        if bar.disable and doing and time.monotonic() >= next_line:
            next_line = time.monotonic() + LINE_SECONDS
            console.out(f"{doing}: {done} of {total} {unit}", highlight=False)

    try:
        yield draw
    finally:
        bar.stop()


@contextmanager
def _in_notebook(unit: str) -> Iterator[Report]:
    output, next_draw = None, 0.0

    def draw(doing: str, done: int, total: int) -> None:
        nonlocal output, next_draw
        if not doing or time.monotonic() < next_draw:
            return
        next_draw = time.monotonic() + NOTEBOOK_SECONDS
        text = f"{doing}: {done:,} of {total:,} {unit}"
        bar = format_html('<progress value="{}" max="{}"></progress> {}', done, total, text)
        formats = {"text/plain": text, "text/html": bar}
        if output:
            output.update(formats, raw=True)
        else:
            output = notebook.display(formats, display_id=True)

    try:
        yield draw
    finally:
        if output:
            output.update({"text/plain": ""}, raw=True)


def prepare(detector: Detector) -> None:
    with showing("MB") as report:
        try:
            detector.prepare(lambda what, done, total: report(what, done // 10**6, total // 10**6))
        except ModelUnavailable as error:
            raise Refused(str(error)) from error


@contextmanager
def showing_play() -> Iterator[Show]:
    """Show tournaments as they play."""
    with showing("answers", first_line=0) as report:

        def show(now: PlayProgress) -> None:
            report((now.status or now.name) if now.playing else "", now.answered, now.total)

        yield show
