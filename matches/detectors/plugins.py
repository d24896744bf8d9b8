"""Detectors from other packages, held to the contract that the shipped ones keep."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from numbers import Real

from matches.cases import Case, Claim, Verdict
from matches.detectors.base import RECIPE, Progress
from matches.detectors.errors import DetectorError

GROUP = "mashq.detectors"
LONGEST_VERSION = 50


@cache
def installed() -> dict[str, EntryPoint]:
    """By name. None of them is imported yet."""
    return {point.name: point for point in sorted(entry_points(group=GROUP), key=lambda p: p.name)}


class Plugin:
    def __init__(self, point: EntryPoint) -> None:
        """Raises ValueError if the entry point does not make a detector."""
        self.name = point.name
        with self._blamed("could not be loaded", ValueError):
            self._inner = point.load()()
            version = self._inner.version
            if not isinstance(version, str) or not 0 < len(version) <= LONGEST_VERSION:
                raise ValueError(f"its version must be text of 1 to {LONGEST_VERSION} characters")
            if not callable(self._inner.score):
                raise TypeError("its score must be a method")
        self.version = f"{RECIPE}-{version}"

    def prepare(self, progress: Progress | None = None) -> None:
        if hasattr(self._inner, "prepare"):
            with self._blamed("could not be prepared", DetectorError):
                self._inner.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        with self._blamed("failed", DetectorError):
            verdicts = list(self._inner.score(cases)) if cases else []
            if len(verdicts) != len(cases):
                raise ValueError(f"it gave {len(verdicts)} verdicts for {len(cases)} answers")
            return list(map(_checked, verdicts, cases))

    @contextmanager
    def _blamed(self, what: str, kind: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise kind(f"The detector plug-in {self.name!r} {what}. {cause}") from error


def _checked(verdict: object, case: Case) -> Verdict:
    """Rebuilt from plain numbers, since NumPy's cannot be stored as JSON."""
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it gave a {type(verdict).__name__}, not a Verdict")
    claims = tuple(
        Claim(
            _span(claim.span, case.answer),
            _share(claim.support),
            tuple(_span(span, case.brief.source) for span in claim.evidence),
        )
        for claim in verdict.claims
    )
    return Verdict(_share(verdict.faithfulness), str(verdict.reason or ""), claims)


def _share(score: object) -> float:
    if not isinstance(score, Real) or not 0 <= float(score) <= 1:
        raise ValueError(f"a score must be a number from 0 to 1, not {score!r}")
    return float(score)


def _span(span: tuple[int, int], text: str) -> tuple[int, int]:
    start, end = map(int, span)
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span {span} lies outside its text")
    return start, end
