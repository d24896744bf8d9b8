"""Progress on standard error: a bar on a terminal, and nothing drawn elsewhere."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from matches.detectors import Detector
from roster.errors import Refused
from roster.local.hub import ModelUnavailable
from tournaments.scheduling.progress import Progress as PlayProgress
from tournaments.worker.foreground import Show

LINE_SECONDS = 10


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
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


def prepare(detector: Detector) -> None:
    with progress_bar() as bar:
        task = bar.add_task("Loading the detector", total=None)

        def show(what: str, done: int, total: int) -> None:
            bar.update(
                task, description=f"{what} (MB)", completed=done // 10**6, total=total // 10**6
            )

        try:
            detector.prepare(show)
        except ModelUnavailable as error:
            raise Refused(str(error)) from error


@contextmanager
def showing_play() -> Iterator[Show]:
    """Show tournaments as they play: as a bar on a terminal, and as an odd line in a log."""
    bar, next_line = progress_bar(), 0.0
    task = bar.add_task("")

    def show(now: PlayProgress) -> None:
        nonlocal next_line
        doing = now.status or now.name
        bar.update(task, description=doing, completed=now.answered, total=now.total)
        (bar.start if now.playing else bar.stop)()
        if bar.disable and now.playing and time.monotonic() >= next_line:
            next_line = time.monotonic() + LINE_SECONDS
            bar.console.out(f"{doing}: {now.answered} of {now.total} answers", highlight=False)

    try:
        yield show
    finally:
        bar.stop()


def stop_on_terminate() -> None:
    """Make SIGTERM stop the process as Ctrl-C does, which a background shell job would ignore."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
