"""A gate's result as text for a log, Markdown for a pull request, or JSON for a program."""

import re
from collections.abc import Iterator
from dataclasses import asdict

import orjson

from leaderboard.analysis.gate import Cause, Gate
from leaderboard.export.formats import printable

LONGEST_QUOTE = 400


def as_text(gate: Gate) -> str:
    lines = [*gate.findings, "", _setting(gate)]
    lines += [f"  {name:<14}{gap}   {interval}".rstrip() for name, gap, interval in _gaps(gate)]
    lines += [gate.detector, *["", "The answers that lost most:"] * bool(gate.causes)]
    for number, cause in enumerate(gate.causes, 1):
        lines += ["", f"{number}. {_heading(cause)}"]
        lines += [f"   {label}: {text}" for label, text in _quotes(cause)]
    return "\n".join(map(printable, lines))


def as_markdown(gate: Gate) -> str:
    """Names and answers are in code spans, where no link, mention or tag takes effect."""
    names = re.compile("|".join(map(re.escape, sorted([gate.agent, gate.against], key=len)[::-1])))
    verdict, *findings = gate.findings
    lines = [f"### {names.sub(lambda found: _code(found[0]), verdict)}", ""]
    lines += [
        " ".join([*findings, _setting(gate)]),
        "",
        "| Gap in | Mean | Interval |",
        "|---|--:|---|",
    ]
    lines += [f"| {' | '.join(cells)} |" for cells in _gaps(gate)]
    lines += ["", gate.detector, *["", "**The answers that lost most**", ""] * bool(gate.causes)]
    for number, cause in enumerate(gate.causes, 1):
        lines.append(f"{number}. {_heading(cause, quoted=True)}")
        for label, text in _quotes(cause):
            lines.append(f"   - {label}: {_code(text)}")
    return "\n".join(lines)


def as_json(gate: Gate) -> str:
    return orjson.dumps(asdict(gate), option=orjson.OPT_INDENT_2).decode()


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}


def _setting(gate: Gate) -> str:
    setting = f"α = {gate.alpha:g}, β = {gate.beta:g}" + ", cost in dollars" * (gate.cost == "usd")
    return f"On {gate.tasks:,} tasks of {gate.board}, at {setting}:"


def _gaps(gate: Gate) -> list[tuple[str, str, str]]:
    def interval(low: float | None, high: float | None) -> str:
        return "" if low is None else f"95%: {low:+z.4f} to {high:+z.4f}"

    p = "" if gate.p_value is None else f", p = {gate.p_value:.2g}"
    return [
        ("Q-Score", f"{gate.gap:+z.4f}", interval(gate.low, gate.high) + p),
        ("Factuality H", f"{gate.h_gap:+z.4f}", interval(gate.h_low, gate.h_high)),
        ("Cost P", f"{gate.p_gap:+z.4f}", ""),
    ]


def _heading(cause: Cause, quoted: bool = False) -> str:
    task, round_ = (
        _code(n) if quoted else n for n in (cause.task or str(cause.number), cause.round)
    )
    scores = f"H {cause.h:.2f} against {cause.against_h:.2f}"
    return f"Task {task} of round {round_}: Q {cause.gap:+.4f}, {scores}"


def _quotes(cause: Cause) -> Iterator[tuple[str, str]]:
    quotes = [
        ("Question", cause.question),
        ("Answer", cause.answer),
        ("Invalid", cause.reason),
        *(("Unsupported", statement) for statement in cause.unsupported[:3]),
        ("Baseline", cause.against_answer),
    ]
    for label, text in quotes:
        if text:
            whole = " ".join(text.split())
            yield label, whole[:LONGEST_QUOTE] + "…" * (len(whole) > LONGEST_QUOTE)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " * (len(fence) > 1)
    return f"{fence}{space}{printable(text)}{space}{fence}"
