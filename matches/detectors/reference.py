"""The `reference` detector asks only whether an answer gives a reference answer."""

from collections.abc import Sequence

from matches.cases import Case, Verdict
from matches.detectors.base import Detector, Progress
from matches.detectors.entailment import Entailment
from matches.languages import is_english
from matches.questions.grading import grade
from roster.local import cpu


class Reference:
    name = "reference"

    def __init__(self, model: Entailment, other_languages: Entailment, fallback: Detector) -> None:
        """`fallback` gives the scores that are shown to agents, which come without references."""
        self._model, self._other_languages = model, other_languages
        self._fallback = fallback
        self.version = fallback.version

    def prepare(self, progress: Progress | None = None) -> None:
        self._model.prepare(progress)
        self._fallback.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        return [self._verdict(case) for case in cases]

    def _verdict(self, case: Case) -> Verdict:
        if not (case.brief.answers or case.brief.unanswerable):
            return self._fallback.score([case])[0]
        model = self._model if is_english(case.brief.source) else self._other_languages
        model.prepare()
        with cpu.turn():
            return grade(case, lambda _: Verdict(1.0), model)
