"""Reads what the stages of training measured."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from matches.models import Answer, Run
from matches.referee.steps import HandedIn, Noted
from matches.runs import briefs_of, saved_steps
from matches.tasks.prompts import task_for
from roster.errors import Refused
from roster.strategies.compete.learning import Duel, ModeScore, Probed
from roster.strategies.compete.probing import PROBE, Probe
from tournaments.models import Tournament


def probes(tournament: Tournament) -> list[Probed]:
    return [probed for run in _runs(tournament) for probed in _probes_of(run)]


def duels(competitive: Tournament, collaborative: Tournament) -> list[Duel]:
    """A mode's cost is in dollars, or in tokens if some price is unknown."""
    pairs = list(zip(_answers(competitive), _answers(collaborative), strict=True))
    priced = all(answer.usd is not None for pair in pairs for answer in pair)
    briefs = briefs_of(competitive.board, [first.task_id for first, _ in pairs])
    return [
        Duel(task_for(brief), *(ModeScore(a.h, (a.usd if priced else a.tokens) or 0) for a in pair))
        for brief, pair in zip(briefs, pairs, strict=True)
    ]


def _runs(tournament: Tournament) -> Sequence[Run]:
    runs = Run.objects.filter(job__tournament=tournament).select_related("round__board")
    if runs.exclude(state=Run.State.DONE).exists():
        Tournament.objects.filter(id=tournament.id).update(state=Tournament.State.CANCELLED)
        raise Refused(f"{tournament} ended unfinished. Run this command again to play it anew.")
    return list(runs.order_by("id"))


def _answers(tournament: Tournament) -> Sequence[Answer]:
    return list(Answer.objects.scored().filter(run__in=_runs(tournament)).order_by("task"))


def _probes_of(run: Run) -> list[Probed]:
    drafts = defaultdict(list)
    for ((position, _), note), (_, judged) in pairwise(sorted(saved_steps(run.id).items())):
        if isinstance(note, Noted) and note.decision == PROBE and isinstance(judged, HandedIn):
            drafts[position].append((Probe(**note.details), judged.verdict.h))
    briefs = briefs_of(run.round.board, run.round.task_ids)
    return [Probed(task_for(brief), drafts[position]) for position, brief in enumerate(briefs)]
