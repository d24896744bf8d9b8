"""An LLM judge in a worker. Its calls take turns, are billed, and are never made twice."""

import asyncio
import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from matches.bulk import as_json
from matches.cases import Case, Verdict
from matches.detectors.ballots import Ballot, Marks
from matches.detectors.errors import JudgeError
from matches.detectors.llm_judge import LlmJudge
from matches.judging import finished, screened
from matches.referee.steps import Called
from matches.referee.task_result import UNMARKED, WITHDRAWN, TaskResult
from matches.runs import OpenRun
from roster.calls import Prompt, Reply
from tournaments.queue.jobs import Stall
from tournaments.worker.connections import Connection
from tournaments.worker.journal import JudgeCalled
from tournaments.worker.leased_job import LeasedJob


class _Withdrawn(Exception):
    """The task was withdrawn before the judge's turn came."""


class MeteredJudge:
    def __init__(self, leased: LeasedJob, judge: LlmJudge, connection: Connection) -> None:
        self._leased = leased
        self._judge = judge
        self._connection = connection

    async def score(self, case: Case, run_id: int, task_id: int) -> Verdict:
        off_loop = partial(asyncio.get_running_loop().run_in_executor, self._leased.services.texts)
        case, reason, ballot = await off_loop(self._prepare, case)
        if ballot is None:
            return await off_loop(finished, Verdict(0.0), case, reason)
        try:
            marks = await self._marks(ballot, run_id, task_id)
        except _Withdrawn:
            return Verdict(0.0, WITHDRAWN)
        except JudgeError as error:
            self._leased.halt(error)
            raise
        return await off_loop(lambda: finished(self._judge.verdict(case, marks), case, reason))

    def _prepare(self, case: Case) -> tuple[Case, str, Ballot | None]:
        case, reason = screened(case)
        return case, reason, None if reason else self._judge.ballot(case)

    async def _marks(self, ballot: Ballot, run_id: int, task_id: int) -> Marks | None:
        services, target = self._leased.services, self._connection.config.target
        request = as_json([target.url, target.model, ballot.prompt(None).system, ballot.material])
        digest = hashlib.sha256(request.encode()).hexdigest()
        async with services.marking.setdefault(digest, asyncio.Lock()):
            ask = partial(self._ask, ballot, digest, run_id, task_id)
            return await services.stored_marks(digest) or await self._judge.mark(ballot, ask)

    async def _ask(
        self, ballot: Ballot, digest: str, run_id: int, task_id: int, prompt: Prompt
    ) -> Reply:
        leased, connection = self._leased, self._connection
        async with leased.turn(connection, prompt, run_id) as turn:
            if task_id in leased.services.withdrawn:
                raise _Withdrawn
            try:
                with self._judge.stalls_explained():
                    reply = await turn.ask()
            except JudgeError as error:
                leased.halt(error)  # before the slot goes to the next call
                raise
            call, marks = Called(0, reply, connection.config.tariff.dollars(reply)), None
            with suppress(ValueError):
                marks = ballot.read(reply.text)
            await leased.write(JudgeCalled(leased.lease, connection.config, call, digest, marks))
            turn.charge(call.usd)
        return reply


def too_many_unmarked(
    run: OpenRun, results: Sequence[TaskResult], withdrawn: Collection[int]
) -> Stall | None:
    """An unmarked answer counts for nothing, so an agent could dodge its hard tasks with many."""
    tasks = zip(run.task_ids, results, strict=True)
    count = sum(each.verdict.reason == UNMARKED and task not in withdrawn for task, each in tasks)
    if count <= max(1, len(results) // 4):
        return None
    detail = (
        f"The judge gave no marks to {count} of the {len(results)} answers of one run. "
        f"Withdraw the tasks that it cannot read, and retry; or move the board to another judge."
    )
    return Stall("The judge could not mark its answers.", detail, our_fault=True, needs_owner=True)
