"""A board's agents grouped by their model or by their prompt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import NamedTuple

from leaderboard.standings import cache
from leaderboard.standings.table import Row
from matches.models import Board
from roster.models import Agent

GROUP_BY = ("prompt", "model")
BOARD_PROMPT = "The board's prompt"
_MEANS = ("mean_q", "mean_h", "answer_rate", "tokens", "seconds", "usd")


class Variant(NamedTuple):
    model: str
    prompt: str
    row: Row


@dataclass(frozen=True, slots=True)
class VariantGroup:
    """The agents with one model or prompt. Each figure is the mean of theirs, if all have it."""

    name: str
    agents: int
    mean_q: float | None
    mean_h: float | None
    answer_rate: float | None
    tokens: float | None
    seconds: float | None
    usd: float | None
    best_agent: str
    best_agent_id: int


COLUMNS = [each.name for each in fields(VariantGroup)]


def prompt_names(board: Board) -> dict[int, str]:
    """Name each agent's prompt without showing it. A prompt that has no name gets a number."""
    snapshot = cache.snapshot(board)

    def read() -> dict[int, str]:
        agents = Agent.objects.filter(id__in=list(snapshot.index)).order_by("id")
        names, numbers = {}, dict[object, int]()
        for id_, owner, name, own in agents.values_list(
            "id", "owner", "prompt_name", "call_settings"
        ):
            texts = own.get("system"), own.get("prompt")
            if any(texts) and not name:
                name = f"Own prompt {numbers.setdefault((owner, texts), len(numbers) + 1)}"
            names[id_] = name or BOARD_PROMPT
        return names

    return snapshot.kept.get("prompt names", read)


def has_variants(board: Board) -> bool:
    return len(set(prompt_names(board).values())) > 1


def variants(board: Board, rows: Sequence[Row]) -> list[Variant]:
    """Return the agents that can be compared with the leader, best first."""
    prompts, rated = prompt_names(board), [r for r in rows if r.elo is not None and r.group == 1]
    return [Variant(row.model or row.agent, prompts[row.agent_id], row) for row in rated]


def grouped(listed: Sequence[Variant], by: str) -> list[VariantGroup]:
    """Group the variants by one of `GROUP_BY`, with the highest mean Q first."""
    members = defaultdict(list)
    for variant in listed:
        members[getattr(variant, by)].append(variant.row)
    groups = [
        VariantGroup(
            name=name,
            agents=len(rows),
            best_agent=rows[0].agent,
            best_agent_id=rows[0].agent_id,
            **{field: _mean([getattr(row, field) for row in rows]) for field in _MEANS},
        )
        for name, rows in members.items()
    ]
    return sorted(groups, key=lambda group: -(group.mean_q or 0))


def is_balanced(listed: Sequence[Variant]) -> bool:
    """Return whether every model played every prompt in the same ways, so that means compare."""
    strategies = defaultdict(list)
    for model, prompt, row in listed:
        strategies[model, prompt].append(row.strategy)
    cells = len({each.model for each in listed}) * len({each.prompt for each in listed})
    return len(strategies) == cells and len({tuple(sorted(s)) for s in strategies.values()}) <= 1


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None
