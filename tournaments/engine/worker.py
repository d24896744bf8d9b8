"""The worker's loop: keep leases, run the scheduler, claim jobs."""

import asyncio
import logging
import os
import secrets
import socket
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress

from django.conf import settings
from django.db import connection, transaction

from tournaments import checks, heartbeats, jobs, limits, notices
from tournaments.engine import records
from tournaments.engine.playing import Playing
from tournaments.engine.services import Services
from tournaments.engine.threads import Database, unattended
from tournaments.jobs import Lease
from tournaments.limits import Signal
from tournaments.models import Check
from tournaments.sweep import sweep

log = logging.getLogger(__name__)
TICK = 0.5
CHORE_SECONDS = 5
MOST_JOBS = 100


def work(until: Callable[[], bool], tournament_id: int | None = None) -> None:
    """Play jobs, of one tournament or of all, until `until()` or Ctrl-C.

    `until` is asked a few times a second, on a thread where it may use the database.
    """
    # While another thread runs Python, a reply that has arrived waits this long to be timed.
    sys.setswitchinterval(0.0005)
    asyncio.run(_work(until, tournament_id))


async def _work(until: Callable[[], bool], tournament_id: int | None) -> None:
    worker = Worker(tournament_id)
    try:
        await worker.run(until)
    finally:
        await worker.stop()


class Worker:
    def __init__(self, tournament_id: int | None) -> None:
        self.name = f"{socket.gethostname()[:60]}:{os.getpid()}:{secrets.token_hex(3)}"
        self._tournament_id = tournament_id
        self._services = Services()
        self._playing: dict[Playing, asyncio.Task[None]] = {}
        self._job_ended = asyncio.Event()
        self._side_tasks: set[asyncio.Task[None]] = set()
        self._next_chores = 0.0

    async def run(self, until: Callable[[], bool]) -> None:
        db = self._services.db
        while True:
            self._job_ended.clear()
            await self._heartbeat()
            await db(sweep)
            if await db(until):
                return
            if self._tournament_id is None:
                await self._chores()
            room = MOST_JOBS - len(self._playing)
            for job in await db(jobs.claim, self.name, room, self._tournament_id):
                playing = Playing(job, self._services)
                self._playing[playing] = asyncio.create_task(self._play(playing))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._job_ended.wait(), TICK)

    async def stop(self) -> None:
        """Drop the calls in flight, save what has arrived, and give every job back."""
        self._services.db.patient = False
        tasks = [*self._playing.values(), *self._side_tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._services.close()

    async def _play(self, playing: Playing) -> None:
        try:
            await playing.play()
        except asyncio.CancelledError:
            await self._services.journal.drained()
        try:
            await asyncio.shield(self._services.db(_give_back, playing))
        except Exception:
            log.exception("Could not give job %s back; its lease will run out.", playing.job.id)
        finally:
            del self._playing[playing]
            self._job_ended.set()

    async def _heartbeat(self) -> None:
        notes = {p.lease: (p.progress.status, dict(p.progress.answered)) for p in self._playing}
        if notes:
            signals = await self._services.db(_beat, self.name, notes)
            for playing in self._playing:
                playing.heed(signals.get(playing.lease, Signal.LOST))

    async def _chores(self) -> None:
        """Start what is no part of a tournament, without waiting for it."""
        db = self._services.db
        for check in await db(checks.claim):
            self._spawn(_run_check(check, db))
        if time.monotonic() >= self._next_chores:
            self._next_chores = time.monotonic() + CHORE_SECONDS
            await db(heartbeats.beat, self.name, "worker")
            if settings.SENDS_MAIL:
                self._spawn(unattended(_deliver))

    def _spawn(self, chore: Coroutine[object, object, None]) -> None:
        task = asyncio.create_task(chore)
        self._side_tasks.add(task)
        task.add_done_callback(self._side_tasks.discard)


async def _run_check(check: Check, db: Database) -> None:
    await db(checks.finish, check, await checks.examine(check))


def _deliver() -> None:
    try:
        notices.deliver()
    finally:
        connection.close()


@transaction.atomic
def _beat(worker: str, notes: dict[Lease, tuple[str, dict[int, int]]]) -> dict[Lease, Signal]:
    held = limits.still_held(notes)
    jobs.renew(worker, [lease.job_id for lease in held])
    for lease in held:
        records.note_progress(lease, *notes[lease])
    return limits.signals(held)


def _give_back(playing: Playing) -> None:
    records.note_quirks(playing.lines)
    records.note_progress(playing.lease, "", playing.progress.answered)
    jobs.release(playing.job, playing.stall)
