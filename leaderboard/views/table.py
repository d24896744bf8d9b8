"""The standings as a table: its columns, and sorting, searching and filtering its rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.utils.html import format_html

from leaderboard.standings.table import Row
from leaderboard.templatetags.figures import amount, duration, fixed, per_thousand
from leaderboard.views.page import Context, PageContext
from roster.models import RECORDED

PAGE_SIZE = 25
MOST_COLUMNS = 15
_SPARE = ("p95_seconds", "reviews", "calls", "copied", "words", "seconds")


@dataclass(frozen=True, slots=True)
class Column:
    field: str
    title: str
    meaning: str
    write: Callable[[Any], str] = amount
    more_is_better: bool = False

    @property
    def best_first(self) -> str:
        return f"-{self.field}" if self.more_is_better else self.field


def _gain(field: str, title: str, meaning: str, spec: str = "") -> Column:
    return Column(field, title, meaning, partial(fixed, spec=spec), more_is_better=True)


_share = partial(fixed, spec=".0%")
RANK = Column("rank", "Rank", "Place by rating, then the range of places that the data allow.")
AGENT = Column("agent", "Agent", "The contestant: a strategy and the models that it calls.")
ELO = _gain(
    "elo",
    "Elo",
    "Rating from all matches at this α and β. The field averages 1000, and "
    "a lead of 200 means winning about three matches in four. The bar is its 95% interval.",
)
SKILL = _gain("mu", "μ ± σ", "OpenSkill's estimate of skill, and its doubt about that estimate.")
MOVE = _gain("places_gained", "vs β = 0", "Places gained or lost against factuality alone.")
RECORD = _gain("wins", "W–D–L", "Matches won, drawn and lost, counted once for each rival.")
SCORES = (
    _gain("mean_q", "Q", "The Q-Score of this row: α·H − β·P.", "z.3f"),
    _gain("mean_h", "H", "Mean factuality, from 0 to 1. A non-answer scores 0.", ".3f"),
    Column(
        "mean_p",
        "P",
        "Mean cost penalty: each cost over the most in the match. From 0 to 4 over calls, tokens, "
        "reviews and seconds, or from 0 to 1 over dollars.",
        partial(fixed, spec=".2f"),
    ),
    _gain("answer_rate", "Valid", "Share of tasks that got a valid answer.", ".0%"),
)
TRAITS = (
    Column(
        "unsupported_rate",
        "Unsupp.",
        "Share of valid answers with a statement that the detector finds unsupported.",
        _share,
    ),
    Column("bluff_rate", "Bluffs", "Share of unanswerable questions that it answered.", _share),
    Column(
        "dodge_rate", "Dodges", "Share of answerable questions that it said have no answer.", _share
    ),
    Column("words", "Words", "Mean length of a valid answer.", partial(fixed, spec=",.0f")),
    Column(
        "copied", "Copied", "Mean share of a valid answer that is copied from the passage.", _share
    ),
)
COSTS = (
    Column("usd", "$ / 1k", "Dollars per 1,000 tasks.", per_thousand),
    Column("calls", "Calls", "Model calls per task, discarded drafts included."),
    Column("tokens", "Tokens", "Input and output tokens per task, reasoning included."),
    Column("reviews", "Reviews", "Scores that the agent was shown per task, beyond the first."),
    Column("seconds", "Seconds", "Mean time per task spent waiting on endpoints.", duration),
    Column("p95_seconds", "p95 s", "95% of tasks took no more seconds than this.", duration),
)
COLUMNS = (RANK, AGENT, ELO, SKILL, *SCORES, *TRAITS, *COSTS, MOVE, RECORD)
FILTERS = {
    "all": "All agents",
    "ranked": "Ranked",
    "frontier": "On the frontier",
    "metered": "With metered costs",
    "self-reported": "With self-reported costs",
    "priced": "With a known price",
}
_SORTS = [sign + column.field for column in COLUMNS for sign in ("", "-")]


def table(ctx: PageContext, rows: Sequence[Row], frontier: Collection[int]) -> Context:
    sort = ctx.choice("sort", _SORTS, "rank")
    page = ctx.page(_sorted(_filtered(ctx, rows, frontier), sort), PAGE_SIZE)
    first = [RANK, AGENT, ELO, *[SKILL] * (ctx.query.system == "openskill")]
    last = [MOVE, RECORD]
    known = [*SCORES, *(c for c in (COSTS[0], *TRAITS, *COSTS[1:]) if _has_figures(c, rows))]
    fitting = _fitting(known, MOST_COLUMNS - len(first) - len(last), sort.removeprefix("-"))
    figures = known if ctx.choice("figures", ["all"], "") else fitting
    columns = [*first, *figures, *last]
    bar = _bar_scale(list(page))
    return {
        "page": page,
        "lines": [_line(row, figures, bar) for row in page],
        "headings": [_heading(ctx, column, sort) for column in columns],
        "grouped": len({row.group for row in rows if row.elo is not None}) > 1,
        "columns": COLUMNS,
        "spare": [column.title for column in known if column not in fitting],
        "filters": FILTERS,
        "strategies": sorted({row.strategy for row in rows if row.strategy}),
    }


def _has_figures(column: Column, rows: Sequence[Row]) -> bool:
    values = (getattr(row, column.field) for row in rows)
    return any(values) if column.field == "reviews" else any(v is not None for v in values)


def _fitting(figures: list[Column], room: int, sorted_by: str) -> list[Column]:
    """Give up spare columns until the table leaves room for names on a laptop's screen."""
    spare = [c for field in _SPARE for c in figures if c.field == field != sorted_by]
    given_up = spare[: max(len(figures) - room, 0)]
    return [column for column in figures if column not in given_up]


def _filtered(ctx: PageContext, rows: Sequence[Row], frontier: Collection[int]) -> list[Row]:
    tests: dict[str, Callable[[Row], bool]] = {
        "all": lambda row: True,
        "ranked": lambda row: row.rank is not None,
        "frontier": lambda row: row.agent_id in frontier,
        "metered": lambda row: row.metered,
        "self-reported": lambda row: not row.metered,
        "priced": lambda row: row.usd is not None,
    }
    shown = tests[ctx.choice("show", FILTERS, "all")]
    words = ctx.params.get("q", "").casefold().split()
    strategy = ctx.params.get("strategy")
    return [
        row
        for row in rows
        if shown(row)
        and strategy in (None, row.strategy)
        and all(word in f"{row.agent} {row.model} {row.strategy}".casefold() for word in words)
    ]


def _sorted(rows: list[Row], sort: str) -> list[Row]:
    """Sort each group. Whichever way a column runs, rows without a value in it come last."""
    value = partial(_sort_value, sort.removeprefix("-"))
    ordered = []
    for _, members in groupby(rows, attrgetter("group")):
        group = list(members)
        known = [row for row in group if value(row) is not None]
        ordered += sorted(known, key=value, reverse=sort.startswith("-"))
        ordered += [row for row in group if value(row) is None]
    return ordered


def _sort_value(field: str, row: Row) -> Any:
    if field == "agent":
        return row.agent.casefold()
    # An agent that answered nothing has no cost of answering, however little it spent.
    if not row.answer_rate and any(field == column.field for column in COSTS):
        return None
    return getattr(row, field)


def _heading(ctx: PageContext, column: Column, sort: str) -> Context:
    order = {column.field: "ascending", f"-{column.field}": "descending"}.get(sort)
    opposite = column.field if order == "descending" else f"-{column.field}"
    link = ctx.link(sort=opposite if order else column.best_first)
    return {"column": column, "order": order, "link": link}


def _bar_scale(rows: Sequence[Row]) -> Callable[[float], str]:
    """Places an Elo, as a percentage, on one scale for all of `rows`."""
    ends = [end for row in rows for end in (row.elo_low, row.elo_high) if end is not None]
    low, high = min(ends, default=0) - 1, max(ends, default=0) + 1
    return lambda elo: f"{(elo - low) / (high - low):.1%}"


def _line(row: Row, figures: list[Column], scale: Callable[[float], str]) -> Context:
    marks = {"low": row.elo_low, "elo": row.elo, "high": row.elo_high}
    cells = [column.write(getattr(row, column.field)) for column in figures]
    return {
        "row": row,
        "group": row.group,
        "record": f"{row.wins}–{row.draws}–{row.losses}",
        "marked": row.provisional
        or row.estimated
        or row.retired
        or row.corrections
        or not row.metered
        or row.strategy == RECORDED,
        "bar": "".join(f"--{name}:{scale(at)};" for name, at in marks.items() if at is not None),
        # Joined here, because a template loop over every cell would double the fragment's time.
        "cells": format_html("<td>{}</td>" * len(cells), *cells),
    }
