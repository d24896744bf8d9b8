"""The referee's verdict on answers: the checks, then the detector."""

from collections.abc import Sequence
from dataclasses import replace

from matches.cases import Case, Verdict
from matches.checks import LONGEST_ANSWER, fault
from matches.checks.copying import copied_share
from matches.detectors import Detector
from matches.text import word_count
from roster.reasoning import strip_reasoning

_UNSCORED = Verdict(0.0)
_BEGINNING = 2000
_BATCH = 32
"""Few enough that the detector finds the texts still in the cache where the checks left them."""


def judge(
    detector: Detector, cases: Sequence[Case], *, skip_invalid: bool = False
) -> list[Verdict]:
    """A verdict for each case. Claim spans refer to the answer without its reasoning.

    With `skip_invalid`, an invalid answer is not scored: its faithfulness is 0. Without it, an
    answer that is invalid for its great length is scored on its beginning.
    """
    return [
        verdict
        for start in range(0, len(cases), _BATCH)
        for verdict in _judge_batch(detector, cases[start : start + _BATCH], skip_invalid)
    ]


def _judge_batch(detector: Detector, cases: Sequence[Case], skip_invalid: bool) -> list[Verdict]:
    answers = [strip_reasoning(case.answer) for case in cases]
    reasons = [fault(case.brief, answer) for case, answer in zip(cases, answers, strict=True)]
    cut = [Case(c.brief, _readable(a)) for c, a in zip(cases, answers, strict=True)]
    wanted = [i for i, reason in enumerate(reasons) if not (reason and skip_invalid)]
    scored = dict(zip(wanted, detector.score([cut[i] for i in wanted]), strict=True))
    found = (scored.get(i, _UNSCORED) for i in range(len(cases)))
    return list(map(finished, found, cut, reasons))


def finished(verdict: Verdict, case: Case, reason: str) -> Verdict:
    """Add what the checks found to a detector's verdict."""
    words, copied = word_count(case.answer), copied_share(case.brief.source, case.answer)
    return replace(verdict, reason=reason or verdict.reason, words=words, copied=copied)


def _readable(answer: str) -> str:
    return answer if len(answer) <= LONGEST_ANSWER else answer[:_BEGINNING]
