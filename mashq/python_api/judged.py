"""Judges loose answers, with progress shown, a judge budgeted, and a failure in one line."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from leaderboard.templatetags.figures import dollars
from mashq.python_api.progress import prepare, showing
from matches.cases import Case, Verdict
from matches.detector_versions import DetectorSpec
from matches.detectors import batch_size
from matches.detectors.errors import DetectorError
from matches.detectors.judge_spend import JudgeSpend, OverBudget
from matches.detectors.llm_judge import LlmJudge
from matches.judging import judge, screened
from matches.referee.task_result import UNMARKED
from roster.calls import Usage
from roster.errors import Refused
from roster.targets import price_of, tariff_of
from roster.wording import counted
from tournaments.scheduling.estimates import MARKS_TOKENS


def check_budget(budget: float | None) -> None:
    if budget is not None and not 0 < budget < math.inf:
        raise Refused("The budget must be a number of dollars above 0.")


def estimate(spec: DetectorSpec, cases: Sequence[Case]) -> str:
    """Say what judging these answers would cost."""
    detector, size = spec.detector(), f"There are {len(cases):,} answers to score."
    if not (spec.judge and isinstance(detector, LlmJudge)):
        return f"{size} The detector {spec.name} runs on this machine, and costs nothing."
    ballots = {detector.ballot(screened(case)[0]) for case in cases}
    prompts = [ballot.prompt(None) for ballot in ballots if ballot.keys]
    usage = [Usage(len(each.system + each.text) // 4, MARKS_TOKENS) for each in prompts]
    price = price_of(spec.judge)
    usd = dollars(sum(map(price.dollars, usage))) if price else "an unknown price"
    return f"{size} The judge needs about {counted(len(prompts), 'call')}, at {usd}."


def judged(
    spec: DetectorSpec,
    cases: Sequence[Case],
    note: Callable[[str], None],
    budget: float | None = None,
) -> Iterator[Verdict | None]:
    """Yield each verdict, or None where a judge gave no marks. `note` is told a judge's cost."""
    check_budget(budget)
    detector, spend = spec.detector(), JudgeSpend()
    if spec.judge and isinstance(detector, LlmJudge):
        if budget and not price_of(spec.judge):
            raise Refused(
                f"The price of {spec.judge.model} is unknown, so no budget can limit it. "
                f"State the judge's input price and output price."
            )
        spend = detector.spend = JudgeSpend(tariff_of(spec.judge), budget)
        note(estimate(spec, cases))
    size = batch_size(detector)
    try:
        prepare(detector)
        with showing("answers") as report:
            for start in range(0, len(cases), size):
                report("Scoring", start, len(cases))
                batch = cases[start : start + size]
                yield from map(_if_marked, judge(detector, batch))
    except OverBudget:
        assert isinstance(detector, LlmJudge)
        paid_for = list(takewhile(lambda case: detector.has_read(screened(case)[0]), batch))
        yield from map(_if_marked, judge(detector, paid_for))
        raise Refused(
            f"The judge reached its budget after the first {start + len(paid_for):,} of "
            f"{len(cases):,} answers. Nothing is stored, so another run pays for them again."
        ) from None
    except DetectorError as error:
        raise Refused(str(error)) from error
    finally:
        if spend.calls:
            usd = "an unknown price" if spend.unpriced else dollars(spend.usd)
            note(f"The judge took {spend.calls:,} calls and {spend.tokens:,} tokens, at {usd}.")


def _if_marked(verdict: Verdict) -> Verdict | None:
    return None if verdict.reason == UNMARKED else verdict
