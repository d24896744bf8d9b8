"""Judging for a command: with progress shown, and a detector's failure told in one line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mashq.management.progress import prepare, progress_bar
from matches.cases import Case, Verdict
from matches.detectors import Detector
from matches.detectors.errors import DetectorError
from matches.judging import judge
from roster.errors import Refused

BATCH = 32


@contextmanager
def failures_told() -> Iterator[None]:
    try:
        yield
    except DetectorError as error:
        raise Refused(str(error)) from error


def judged(detector: Detector, cases: Sequence[Case]) -> Iterator[Verdict]:
    with failures_told():
        prepare(detector)
        with progress_bar() as bar:
            task = bar.add_task("Scoring", total=len(cases))
            for start in range(0, len(cases), BATCH):
                verdicts = judge(detector, cases[start : start + BATCH])
                bar.advance(task, len(verdicts))
                yield from verdicts
