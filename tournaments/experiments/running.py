"""What an experiment has left to play, what that should cost, and giving each part its turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from roster.errors import Refused
from tournaments.experiments.file import ExperimentFile
from tournaments.models import Experiment, Job, Tournament
from tournaments.queue import jobs, limits
from tournaments.queue.scheduler import finish_tournaments
from tournaments.scheduling.estimates import Estimate, estimate


def unfinished(experiment: Experiment) -> QuerySet[Tournament]:
    live = _parts(experiment).filter(state__in=Tournament.LIVE)
    return live.select_related("board__task_set").order_by("id")


def _parts(experiment: Experiment) -> QuerySet[Tournament]:
    return Tournament.objects.filter(board__slug__in=experiment.design.boards)


def estimates(experiment: Experiment) -> list[Estimate]:
    """One for each part with trials left. The parts play one after another."""
    return [
        estimate(part.board, [job.agent for job in part.jobs.all()], left)
        for part in unfinished(experiment).prefetch_related("jobs__agent__members__endpoint")
        if (left := part.rounds.filter(over=False).count())
    ]


def require_keys(spec: ExperimentFile) -> None:
    named = [("endpoint", spec.endpoint), ("judge", spec.judge)]
    named += [(f"agents[{n}]", e) for n, a in enumerate(spec.agents, 1) for e in a.endpoints]
    for where, endpoint in named:
        if endpoint and endpoint.key_missing:
            raise Refused(f"{where}.key_env: {endpoint.key_env} is not set.")


def spent(experiment: Experiment) -> float:
    return limits.spent(job__tournament__in=_parts(experiment))


@contextmanager
def in_play(part: Tournament, hours: float, dollars_left: float | None) -> Iterator[None]:
    """Afterwards it is paused again if unfinished, so that no deadline passes while it waits."""
    live = Tournament.objects.filter(id=part.id, state__in=Tournament.LIVE)
    budget = None if dollars_left is None else dollars_left + limits.spent(job__tournament=part)
    deadline = timezone.now() + timedelta(hours=hours)
    live.update(state=Tournament.State.SCHEDULED, paused=None, deadline=deadline, budget=budget)
    jobs.wake(part.jobs.all())
    try:
        yield
    finally:
        finish_tournaments()
        live.update(state=Tournament.State.PAUSED, paused=timezone.now())


def stalls(part: Tournament) -> dict[str, str]:
    """Why each stalled agent is so, by its name. The words may be the endpoint's own."""
    stalled = part.jobs.filter(state=Job.State.STALLED).select_related("agent")
    # With vision, an agent also stalls by waiting for a rival that has.
    causes = stalled.filter(our_fault=False) or stalled
    return {job.agent.name: job.detail or job.status for job in causes}
