"""The tab that groups a board by prompt or by model."""

from collections import defaultdict

from leaderboard.analysis.variants import GROUP_BY, grouped, is_balanced, variants
from leaderboard.standings.table import Standings
from leaderboard.views.page import Context, PageContext

GROUPS_PER_PAGE = 25
MOST_PROMPTS = 8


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
        "kinds": GROUP_BY,
        "page": ctx.page(groups[by], GROUPS_PER_PAGE),
        "balanced": is_balanced(listed),
        "prompts": prompts,
        "matrix": [(model, [cells[model, prompt] for prompt in prompts]) for model in models],
        "abridged": (len(prompts), len(models)) != (len(groups["prompt"]), len(groups["model"])),
    }
