"""One leased job in play: an entrant's open runs, through the referee and into the journal."""

import asyncio
import math
from contextlib import AsyncExitStack

from matches.referee.run import Referee
from matches.runs import OpenRun, briefs_of, saved_steps
from roster import strategies
from roster.agent_settings import AgentSettings
from roster.strategies.seat import Rules
from tournaments.queue.jobs import RIVAL_STALLED
from tournaments.worker import records
from tournaments.worker.journal import Asking, RunFinished
from tournaments.worker.leased_job import LeasedJob
from tournaments.worker.run_backend import Parked, WorkerBackend


class JobRunner(LeasedJob):
    async def play(self) -> None:
        """Play until no run is open, or until halted. `stall` then says if something is wrong."""
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as runs:
            try:
                await self._connect(stack)
                await self._start_runs(runs)
            except Exception as error:
                self.halt(error)

    async def _connect(self, stack: AsyncExitStack) -> None:
        await self.write(Asking(self.lease))
        await self.services.read_withdrawn()
        for config in await self.services.db(records.endpoint_configs, self.job):
            connection = await stack.enter_async_context(self.services.pool.connection(config))
            self.connections.append(connection)
        self.score = await self.services.batcher_for(self.board)
        self.progress.status = "Loading the detector"
        await self.score.prepare(self.progress.downloading)
        for connection in self.connections:
            if connection.config.target.protocol == "local":
                self.progress.status = f"Loading {connection.config.target.model}"
                await connection.load(self.progress.downloading)
        self.progress.status = ""

    async def _start_runs(self, group: asyncio.TaskGroup) -> None:
        agent = self.job.agent
        self._strategy = strategies.build(agent.strategy, agent.options)
        self._settings = AgentSettings(**agent.call_settings)
        # Enough runs to keep the endpoint busy while one's last answers are judged and saved.
        in_parallel = self._strategy.parallel and self.board.vision == "off"
        calls_per_run = self.board.tasks_per_match if in_parallel else 1
        widest = max(connection.slots.size for connection in self.connections)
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
            prices = [connection.config.tariff.now() for connection in self.connections]
            referee = Referee(
                WorkerBackend(self, run), briefs, rules, prices, saved, self._settings
            )
            outcomes = await referee.play(self._strategy)
            await self.write(RunFinished(self.lease, board, run, outcomes))
            self.progress.answered.pop(run.id, None)
        except Parked:
            self.stall = self.stall or RIVAL_STALLED
        except Exception as error:
            self.halt(error)
        finally:
            self.lanes.give_back()
