"""Scores answers that exist already: loose ones, or those that a board has stored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction

from leaderboard.analysis import detectors
from leaderboard.standings.lookup import board_named
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from leaderboard.templatetags.figures import dollars
from mashq.python_api.inputs import (
    Keys,
    Notify,
    Rows,
    Rubric,
    answer_rows,
    detector_spec,
    renamed,
    to_stderr,
)
from mashq.python_api.judged import check_budget, judged
from mashq.python_api.progress import showing_play
from mashq.python_api.results import Ranking, Table
from mashq.python_api.session import embeddable, workflow
from matches.boards import set_hidden
from matches.cases import Case, Verdict
from matches.detector_versions import DetectorSpec
from matches.files import Row
from matches.files.answers import SCORED_COLUMNS, call_failed, case_of, other_cells, was_cut_off
from matches.judging import screened
from matches.models import Board
from matches.referee.run import SUPPORTED
from roster.errors import Refused
from roster.keys import from_environment
from roster.protocols.failures import Failure
from tournaments.models import Tournament
from tournaments.scheduling import rescoring
from tournaments.scheduling.board_copy import copy_board
from tournaments.scheduling.estimates import to_rescore
from tournaments.scheduling.progress import progress_of
from tournaments.worker.foreground import play_to_end, require_finished


@dataclass(frozen=True)
class Scored:
    """What the referee made of one row. A failed call, or one without marks, has no scores."""

    id: int | str  # the row's own, or else its number from 1
    faithfulness: float | None
    valid: bool | None
    reason: str
    h: float | None  # its faithfulness, or 0 if it is invalid
    unsupported: tuple[str, ...] = ()  # the statements that the detector doubts
    others: Mapping[str, object] = field(default_factory=dict, compare=False)  # its other cells


PRINTED = ("id", "faithfulness", "valid", "reason", "h")


@embeddable
def score(
    rows: Rows,
    detector: str | DetectorSpec | None = None,
    *,
    judge: Keys | None = None,
    rubric: Rubric | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "",
    budget: float | None = None,
    each: Callable[[Scored], object] = lambda scored: None,
    notify: Notify = to_stderr,
) -> Table[Scored]:
    """Judge answers against their sources, and return a score for each. Nothing is stored.

    Args:
        rows: Files, a DataFrame or a list of rows, with `source` and `answer`, and optionally
            `id`, `question`, `answers` and `unanswerable`. A source may be a list of chunks.
        detector: A detector's name. Without one it is "default", or "judge" if a judge is given.
        judge: An LLM judge's `url`, `model`, `key_env` and other endpoint keys.
        rubric: For a judge: a preset's name, or a weight for each criterion.
        columns: The rows' own name for a field, as in {"answer": "output"}.
        encoding: A file's code page, if it is not Unicode.
        budget: The most dollars that a judge may spend. On reaching it, this raises `Refused`.
        each: Is given every score as it is made, so that an interruption loses none.
        notify: Is told what a judge is likely to cost, and then what it did.
    """
    spec = detector_spec(detector, judge, rubric) or DetectorSpec("default")
    read, cases = read_cases(rows, spec, columns, encoding)
    verdicts = judged(spec, [case for case in cases if case], notify, budget)
    scores = []
    for number, (row, case) in enumerate(zip(read, cases, strict=True), 1):
        scores.append(_scored(_id(row, number), row, case, next(verdicts) if case else None))
        each(scores[-1])
    next(verdicts, None)  # which ends the progress bar, and says what a judge cost
    return Table(scores)


def read_cases(
    rows: Rows, spec: DetectorSpec, columns: Mapping[str, str] | None, encoding: str
) -> tuple[list[Row], list[Case | None]]:
    """Return the rows, and each one's case, or None where it holds no whole answer to judge."""
    spec.detector()  # so that a bad choice is named before the rows are read
    read = list(answer_rows(rows, renamed(SCORED_COLUMNS, columns), encoding))
    needs = spec.needs_answers
    return read, [
        None if call_failed(row) or was_cut_off(row) else case_of(row, needs_answers=needs)
        for row in read
    ]


def _id(row: Row, number: int) -> int | str:
    given = row.cells.get("id")
    if isinstance(given, int) and -(2**63) <= given < 2**64:  # which JSON can be written with
        return given
    return row.text("id") or number


def _scored(id_: int | str, row: Row, case: Case | None, verdict: Verdict | None) -> Scored:
    others = other_cells(row, *PRINTED)
    if call_failed(row):
        return Scored(id_, None, None, f"The call failed: {row.text('error')}", None, (), others)
    if case is None:
        return Scored(id_, None, False, Failure.CUT_OFF.value, 0.0, (), others)
    if verdict is None:
        return Scored(id_, None, None, "The judge gave no marks.", None, (), others)
    spans = [claim.span for claim in verdict.claims if claim.support < SUPPORTED]
    text = screened(case)[0].answer if spans else ""
    doubted = tuple(text[start:end] for start, end in spans)
    return Scored(
        id_, verdict.faithfulness, verdict.valid, verdict.reason, verdict.h, doubted, others
    )


@workflow
def rescore(
    board: str,
    detector: str | DetectorSpec | None = None,
    *,
    judge: Keys | None = None,
    rubric: Rubric | None = None,
    adopt: bool = False,
    leaders: int | None = None,
    into: str | None = None,
    budget: float | None = None,
    notify: Notify = to_stderr,
) -> Ranking:
    """Score a board's stored answers again, and return the standings by the new scores.

    No agent is called. Called again, it resumes.

    Args:
        board: The board's name.
        detector: The detector for a second opinion. Without it or a judge, the board moves to
            today's version of its own.
        judge: An LLM judge's `url`, `model`, `key_env` and other endpoint keys.
        rubric: For a judge: a preset's name, or a weight for each criterion.
        adopt: Whether the board then ranks by the new scores.
        leaders: Score only this many of the best agents.
        into: Put the scores on a closed copy of the board, with this name.
        budget: The most dollars that a judge may spend.
        notify: Is told how much is left to score.
    """
    old, spec = board_named(board), detector_spec(detector, judge, rubric)
    with rescoring_of(old, spec, adopt, leaders, into, budget) as work:
        assert work.scored_by
        if work.scored_by.judge:
            from_environment(work.scored_by.judge.key_env, "The judge's key")
        notify(left_to_score(work))
    finish(work)
    target = board_named(into or board)
    if into:
        set_hidden(target, old.hidden)
    held = f"The board {target} holds scores by {work.scored_by}"
    held += f" for {progress_of(work).total:,} answers"
    page = f"See them with: mashq standings --board {target} --scores {work.scored_by_id}"
    adopted = target.ranked_by_id == work.scored_by_id
    table = standings(target.scored_by(work.scored_by), StandingsQuery(target.weights))
    return Ranking(table, f"{held}, and ranks by them." if adopted else f"{held}. {page}")


@contextmanager
def rescoring_of(
    board: Board,
    spec: DetectorSpec | None,
    adopt: bool,
    leaders: int | None,
    into: str | None,
    budget: float | None,
) -> Iterator[Tournament]:
    """Start or resume a rescoring, inside a transaction that the caller can still roll back."""
    check_budget(budget)
    if bool(adopt) + bool(into) + (leaders is not None) > 1:
        raise Refused("Choose one of adopt, leaders and into.")
    chosen = None if leaders is None else detectors.leaders(board, leaders)
    adopt = bool(adopt or into or (spec is None and chosen is None))
    spec = spec or DetectorSpec.of(board.version)
    with transaction.atomic():
        if into:
            copies = Board.objects.filter(slug=into, previous=board, closed=True, hidden=True)
            board = copies.first() or copy_board(board, into, spec)
        yield rescoring.start(board, spec, adopt=adopt, agent_ids=chosen, budget=budget)


def left_to_score(work: Tournament) -> str:
    now = progress_of(work)
    left = f"{now.total - now.answered:,} of {now.total:,} answers are left to score."
    if judge := to_rescore(work):
        usd = "an unknown price" if judge.usd is None else dollars(judge.usd)
        return f"{left} The judge needs up to {judge.calls:,.0f} calls, at {usd}."
    return left


def finish(work: Tournament) -> None:
    with showing_play() as show:
        play_to_end(work, show)
    require_finished(work)
