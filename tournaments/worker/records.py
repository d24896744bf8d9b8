"""What a worker reads to start a job, and what it notes while the job plays."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from operator import attrgetter

from django import db

from matches.bulk import update
from matches.detector_versions import detector_of
from matches.detectors import Detector
from matches.detectors.ballots import Marks
from matches.detectors.errors import DetectorError
from matches.models import JudgeMarks, Round, Run
from matches.runs import OpenRun
from roster.models import Agent, Endpoint
from roster.targets import price_of, target_of, tariff_of
from tournaments.models import Job
from tournaments.queue import jobs
from tournaments.worker.connections import Connection, EndpointConfig

_CHANGEABLE = ("id", "sealed_key", "input_price", "output_price", "concurrency")


@dataclass(slots=True)
class JobProgress:
    """What pages and other workers know of a job in play. It is written with the heartbeat."""

    status: str = ""
    answered: Counter[int] = field(default_factory=Counter)
    usd_a_run: float = 0.0

    def downloading(self, what: str, done: int, total: int) -> None:
        self.status = f"Downloading {what}: {done / 1e6:.0f} of {total / 1e6:.0f} MB"


def detector_for(job: Job) -> Detector:
    board, detector = job.board, detector_of(job.board)
    if detector.version != board.detector_version:
        raise DetectorError(
            f"The board scores by version {board.detector_version} of {board.detector}, but this "
            f"worker has {detector.version}. Upgrade it, or run: mashq rescore --board {board}"
        )
    return detector


def config_of(endpoint: Endpoint, timeout: float) -> EndpointConfig:
    price_of(endpoint)  # the price list is slow to load, so that is done off the event loop
    target, tariff = target_of(endpoint), tariff_of(endpoint)
    server = endpoint.server if endpoint.member_set.exists() else endpoint.id  # a judge has its own
    return EndpointConfig(endpoint.id, target, endpoint.concurrency, timeout, tariff, server)


def stored_marks(digests: list[str]) -> list[Marks | None]:
    found = dict(JudgeMarks.objects.filter(digest__in=digests).values_list("digest", "marks"))
    return [Marks(*found[digest]) if digest in found else None for digest in digests]


def open_runs(job: Job) -> list[OpenRun]:
    """List the job's runs in an order that rivals share, so that they reach a match together."""
    rows = list(jobs.due_runs(job).order_by("round_id", "id").values_list("id", "round_id"))
    rounds = Round.objects.in_bulk({round_id for _, round_id in rows})
    rivals = {}
    if job.tournament.board.vision != "off":
        lineups = (lineup for round_ in rounds.values() for lineup in round_.lineups or [])
        rivals = {run_id: lineup for lineup in lineups for run_id in lineup}
    team = [endpoint.id for endpoint in job.agent.team]
    return [
        OpenRun(id_, r, rounds[r].task_ids, team, [x for x in rivals.get(id_, []) if x != id_])
        for id_, r in rows
    ]


def note_progress(by_job: Mapping[int, JobProgress]) -> None:
    """Write the progress of jobs whose leases are locked."""
    update(Job, "status", [(each.status[:300], id_) for id_, each in by_job.items()])
    update(Job, "usd_a_run", [(each.usd_a_run, id_) for id_, each in by_job.items()])
    note_answered({run: n for each in by_job.values() for run, n in each.answered.items()})


def note_answered(by_run: Mapping[int, int]) -> None:
    """A resumed run counts its answers again from 0, so a count is only ever raised."""
    sql = f"UPDATE {Run._meta.db_table} SET answered = %s WHERE id = %s AND answered < %s"
    with db.connection.cursor() as cursor:
        cursor.executemany(sql, [(count, run_id, count) for run_id, count in by_run.items()])


def note_quirks(connections: list[Connection]) -> None:
    for connection in connections:
        if connection.caller.quirks != connection.config.target.quirks:
            learnt = sorted(connection.caller.quirks)
            Endpoint.objects.filter(id=connection.config.endpoint_id).update(quirks=learnt)


def note_uncounted(agent: Agent, config: EndpointConfig) -> None:
    """Mark the costs of the operator's agent as self-reported, since its calls cannot be seen.

    An A2A agent has no way to report them, so the operator is taken to vouch for it.
    """
    agent.metered, agent.verified = False, config.target.protocol == "a2a"
    agent.save(update_fields=["metered", "verified"])


def outdated(job_list: Collection[Job]) -> set[int]:
    """Return the ids of the jobs with an endpoint whose key, prices or concurrency have changed."""
    used = [(job.id, endpoint) for job in job_list for endpoint in jobs.endpoints_of(job)]
    rows = Endpoint.objects.filter(id__in={endpoint.id for _, endpoint in used})
    stored = set(rows.values_list(*_CHANGEABLE))
    return {id_ for id_, endpoint in used if attrgetter(*_CHANGEABLE)(endpoint) not in stored}
