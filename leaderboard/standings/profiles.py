"""What is true of each agent on a board whatever the weights: who it is and what was measured."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Exists, Max, OuterRef, Q

from leaderboard.ratings.comparable import h_adjustments
from leaderboard.ratings.noise import MIN_TASKS, t95
from leaderboard.ratings.results import Bools, Ints, Results
from matches import scoring
from matches.models import Board, Run, RunQuerySet
from roster.models import Agent

Profile = dict[str, Any]  # some of the fields of `standings.Row`
_MEANS = ("mean_h", "answer_rate", *scoring.FIELDS[scoring.CALLS :])
_TRAITS = {
    "unsupported_rate": "unsupported",
    "words": "words",
    "copied": "copied",
    "bluff_rate": "bluffed",
    "dodge_rate": "dodged",
}


class Entrants(NamedTuple):
    """Every agent that has finished or missed a rated run, in order of id."""

    profiles: list[Profile]
    together: Bools  # [i, j]: both finished runs in one tournament
    dead: Bools  # it missed the latest run that it was due to play


def entrants(board: Board, results: Results, *only: Q) -> Entrants:
    """`only` narrows the runs that count."""
    completion, dead = _attendance(board, *only)
    if board.second_opinion:  # which may have scored only some of the agents
        completion = {
            id_: completion.get(id_, 1.0) for id_ in np.unique(results.runs.agent).tolist()
        }
    ids = sorted(completion.keys() | set(np.unique(results.runs.agent).tolist()))
    measured, corrections = _measured(results, np.array(ids, int)), _corrections(board, results)
    profiles = [
        {
            **identity,
            "completion_rate": completion.get(id_, 1.0),
            "corrections": corrections[id_],
            **numbers,
        }
        for id_, identity, numbers in zip(ids, _identities(ids), measured, strict=True)
    ]
    return Entrants(profiles, _together(results, np.array(ids, int)), np.isin(ids, dead))


def identities(board: Board) -> list[Profile]:
    """Who the board's entrants are, without reading their results."""
    runs = _due(board)
    counted = runs.scored(board.ranked_by_id) if board.second_opinion else runs
    return _identities(counted.values("agent"))


def _identities(ids: Iterable[Any]) -> list[Profile]:
    agents = Agent.objects.filter(id__in=ids).order_by("id")
    fields = ("name", "id", "version", "model", "strategy", "metered", "verified", "state")
    rows = list(agents.values_list(*fields, named=True))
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
        }
        for agent, name in zip(rows, _names(rows), strict=True)
    ]


def _due(board: Board) -> RunQuerySet:
    ended = [Run.State.DONE, Run.State.MISSED]
    return Run.objects.all().filter(round__board=board, rated=True, state__in=ended)


def _corrections(board: Board, results: Results) -> Counter[int]:
    """Count each agent's corrected answers among those that are in the results."""
    ruled = board.disputes.filter(h__isnull=False, answer__task__withdrawn=False)
    runs = ruled.values_list("answer__run__agent", "answer__run")
    return Counter(agent for agent, run in runs if run in results.runs.id)


def _together(results: Results, ids: Ints) -> Bools:
    tournaments, column = np.unique(results.runs.tournament, return_inverse=True)
    played = np.zeros((len(ids), len(tournaments)), np.float32)
    played[np.searchsorted(ids, results.runs.agent), column] = 1
    return played @ played.T > 0


def _attendance(board: Board, *only: Q) -> tuple[dict[int, float], list[int]]:
    """Each agent's share of runs completed, and the agents that missed their latest round."""
    done, runs = Run.State.DONE, _due(board).filter(*only)
    if board.vision == "off":  # a missed round is forgiven once the agent has caught up on it
        again = runs.filter(state=done, round=OuterRef("round"), agent=OuterRef("agent"))
        runs = runs.filter(Q(state=done) | ~Exists(again.filter(label=OuterRef("label"))))
    finished = Q(state=done)
    rows = runs.values_list("agent").annotate(
        Count("id"),
        done=Count("id", filter=finished),
        last=Max("round"),
        last_done=Max("round", filter=finished),
    )
    completion = {agent: runs_done / due for agent, due, runs_done, _, _ in rows}
    return completion, [agent for agent, _, _, last, last_done in rows if last != last_done]


def _names(agents: list[Any]) -> list[str]:
    """A version shows only beside a namesake; if that is not enough, the later ones get numbers."""
    bearers = Counter(agent.name for agent in agents)
    names: dict[str, None] = {}
    for agent in agents:
        name, number = agent.name, 1
        if bearers[name] > 1:
            name = str(Agent(name=name, version=agent.version))
        base = name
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
    h = means[scoring.H] = np.clip(h + h_adjustments(results, agent, size), 0, 1)
    sums = np.zeros((size, *runs.traits.shape[1:]))
    np.add.at(sums, agent, runs.traits)
    traits = (sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)).round(12)
    columns = {
        # Rounded, so that the order of a sum leaves no trace.
        **{name: mean.round(12) for name, mean in zip(_MEANS, means, strict=True)},
        **{name: traits[:, scoring.TRAITS.index(trait)] for name, trait in _TRAITS.items()},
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
    parts: list[list[scoring.Floats]] = [[] for _ in tasks]
    ends = np.cumsum(results.runs.tasks).tolist()
    for own, start, end in zip(agent.tolist(), [0, *ends], ends, strict=False):
        parts[own].append(results.seconds[start:end])
    slow = np.full(len(tasks), np.nan)
    for count in np.unique(tasks[tasks > 0]).tolist():  # those with as many are taken together
        alike = np.flatnonzero(tasks == count)
        seconds = np.concatenate([part for i in alike for part in parts[i]]).reshape(-1, count)
        # `np.percentile` would take four times as long to find the same two neighbours.
        place, share = divmod(0.95 * (count - 1), 1)
        seconds.partition(low := int(place), axis=1)
        above = seconds[:, min(low + 1, count - 1) :].min(axis=1)
        slow[alike] = seconds[:, low] + share * (above - seconds[:, low])
    return slow
