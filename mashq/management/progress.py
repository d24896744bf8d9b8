"""Progress on standard error: a bar on a terminal, and nothing drawn elsewhere."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from matches.detectors import Detector
from roster.errors import Refused
from roster.local.hub import ModelUnavailable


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
