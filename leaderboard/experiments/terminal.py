"""An experiment's estimate and results, for a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import IO

from rich.console import Console

from leaderboard.experiments.report import ExperimentReport, Findings
from leaderboard.experiments.rows import AgentRow, ChangeRow, PairRow
from leaderboard.export.terminal import grid, plain_console
from leaderboard.ratings.certainty import WORDS
from leaderboard.templatetags.experiments import (
    caveats,
    change_per_thousand,
    label,
    p_value,
    reversal,
    spread,
)
from leaderboard.templatetags.figures import dollars, fixed, per_thousand
from tournaments.scheduling.estimates import Estimate, JudgeShare

Cells = dict[str, str]
GAP = "+z.3f"


def print_estimate(parts: Sequence[Estimate], file: IO[str]) -> None:
    console, shares = plain_console(file), [share for part in parts for share in part.shares]
    if not shares:
        console.print("Nothing is left to play.")
        return
    names = dict.fromkeys(share.agent.name for share in shares)
    own = [replace(share, judge=None) for share in shares]
    rows = [_planned(name, Estimate(0, [s for s in own if s.agent.name == name])) for name in names]
    whole = Estimate(0, shares)
    if judge := whole.judge:
        rows.append(_planned("The judge", judge))
    console.print("Left to play, estimated:", style="bold")
    console.print(grid([*rows, _planned("All", whole)]))
    time = timedelta(seconds=round(sum(part.seconds for part in parts)))
    console.print(f"About {time} of waiting on endpoints. Local scoring is not included.")
    file.writelines(f"{caveat}\n" for caveat in whole.caveats)


def _planned(name: str, whole: Estimate | JudgeShare) -> Cells:
    unpriced = isinstance(whole, Estimate) and (
        whole.unpriced or (whole.judge and whole.judge.usd is None)
    )
    partly = " + unknown" if whole.usd is not None and unpriced else ""
    return {
        "Agent": name,
        "Calls": f"{whole.calls:,.0f}",
        "Tokens": f"{whole.tokens:,.0f}",
        "Dollars": dollars(whole.usd) + partly,
    }


def print_report(report: ExperimentReport, file: IO[str]) -> None:
    console = plain_console(file)
    for by_detector in report.settings:
        told: list[str] = []
        for findings in by_detector:
            _print_view(findings, console)
            notes = [note for note in caveats(findings.scored, report.design) if note not in told]
            console.print(*notes, "", sep="\n")
            told += notes
    console.print(
        f"α = {report.design.alpha:g}. ± is the standard deviation over trials. Costs are means "
        "per task; $/1k is dollars per 1,000 tasks. Each p is of a paired t-test over distinct "
        "tasks, Bonferroni-corrected for the rows of its table.",
        style="dim",
    )


def _print_view(findings: Findings, console: Console) -> None:
    setting, baseline = (each.condition.setting for each in (findings.scored, findings.baseline))
    console.print(f"{label(setting)} · scored by {findings.scored.detector}", style="bold")
    console.print(findings.scored.facts.summary, style="dim")
    if findings.agents:
        console.print(
            grid(map(_agent, findings.agents)), "", grid(map(_pair, findings.pairs)), sep="\n"
        )
        console.print(
            *(
                f"{p.agent} v {p.rival}: {reversal(p)}. In Q: {WORDS[p.q_gap.certainty].lower()}."
                for p in findings.pairs
            ),
            sep="\n",
        )
    if findings.changes:
        console.print(f"\nChange from {label(baseline)}", grid(map(_change, findings.changes)))


def _agent(row: AgentRow) -> Cells:
    return {
        "Agent": row.agent,
        "Q": f"{fixed(row.mean_q, '.3f')}{spread(row.sd_q)}",
        "H": f"{row.mean_h:.3f}{spread(row.sd_h)}",
        "Wins": f"{row.win_share:.0%}",
        "Valid": f"{row.answer_rate:.0%}",
        "Calls": f"{row.calls:.1f}",
        "Tokens": f"{row.tokens:,.0f}",
        "$/1k": per_thousand(row.usd),
    }


def _pair(row: PairRow) -> Cells:
    return {
        "Pair": f"{row.agent} v {row.rival}",
        "W-D-L": f"{row.wins}-{row.draws}-{row.losses}",
        "H gap": fixed(row.h_gap.mean, GAP),
        "p (H)": p_value(row.h_gap),
        "Q gap": fixed(row.q_gap.mean, GAP),
        "p (Q)": p_value(row.q_gap),
    }


def _change(row: ChangeRow) -> Cells:
    return {
        "Agent": row.agent,
        "H": fixed(row.h_change.mean, GAP),
        "p (H)": p_value(row.h_change),
        "Calls": fixed(row.calls_change, "+z.1f"),
        "Tokens": fixed(row.tokens_change, "+z,.0f"),
        "$/1k": change_per_thousand(row.usd_change),
    }
