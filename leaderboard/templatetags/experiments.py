"""How an experiment's findings are worded, on its page and in the terminal alike."""

from collections.abc import Iterator

from django import template

from leaderboard.experiments.rows import PairRow
from leaderboard.experiments.scored_setting import ScoredSetting
from leaderboard.ratings.paired import PairedTest
from leaderboard.templatetags.figures import amount, fixed
from matches.models import Board
from tournaments.experiments.design import Design, Setting

register = template.Library()


@register.filter
def label(setting: Setting) -> str:
    reviews = {None: [], True: ["reviews on"], False: ["reviews off"]}[setting.reviews]
    rules = [f"β = {setting.beta:g}", f"R = {setting.review_budget}", f"vision {setting.vision}"]
    return " · ".join([Board.KINDS[setting.kind], *rules, *reviews])


@register.filter
def spread(deviation: float | None) -> str:
    return "" if deviation is None else f"±{deviation:.3f}"


@register.filter
def p_value(test: PairedTest) -> str:
    tiny = test.p_value is not None and test.p_value < 0.001
    return "< 0.001" if tiny else fixed(test.p_value, ".3f")


@register.filter
def change_per_thousand(usd: float | None) -> str:
    return "unknown" if usd is None else fixed(1000 * usd, "+z,.3f")


@register.filter
def reversal(pair: PairRow) -> str:
    if pair.reverses_at_beta:
        beta = amount(pair.reverses_at_beta)
        return f"{pair.ahead_below} leads below β = {beta}, {pair.ahead_above} above"
    return (
        f"{pair.ahead_below} leads at every β above 0" if pair.ahead_below else "Level at every β"
    )


@register.filter
def caveats(scored: ScoredSetting, design: Design) -> Iterator[str]:
    condition, (drawn, distinct) = scored.condition, scored.repeats
    if scored.matches < (planned := design.trials * len(condition.matches)):
        yield f"Unfinished: {scored.matches:,} of {planned:,} matches are in."
    if distinct < drawn:
        yield (
            f"Trials share tasks: their {drawn:,} draws are of {distinct:,} different ones. Tests "
            "count each task once; the spread over trials may understate that of new tasks."
        )
    if scored.unpriced:
        yield f"Runs of unknown price are left out, for {', '.join(scored.unpriced)}."
    if condition.absent:
        yield f"Left out for needing more reviews than R: {', '.join(condition.absent)}."
    if forfeited := [row.agent for row in scored.agents if row.forfeit_rate]:
        yield (
            f"Forfeited a match, with under half of the answers valid: {', '.join(forfeited)}. "
            "Wins take account of that; mean Q and reversals do not."
        )
    if estimated := [row.agent for row in scored.agents if row.estimated]:
        yield f"Token counts are partly estimated for {', '.join(estimated)}."
