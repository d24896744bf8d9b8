"""Where an agent stands: what it waits for, what it has spent, and which models answered."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.db.models import Max, Min, QuerySet, Sum

from matches.models import Board, Purpose
from roster.models import Agent, Endpoint
from tournaments.agents import practice
from tournaments.models import Job, Spend, Tournament
from tournaments.scheduling.estimates import AgentShare, estimate
from tournaments.scheduling.round_robin import eligible, incompatibility

USUAL_ROUNDS = 3
_URGENCY: list[str] = [Job.State.STALLED, Job.State.RUNNING, Job.State.WAITING, Job.State.RESTING]


@dataclass(frozen=True, slots=True)
class Wait:
    text: str
    since: datetime
    job: Job | None = None

    @property
    def stalled(self) -> bool:
        return self.job is not None and self.job.state == Job.State.STALLED

    @property
    def reason(self) -> str:
        """Its text, with the endpoint's own words if they are its owner's to read."""
        theirs = self.job.detail if self.job and self.stalled and not self.job.our_fault else ""
        return f"{self.text} {theirs}".strip()


@dataclass(frozen=True, slots=True)
class Answerer:
    """A model that an endpoint named in its replies, from one day to another."""

    model: str
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Forecast:
    board: Board
    rounds: int
    share: AgentShare
    incompatibility: str


def waits(agent: Agent) -> list[Wait]:
    """List what the agent waits for, the most urgent first."""
    if agent.state == Agent.State.RETIRED:
        return [Wait(agent.state_reason or "Retired.", agent.state_since)]
    live = agent.jobs.filter(tournament__state__in=Tournament.LIVE, state__in=_URGENCY)
    jobs = sorted(
        live.select_related("tournament__board"), key=lambda job: _URGENCY.index(job.state)
    )
    found = [Wait(_doing(job), job.since, job) for job in jobs]
    if found and agent.state in (Agent.State.DRAFT, Agent.State.APPROVED):
        return found
    return [*found, _idle(agent)]


def _doing(job: Job) -> str:
    tournament = job.tournament
    where = "its practice run" if tournament.purpose == Purpose.PRACTICE else tournament.full_name
    if job.state == Job.State.STALLED:
        return f"Stalled in {where}. {job.status}"
    if tournament.state == Tournament.State.PAUSED:
        return f"Waiting for an admin to resume {where}."
    if tournament.state == Tournament.State.SCHEDULED and tournament.rated:
        return f"Waiting for {where} to start, on {tournament.start_text}."
    if job.state == Job.State.RESTING:
        return f"Waiting in {where}, where the others' results decide whether it plays on."
    if job.state == Job.State.WAITING:
        return f"Waiting for a worker to take up {where}."
    return f"Playing {where}. {job.status}".strip()


def _idle(agent: Agent) -> Wait:
    if agent.state == Agent.State.PENDING:
        return Wait("Waiting for an admin to review it.", agent.state_since)
    if agent.state == Agent.State.REJECTED:
        return Wait(f"An admin rejected it: {agent.state_reason}", agent.state_since)
    ended = agent.jobs.aggregate(at=Max("since", default=agent.state_since))["at"]
    since = max(ended, agent.state_since)
    if agent.state == Agent.State.APPROVED:
        return Wait("Waiting to be entered in a tournament.", since)
    if practice.finished_run(practice.latest(agent)):
        return Wait("Waiting for its owner to submit it for approval.", since)
    return Wait("Waiting for its owner to run practice again: the last did not finish.", since)


def totals(agent: Agent) -> dict[str, Any]:
    """Sum all the agent's calls, practice included. `usd` is None if none had a known price."""
    spend = Spend.objects.filter(job__agent=agent, judge=False)
    counts = ("calls", "tokens", "failed_attempts", "non_answers")
    sums = spend.aggregate(usd=Sum("usd"), **{name: Sum(name, default=0) for name in counts})
    return sums | {
        "partly_priced": sums["usd"] is not None and spend.filter(usd=None).exists(),
        "last_error": spend.exclude(last_error="").order_by("day", "id").last(),
    }


def silent_endpoints(job: Job) -> list[tuple[int, Endpoint, str]]:
    """List the members that answered no call of the job: place in the team, and last error."""
    spend = list(job.spend.filter(judge=False).order_by("id"))
    answered = {row.endpoint_id for row in spend if row.calls > row.non_answers}
    errors = {row.endpoint_id: row.last_error for row in spend if row.last_error}
    team = enumerate(job.agent.team, 1)
    return [(n, each, errors.get(each.id, "")) for n, each in team if each.id not in answered]


def _answerers(spend: QuerySet[Spend]) -> dict[int, list[list[Answerer]]]:
    """By agent, list each endpoint's models, earliest first. A second one is a change of model."""
    named = spend.exclude(model="").values_list("job__agent", "endpoint", "model")
    spans = named.annotate(Min("day"), Max("day"), order=Min("id")).order_by("order")
    found = defaultdict[int, dict[int, list[Answerer]]](dict)
    for agent_id, endpoint_id, model, first, last, _ in spans:
        found[agent_id].setdefault(endpoint_id, []).append(Answerer(model, first, last))
    return {agent_id: list(by_endpoint.values()) for agent_id, by_endpoint in found.items()}


def own_answerers(agent: Agent) -> list[list[Answerer]]:
    spend = Spend.objects.filter(job__agent=agent, endpoint__in=agent.team)
    return _answerers(spend).get(agent.id, [])


def public_answerers(agents: Iterable[Agent]) -> dict[int, list[list[Answerer]]]:
    public = Tournament.objects.filter(purpose=Purpose.RATED, board__hidden=False)
    spend = Spend.objects.filter(job__agent__in=agents, judge=False, job__tournament__in=public)
    return _answerers(spend)


def forecast(agent: Agent) -> Forecast | None:
    """Estimate the agent's part in a tournament like the latest, on the newest open board."""
    board = practice.open_boards().first()
    if board is None or not agent.team:
        return None
    latest = board.tournaments.filter(purpose=Purpose.RATED, catch_up=False).order_by("id").last()
    rounds = (latest.rounds.count() if latest else 0) or USUAL_ROUNDS
    field = eligible(board).exclude(name=agent.name).count() + 1
    (share,) = estimate(board, [agent], rounds, field).shares
    return Forecast(board, rounds, share, incompatibility(board, agent))
