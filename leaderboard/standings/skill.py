"""OpenSkill ratings of a board: remembered, and on a large board worked out in the background."""

import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial

import numpy as np
from django.db.models import Max, Min

from leaderboard.ratings import online
from leaderboard.ratings.eligibility import Field
from leaderboard.ratings.online import Skills
from leaderboard.ratings.results import Ints
from leaderboard.standings.background import Background
from leaderboard.standings.precedence import give_way
from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Purpose, Round
from matches.scoring import Weights
from tournaments.models import Tournament

# A request rates up to this many pairs itself, in about a twentieth of a second.
INLINE_PAIRS = 3_000
MAX_CHECKPOINTS = 60

_background = Background(backlog=2)


def skills(
    snapshot: BoardSnapshot, field: Field, settings: list[Weights], wait: float | None
) -> list[Skills] | None:
    """The ratings at each setting, or None if they need more than `wait` seconds."""
    rounds, memo = list(checkpoints(snapshot)), snapshot.slow
    # Held weakly, so that work which outlasts its request keeps no outdated board in memory.
    alive = weakref.ref(snapshot)

    def work(pause: Callable[[], None]) -> list[Skills]:
        def rate(weights: Weights) -> Skills:
            return online.rate(_games(alive(), field, rounds, weights), field, pause)

        return [memo.get((field, weights), partial(rate, weights)) for weights in settings]

    known = all((field, weights) in memo for weights in settings)
    if known or wait is None or len(snapshot.results.pairs.first) <= INLINE_PAIRS:
        return work(lambda: None)
    return _background.run((field, *settings), partial(work, give_way), wait)


def _games(
    snapshot: BoardSnapshot | None, field: Field, rounds: list[int], weights: Weights
) -> list[Ints]:
    if snapshot is None:
        raise CancelledError
    names = [profile["agent"] for profile in snapshot.profiles]
    sort = partial(online.play_order, snapshot.pairings, field, names)
    return online.games(
        snapshot.pairings, snapshot.kept.get(("order", field), sort), rounds, weights
    )


def checkpoints(snapshot: BoardSnapshot) -> dict[int, str]:
    """The rounds after which history is noted, in order, each with a label.

    They are the last of each tournament or, until there are two tournaments, any round.
    """
    return snapshot.kept.get("checkpoints", lambda: _checkpoints(snapshot))


def _checkpoints(snapshot: BoardSnapshot) -> dict[int, str]:
    played = np.unique(snapshot.results.runs.round)
    if not len(played):
        return {}
    tournaments = Tournament.objects.filter(board=snapshot.board_id, purpose=Purpose.RATED)
    tournaments = tournaments.exclude(state=Tournament.State.VOID).exclude(rounds=None)
    spans = tournaments.annotate(first=Min("rounds"), last=Max("rounds")).order_by("last", "id")
    labels = {
        last: name
        for name, first, last in spans.values_list("name", "first", "last")
        if np.searchsorted(played, first) < np.searchsorted(played, last, side="right")
    }
    if len(labels) > 1:
        return {id_: labels[id_] for id_ in _thinned(np.array(list(labels)))}
    rounds = Round.objects.filter(id__in=_thinned(played)).order_by("id")
    return {id_: f"Round {name}" for id_, name in rounds.values_list("id", "name")}


def _thinned(ids: Ints) -> list[int]:
    places = np.linspace(0, len(ids) - 1, min(len(ids), MAX_CHECKPOINTS)).round().astype(int)
    return [int(id_) for id_ in ids[places]]
