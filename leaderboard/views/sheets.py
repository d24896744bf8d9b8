"""The tables of a board's pages as plain rows: whole, and unrounded."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from leaderboard.analysis import variants
from leaderboard.analysis.agent_matches import Match, Side, agent_matches
from leaderboard.analysis.breakdown import breakdowns
from leaderboard.analysis.choose import Needs, recommend
from leaderboard.analysis.head_to_head import head_to_head
from leaderboard.analysis.sensitivity import sensitivity
from leaderboard.export.blocks import Block, Column
from leaderboard.export.formats import Rows
from leaderboard.ratings.paired import PairedTest
from leaderboard.ratings.results import Ints
from leaderboard.standings.past import milestone
from leaderboard.standings.table import Row, Standings, standings
from leaderboard.views import tabs
from leaderboard.views.page import Context, PageContext
from roster.errors import Refused

MATCHES_AT_ONCE = 500
_RECORD = ("agent", "rival", "wins", "draws", "losses")
_SIDE = [each.name for each in fields(Side)]


class Sheet(NamedTuple):
    columns: Sequence[str]
    rows: Rows


def ranking(ctx: PageContext) -> Sheet:
    number = ctx.params.get("as_of")
    as_of = milestone(ctx.board, number) if number else None
    table = standings(ctx.board, ctx.query, wait=60, as_of=as_of)
    if not table.ready:
        raise Refused("OpenSkill is still being worked out for this board. Ask again shortly.")
    return Sheet(table.columns, table.records())


def curves(ctx: PageContext) -> Sheet:
    rated = _rated(ctx)
    sweeps = {g: sensitivity(ctx.board, ctx.query, g) for g in {row.group for row in rated}}
    rows = (
        {"agent": row.agent, "group": row.group, "ratio": ratio, "elo": elo, "rank": rank}
        for row in rated
        for swept in [sweeps[row.group]]
        for ratio, elo, rank in zip(
            swept.ratios,
            swept.elo.get(row.agent_id, []),
            swept.rank.get(row.agent_id) or repeat(None),
            strict=False,
        )
    )
    return Sheet(("agent", "group", "ratio", "elo", "rank"), rows)


def leads(ctx: PageContext) -> Sheet:
    rated = _rated(ctx)
    rows = [
        {"group": group, "agent": row.agent, "from_ratio": lead.low}
        | {"to_ratio": None if lead.high == math.inf else lead.high}
        for group in sorted({row.group for row in rated})
        for lead in sensitivity(ctx.board, ctx.query, group).leads
        for row in rated
        if row.agent_id in lead.agent_ids
    ]
    return Sheet(("group", "agent", "from_ratio", "to_ratio"), rows)


def records(ctx: PageContext) -> Sheet:
    rated = _rated(ctx)
    ids = [row.agent_id for row in rated]
    return square([row.agent for row in rated], head_to_head(ctx.board, ctx.query, ids, ids))


def square(names: Sequence[str], counts: Ints) -> Sheet:
    """A row for each agent and each rival that it has met, from their wins, draws and losses."""
    agent, rival = np.nonzero(counts.any(axis=-1))
    columns = [Column(names, agent), Column(names, rival)]
    columns += [Column(np.arange(n.max(initial=0) + 1), n) for n in counts[agent, rival].T]
    return Sheet(_RECORD, [Block(len(agent), dict(zip(_RECORD, columns, strict=True)))])


def comparisons(ctx: PageContext) -> Sheet:
    made = tabs.comparisons(ctx, _table(ctx)) if _rated(ctx) else {"comparisons": []}
    rows = [
        {"agent": made["own"].agent, "rival": each["rival"].agent, "measure": name} | asdict(test)
        for each in made["comparisons"]
        for name, test in each.get("tests", ())
    ]
    return Sheet(("agent", "rival", "measure", *(f.name for f in fields(PairedTest))), rows)


def by_kind(ctx: PageContext) -> Sheet:
    played = [row for row in _table(ctx).rows if row.tasks]
    rows = [
        {"agent": row.agent, "facet": each.facet, "label": label} | asdict(cell)
        for each in breakdowns(ctx.board, [row.agent_id for row in played])
        for row in played
        for label, cell in zip(each.labels, each.cells[row.agent_id], strict=True)
        if cell
    ]
    return Sheet(("agent", "facet", "label", "tasks", "mean_h", "answer_rate"), rows)


def by_variant(ctx: PageContext) -> Sheet:
    by = ctx.choice("group_by", variants.GROUP_BY, variants.GROUP_BY[0])
    groups = variants.grouped(variants.variants(ctx.board, _table(ctx).rows), by)
    return Sheet(variants.COLUMNS, map(asdict, groups))


def options(ctx: PageContext) -> Sheet:
    choice = recommend(ctx.board, ctx.query, Needs.from_params(ctx.params))
    measured = ("agent", "mean_h", "h_low", "h_high", "p95_seconds")
    rows = [
        {name: getattr(each.row, name) for name in measured}
        | {
            "monthly_usd": each.monthly_usd,
            "obstacle": each.obstacle,
            "recommended": each is choice.pick,
        }
        for each in choice.fits + choice.others
    ]
    return Sheet((*measured, "monthly_usd", "obstacle", "recommended"), rows)


def steps(ctx: PageContext) -> Sheet:
    measured = ("points", "monthly_usd", "usd_per_point")
    rows = [
        {"from": step.cheaper.row.agent, "to": step.better.row.agent}
        | {name: getattr(step, name) for name in measured}
        for step in recommend(ctx.board, ctx.query, Needs.from_params(ctx.params)).steps
    ]
    return Sheet(("from", "to", *measured), rows)


def matches(ctx: PageContext) -> Sheet:
    """A row for each rival in each match of `agent`, or in those with one `rival`."""
    everyone = standings(ctx.board, replace(ctx.query, system="elo", retired=True)).rows
    own, rival = (
        next((row.agent_id for row in ctx.agents(name, everyone)), None)
        for name in ("agent", "rival")
    )
    if own is None:
        raise Refused("agent must be the id of an agent on this board")
    within = ctx.tournament()
    played = agent_matches(ctx.board, ctx.query, own, rival, within.id if within else None)
    columns = ("round", "match", "result", *_SIDE, *(f"rival_{name}" for name in _SIDE))
    return Sheet(columns, _match_rows(played))


def _match_rows(played: Sequence[Match]) -> Iterator[Context]:
    for start in range(0, len(played), MATCHES_AT_ONCE):
        for match in played[start : start + MATCHES_AT_ONCE]:
            # Not with hyphens, or a spreadsheet would read 1-2 as a date.
            runs = " v ".join(map(str, match.run_ids))
            row = {"round": match.round_name, "match": runs, "result": match.result}
            row |= asdict(match.own)
            yield from (row | {f"rival_{k}": v for k, v in asdict(r).items()} for r in match.rivals)


def _table(ctx: PageContext) -> Standings:
    return standings(ctx.board, replace(ctx.query, system="elo"))


def _rated(ctx: PageContext) -> list[Row]:
    return [row for row in _table(ctx).rows if row.elo is not None]


OF_BOARD: dict[str, Callable[[PageContext], Sheet]] = {
    "standings": ranking,
    "sensitivity": curves,
    "leads": leads,
    "head-to-head": records,
    "compare": comparisons,
    "breakdown": by_kind,
    "variants": by_variant,
    "options": options,
    "steps": steps,
    "matches": matches,
}
