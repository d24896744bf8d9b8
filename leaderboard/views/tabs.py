"""What each tab of a board shows, given the visitor's setting and the standings at it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from leaderboard.analysis.breakdown import breakdowns
from leaderboard.analysis.choose import Needs, recommend
from leaderboard.analysis.compare import Comparison, compare
from leaderboard.analysis.frontier import AXES, default_axis, tradeoff
from leaderboard.analysis.gate import gate
from leaderboard.analysis.head_to_head import head_to_head
from leaderboard.analysis.sensitivity import sensitivity
from leaderboard.analysis.variants import GROUP_BY, grouped, is_balanced, variants
from leaderboard.charts import cost_quality, gaps, sweep
from leaderboard.ratings.leaders import Lead
from leaderboard.standings.table import Row, Standings
from leaderboard.views.matrix import matrix
from leaderboard.views.page import Context, PageContext
from leaderboard.views.table import PAGE_SIZE, table
from matches.scoring import DRAW
from roster.errors import Refused

MAX_RIVALS = 4
MAX_OPTIONS = 10
GROUPS_PER_PAGE = 25
MOST_PROMPTS = 8


def ranking(ctx: PageContext, standings: Standings) -> Context:
    rows = standings.rows
    shown = tradeoff(rows, AXES[ctx.choice("axis", AXES, default_axis(rows))])
    leader = next((row for row in rows if row.rank and not standings.all_forfeit), None)
    rivals = [row for row in rows if leader and row.group == leader.group and row is not leader]
    return {
        "ready": standings.ready,
        "leader": leader,
        "all_forfeit": standings.all_forfeit,
        "alone": not any(row.rank for row in rivals),
        "contenders": [row for row in rivals if row.rank_best == 1],
        "axes": AXES,
        "tradeoff": shown,
        "figure": cost_quality.cost_quality(shown, ctx.query.weights, ctx.agent_url),
        **table(ctx, rows, {row.agent_id for row in shown.frontier}),
    }


def lead_changes(ctx: PageContext, standings: Standings) -> Context:
    groups = [str(n) for n in sorted({row.group for row in standings.rows if row.elo is not None})]
    group = int(ctx.choice("group", groups, groups[0]))
    swept = sensitivity(ctx.board, ctx.query, group)
    rows = [row for row in standings.rows if row.agent_id in swept.elo]
    drawn = sweep.worth_drawing(rows, swept.leads)
    return {
        "groups": groups,
        "group": str(group),
        "leads": _leads(ctx, swept.leads, rows),
        "now": f"{sweep.share(sweep.ratio_of(ctx.query.weights)):.2%}",
        "ticks": {text: f"{sweep.share(ratio):.2%}" for text, ratio in sweep.TICKS.items()},
        "undrawn": len(rows) - len(drawn),
        "elo_figure": sweep.elo_sweep(swept, drawn, ctx.query.weights),
        "rank_figure": sweep.rank_sweep(swept, drawn, ctx.query.weights),
    }


def _leads(ctx: PageContext, leads: Sequence[Lead], rows: Sequence[Row]) -> list[Context]:
    by_id = {row.agent_id: row for row in rows}
    now = sweep.ratio_of(ctx.query.weights)
    return [
        {
            "low": lead.low,
            "high": None if lead.high == math.inf else lead.high,
            "rows": [by_id[id_] for id_ in lead.agent_ids if id_ in by_id],
            "width": f"{sweep.share(lead.high) - sweep.share(lead.low):.2%}",
            "current": lead.low <= now < lead.high or now == lead.high == math.inf,
        }
        for lead in leads
    ]


def records(ctx: PageContext, standings: Standings) -> Context:
    agents = [(row.agent_id, row.agent) for row in standings.rows if row.elo is not None]
    return matrix(ctx, agents, partial(head_to_head, ctx.board, ctx.query))


def comparisons(ctx: PageContext, standings: Standings) -> Context:
    rows = [row for row in standings.rows if row.elo is not None]
    own = (ctx.agents("agent", rows) or rows)[0]
    others = [row for row in rows if row is not own]
    rivals = [row for row in ctx.agents("rival", rows) if row is not own] or others[:1]
    if len(rivals) > MAX_RIVALS:
        raise Refused(f"an agent can be compared with at most {MAX_RIVALS} rivals at once")
    made = compare(ctx.board, ctx.query, own.agent_id, [row.agent_id for row in rivals])
    by_rival = {comparison.rival_id: comparison for comparison in made}
    return {
        "rows": rows,
        "own": own,
        "slots": [*rivals, None][: min(MAX_RIVALS, len(others))],
        "tested": len(made),
        "comparisons": [_comparison(ctx, own, r, by_rival.get(r.agent_id)) for r in rivals],
    }


def _comparison(ctx: PageContext, own: Row, rival: Row, made: Comparison | None) -> Context:
    if made is None:
        return {"rival": rival}
    # With α = 0 no β stands for a ratio, so the ranges are given at α = 1.
    alpha = ctx.query.weights.alpha or 1
    leads = _leads(ctx, made.leads, [own, rival])
    return {
        "rival": rival,
        "made": made,
        "gate": gate(ctx.board, ctx.query, made, drop=None),
        "alpha": alpha,
        "leads": [lead | {"from": alpha * lead["low"]} for lead in leads],
        "tests": [("Factuality H", made.h), ("Q-Score", made.q)],
        "ahead": int((made.tasks.q > DRAW).sum()),
        "behind": int((made.tasks.q < -DRAW).sum()),
        "tasks": len(made.tasks.q),
        "chart": f"gaps-{rival.agent_id}",
        "figure": gaps.task_gaps(made.tasks),
    }


def by_kind(ctx: PageContext, standings: Standings) -> Context:
    page = ctx.page([row for row in standings.rows if row.tasks], PAGE_SIZE)
    return {"page": page, "breakdowns": breakdown_tables(ctx, list(page))}


def breakdown_tables(ctx: PageContext, rows: Sequence[Row]) -> list[Context]:
    return [
        {
            "facet": each.facet,
            "labels": each.labels,
            "lines": [(row, each.cells[row.agent_id]) for row in rows],
        }
        for each in breakdowns(ctx.board, [row.agent_id for row in rows])
    ]


def choices(ctx: PageContext, standings: Standings) -> Context:
    needs = Needs.from_params(ctx.params)
    choice = recommend(ctx.board, ctx.query, needs)
    return {
        "needs": needs,
        "choice": choice,
        "fits": [o for n, o in enumerate(choice.fits) if n < MAX_OPTIONS or o is choice.pick],
        "others": choice.others[:MAX_OPTIONS],
    }


def by_variant(ctx: PageContext, table: Standings) -> Context:
    """List the groups, and then the best models against the best prompts."""
    by, listed = ctx.choice("group_by", GROUP_BY, GROUP_BY[0]), variants(ctx.board, table.rows)
    groups = {kind: grouped(listed, kind) for kind in GROUP_BY}
    prompts = [group.name for group in groups["prompt"][:MOST_PROMPTS]]
    models = [group.name for group in groups["model"][:GROUPS_PER_PAGE]]
    cells = defaultdict(list)
    for model, prompt, row in listed:
        cells[model, prompt].append(row)
    return {
        "by": by,
        "groups": groups,
        "page": ctx.page(groups[by], GROUPS_PER_PAGE),
        "balanced": is_balanced(listed),
        "prompts": prompts,
        "matrix": [(model, [cells[model, prompt] for prompt in prompts]) for model in models],
        "abridged": (len(prompts), len(models)) != (len(groups["prompt"]), len(groups["model"])),
    }
