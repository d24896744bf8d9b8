"""A tournament's progress on standard error: a bar on a terminal, a line now and then in a log."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress as Bar

from mashq.management.progress import progress_bar
from tournaments.models import Tournament
from tournaments.scheduling.progress import Progress, progress_of

LINE_SECONDS = 10


class Watch:
    def __init__(self, tournament: Tournament, bar: Bar) -> None:
        self._tournament = tournament
        self._bar = bar
        self._task = bar.add_task(tournament.name)
        self._next_line = 0.0

    def __call__(self) -> Progress:
        now = progress_of(self._tournament)
        doing = now.status or self._tournament.name
        self._bar.update(self._task, description=doing, completed=now.answered, total=now.total)
        if self._bar.disable and now.playing and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LINE_SECONDS
            self._bar.console.out(
                f"{doing}: {now.answered} of {now.total} answers", highlight=False
            )
        return now


@contextmanager
def watching(tournament: Tournament) -> Iterator[Watch]:
    with progress_bar() as bar:
        yield Watch(tournament, bar)


def stop_on_terminate() -> None:
    """Make SIGTERM stop the process as Ctrl-C does, which a background shell job would ignore."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
