"""The worker's loop: keep leases, claim jobs, give them back."""

import asyncio
import logging
import secrets
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from matches.models import Purpose
from tournaments.agents import connection_checks
from tournaments.models import Check
from tournaments.queue import jobs, limits, periodic, postgres
from tournaments.queue.jobs import Lease
from tournaments.queue.limits import Instruction
from tournaments.queue.scheduler import sweep
from tournaments.worker import records
from tournaments.worker.job_runner import JobRunner
from tournaments.worker.rescoring_runner import RescoringRunner
from tournaments.worker.scoring_process import collect_garbage_seldom
from tournaments.worker.services import Services
from tournaments.worker.threads import Database

log = logging.getLogger(__name__)
TICK = 0.5
MOST_JOBS = 100


def work(until: Callable[[], bool], tournament_id: int | None = None) -> None:
    """Be the scheduler and play jobs, of one tournament or of all, until `until()` or Ctrl-C.

    `until` is asked a few times a second, on a thread where it may use the database.
    """
    everything = tournament_id is None
    wanted = Q() if everything else Q(tournament_id=tournament_id)

    def sweep_then_ask(in_play: list[int]) -> bool:
        sweep(in_play)
        return until()

    with periodic.on_duty("worker") if everything else periodic.repeating([postgres.evict]):
        Worker(Services(), lambda: wanted, takes_checks=everything).work(sweep_then_ask)


class Worker:
    """`wanted()` says which of the waiting jobs to claim. Setting `stopping` acts as Ctrl-C."""

    def __init__(
        self,
        services: Services,
        wanted: Callable[[], Q],
        *,
        takes_checks: bool,
        stopping: threading.Event | None = None,
    ) -> None:
        self.name = f"{periodic.process_name()}:{secrets.token_hex(3)}"
        self._services = services
        self._wanted = wanted
        self._takes_checks = takes_checks
        self._stopping = stopping or threading.Event()
        self._runners: dict[JobRunner, asyncio.Task[None]] = {}
        self._checks: set[asyncio.Task[None]] = set()
        self._job_ended = asyncio.Event()

    @property
    def idle(self) -> bool:
        return not self._runners and not self._checks

    def work(self, until: Callable[[list[int]], bool]) -> None:
        """`until` is given the ids of the jobs in play."""
        # While another thread runs Python, a reply that has arrived waits this long to be timed.
        sys.setswitchinterval(0.0005)
        collect_garbage_seldom()
        asyncio.run(self._work(until))

    async def _work(self, until: Callable[[list[int]], bool]) -> None:
        running = asyncio.create_task(self._run(until))
        watching = asyncio.create_task(self._watch())
        try:
            ended, _ = await asyncio.wait([running, watching], return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            await self._stop(running, watching)

    async def _run(self, until: Callable[[list[int]], bool]) -> None:
        while True:
            self._job_ended.clear()
            await _survive(self._heartbeat())
            if await self._services.db(until, [runner.job.id for runner in self._runners]):
                return
            await _survive(self._claim())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._job_ended.wait(), TICK)

    async def _watch(self) -> None:
        """Returns when told to stop. It needs no database, so it works while that is down."""
        clock = asyncio.get_running_loop().time
        while not self._stopping.is_set():
            due = clock() + TICK
            await asyncio.sleep(TICK)
            if self._runners and clock() - due > settings.LEASE_SECONDS:
                # Their replies would be charged for our standstill, or count as timed out.
                log.warning("This worker stood still, so it drops its calls in flight.")
                for task in self._runners.values():
                    task.cancel()

    async def _stop(self, *loops: asyncio.Task[None]) -> None:
        """Drop the calls in flight, save what has arrived, and give every job back."""
        self._services.db.patient = False
        tasks = [*loops, *self._runners.values(), *self._checks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with suppress(Exception):
            # A claim that was under way has leased jobs that never began.
            await self._services.db(jobs.release_all, self.name)
        self._services.close()

    async def _claim(self) -> None:
        db, room = self._services.db, MOST_JOBS - len(self._runners)
        if claimed := await db(jobs.claim, self.name, room, self._wanted()):
            await self._services.read_limits(self.name)
        for job in claimed:
            rescores = job.tournament.purpose == Purpose.RESCORING
            runner = (RescoringRunner if rescores else JobRunner)(job, self._services)
            self._runners[runner] = task = asyncio.create_task(self._play(runner))
            task.add_done_callback(partial(self._forget, runner))
        for check in await db(connection_checks.claim) if self._takes_checks else ():
            self._checks.add(task := asyncio.create_task(_run_check(check, db)))
            task.add_done_callback(self._checks.discard)

    async def _play(self, runner: JobRunner) -> None:
        job = runner.job
        about = {"job": job.id, "attempt": job.attempt, "tournament": job.tournament_id}
        log.info("Playing %s.", job.agent, extra=about)
        try:
            await runner.play()
        except asyncio.CancelledError:
            await self._services.journal.drained()
            await self._services.results.drained()
        try:
            state = await asyncio.shield(self._services.db(_give_back, runner))
            log.info("Gave back %s: %s.", job.agent, state or "lost", extra=about)
        except Exception:
            log.exception("Could not give job %s back; its lease will run out.", job.id)

    def _forget(self, runner: JobRunner, _: object) -> None:
        del self._runners[runner]
        self._job_ended.set()

    async def _heartbeat(self) -> None:
        notes = {runner.lease: runner.report() for runner in self._runners}
        if notes:
            await self._services.read_limits(self.name)
            instructions = await self._services.db(_beat, self.name, notes)
            for runner in self._runners:
                runner.heed(instructions.get(runner.lease, Instruction.LOST))
            # A job that is given back is claimed again at once, with what has been saved since.
            outdated = await self._services.db(records.outdated, [r.job for r in self._runners])
            for runner in self._runners:
                runner.halted |= runner.job.id in outdated


async def _survive(step: Coroutine[object, object, None]) -> None:
    try:
        await step
    except Exception:
        log.exception("A step of the worker's loop failed, and will be taken again.")


async def _run_check(check: Check, db: Database) -> None:
    await db(connection_checks.finish, check, await connection_checks.examine(check))


@transaction.atomic
def _beat(worker: str, notes: dict[Lease, records.JobProgress]) -> dict[Lease, Instruction]:
    held = limits.still_held(notes)
    jobs.renew(worker, [lease.job_id for lease in held])
    records.note_progress({lease.job_id: notes[lease] for lease in held})
    return limits.instructions(held)


def _give_back(runner: JobRunner) -> str | None:
    records.note_quirks([*runner.connections, *filter(None, [runner.judge])])
    records.note_answered(runner.progress.answered)
    # A key that was refused may have been replaced already.
    return jobs.release(runner.job, None if records.outdated([runner.job]) else runner.stall)
