"""A square of win–draw–loss records, or a window of it when there are many agents."""

from collections.abc import Sequence

from leaderboard.analysis.head_to_head import MatchRecord, Records
from leaderboard.views.page import Context, PageContext

WINDOW = 12


def matrix(ctx: PageContext, agents: Sequence[tuple[int, str]], records: Records) -> Context:
    """`agents` are (id, name), best first. `records` gives those of some rows against columns."""
    numbered = [{"number": n, "id": id_, "name": name} for n, (id_, name) in enumerate(agents, 1)]
    rows, columns = (ctx.page(numbered, WINDOW, name) for name in ("rows", "columns"))
    cells = records([agent["id"] for agent in rows], [agent["id"] for agent in columns]).tolist()
    return {
        "windows": {
            str(n): f"{start + 1}–{min(start + WINDOW, len(agents))}"
            for n, start in enumerate(range(0, len(agents), WINDOW), 1)
        },
        "chosen": {"rows": str(rows.number), "columns": str(columns.number)},
        "columns": columns,
        "lines": [
            {"agent": agent, "cells": [_cell(*cell) for cell in zip(columns, line, strict=True)]}
            for agent, line in zip(rows, cells, strict=True)
        ],
    }


def _cell(rival: Context, counts: list[int]) -> Context:
    record = MatchRecord(*counts)
    if not record.matches:
        return {"rival": rival}
    return {
        "rival": rival,
        "text": f"{record.wins}–{record.draws}–{record.losses}",
        "side": "won" if record.score > 0.5 else "lost",
        "depth": f"{abs(record.score - 0.5) * 0.7:.0%}",
    }
