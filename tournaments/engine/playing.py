"""One leased job in play: an entrant's open runs, through the referee and into the journal."""

import logging
import math
from collections.abc import Iterator
from contextlib import AsyncExitStack

from matches.cases import Case, Verdict
from matches.referee import Place, Referee
from matches.runs import OpenRun, briefs_of, saved_steps
from matches.steps import Called, StepData
from roster import strategies
from roster.calls import Prompt, Stalled
from roster.local.hub import ModelUnavailable
from roster.strategies.seat import Rules, together
from tournaments.engine import records
from tournaments.engine.journal import Entry, RunFinished, StepTaken
from tournaments.engine.lines import Line
from tournaments.engine.services import Services
from tournaments.jobs import Lease, Stall
from tournaments.models import Job

log = logging.getLogger(__name__)


class Halted(Exception):
    """The job starts no more calls. Those in flight end, and are saved."""


class Playing:
    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self.lease = Lease(job.id, job.attempt)
        self.board = job.tournament.board
        self.services = services
        self.lines: list[Line] = []
        self.halted = False
        self.stall: Stall | None = None
        self.progress = records.Progress()

    async def play(self) -> None:
        """Play until no run is open, or until halted. `stall` then says if something is wrong."""
        try:
            async with AsyncExitStack() as stack:
                await self._connect(stack)
                runs = await self.services.db(records.open_runs, self.job)
                waiting = iter(runs)
                await together(self._play_runs(waiting) for _ in range(self._runs_at_once()))
        except Exception as error:
            self.halt(error)

    def halt(self, cause: Exception) -> None:
        if not self.halted and not isinstance(cause, Halted):
            self.stall = _stall_from(cause, self.job)
        self.halted = True

    async def write(self, entry: Entry) -> None:
        if not await self.services.journal(entry):
            self.halted = True
            raise Halted

    async def _connect(self, stack: AsyncExitStack) -> None:
        for wiring in await self.services.db(records.wirings, self.job):
            line = await stack.enter_async_context(self.services.switchboard.line(wiring))
            self.lines.append(line)
        self.judge = self.services.judge_for(self.board)
        self.progress.status = "Loading the detector"
        await self.judge.prepare(self.progress.downloading)
        for line in self.lines:
            if line.wiring.target.protocol == "local":
                self.progress.status = f"Loading {line.wiring.target.model}"
                await line.load(self.progress.downloading)
        self.progress.status = ""

    def _runs_at_once(self) -> int:
        """Enough to keep the endpoint busy while a run's last answers are judged and saved."""
        widest = max(line.slots.size for line in self.lines)
        return math.ceil(2 * widest / self.board.tasks_per_match) + 1

    async def _play_runs(self, waiting: Iterator[OpenRun]) -> None:
        try:
            for run in waiting:
                if not self.halted:
                    await self._play_run(run)
        except Exception as error:
            self.halt(error)

    async def _play_run(self, run: OpenRun) -> None:
        briefs, saved = await self.services.db(
            lambda: (briefs_of(self.board, run.task_ids), saved_steps(run.id))
        )
        rules = Rules(self.board.alpha, self.board.beta, self.board.review_budget)
        prices = [line.wiring.price for line in self.lines]
        referee = Referee(RunCourt(self, run), briefs, rules, prices, saved)
        agent = self.job.agent
        outcomes = await referee.play(strategies.build(agent.strategy, agent.options))
        await self.write(RunFinished(self.lease, self.board.id, run, outcomes))
        self.progress.answered.pop(run.id, None)


class RunCourt:
    """What the referee of one run calls on."""

    def __init__(self, playing: Playing, run: OpenRun) -> None:
        self._playing = playing
        self._run = run
        self._answered: set[int] = set()

    async def call(
        self, place: Place, member: int, prompt: Prompt, *, optional: bool, overlapped: bool
    ) -> Called:
        playing = self._playing
        line = playing.lines[member]
        # The slot is held until the reply is saved, so a crash loses only the calls in flight.
        await line.slots.take(self._run.round_id)
        try:
            await playing.services.pace()
            if playing.halted:
                raise Halted
            reply = await line.caller.ask(prompt)
            price = line.wiring.price
            step = Called(member, reply, price.dollars(reply.usage) if price else None, overlapped)
            await self.save(place, step)
        except Exception as error:
            playing.halt(error)
            raise
        finally:
            line.slots.give_back()
        return step

    async def judge(self, case: Case) -> Verdict:
        return await self._playing.judge(case)

    async def save(self, place: Place, step: StepData) -> None:
        playing, agent = self._playing, self._playing.job.agent
        freezes = None if agent.played or playing.job.tournament.practice else agent.id
        agent.played = True
        await playing.write(StepTaken(playing.lease, self._run.id, place, step, freezes))

    def answered(self, position: int) -> None:
        self._answered.add(position)
        self._playing.progress.answered[self._run.id] = len(self._answered)


def _stall_from(error: Exception, job: Job) -> Stall:
    if isinstance(error, ModelUnavailable) or isinstance(error.__cause__, ModelUnavailable):
        log.warning("%s waits: %s", job.agent, error)
        return Stall(str(error), our_fault=True)
    if isinstance(error, Stalled):
        if error.needs_owner:
            return Stall(
                "Its owner must fix its key, credit or address.", str(error), needs_owner=True
            )
        return Stall("Its endpoint is not answering.", str(error))
    log.error("Job %s of %s failed.", job.id, job.agent, exc_info=error)
    return Stall("A fault on our side; it will be tried again.", repr(error), our_fault=True)
