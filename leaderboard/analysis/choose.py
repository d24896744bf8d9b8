"""Picks agents for a buyer with a budget, a latency limit and a volume."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from leaderboard.analysis.frontier import answers_enough, frontier
from leaderboard.ratings.certainty import Certainty, certainty
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import Row, standings
from matches.models import Board
from roster.errors import Refused

MAX_NEED = 1e12
POINT = 0.01  # of H
_AMOUNT = re.compile(r"\$?(?P<number>[\d.,]+(?:e\+?\d{1,2})?)(?P<unit>[a-z$]*)")
_COUNTS = {"": 1, "k": 1e3, "m": 1e6}
_UNITS = {
    "budget": _COUNTS | {"$": 1, "usd": 1},
    "volume": _COUNTS,
    "latency": {"": 1, "ms": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60},
}
# The first group is the mark between thousands, which cannot also be the decimal mark.
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")


@dataclass(frozen=True, slots=True)
class Needs:
    """What a buyer needs. A limit of None is no limit."""

    budget: float | None = None  # dollars a month
    latency: float | None = None  # seconds, for 95% of tasks
    volume: float = 100_000  # tasks a month

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> "Needs":
        """Read `budget`, `latency` and `volume` as typed, or raise `Refused`."""
        typed = {name: str(params.get(name) or "").strip() for name in cls.__match_args__}
        needs = cls(**{name: _amount(name, text) for name, text in typed.items() if text})
        if needs.volume < 1:
            raise Refused("volume must be at least 1 task a month")
        return needs


def _amount(name: str, text: str) -> float:
    """Read a number as people type it: $100, 100k, 2 000 000, 500.000 or 2s."""
    amount = -1.0
    typed = _AMOUNT.fullmatch("".join(text.lower().split()).replace("'", ""))
    if typed and (unit := _UNITS[name].get(typed["unit"])):
        number = typed["number"]
        # Before a unit of its own, as in 1.500 s or 1.250k, a mark is the decimal one.
        whole = unit < 1 or (unit == 1 and name != "latency")
        if whole and (grouped := _GROUPED.fullmatch(number)):
            number = number.replace(grouped[1], "")
        with suppress(ValueError):
            amount = unit * float(number.replace(",", "."))
    if not 0 <= amount <= MAX_NEED:
        raise Refused(f"{name} must be a number from 0 to {MAX_NEED:,.0f}, not {text[:30]!r}")
    return amount


@dataclass(frozen=True, slots=True)
class Option:
    row: Row
    monthly_usd: float | None
    obstacle: str  # why it does not fit, if it does not


@dataclass(frozen=True, slots=True)
class Upgrade:
    """The step from one agent on the dollar frontier to the next better one."""

    cheaper: Option
    better: Option
    points: float  # of H gained, a point being 0.01
    monthly_usd: float  # the extra cost

    @property
    def usd_per_point(self) -> float:
        return self.monthly_usd / self.points


@dataclass(frozen=True, slots=True)
class Recommendation:
    pick: Option | None  # the cheapest fit that cannot be told apart from the most factual
    doubt: Certainty | None  # why it cannot, if it is not the most factual itself
    fits: list[Option]  # highest H first, then cheapest
    others: list[Option]
    steps: list[Upgrade]  # among those fast enough, also beyond the budget; cheapest first


def recommend(board: Board, query: StandingsQuery, needs: Needs) -> Recommendation:
    snapshot = cache.snapshot(board, query.cost)

    def lead(better: Row, worse: Row) -> Certainty:
        gap = (better.mean_h or 0) - (worse.mean_h or 0)
        luck = snapshot.h_margin(better.agent_id, worse.agent_id)
        return certainty(gap > luck, gap, snapshot.detector.error)

    return choose(standings(board, replace(query, system="elo")).rows, needs, lead)


def choose(
    rows: Iterable[Row], needs: Needs, lead: Callable[[Row, Row], Certainty]
) -> Recommendation:
    """`lead` says how sure one agent's lead in H is. An unknown price fits no budget."""
    ordered = sorted(rows, key=lambda r: (-(r.mean_h or 0), r.usd is None, r.usd or 0))
    options = {row.agent_id: _option(row, needs) for row in ordered}
    ladder = frontier([row for row in ordered if not _too_slow(row, needs)], "usd")
    steps = [_step(options[low.agent_id], options[high.agent_id]) for low, high in pairwise(ladder)]
    fits = [option for option in options.values() if not option.obstacle]
    pick, doubt = (fits[0] if fits else None), None
    for each in fits[1:]:
        cheaper = pick and each.row.usd is not None and each.row.usd < (pick.row.usd or 0)
        if cheaper and (found := lead(fits[0].row, each.row)) in ("chance", "within-error"):
            pick, doubt = each, found
    return Recommendation(
        pick,
        doubt,
        fits,
        [option for option in options.values() if option.obstacle],
        [step for step in steps if step.points > 0],
    )


def _option(row: Row, needs: Needs) -> Option:
    monthly = None if row.usd is None else round(row.usd * needs.volume, 9)
    obstacles = [
        "answers under half of its tasks" * (not answers_enough(row)),
        "too slow" * _too_slow(row, needs),
        "price unknown" * (needs.budget is not None and monthly is None),
        "over budget" * (needs.budget is not None and (monthly or 0) > needs.budget),
    ]
    return Option(row, monthly, ", ".join(filter(None, obstacles)))


def _too_slow(row: Row, needs: Needs) -> bool:
    return needs.latency is not None and (row.p95_seconds or 0) > needs.latency


def _step(cheaper: Option, better: Option) -> Upgrade:
    gain = (better.row.mean_h or 0) - (cheaper.row.mean_h or 0)
    return Upgrade(
        cheaper, better, gain / POINT, (better.monthly_usd or 0) - (cheaper.monthly_usd or 0)
    )
