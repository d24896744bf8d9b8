"""The referee's verdict on answers: the checks, then the detector."""

from collections.abc import Sequence
from dataclasses import replace

from matches.cases import Case, Verdict
from matches.checks import LONGEST_ANSWER, fault
from matches.checks.copying import copied_share
from matches.detectors import Detector, batch_size
from matches.questions.grading import apply_abstention_rule
from matches.text import word_count
from roster.reasoning import strip_reasoning

_UNSCORED = Verdict(0.0)
_BEGINNING = 2000


def judge(
    detector: Detector, cases: Sequence[Case], *, skip_invalid: bool = False
) -> list[Verdict]:
    """A verdict for each case. Claim spans refer to the answer without its reasoning.

    With `skip_invalid`, an invalid answer is not scored: its faithfulness is 0. Without it, an
    answer that is invalid for its great length is scored on its beginning.
    """
    size = batch_size(detector)
    return [
        verdict
        for start in range(0, len(cases), size)
        for verdict in _judge_batch(detector, cases[start : start + size], skip_invalid)
    ]


def _judge_batch(detector: Detector, cases: Sequence[Case], skip_invalid: bool) -> list[Verdict]:
    cut, reasons = zip(*map(screened, cases), strict=True)
    wanted = [i for i, reason in enumerate(reasons) if not (reason and skip_invalid)]
    scored = dict(zip(wanted, detector.score([cut[i] for i in wanted]), strict=True))
    found = (scored.get(i, _UNSCORED) for i in range(len(cases)))
    return list(map(finished, found, cut, reasons))


def screened(case: Case) -> tuple[Case, str]:
    """Return the case as a detector is to read it, and why its answer is invalid, if it is."""
    answer = strip_reasoning(case.answer)
    return Case(case.brief, _readable(answer)), fault(case.brief, answer)


def finished(verdict: Verdict, case: Case, reason: str) -> Verdict:
    """Add what the checks found to a detector's verdict, and apply the rule on abstaining."""
    verdict = apply_abstention_rule(case, verdict)
    words, copied = word_count(case.answer), copied_share(case.brief.source, case.answer)
    return replace(verdict, reason=reason or verdict.reason, words=words, copied=copied)


def _readable(answer: str) -> str:
    return answer if len(answer) <= LONGEST_ANSWER else answer[:_BEGINNING]
