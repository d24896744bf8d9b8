"""Judges a board's stored answers with another detector, into a new board. No agent is called."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from matches.cases import Case, Verdict
from matches.detector_versions import DetectorSpec, detector_of
from matches.detectors import Detector
from matches.judging import judge
from matches.models import Answer, Board, Purpose, Round, Run, Task
from matches.runs import briefs_of
from matches.tasks.importing import check_slug
from roster.errors import Refused
from tournaments.board_copy import Verdicts, copy_rounds, copy_tournaments, new_board

BATCH = 32

Advance = Callable[[int, int], None]
"""Told how many answers have been judged, and how many there are."""


@dataclass(frozen=True)
class Rescored:
    board: Board
    rounds: int
    answers: int
    """Those judged again, which leaves out the non-answers."""
    rounds_in_play: int
    """Left behind, since they were not over."""


def rescore(
    old: Board,
    slug: str,
    choice: DetectorSpec,
    prepare: Callable[[Detector], None] = lambda detector: detector.prepare(),
    advance: Advance = lambda done, total: None,
) -> Rescored:
    """All or nothing. Call it outside a transaction, which scoring would hold for too long."""
    check_slug(slug, "The new board's name")
    _require_free(slug)
    board = new_board(old, slug, choice)
    detector = detector_of(board)
    board.detector_version = detector.version
    played = list(old.rounds.filter(purpose=Purpose.RATED).order_by("id"))
    rounds = [round_ for round_ in played if round_.over]
    runs = _runs_of(old, rounds)
    _require_judgeable(old, rounds, choice)
    prepare(detector)
    verdicts = _judge_all(detector, old, runs, advance)
    with transaction.atomic():
        _save(board)
        copy_tournaments(old, board, copy_rounds(board, runs, verdicts))
    return Rescored(board, len(rounds), len(verdicts), len(played) - len(rounds))


def _require_free(slug: str) -> None:
    if Board.objects.filter(slug=slug).exists():
        raise _taken(slug)


def _taken(slug: str) -> Refused:
    return Refused(f"There is already a board {slug}. Choose another name for the new one.")


def _save(board: Board) -> None:
    if board.judge and board.judge.pk is None:
        board.judge.save()
    try:
        board.save()
    except IntegrityError:
        raise _taken(board.slug) from None


def _runs_of(old: Board, rounds: Iterable[Round]) -> dict[Round, list[Run]]:
    """Read once, so that what ends on the old board meanwhile is neither judged nor copied."""
    by_round = defaultdict(list)
    for run in Run.objects.filter(round__board=old).order_by("id"):
        by_round[run.round_id].append(run)
    return {round_: by_round[round_.id] for round_ in rounds}


def _require_judgeable(old: Board, rounds: Sequence[Round], choice: DetectorSpec) -> None:
    if old.imported:
        raise Refused(f"The board {old} holds imported results, without passages to judge by.")
    if not rounds:
        raise Refused(f"The board {old} has no finished round to score again.")
    if choice.needs_answers:
        used = {task_id for round_ in rounds for task_id in round_.task_ids}
        tasks = Task.objects.filter(task_set=old.task_set).values_list("id", "key", "answers")
        if bare := [key for id_, key, answers in tasks if id_ in used and not answers]:
            raise Refused(
                f"The detector {choice.name!r} needs reference answers, which {len(bare):,} of "
                f"the tasks played on {old} lack, such as {bare[0]!r}."
            )


def _judge_all(
    detector: Detector, old: Board, runs: Mapping[Round, Sequence[Run]], advance: Advance
) -> Verdicts:
    total = sum(_valid_answers(each).count() for each in runs.values())
    verdicts: dict[tuple[int, int], Verdict] = {}
    for round_, each in runs.items():
        cases = _cases(old, round_, each)
        places = list(cases)
        for start in range(0, len(places), BATCH):
            batch = places[start : start + BATCH]
            found = judge(detector, [cases[place] for place in batch], skip_invalid=True)
            verdicts.update(zip(batch, found, strict=True))
            advance(len(verdicts), total)
    return verdicts


def _cases(old: Board, round_: Round, runs: Sequence[Run]) -> dict[tuple[int, int], Case]:
    """By run and task. In order of task, so that each passage is analysed once."""
    briefs = dict(zip(round_.task_ids, briefs_of(old, round_.task_ids), strict=True))
    rows = _valid_answers(runs).order_by("task", "run").values_list("run", "task", "text")
    return {(run, task): Case(briefs[task], text) for run, task, text in rows}


def _valid_answers(runs: Sequence[Run]) -> QuerySet[Answer]:
    return Answer.objects.filter(run__in=runs, valid=True, task__withdrawn=False)
