"""Plays one tournament in this process, as the commands do, and says why it did not end."""

from collections.abc import Callable

from matches.models import Purpose
from roster.errors import Refused
from roster.keys import from_environment
from roster.wording import dollars
from tournaments.models import Job, Tournament
from tournaments.queue.scheduler import finish_tournaments
from tournaments.scheduling import rescoring
from tournaments.scheduling.progress import Progress, progress_of

AGAIN = "Run this command again to resume."

Show = Callable[[Progress], None]
"""Is told how far play has come, a few times a second."""


def play_to_end(tournament: Tournament, show: Show = lambda progress: None) -> None:
    """Play until the tournament is finished or paused, or all that is left of it is stalled."""
    if tournament.state not in Tournament.LIVE:
        return
    from tournaments.worker.loop import work  # aiohttp, which reprinting has no use for

    def stopped() -> bool:
        show(progress := progress_of(tournament))
        return not progress.playing

    job = tournament.jobs.first()
    if job and job.board.judge:  # or its jobs would wait for a process that has the key
        from_environment(job.board.judge.key_env, "The judge's key")
    if tournament.purpose != Purpose.RESCORING and (first := rescoring.upgrade(tournament)):
        rescoring.go_on(first, tournament)
        play_to_end(first, show)
        if first.state == Tournament.State.PAUSED:
            raise Refused(
                f"{first} has reached its budget of {dollars(first.budget or 0)}, and must end "
                f"before the board plays. To go on, run: "
                f"mashq rescore --board {first.board} --budget USD"
            )
        require_finished(first)

    work(until=stopped, tournament_id=tournament.id)
    finish_tournaments()
    tournament.refresh_from_db()


def stalls(tournament: Tournament, **where: object) -> dict[str, str]:
    """Return a line about each stalled agent, by its name. It may quote the endpoint."""
    stalled = tournament.jobs.filter(state=Job.State.STALLED, **where).select_related("agent")
    return {
        job.agent.name: f"{job.agent} is stalled: {job.detail or job.status}" for job in stalled
    }


def require_finished(tournament: Tournament) -> None:
    if lines := stalls(tournament):
        raise Refused("\n".join([*lines.values(), AGAIN]))
    if tournament.state == Tournament.State.PAUSED and tournament.paused_by_admin:
        raise Refused(f"An admin paused {tournament}. Resume it on its page, then run this again.")
    if tournament.state != Tournament.State.FINISHED:
        last = tournament.events.order_by("id").last()
        if last and tournament.state == Tournament.State.PAUSED:  # which only a budget does
            raise Refused(f"{last.text} Raise the budget and run this again. Nothing is lost.")
        raise Refused(f"{tournament} is {tournament.state}. {last.text if last else AGAIN}")
