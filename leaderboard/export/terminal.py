"""Standings as a table for people, or as JSON or CSV for programs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import IO, Any

import orjson
from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table

from leaderboard.analysis import variants
from leaderboard.export.formats import printable, terminal_csv_lines, with_setting
from leaderboard.ratings.certainty import WORDS
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import NO_PRICES, Row, Standings
from matches.models import Board
from roster.models import RECORDED

FORMATS = ("table", "json", "csv")
Columns = dict[str, Callable[[Row], str]]
# The columns that a narrow terminal gives up, in that order.
_SPARE = (
    "Reviews",
    "Calls",
    "Copied",
    "Words",
    "P",
    "Valid",
    "Secs",
    "Range",
    "Dodges",
    "Bluffs",
    "Tokens",
    "Unsupp.",
    "$/1k",
)
# These are left out where no agent has a figure.
_OPTIONAL = ("Unsupp.", "Bluffs", "Dodges", "Words", "Copied", "$/1k")


def print_standings(table: Standings, format: str, file: IO[str]) -> None:
    if format == "json":
        print(orjson.dumps(table.as_json(), option=orjson.OPT_INDENT_2).decode(), file=file)
    elif format == "csv":
        rows = with_setting(table.columns, table.records(), table.query.weights, table.cost)
        file.writelines(terminal_csv_lines(*rows))
    else:
        _print_table(table, plain_console(file))


def print_variants(board: Board, table: Standings, by: str, format: str, file: IO[str]) -> None:
    """Print the table's agents grouped by one of `variants.GROUP_BY`."""
    listed = variants.variants(board, table.rows)
    groups = variants.grouped(listed, by)
    if format == "json":
        print(orjson.dumps(groups, option=orjson.OPT_INDENT_2).decode(), file=file)
    elif format == "csv":
        file.writelines(terminal_csv_lines(variants.COLUMNS, map(asdict, groups)))
    elif not groups:
        print(NO_PRICES if table.lacks_prices else "No two agents have met yet.", file=file)
    else:
        figures: dict[str, Any] = _columns(table.query)
        shown = ("Q", "H", "Valid", "Tokens", "Secs", "$/1k")
        console = plain_console(file)
        console.print(
            grid(
                {by.capitalize(): printable(group.name), "Agents": str(group.agents)}
                | {name: figures[name](group) for name in shown}
                for group in groups
            )
        )
        console.print("Each figure is the mean over a group's agents.", style="dim")
        if not variants.is_balanced(listed):
            console.print("Not every model played every prompt, so the means mix both effects.")


def plain_console(file: IO[str]) -> Console:
    return Console(file=file, markup=False, emoji=False, highlight=False, force_jupyter=False)


def grid(rows: Iterable[dict[str, str]]) -> Table:
    """Each row maps headings to cells. Names may wrap, and figures stand on the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for row in rows:
        for heading in [] if table.columns else row:
            if heading in ("Agent", "Pair", "Prompt", "Model"):
                table.add_column(heading, overflow="fold", max_width=32 if "#" in row else None)
            else:
                table.add_column(heading, justify="right", no_wrap=True)
        table.add_row(*row.values())
    return table


def _print_table(table: Standings, console: Console) -> None:
    console.print(title(table), style="bold")
    if not table.rows:
        console.print("No agent has finished a run on this board yet.")
        return
    columns = _fitting(table, console)
    sections = {number: list(rows) for number, rows in groupby(table.rows, _section)}
    for number, rows in sections.items():
        if len(sections) > 1 and (_apart(table) or not number):
            console.print(f"\nGroup {number}" if number else "\nNo match yet")
        console.print(_grid(rows, columns))
    for remark in remarks(table, columns):
        console.print(printable(remark))


def title(table: Standings) -> str:
    weights, when = table.query.weights, f" as of tournament {table.as_of}" if table.as_of else ""
    dollars = ", cost in dollars" * (table.cost == "usd")
    return f"{table.board}{when}: α = {weights.alpha:g}, β = {weights.beta:g}{dollars}"


def cells(table: Standings) -> list[dict[str, str]]:
    """Return each row's cells by their headings, for a table of any width."""
    group: Columns = {"Group": lambda row: str(row.group)} if _apart(table) else {}
    columns = group | _known(table)
    return [{name: show(row) for name, show in columns.items()} for row in table.rows]


def remarks(table: Standings, columns: Columns | None = None) -> Iterator[str]:
    """Yield the sentences that stand under a table with those columns."""
    columns = columns or _known(table)
    for at, what in table.corrections:
        yield f"Corrected on {at:%Y-%m-%d %H:%M} UTC: {what}."
    dollars = "; $/1k is dollars per 1,000 tasks" if "$/1k" in columns else ""
    yield f"Costs are means per task{dollars}."
    if dollars and table.priced:
        yield f"Dollars are at the prices of {' to '.join(dict.fromkeys(map(str, table.priced)))}."
    if "Unsupp." in columns:
        yield "Unsupp. is the share of answers with an unsupported statement."
    yield table.detector.summary
    for first in table.rows[:1]:
        if table.all_forfeit:
            yield "Nobody leads: under half of each agent's answers are valid, which forfeits."
        elif first.rank and any(row.rank and row.group == first.group for row in table.rows[1:]):
            yield f"The lead of {first.agent}: {WORDS[first.certainty].lower()}."
    if table.lacks_prices:
        yield f"{NO_PRICES} Or see: mashq standings --board {table.board} --cost mashq"
    if _apart(table):
        yield "Groups have not met, so their ratings cannot be compared."
    if recorded := [row.agent for row in table.rows if row.strategy == RECORDED]:
        named = "every agent" if len(recorded) == len(table.rows) else ", ".join(recorded)
        yield f"Answers and costs were recorded elsewhere for {named}."
    yield from (f"{row.agent} {note}." for row in table.rows for note in _notes(row))


def _apart(table: Standings) -> bool:
    return len(set(map(_section, table.rows)) - {0}) > 1


def _section(row: Row) -> int:
    return 0 if row.elo is None else row.group


def _notes(row: Row) -> Iterator[str]:
    if row.provisional:
        yield f"is provisional: it {row.reason}"
    if not row.metered and row.verified:
        yield "has self-reported costs"
    if row.estimated:
        yield "has estimated token counts"
    if row.retired:
        yield "is retired"


def _known(table: Standings) -> Columns:
    columns = _columns(table.query)
    for name in _OPTIONAL:
        if all(columns[name](row) == "?" for row in table.rows):
            del columns[name]
    return columns


def _fitting(table: Standings, console: Console) -> Columns:
    columns = _known(table)
    unbounded = console.options.update_width(10_000)
    # The widest rows decide, and measuring every row of a large board is slow.
    widest = list({max(table.rows, key=lambda r: len(show(r))) for show in columns.values()})
    # Invalid answers explain a low H, so that column stays if there are any.
    kept = {"Valid"} if any(row.answer_rate not in (1, None) for row in table.rows) else set()
    for name in sorted(_SPARE, key=kept.__contains__):
        if Measurement.get(console, unbounded, _grid(widest, columns)).maximum <= console.width:
            break
        columns.pop(name, None)
    return columns


def _grid(rows: list[Row], columns: Columns) -> Table:
    return grid({name: show(row) for name, show in columns.items()} for row in rows)


def _columns(query: StandingsQuery) -> Columns:
    rating: Columns = {
        "Elo": lambda r: _number(r.elo, ".0f"),
        "95%": lambda r: _span(r.elo_low, r.elo_high),
    }
    if query.system == "openskill":
        rating = {"μ": lambda r: _number(r.mu, ".2f"), "σ": lambda r: _number(r.sigma, ".2f")}
    return {
        "#": lambda r: str(r.rank or "–"),
        "Range": lambda r: _span(r.rank_best, r.rank_worst),
        "Agent": lambda r: printable(r.agent),
        **rating,
        "W-D-L": lambda r: f"{r.wins}-{r.draws}-{r.losses}",
        "Q": lambda r: _number(r.mean_q, ".4f"),
        "H": lambda r: _number(r.mean_h, ".4f"),
        "P": lambda r: _number(r.mean_p, ".2f"),
        "Valid": lambda r: _number(r.answer_rate, ".0%"),
        "Unsupp.": lambda r: _number(r.unsupported_rate, ".0%"),
        "Bluffs": lambda r: _number(r.bluff_rate, ".0%"),
        "Dodges": lambda r: _number(r.dodge_rate, ".0%"),
        "Words": lambda r: _number(r.words, ",.0f"),
        "Copied": lambda r: _number(r.copied, ".0%"),
        "Calls": lambda r: _number(r.calls, ".1f"),
        "Tokens": lambda r: _number(r.tokens, ",.0f"),
        "Reviews": lambda r: _number(r.reviews, ".1f"),
        "Secs": lambda r: _number(r.seconds, ".2f"),
        "$/1k": lambda r: _number(None if r.usd is None else 1000 * r.usd, ",.3f"),
    }


def _number(value: float | None, spec: str) -> str:
    return "?" if value is None else format(value, spec)


def _span(low: float | None, high: float | None) -> str:
    return "–" if low is None else f"{low:.0f}–{high:.0f}"
