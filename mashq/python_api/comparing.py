"""Compares an agent with a baseline, as a gate for CI."""

from collections.abc import Iterator
from typing import Any

from leaderboard.analysis.detectors import with_scores
from leaderboard.analysis.gate import Gate, gate_by_name
from leaderboard.export.gate_report import as_markdown, as_text
from leaderboard.standings.lookup import board_named
from mashq.python_api.session import workflow
from mashq.python_api.standings import query_of
from matches.scoring import Cost


class Compared(Gate):
    """A gate's result, which prints as the command's report."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Be a table of one row, for `pandas.DataFrame`."""
        yield dict(vars(self))

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_markdown_(self) -> str:
        return as_markdown(self)


@workflow
def compare(
    board: str,
    agent: str,
    against: str,
    alpha: float | str | None = None,
    beta: float | str | None = None,
    *,
    cost: Cost | None = None,
    scores: int | str = "",
    drop: float | None = None,
) -> Compared:
    """Compare an agent with a baseline on the tasks that both finished. No agent is called.

    The result's `worse` is the gate's verdict, `gap`, `low` and `high` are the gap in Q with its
    95% interval, and `causes` are the answers that lost most, private or not.

    Args:
        board: The board's name.
        agent: An agent's name, which means its latest version, or one like "name (v2)".
        against: The baseline's name. The agent's own name means its version before.
        alpha: The weight of factuality. Like `beta` and `cost`, it defaults to the board's.
        beta: The weight of cost.
        cost: What P is made of: "mashq" for calls, tokens, reviews and seconds, or "usd".
        scores: The id or name of a second detector whose scores the board holds.
        drop: A drop in Q that matters. `too_small` says if the sample could miss it.
    """
    found = with_scores(board_named(board), str(scores))
    query = query_of(found, alpha, beta, cost=cost)
    return Compared(**vars(gate_by_name(found, query, agent, against, drop, admin=True)))
