"""Turns answers that were recorded elsewhere into a scored board."""

from collections.abc import Mapping

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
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
from mashq.python_api.judged import check_budget
from mashq.python_api.results import Ranking
from mashq.python_api.scoring import finish, left_to_score
from mashq.python_api.session import workflow
from matches.detector_versions import DetectorSpec
from matches.files.answers import RECORDED_COLUMNS
from tournaments.files import answers_import
from tournaments.files.answers_file import read_recording


@workflow
def import_answers(
    rows: Rows,
    board: str,
    detector: str | DetectorSpec | None = None,
    *,
    judge: Keys | None = None,
    rubric: Rubric | None = None,
    agent: str = "",
    public: bool | None = None,
    hidden: bool = False,
    budget: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "",
    notify: Notify = to_stderr,
) -> Ranking:
    """Score answers that were recorded elsewhere, and return the standings of their agents.

    Called again, it adds only what is new, and resumes the scoring.

    Args:
        rows: Files, a DataFrame or a list of rows, with `agent`, `source` and `answer`, and
            optionally `question`, `answers`, `tokens`, `seconds` and `usd`.
        board: The board's name. It is made if it is new.
        detector: For a new board, a detector's name.
        judge: An LLM judge's `url`, `model`, `key_env` and other endpoint keys.
        rubric: For a judge: a preset's name, or a weight for each criterion.
        agent: Who gave all the answers, if the rows do not say.
        public: Whether visitors may read the tasks and answers. A new set is private.
        hidden: Whether to keep the whole board from visitors.
        budget: The most dollars that a judge may spend.
        columns: The rows' own name for a field, as in {"answer": "output"}.
        encoding: A file's code page, if it is not Unicode.
        notify: Is given each note, such as on rows that were left out.
    """
    check_budget(budget)
    spec = detector_spec(detector, judge, rubric)
    wanted = renamed(RECORDED_COLUMNS, columns)
    recording = read_recording(answer_rows(rows, wanted, encoding, agent))
    done = answers_import.import_answers(
        recording, board, spec, public=public, hide=hidden, budget=budget
    )
    read = ", ".join(f"{field} from {column}" for field, column in recording.columns.items())
    for note in (f"Read {read}.", *done.notes):
        notify(note)
    if done.scoring:
        notify(left_to_score(done.scoring))
        finish(done.scoring)
    added = f"Added {done.added:,} answers to the board {board}, scored by {done.board.detector}."
    return Ranking(standings(done.board, StandingsQuery(done.board.weights)), added)
