"""Tournaments that stop once their first places are settled.

All their rounds are drawn at the start, but a job plays only as far as its `through_round`, and
then rests. When nobody is playing, the stopping rule moves those limits on. So no round is over,
and no task is public, while an entrant may still be sent to it. Rounds never reached are deleted.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q
from django.utils import timezone

from matches import scoring
from matches.models import Board, Round, Run, restamp
from matches.rounds import close_rounds, recount
from matches.scoring import Cost
from roster.errors import Refused
from roster.models import Agent
from roster.wording import counted
from tournaments.models import Job, Tournament
from tournaments.queue import jobs
from tournaments.scheduling.stopping_rule import Ints, NextStep, Rule, decide

_NO_TASK = [float(name == "valid") for name in scoring.FIELDS]


def check(board: Board, places: int | None, entrants: int) -> None:
    if places is None:
        return
    if board.vision != "off" or board.players_per_match != 2:
        raise Refused("settle: stopping early needs matches of two players, with vision off.")
    if not 1 <= places < entrants:
        raise Refused(f"settle: with {entrants} agents, give from 1 to {entrants - 1} places.")


def apply(tournament: Tournament, places: int | None, contenders_only: bool, rounds: int) -> None:
    """Have a tournament that has its entrants stop at `places`, or with None, play to its end."""
    check(tournament.board, places, tournament.jobs.count())
    rule = {"settle": places, "contenders_only": contenders_only, "most_rounds": rounds}
    Tournament.objects.filter(id=tournament.id).update(**rule)
    tournament.refresh_from_db()
    if places is None:
        tournament.jobs.update(through_round=None)
    else:
        unlimited = tournament.jobs.filter(through_round=None)
        unlimited.filter(state=Job.State.WAITING).update(state=Job.State.RESTING)
        unlimited.update(through_round=0)


def advance_all() -> None:
    own = Job.objects.filter(tournament=OuterRef("id"))
    resting = Exists(own.filter(state=Job.State.RESTING))
    busy = Exists(own.filter(state__in=(Job.State.WAITING, Job.State.RUNNING)))
    due = Tournament.objects.filter(resting & ~busy, state=Tournament.State.RUNNING)
    for tournament in due:
        with transaction.atomic():
            board = Board.objects.select_for_update().get(id=tournament.board_id)
            if due.filter(id=tournament.id).exists():  # another scheduler may have come first
                _advance(board, tournament)


def _advance(board: Board, tournament: Tournament) -> None:
    """A stalled entrant holds nobody up until the end, which waits for it or for the deadline."""
    resting = tournament.jobs.filter(state=Job.State.RESTING)
    if tournament.settle is None:  # its file no longer asks for it
        resting.update(state=Job.State.WAITING, through_round=None, since=timezone.now())
        return
    rounds = list(tournament.rounds.order_by("id")[: tournament.most_rounds])
    everyone = list(tournament.jobs.select_related("agent").order_by("id"))
    present = _able_to_play(tournament, everyone, rounds)
    terms = (tournament.settle, tournament.contenders_only, len(rounds), len(everyone))
    rule = Rule(*terms, board.weights, cast(Cost, board.cost))
    played, decision = _assess(board, [job.agent for job in present], rounds, rule)
    moved = 0
    for job, done, target in zip(present, played, decision.targets, strict=True):
        if target > done:
            moved += resting.filter(id=job.id).update(
                state=Job.State.WAITING, through_round=rounds[target - 1].id, since=timezone.now()
            )
    if moved:
        jobs.woken.send(Job)
    elif not any(job.state == Job.State.STALLED for job in everyone):
        _conclude(tournament, rule, played, decision.settled and len(present) > 1)


def _able_to_play(tournament: Tournament, everyone: list[Job], rounds: list[Round]) -> list[Job]:
    """Leave out the entrants that are stalled, or that have lost a run by being given up on."""
    own = Q(state=Run.State.DONE) | Q(state=Run.State.OPEN, job__tournament=tournament)
    runs = Run.objects.filter(own, rated=True, round__in=rounds)
    counts = dict(runs.values_list("agent").annotate(Count("round", distinct=True)))
    whole = [job for job in everyone if counts.get(job.agent_id) == len(rounds)]
    return [job for job in whole if job.state != Job.State.STALLED]


def _assess(
    board: Board, agents: Sequence[Agent], rounds: Sequence[Round], rule: Rule
) -> tuple[Ints, NextStep]:
    """Return how many of these rounds each agent has played without a gap, and what comes next."""
    runs = board.runs().filter(agent__in=agents, round__in=rounds, rated=True)
    stored = {(a, r): data for a, r, data in runs.values_list("agent", "round", "measures")}
    missing = ([(agent.id, r.id) not in stored for r in rounds] + [True] for agent in agents)
    played = np.array([each.index(True) for each in missing], np.int64)
    if not agents:
        return played, NextStep(played)
    measures = np.zeros((played.max(), len(agents), board.tasks_per_match, len(scoring.FIELDS)))
    withdrawn = list(board.withdrawn_tasks())
    for row, round_ in enumerate(rounds[: played.max()]):
        for column in np.flatnonzero(played > row).tolist():
            measures[row, column] = scoring.unpack(stored[agents[column].id, round_.id])
        # A withdrawn task becomes a draw that cost nothing.
        measures[row, :, np.isin(round_.task_ids, withdrawn)] = _NO_TASK
    priced = ~np.isnan(measures[..., scoring.COST_COLUMNS[rule.cost]]).any(axis=(0, 2, 3))
    rankable = priced & np.array([agent.metered or agent.verified for agent in agents])
    return played, decide(measures, played, rankable | (rankable.sum() < 2), rule)


def _conclude(tournament: Tournament, rule: Rule, played: Ints, settled: bool) -> None:
    places = "The first place is" if rule.places == 1 else f"The first {rule.places} places are"
    verdict = "settled" if settled else "not settled"
    weights, most = rule.weights, rule.most_rounds
    tournament.outcome = (
        f"{places} {verdict} after {played.max(initial=0)} of {counted(most, 'round')}, by "
        f"this detector at α = {weights.alpha:g} and β = {weights.beta:g}. "
        f"Entrants played {played.sum():,} of {most * rule.entrants:,} runs."
    )
    tournament.save(update_fields=["outcome"])
    tournament.events.create(text=f"{tournament}: {tournament.outcome}")
    give_back_unreached(tournament)


def give_back_unreached(tournament: Tournament) -> None:
    """Delete the runs that resting entrants were never sent, and the rounds that none was."""
    reached = tournament.jobs.aggregate(last=Max("through_round"))["last"]
    if reached is None:
        return
    resting = tournament.jobs.filter(state=Job.State.RESTING)
    own = Run.objects.filter(job__tournament=tournament).exclude(state=Run.State.DONE)
    unreached = own.filter(Q(job__in=resting, state=Run.State.OPEN) | Q(round__gt=reached))
    unreached.filter(steps=None).delete()
    unreached.update(state=Run.State.DROPPED)
    resting.update(state=Job.State.DONE, since=timezone.now())
    tournament.rounds.filter(runs=None).delete()
    round_ids = list(tournament.rounds.values_list("id", flat=True))
    close_rounds(round_ids)
    restamp(tournament.board_id, round_ids)
    recount([tournament.board])
