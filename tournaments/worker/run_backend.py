"""What the referee of one run calls on: endpoints, the detector, the journal and rivals."""

import asyncio
import time
from dataclasses import replace

from matches.cases import Case, Verdict
from matches.referee.run import Place
from matches.referee.steps import Called, StepData
from matches.referee.task_result import WITHDRAWN
from matches.runs import OpenRun
from roster.calls import Prompt, Reply, Stalled
from roster.protocols.meter import is_metered
from roster.strategies.seat import Snapshot
from tournaments.worker import records
from tournaments.worker.connections import Connection
from tournaments.worker.journal import StepTaken
from tournaments.worker.leased_job import Halted, LeasedJob, Turn
from tournaments.worker.rivals import Behind

LONGEST_POLL = 0.5
RIVAL_PATIENCE_SECONDS = 30
NOT_SENT = Reply.without_call(failure=WITHDRAWN)


class Parked(Exception):
    """The run cannot go on until a rival does. The job's other runs can."""


class WorkerBackend:
    def __init__(self, leased: LeasedJob, run: OpenRun) -> None:
        self._leased = leased
        self._run = run
        self._answered: set[int] = set()

    async def call(
        self, place: Place, member: int, prompt: Prompt, *, optional: bool, overlapped: bool
    ) -> Called:
        leased = self._leased
        connection = leased.connections[member]
        async with leased.turn(connection, prompt, self._run.id) as turn:
            try:
                if self._run.task_ids[place[0]] in leased.services.withdrawn:
                    step = Called(member, NOT_SENT, 0.0, overlapped)
                else:
                    reply = await self._ask(turn, connection, place, optional)
                    step = Called(
                        member, reply, connection.config.tariff.dollars(reply), overlapped
                    )
                await self.save(place, step)
                if step.reply.uncounted and (agent := leased.job.agent).metered:
                    agent.metered = False
                    await leased.services.db(records.note_uncounted, agent, connection.config)
                turn.charge(step.usd)
            except Exception as error:
                # A team may have another member to turn to. If not, the failure halts the job.
                if not (isinstance(error, Stalled) and len(leased.connections) > 1):
                    leased.halt(error)
                raise
        return step

    async def judge(self, position: int, case: Case) -> Verdict:
        return await self._leased.score(case, self._run.id, self._run.task_ids[position])

    async def save(self, place: Place, step: StepData) -> None:
        leased, agent = self._leased, self._leased.job.agent
        freezes = None if agent.played or not leased.job.tournament.rated else agent.id
        agent.played = True
        await leased.write(
            StepTaken(leased.lease, self._run.id, place, step, leased.connections, freezes)
        )

    async def rivals(self, answered: int) -> tuple[Snapshot, ...]:
        leased, question = self._leased, (self._run.rival_ids, answered)
        wait, patience = 0.005, time.monotonic() + RIVAL_PATIENCE_SECONDS
        while isinstance(seen := await leased.services.rivals(question), Behind):
            if leased.halted:
                raise Halted
            # A job that has set a run aside must end soon, as a rival may be waiting for that run.
            doubtful = seen is Behind.QUEUED or leased.stall is not None
            if seen is Behind.STALLED or (doubtful and time.monotonic() > patience):
                raise Parked
            leased.lanes.give_back()
            try:
                await asyncio.sleep(wait := min(2 * wait, LONGEST_POLL))
            finally:
                leased.lanes.take_now()
        return seen

    def answered(self, position: int) -> None:
        self._answered.add(position)
        self._leased.progress.answered[self._run.id] = len(self._answered)

    async def _ask(self, turn: Turn, connection: Connection, place: Place, optional: bool) -> Reply:
        first_tries, key = self._leased.job.first_tries, f"{self._run.id} {place}"
        began = time.time()
        try:
            reply = await turn.ask()
        except Stalled as error:
            if optional:
                failed = error.attempts or NOT_SENT
                return replace(failed, seconds=time.time() - began, failure=str(error))
            if not is_metered(connection.config.target):
                first_tries.setdefault(key, began)
            raise
        if key not in first_tries:
            return reply
        # It had the task during the stall, so it pays for that time, up to what a call may take.
        waited = min(time.time() - first_tries.pop(key), connection.config.timeout)
        return replace(reply, seconds=max(reply.seconds, waited))
