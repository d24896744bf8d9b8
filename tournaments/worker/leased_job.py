"""What the runs of one job share, and how the job comes to a halt."""

import logging

from roster.calls import Stalled
from roster.local.hub import ModelUnavailable
from tournaments.models import Job
from tournaments.queue.jobs import Lease, Stall
from tournaments.queue.limits import Instruction
from tournaments.worker import records
from tournaments.worker.connections import Connection, Slots
from tournaments.worker.journal import Entry
from tournaments.worker.scorers import ScoringBatcher
from tournaments.worker.services import Services

log = logging.getLogger(__name__)
CAPPED = Stall("It has reached its spending cap.", needs_owner=True)


class Halted(Exception):
    """The job starts no more calls. Those in flight end, and are saved."""


class LeasedJob:
    score: ScoringBatcher
    """It is set once the job has connected."""

    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.board = job.board
        self.services = services
        self.connections: list[Connection] = []
        self.halted = False
        self.stall: Stall | None = None
        self.progress = records.JobProgress()
        self.lanes = Slots(1)
        """Limits the runs in play. One that waits for a rival leaves its lane meanwhile."""

    def halt(self, cause: Exception) -> None:
        if not self.halted and not isinstance(cause, Halted):
            self.stall = _stall_from(cause, self.job)
        self.halted = True

    def heed(self, instruction: Instruction) -> None:
        if instruction is Instruction.CAPPED and not self.halted:
            self.stall = CAPPED
        self.halted |= instruction is not Instruction.GO

    async def write(self, entry: Entry) -> None:
        instruction = await self.services.journal(entry)
        self.heed(instruction)
        if instruction is Instruction.LOST:
            raise Halted


def _stall_from(error: Exception, job: Job) -> Stall:
    if isinstance(error, ModelUnavailable) or isinstance(error.__cause__, ModelUnavailable):
        log.warning("%s waits: %s", job.agent, error)
        # Visitors are told what failed. Why it did may name this machine's folders.
        return Stall(f"{str(error).partition(': ')[0]}.", str(error), our_fault=True)
    if isinstance(error, Stalled) and error.needs_owner:
        return Stall(
            "Its owner must fix its key, credit, address or settings.", str(error), needs_owner=True
        )
    if isinstance(error, Stalled):
        return Stall("Its endpoint is not answering.", str(error))
    log.error("Job %s of %s failed.", job.id, job.agent, exc_info=error)
    return Stall("A fault on our side; it will be tried again.", repr(error), our_fault=True)
