"""What every detector offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

from matches.cases import Case, Verdict

RECIPE = 3
"""Raise this with any change to the checks, grading, features or models that moves an H-Score."""

Progress = Callable[[str, int, int], None]
"""Told what is being downloaded, the bytes done and the bytes in all."""


class Detector(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever scores would. Reading it loads no model."""

    def prepare(self, progress: Progress | None = None) -> None:
        """Download and load what scoring needs. Scoring does so itself if this was not called."""

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        """A verdict for each case, whatever the others are. Validity is not its concern.

        Raises if it cannot score: an error is never turned into a score.
        """
