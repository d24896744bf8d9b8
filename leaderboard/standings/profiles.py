"""What is true of each agent on a board whatever the weights: who it is and what was measured."""

import math
from collections import Counter
from typing import Any

import numpy as np
from django.db.models import Count, Exists, OuterRef, Q

from leaderboard.ratings.noise import MIN_TASKS, t95
from leaderboard.ratings.results import Ints, Results
from matches import scoring
from matches.models import Board, Run
from roster.models import Agent

Profile = dict[str, Any]  # some of the fields of `standings.Row`
_MEANS = ("mean_h", "answer_rate", *scoring.FIELDS[scoring.CALLS :])


def profiles(board: Board, results: Results, *only: Q) -> list[Profile]:
    """A profile of each agent that has finished or missed a rated run that fits `only`, by id."""
    completion = _completion(board, *only)
    if board.second_opinion:  # which may have scored only some of the agents
        completion = {
            id_: completion.get(id_, 1.0) for id_ in np.unique(results.runs.agent).tolist()
        }
    ids = sorted(completion.keys() | set(np.unique(results.runs.agent).tolist()))
    agents = list(Agent.objects.filter(id__in=ids).order_by("id").defer("options"))
    measured = _measured(results, np.array(ids, int))
    return [
        {
            "agent": name,
            "agent_id": agent.id,
            "version": agent.version,
            "model": agent.model,
            "strategy": agent.strategy,
            "metered": agent.metered,
            "verified": agent.verified,
            "retired": agent.state == Agent.State.RETIRED,
            "completion_rate": completion.get(agent.id, 1.0),
            **numbers,
        }
        for agent, name, numbers in zip(agents, _names(agents), measured, strict=True)
    ]


def _completion(board: Board, *only: Q) -> dict[int, float]:
    done, missed = Run.State.DONE, Run.State.MISSED
    runs = Run.objects.filter(round__board=board, rated=True, state__in=[done, missed])
    runs = runs.filter(*only)
    if board.vision == "off":  # a missed round is forgiven once the agent has caught up on it
        again = runs.filter(state=done, round=OuterRef("round"), agent=OuterRef("agent"))
        runs = runs.filter(Q(state=done) | ~Exists(again.filter(label=OuterRef("label"))))
    counts = runs.values_list("agent").annotate(Count("id"), done=Count("id", filter=Q(state=done)))
    return {agent: finished / due for agent, due, finished in counts}


def _names(agents: list[Agent]) -> list[str]:
    """A version shows only beside a namesake; if that is not enough, the later ones get numbers."""
    bearers = Counter(agent.name for agent in agents)
    names: dict[str, None] = {}
    for agent in agents:
        name = base = str(agent) if bearers[agent.name] > 1 else agent.name
        number = 1
        while name in names or (name != agent.name and name in bearers):
            number += 1
            name = f"{base} #{number}"
        names[name] = None
    return list(names)


def _measured(results: Results, ids: Ints) -> list[Profile]:
    runs, size = results.runs, len(ids)
    agent = np.searchsorted(ids, runs.agent)
    tasks = np.bincount(agent, runs.tasks, size).astype(int)
    divisor = np.where(tasks > 0, tasks, np.nan)
    means = [np.bincount(agent, column, size) / divisor for column in runs.sums.T]
    h = means[scoring.H]
    variance = np.maximum(np.bincount(agent, runs.h_squares, size) / divisor - h * h, 0)
    error = t95(tasks - 1) * np.sqrt(variance / np.maximum(tasks - 1, 1))
    error[tasks < MIN_TASKS] = 1
    columns = {
        # Rounded, so that the order of a sum leaves no trace.
        **{name: mean.round(12) for name, mean in zip(_MEANS, means, strict=True)},
        "usd": means[scoring.USD].round(15),
        "h_low": np.maximum(h - error, 0).round(12),
        "h_high": np.minimum(h + error, 1).round(12),
        "p95_seconds": _slow_seconds(results, agent, tasks),
        "tasks": tasks,
        "estimated": np.bincount(agent, runs.estimated, size) > 0,
    }
    lists = [[None if math.isnan(x) else x for x in column.tolist()] for column in columns.values()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]


def _slow_seconds(results: Results, agent: Ints, tasks: Ints) -> scoring.Floats:
    """The 95th percentile of each agent's seconds per task."""
    narrow = agent.astype(np.min_scalar_type(len(tasks)))
    by_agent = np.argsort(np.repeat(narrow, results.runs.tasks), kind="stable")
    parts = np.split(results.seconds[by_agent], np.cumsum(tasks))[:-1]
    return np.array([np.percentile(part, 95) if len(part) else np.nan for part in parts])
