"""One leased job in play: an entrant's open runs, through the referee and into the journal."""

import asyncio
import math
from contextlib import AbstractContextManager, AsyncExitStack
from typing import cast

from matches.detectors.llm_judge import CALL_SECONDS, LlmJudge
from matches.referee.run import Referee
from matches.referee.task_result import TaskResult
from matches.runs import OpenRun, briefs_of, saved_steps
from roster import strategies
from roster.agent_settings import AgentSettings
from roster.models import Endpoint
from roster.prices import TYPICAL_CALL
from roster.strategies.seat import Rules, Vision
from tournaments.queue.jobs import RIVAL_STALLED
from tournaments.queue.limits import position_of
from tournaments.worker import records
from tournaments.worker.connections import Connection
from tournaments.worker.journal import Asking, RunFinished
from tournaments.worker.leased_job import LeasedJob
from tournaments.worker.metered_judge import MeteredJudge, too_many_unmarked
from tournaments.worker.run_backend import Parked, WorkerBackend


class JobRunner(LeasedJob):
    async def play(self) -> None:
        """Play until no run is open, or until halted. `stall` then says if something is wrong."""
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as runs:
            try:
                await self._connect(stack)
                await self._start_runs(runs, stack)
            except Exception as error:
                self.halt(error)

    async def _connect(self, stack: AsyncExitStack) -> None:
        await self.write(Asking(self.lease))
        for endpoint in self.job.agent.team:
            self.connections.append(await self._open(stack, endpoint, self.board.call_seconds))
        detector = await self.services.db(records.detector_for, self.job)
        if isinstance(detector, LlmJudge) and self.board.judge:
            with detector.stalls_explained():
                self.judge = await self._open(stack, self.board.judge, CALL_SECONDS)
            self.score = MeteredJudge(self, detector, self.judge).score
        else:
            batcher = self.services.batcher_for(detector)
            self.score = lambda case, run_id, task_id: batcher(case)
            self.progress.status = "Loading the detector"
            await batcher.prepare(self.progress.downloading)
        for connection in filter(None, [*self.connections, self.judge]):
            if connection.config.target.protocol == "local":
                self.progress.status = f"Loading {connection.config.target.model}"
                await connection.load(self.progress.downloading)
        self.progress.status = ""

    async def _open(self, stack: AsyncExitStack, endpoint: Endpoint, timeout: float) -> Connection:
        config = await self.services.db(records.config_of, endpoint, timeout)
        return await stack.enter_async_context(self.services.pool.connection(config))

    async def _start_runs(self, group: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        agent = self.job.agent
        self._strategy = strategies.build(agent.strategy, agent.options)
        self._settings = AgentSettings(**agent.call_settings)
        # Enough runs to keep the endpoint busy while one's last answers are judged and saved.
        in_parallel = self._strategy.parallel and self.board.vision == "off"
        calls_per_run = self.board.tasks_per_match if in_parallel else 1
        widest = max(
            connection.slots.size for connection in filter(None, [*self.connections, self.judge])
        )
        self.lanes.size = math.ceil(2 * widest / calls_per_run) + 1
        runs = await self.services.db(records.open_runs, self.job)
        stack.enter_context(self._staked(runs))
        for run in runs:
            await self.lanes.take(run.id)
            if self.halted:
                self.lanes.give_back()
                return
            group.create_task(self._play_run(run))

    def _staked(self, runs: list[OpenRun]) -> AbstractContextManager[None]:
        positions = {run.id: position_of(self.board, run.round_id, run.id) for run in runs}
        prices = filter(None, (each.config.tariff.now() for each in self.connections))
        usd = max((price.dollars(TYPICAL_CALL) for price in prices), default=0.0)
        calls = self.board.tasks_per_match * self._strategy.calls_per_task
        return self.claim.staked(positions, calls, usd)

    async def _play_run(self, run: OpenRun) -> None:
        try:
            outcomes = await self._referee(run)
            if stall := too_many_unmarked(run, outcomes, self.services.withdrawn):
                self.stall = self.stall or stall
                return
            await self.write(RunFinished(self.lease, self.board, run, outcomes))
            self.progress.answered.pop(run.id, None)
        except Parked:
            self.stall = self.stall or RIVAL_STALLED
        except Exception as error:
            self.halt(error)

    async def _referee(self, run: OpenRun) -> list[TaskResult]:
        """Play a run, and give up its lane without waiting for its results to be stored."""
        board = self.board
        try:
            briefs, saved = await self.services.db(
                lambda: (briefs_of(board, run.task_ids), saved_steps(run.id))
            )
            vision = cast(Vision, board.vision)
            rules = Rules(board.alpha, board.beta, board.review_budget, vision, board.call_seconds)
            prices = [connection.config.tariff.now() for connection in self.connections]
            referee = Referee(
                WorkerBackend(self, run), briefs, rules, prices, saved, self._settings
            )
            return await referee.play(self._strategy)
        finally:
            self.claim.end(run.id)
            self.lanes.give_back()
