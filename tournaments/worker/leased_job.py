"""What the runs of one job share, and how the job comes to a halt."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager

from matches.cases import Case, Verdict
from matches.detectors.errors import DetectorError, JudgeError
from matches.referee.steps import Called
from roster.calls import Prompt, Reply, Stalled
from roster.local.hub import ModelUnavailable
from tournaments.models import Job
from tournaments.queue.jobs import Lease, Stall
from tournaments.queue.limits import Instruction
from tournaments.worker import records
from tournaments.worker.connections import Connection, Slots
from tournaments.worker.journal import Asking, Billed, Entry, Result
from tournaments.worker.run_order import BudgetClaim
from tournaments.worker.services import Services

log = logging.getLogger(__name__)
JUDGE_NEEDS_ADMIN = "An admin must fix the judge's key, credit, address or model."
_STALLS = {
    Instruction.CAPPED: Stall("It has reached its spending cap.", needs_owner=True),
    Instruction.OVER_SHARE: Stall(
        "At the prices that its owner states, it would use over half of the tournament's budget."
    ),
}


class Halted(Exception):
    """The job starts no more calls. Those in flight end, and are saved."""


class LeasedJob:
    score: Callable[[Case, int, int], Awaitable[Verdict]]
    """Scores a case, given the ids of its run and its task. It is set as the job connects."""

    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.board = job.board
        self.services = services
        self.connections: list[Connection] = []
        self.judge: Connection | None = None
        self.halted = False
        self.stall: Stall | None = None
        self.progress = records.JobProgress()
        self.claim = BudgetClaim(services.budgets.run_order(job.tournament_id))
        self.lanes = Slots(1)
        """Limits the runs in play. One that waits for a rival leaves its lane meanwhile."""

    def halt(self, cause: Exception) -> None:
        if not self.halted and not isinstance(cause, Halted):
            self.stall = _stall_from(cause, self.job)
        self.halted = True

    def report(self) -> records.JobProgress:
        """Take a copy of its progress, for the database thread."""
        # A job that has set a run aside claims nothing, or other workers would wait for that run.
        claims = self.claim.positions and not (self.stall or self.halted)
        usd_a_run = self.claim.per_run if claims else 0.0
        return records.JobProgress(self.progress.status, self.progress.answered.copy(), usd_a_run)

    def heed(self, instruction: Instruction) -> None:
        if instruction in _STALLS and not self.halted:
            self.stall = _STALLS[instruction]
        self.halted |= instruction is not Instruction.GO

    @asynccontextmanager
    async def turn(
        self, connection: Connection, prompt: Prompt, run_id: int
    ) -> AsyncIterator["Turn"]:
        """Wait until a call may start. Its slot is held until the block ends.

        So save the reply within the block, and a crash loses only the calls in flight.
        """
        budgets, turn = self.services.budgets, Turn(self, connection, prompt, run_id)
        if connection is not self.judge:
            if budgets.is_over_share(self.job.tournament_id, connection.config, prompt):
                self.heed(Instruction.OVER_SHARE)
            while not (self.halted or self.claim.may_spend_on(run_id)):
                await self.claim.order.changed()
        with ExitStack() as taken:
            await connection.slots.take(run_id)
            taken.callback(connection.slots.give_back)
            if usd := budgets.likely_cost(connection.config, prompt):
                for dollars in budgets.left(turn.limits):
                    await dollars.take(run_id, usd)
                    taken.callback(dollars.give_back, usd)
                    self.halted |= dollars.size <= 0
            await self.services.pace()
            if self.halted:
                raise Halted
            try:
                yield turn
            except (Stalled, JudgeError) as error:
                stalled = error if isinstance(error, Stalled) else error.__context__
                if isinstance(stalled, Stalled) and stalled.attempts:
                    turn.bill(stalled.attempts)
                    await self.write(Asking(self.lease))
                raise

    async def write(self, entry: Entry | Result) -> None:
        if isinstance(entry, Result):
            instruction = await self.services.results(entry)
        else:
            instruction = await self.services.journal(entry)
        self.heed(instruction)
        if instruction is Instruction.LOST:
            raise Halted


class Turn:
    """One call that may start, and the budgets that pay for it."""

    def __init__(
        self, leased: LeasedJob, connection: Connection, prompt: Prompt, run_id: int
    ) -> None:
        self._leased = leased
        self._connection = connection
        self._prompt = prompt
        self._run_id = run_id
        self._judge = connection is leased.judge
        self.limits = [("agent", leased.job.agent_id)] * (not self._judge)
        self.limits.append(("tournament", leased.job.tournament_id))

    def ask(self) -> Awaitable[Reply]:
        return self._connection.caller.ask(self._prompt, self.bill)

    def charge(self, usd: float | None) -> None:
        """Take a reply's cost from the budgets, once its step is saved."""
        if usd:
            budgets = self._leased.services.budgets
            budgets.note_reply(self._connection.config, usd)
            budgets.spend(self.limits, usd)
        self._leased.claim.charge(self._run_id, usd or 0.0)

    def bill(self, reply: Reply) -> None:
        """Put in the ledger what no step holds. It does not wait, so a cancelled call can do it."""
        services, config = self._leased.services, self._connection.config
        usd = config.tariff.dollars(reply) if reply.calls else None
        services.journal(Billed(self._leased.lease, config, Called(0, reply, usd), self._judge))
        services.budgets.spend(self.limits, usd or 0.0)


def _stall_from(error: Exception, job: Job) -> Stall:
    if isinstance(error, ModelUnavailable) or isinstance(error.__cause__, ModelUnavailable):
        log.warning("%s waits: %s", job.agent, error)
        # Visitors are told what failed. Why it did may name this machine's folders.
        return Stall(f"{str(error).partition(': ')[0]}.", str(error), our_fault=True)
    if isinstance(error, JudgeError) and error.passing:
        return Stall("The judge is not answering.", str(error), our_fault=True)
    if isinstance(error, JudgeError):
        return Stall(JUDGE_NEEDS_ADMIN, str(error), our_fault=True, needs_owner=True)
    if isinstance(error, Stalled) and error.needs_owner:
        return Stall(
            "Its owner must fix its key, credit, address or settings.", str(error), needs_owner=True
        )
    if isinstance(error, Stalled):
        return Stall("Its endpoint is not answering.", str(error))
    log.error("Job %s of %s failed.", job.id, job.agent, exc_info=error)
    cause = str(error) if isinstance(error, DetectorError) else f"{type(error).__name__}: {error}"
    return Stall("A fault on our side; it will be tried again.", cause, our_fault=True)
