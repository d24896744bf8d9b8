"""What an admin can do to a tournament. Each action is logged."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Least
from django.utils import timezone

from matches.models import Run, restamp
from matches.rounds import recount
from roster.errors import Refused
from roster.wording import dollars
from tournaments.models import Event, Job, Tournament
from tournaments.queue import jobs, limits
from tournaments.scheduling import settling

State = Tournament.State


def log(actor: User | None, text: str, tournament: Tournament | None = None) -> None:
    Event.objects.create(actor=actor, tournament=tournament, text=text)


@transaction.atomic
def pause(tournament: Tournament, actor: User) -> None:
    going = (State.SCHEDULED, State.RUNNING)
    _move(tournament, going, State.PAUSED, paused=timezone.now(), paused_by_admin=True)
    log(actor, f"Paused {tournament}.", tournament)


@transaction.atomic
def resume(tournament: Tournament, actor: User) -> None:
    """The deadline moves on by the length of the pause."""
    _move(tournament, (State.PAUSED,), State.SCHEDULED, paused_by_admin=False)
    require_budget_left(tournament, tournament.budget)
    now = timezone.now()
    stopped = max(tournament.paused or now, tournament.starts)
    tournament.deadline += max(now, stopped) - stopped
    tournament.paused = None
    tournament.save(update_fields=["deadline", "paused"])
    log(actor, f"Resumed {tournament}.", tournament)


def require_budget_left(tournament: Tournament, budget: float | None) -> None:
    if budget is not None and limits.budget_used(tournament.id, budget) >= budget:
        raise Refused(f"It has spent its budget of {dollars(budget)}. Raise the budget first.")


@transaction.atomic
def restart(tournament: Tournament, time_allowed: timedelta, budget: float | None) -> None:
    """Set a tournament going for a command that is run again, with that command's limits.

    An admin's pause holds, and so does an admin's budget unless the command gives one.
    """
    live = Tournament.objects.filter(id=tournament.id, state__in=Tournament.LIVE)
    live.update(deadline=timezone.now() + time_allowed)
    replaced = live.filter(budget_by_admin=False) if budget is None else live
    replaced.update(budget=budget, budget_by_admin=False)
    halted = live.filter(state=State.PAUSED, paused_by_admin=False)
    halted.update(state=State.SCHEDULED, paused=None)
    jobs.wake(tournament.jobs.all())
    tournament.refresh_from_db()


@transaction.atomic
def set_budget(tournament: Tournament, actor: User, budget: float | None) -> None:
    live = Tournament.objects.filter(id=tournament.id, state__in=Tournament.LIVE)
    if not live.update(budget=budget, budget_by_admin=True):
        raise Refused(f"{tournament} has ended, so its budget no longer applies.")
    amount = "no limit" if budget is None else f"{dollars(budget)}"
    log(actor, f"Set the budget of {tournament} to {amount}.", tournament)


@transaction.atomic
def set_deadline(tournament: Tournament, actor: User, time_allowed: timedelta) -> None:
    """Allow that long from now, from its start if that is to come, or from the end of a pause."""
    live = Tournament.objects.filter(id=tournament.id, state__in=Tournament.LIVE)
    if not (found := live.select_for_update().first()):
        raise Refused(f"{tournament} has ended, so its deadline no longer applies.")
    found.deadline = max(found.paused or timezone.now(), found.starts) + time_allowed
    found.save(update_fields=["deadline"])
    log(actor, f"Set the deadline of {tournament} to {found.deadline_text}.", tournament)


@transaction.atomic
def cancel(tournament: Tournament, actor: User) -> None:
    """Finished matches stand, and no other run counts for or against anyone."""
    jobs.lock_play(tournament.board_id)
    now = timezone.now()
    _move(tournament, Tournament.LIVE, State.CANCELLED, finished=now, starts=Least("starts", now))
    _give_back_unplayed(tournament)
    restamp(tournament.board_id)
    log(actor, f"Cancelled {tournament}.", tournament)


@transaction.atomic
def void(tournament: Tournament, actor: User) -> None:
    """Take its own runs out of the ratings. They stay stored, and its page says so."""
    jobs.lock_play(tournament.board_id)
    allowed = (*Tournament.LIVE, State.FINISHED, State.CANCELLED)
    _move(tournament, allowed, State.VOID, voided=timezone.now())
    _give_back_unplayed(tournament)
    restamp(tournament.board_id, tournament.rounds.values_list("id", flat=True))
    Run.objects.filter(job__tournament=tournament).update(rated=False)
    log(actor, f"Voided {tournament}.", tournament)


@transaction.atomic
def retry(job: Job, actor: User) -> None:
    if not jobs.wake(Job.objects.filter(id=job.id)):
        raise Refused(f"{job.agent} is not stalled.")
    log(actor, f"Retried {job.agent} in {job.tournament}.", job.tournament)


def _give_back_unplayed(tournament: Tournament) -> None:
    """If no agent has begun, delete its runs. A round left empty goes, so its tasks are fresh."""
    attempts = list(tournament.jobs.values_list("attempt", flat=True))
    settling.give_back_unreached(tournament)
    runs = Run.objects.filter(job__tournament=tournament)
    if not any(attempts) and not runs.filter(state=Run.State.DONE).exists():
        runs.delete()
        tournament.rounds.filter(runs=None).delete()
        recount([tournament.board])


def _move(tournament: Tournament, allowed: tuple[str, ...], state: str, **changes: object) -> None:
    movable = Tournament.objects.filter(id=tournament.id, state__in=allowed)
    moved = movable.update(state=state, **changes)
    tournament.refresh_from_db()
    if not moved:
        raise Refused(f"That cannot be done: {tournament} is {tournament.state}.")
