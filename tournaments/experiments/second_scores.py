"""Scores an experiment's answers again, with a detector that its agents never saw."""

from collections.abc import Iterator

from django.db.models import QuerySet

from matches import scoring
from matches.cases import Case
from matches.detectors import Detector
from matches.judging import judge
from matches.models import Answer, Run
from matches.runs import briefs_of
from tournaments.experiments.design import Design
from tournaments.models import SecondScore


def unscored(design: Design) -> QuerySet[Run]:
    return design.finished_runs().exclude(second_scores__detector=design.second_version)


def score_again(design: Design, detector: Detector) -> Iterator[Run]:
    """Yields each run as it is saved. An answer that several agents gave is scored once."""
    known: dict[Case, tuple[float, bool]] = {}
    trial = None
    for run in unscored(design).select_related("round__board").order_by("round__name", "id"):
        if run.round.name != trial:
            trial, known = run.round.name, {}
        cases = _cases(run)
        new = [case for case in cases.values() if case not in known]
        verdicts = judge(detector, new, skip_invalid=True)
        known |= {case: (v.h, v.valid) for case, v in zip(new, verdicts, strict=True)}
        measures = scoring.unpack(run.measures).copy()
        for position, case in cases.items():
            measures[position, [scoring.H, scoring.VALID]] = known[case]
        SecondScore.objects.get_or_create(
            run=run, detector=design.second_version, defaults={"measures": scoring.pack(measures)}
        )
        yield run


def _cases(run: Run) -> dict[int, Case]:
    """Its valid answers, by position. A non-answer stays one."""
    tasks = run.round.task_ids
    texts = dict(
        Answer.objects.filter(run=run, valid=True, task__withdrawn=False).values_list(
            "task", "text"
        )
    )
    briefs = briefs_of(run.round.board, tasks)
    return {at: Case(briefs[at], texts[task]) for at, task in enumerate(tasks) if task in texts}
