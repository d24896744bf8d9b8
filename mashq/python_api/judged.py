"""Judges loose answers, with progress shown and a detector's failure told in one line."""

from collections.abc import Callable, Iterator, Sequence

from leaderboard.templatetags.figures import dollars
from mashq.python_api.progress import prepare, showing
from matches.cases import Case, Verdict
from matches.detector_versions import DetectorSpec
from matches.detectors import batch_size
from matches.detectors.errors import DetectorError
from matches.detectors.llm_judge import LlmJudge
from matches.judging import judge
from matches.referee.task_result import UNMARKED
from roster.errors import Refused
from roster.targets import tariff_of


def judged(
    spec: DetectorSpec, cases: Sequence[Case], note: Callable[[str], None]
) -> Iterator[Verdict | None]:
    """Yield each verdict, or None where a judge gave no marks. `note` is told what a judge cost."""
    detector = spec.detector()
    size = batch_size(detector)
    try:
        prepare(detector)
        with showing("answers") as report:
            for start in range(0, len(cases), size):
                report("Scoring", start, len(cases))
                verdicts = judge(detector, cases[start : start + size])
                yield from (None if each.reason == UNMARKED else each for each in verdicts)
    except DetectorError as error:
        raise Refused(str(error)) from error
    finally:
        if spec.judge and isinstance(detector, LlmJudge) and (replies := detector.replies):
            tokens = sum(reply.usage.total for reply in replies)
            costs = list(map(tariff_of(spec.judge).dollars, replies))
            usd = "an unknown price" if None in costs else dollars(sum(filter(None, costs)))
            note(f"The judge took {len(replies):,} calls and {tokens:,} tokens, at {usd}.")
