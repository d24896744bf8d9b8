"""One leased job in play: an entrant's open runs, through the referee and into the journal."""

import asyncio
import logging
import math
from contextlib import AsyncExitStack

from matches.referee.run import Referee
from matches.runs import OpenRun, briefs_of, saved_steps
from roster import strategies
from roster.calls import Stalled
from roster.local.hub import ModelUnavailable
from roster.strategies.seat import Rules
from tournaments.models import Job
from tournaments.queue.jobs import RIVAL_STALLED, Lease, Stall
from tournaments.queue.limits import Signal
from tournaments.worker import records
from tournaments.worker.connections import Connection, Slots
from tournaments.worker.journal import Asking, Entry, RunFinished
from tournaments.worker.run_backend import Halted, Parked, WorkerBackend
from tournaments.worker.services import Services

log = logging.getLogger(__name__)
CAPPED = Stall("It has reached its spending cap.", needs_owner=True)


class JobRunner:
    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.board = job.tournament.board
        self.services = services
        self.lines: list[Connection] = []
        self.halted = False
        self.stall: Stall | None = None
        self.progress = records.Progress()
        self.lanes = Slots(1)
        """Limits the runs in play. One that waits for a rival leaves its lane meanwhile."""

    async def play(self) -> None:
        """Play until no run is open, or until halted. `stall` then says if something is wrong."""
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as runs:
            try:
                await self._connect(stack)
                await self._start_runs(runs)
            except Exception as error:
                self.halt(error)

    def halt(self, cause: Exception) -> None:
        if not self.halted and not isinstance(cause, Halted):
            self.stall = _stall_from(cause, self.job)
        self.halted = True

    def heed(self, signal: Signal) -> None:
        if signal is Signal.CAPPED and not self.halted:
            self.stall = CAPPED
        self.halted |= signal is not Signal.GO

    async def write(self, entry: Entry) -> None:
        signal = await self.services.journal(entry)
        self.heed(signal)
        if signal is Signal.LOST:
            raise Halted

    async def _connect(self, stack: AsyncExitStack) -> None:
        await self.write(Asking(self.lease))
        await self.services.read_withdrawn()
        self.wirings = await self.services.db(records.wirings, self.job)
        for wiring in self.wirings:
            line = await stack.enter_async_context(self.services.switchboard.line(wiring))
            self.lines.append(line)
        self.judge = await self.services.judge_for(self.board)
        self.progress.status = "Loading the detector"
        await self.judge.prepare(self.progress.downloading)
        for line in self.lines:
            if line.wiring.target.protocol == "local":
                self.progress.status = f"Loading {line.wiring.target.model}"
                await line.load(self.progress.downloading)
        self.progress.status = ""

    async def _start_runs(self, group: asyncio.TaskGroup) -> None:
        agent = self.job.agent
        self._strategy = strategies.build(agent.strategy, agent.options)
        # Enough runs to keep the endpoint busy while one's last answers are judged and saved.
        in_parallel = self._strategy.parallel and self.board.vision == "off"
        calls_per_run = self.board.tasks_per_match if in_parallel else 1
        widest = max(line.slots.size for line in self.lines)
        self.lanes.size = math.ceil(2 * widest / calls_per_run) + 1
        for run in await self.services.db(records.open_runs, self.job):
            await self.lanes.take(run.id)
            if self.halted:
                self.lanes.give_back()
                return
            group.create_task(self._play_run(run))

    async def _play_run(self, run: OpenRun) -> None:
        board = self.board
        try:
            briefs, saved = await self.services.db(
                lambda: (briefs_of(board, run.task_ids), saved_steps(run.id))
            )
            rules = Rules(board.alpha, board.beta, board.review_budget, board.vision)  # type: ignore[arg-type]
            prices = [wiring.price for wiring in self.wirings]
            referee = Referee(WorkerBackend(self, run), briefs, rules, prices, saved)
            outcomes = await referee.play(self._strategy)
            await self.write(RunFinished(self.lease, board.id, run, outcomes))
            self.progress.answered.pop(run.id, None)
        except Parked:
            self.stall = self.stall or RIVAL_STALLED
        except Exception as error:
            self.halt(error)
        finally:
            self.lanes.give_back()


def _stall_from(error: Exception, job: Job) -> Stall:
    if isinstance(error, ModelUnavailable) or isinstance(error.__cause__, ModelUnavailable):
        log.warning("%s waits: %s", job.agent, error)
        # Visitors are told what failed. Why it did may name this machine's folders.
        return Stall(f"{str(error).partition(': ')[0]}.", str(error), our_fault=True)
    if isinstance(error, Stalled) and error.needs_owner:
        return Stall("Its owner must fix its key, credit or address.", str(error), needs_owner=True)
    if isinstance(error, Stalled):
        return Stall("Its endpoint is not answering.", str(error))
    log.error("Job %s of %s failed.", job.id, job.agent, exc_info=error)
    return Stall("A fault on our side; it will be tried again.", repr(error), our_fault=True)
