"""Plays the job of a rescoring: stored answers go to the detector, and scores to the journal."""

import asyncio
from contextlib import AsyncExitStack
from itertools import groupby
from operator import itemgetter

from matches.cases import Case, Verdict
from matches.models import Answer, Board, Round
from matches.runs import briefs_of
from roster.strategies.seat import together
from tournaments.models import Rescoring
from tournaments.worker.job_runner import JobRunner
from tournaments.worker.journal import RunsScored

ANSWERS_AT_ONCE = 256
"""So many are saved together, and twice as many at most are lost by an interruption."""


class RescoringRunner(JobRunner):
    async def _start_runs(self, group: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        # Enough answers to keep the detector busy while a part's last ones are scored and saved.
        widest = self.board.judge.concurrency if self.board.judge else 1
        self.lanes.size = 2 * max(widest, ANSWERS_AT_ONCE)
        parts = await self.services.db(
            lambda: _parts(self.job.tournament.rescoring, bool(self.board.judge))
        )
        for round_id, run_ids, size in parts:
            await self.lanes.take(run_ids[0], size)
            if self.halted:
                self.lanes.give_back(size)
                return
            group.create_task(self._score_runs(round_id, run_ids, size))

    async def _score_runs(self, round_id: int, run_ids: list[int], size: int) -> None:
        try:
            answers = await self.services.db(_answers, self.board, round_id, run_ids)
            found = await together(self._verdict(*answer) for answer in answers)
            verdicts: dict[int, dict[int, Verdict]] = {run_id: {} for run_id in run_ids}
            for (run_id, task_id, _, _), verdict in zip(answers, found, strict=True):
                verdicts[run_id][task_id] = verdict
            await self.write(RunsScored(self.lease, self.board, round_id, verdicts))
        except Exception as error:
            self.halt(error)
        finally:
            self.lanes.give_back(size)

    async def _verdict(self, run_id: int, task_id: int, case: Case, failure: str) -> Verdict:
        return Verdict(0.0, failure) if failure else await self.score(case, run_id, task_id)


def _parts(rescoring: Rescoring, judged: bool) -> list[tuple[int, list[int], int]]:
    """Split the unscored runs into (round, runs, answers), so that a part's runs share passages.

    A judge gets one run at a time, so that a budget which runs short has paid for whole runs.
    """
    runs = rescoring.unscored().order_by("round", "id").values_list("round", "id", "answered")
    parts = []
    for round_id, group in groupby(runs, itemgetter(0)):
        _, ids, sizes = zip(*group, strict=True)
        step = 1 if judged else max(ANSWERS_AT_ONCE // max(sizes[0], 1), 1)
        for at in range(0, len(ids), step):
            parts.append((round_id, list(ids[at : at + step]), sum(sizes[at : at + step])))
    return parts


def _answers(board: Board, round_id: int, run_ids: list[int]) -> list[tuple[int, int, Case, str]]:
    """Read each answer's run, task, case and failure, task by task in the round's order."""
    task_ids = Round.objects.get(id=round_id).task_ids
    rows = Answer.objects.filter(run__in=run_ids).values_list("run", "task", "text", "failure")
    stored = {(run, task): (text, failure) for run, task, text, failure in rows}
    return [
        (run, task, Case(brief, stored[run, task][0]), stored[run, task][1])
        for task, brief in zip(task_ids, briefs_of(board, task_ids), strict=True)
        for run in run_ids
    ]
