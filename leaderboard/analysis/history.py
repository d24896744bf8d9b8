"""OpenSkill ratings over time."""

from dataclasses import dataclass

import numpy as np

from leaderboard.standings import cache, skill
from leaderboard.standings.query import StandingsQuery
from matches.models import Board


@dataclass(frozen=True, slots=True)
class SkillPoint:
    step: int  # its place in `History.labels`
    mu: float
    sigma: float


@dataclass(frozen=True, slots=True)
class History:
    labels: list[str]  # tournaments in order; rounds, until there are two
    points: dict[int, list[SkillPoint]]  # by agent id, from its first match on


def history(board: Board, query: StandingsQuery, *, wait: float | None = 0) -> History | None:
    """Every agent's history, or None if working it out takes more than `wait` seconds."""
    snapshot = cache.snapshot(board, query.cost)
    field = snapshot.field(query.unverified, query.retired)
    skills = skill.skills(snapshot, field, [query.weights], wait)
    if skills is None:
        return None
    mu, sigma = skills[0].mu[:-1], skills[0].sigma[:-1]
    points = {
        agent_id: [
            SkillPoint(step, float(mu[step, i]), float(sigma[step, i]))
            for step in np.flatnonzero(~np.isnan(mu[:, i])).tolist()
        ]
        for agent_id, i in snapshot.index.items()
        if field.rated[i]
    }
    return History(list(skill.checkpoints(snapshot).values()), points)
