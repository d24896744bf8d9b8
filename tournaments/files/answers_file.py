"""Reads the rows of recorded answers as a set of tasks, and each agent's answers to them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from matches.cases import Kind
from matches.files import Row
from matches.files.answers import call_failed, case_of, was_cut_off
from matches.files.numbers import NumberColumn, settle
from matches.scoring import known
from matches.tasks.importing import Content, NewTask, listed, new_task
from roster.errors import Refused
from roster.protocols.failures import Failure

LARGEST_COST = 1e12
MOST_AGENTS = 2000


class Recorded(NamedTuple):
    where: str
    text: str
    failure: str
    costs: tuple[float | None, ...] = ()
    """Calls, tokens, seconds and dollars. None is unknown."""


@dataclass(slots=True)
class Recording:
    kind: Kind = "summary"
    tasks: dict[Content, NewTask] = field(default_factory=dict)
    answers: dict[str, dict[Content, Recorded]] = field(default_factory=dict)
    """By the agent's name, then by the task."""
    columns: dict[str, str] = field(default_factory=dict)
    """The column that each field was read from."""
    notes: list[str] = field(default_factory=list)


def read_recording(rows: Iterable[Row]) -> Recording:
    """Rows with the same passage and question are answers to the same task."""
    found, left_out = Recording(), defaultdict[str, list[str]](list)
    numbers = [
        NumberColumn(name, most=LARGEST_COST, whole=name in ("calls", "tokens"), optional=True)
        for name in ("calls", "tokens", "seconds", "usd")
    ]
    kept: list[tuple[str, Content, Recorded]] = []
    for row in rows:
        found.columns |= row.columns
        if call_failed(row):
            left_out["calls that failed"].append(row.where)
        elif not (case := case_of(row, needs_source=False)).brief.source:
            left_out["rows with no passage"].append(row.where)
        else:
            task = new_task(row, case.brief)
            earlier = found.tasks.setdefault(task.content, task)
            if not earlier.brief.answers and (task.brief.answers or task.brief.unanswerable):
                found.tasks[task.content] = task
            failure = Failure.CUT_OFF.value if was_cut_off(row) else ""
            answer = Recorded(row.where, case.answer, failure)
            kept.append((row.label("agent", required=True), earlier.content, answer))
            for column in numbers:
                column.add(row)
    settle(numbers)
    _keep_one_kind(found)
    for (agent, content, answer), *costs in zip(kept, *(c.values for c in numbers), strict=True):
        if content not in found.tasks:
            unfit = "with a question, or a passage of under 100 words, among summaries"
            why = unfit if found.kind == "summary" else "with no question"
            left_out[f"rows {why}"].append(answer.where)
        elif content in found.answers.setdefault(agent, {}):
            left_out["further answers by one agent to one task"].append(answer.where)
        else:
            found.answers[agent][content] = answer._replace(costs=tuple(map(known, costs)))
    found.notes = [listed(what, places) for what, places in left_out.items()] + _gaps(found)
    if not found.answers:
        raise Refused(" ".join(["There is no answer that can be judged.", *found.notes]))
    if len(found.answers) > MOST_AGENTS:
        raise Refused(f"The rows name {len(found.answers):,} agents; the limit is {MOST_AGENTS:,}.")
    return found


def _keep_one_kind(found: Recording) -> None:
    """A board has questions or summaries, so the rarer of the two is left out."""
    asked = {content: task for content, task in found.tasks.items() if task.brief.question}
    if 2 * len(asked) > len(found.tasks):
        closed_book = all(t.brief.source == t.brief.question for t in asked.values())
        found.kind, found.tasks = "qa-hidden" if closed_book else "qa", asked
    else:
        found.tasks = {c: t for c, t in found.tasks.items() if t.summarisable and c not in asked}


def _gaps(found: Recording) -> list[str]:
    lacking = {agent: len(found.tasks) - len(own) for agent, own in found.answers.items()}
    notes = [
        f"{agent} lacks {count:,} of the {len(found.tasks):,} tasks. They do not count against it."
        for agent, count in lacking.items()
        if count
    ]
    questions = Counter(task.brief.question for task in found.tasks.values())
    if notes and (split := sum(count > 1 for asked, count in questions.items() if asked)):
        notes.append(
            f"{split:,} questions come with more than one passage. Each passage makes a task of "
            f"its own, and agents meet only on tasks that they share."
        )
    return notes
