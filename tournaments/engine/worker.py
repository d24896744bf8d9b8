"""The worker's loop: keep leases, run the scheduler, claim jobs."""

import asyncio
import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from django.db import transaction

from tournaments import jobs
from tournaments.engine import records
from tournaments.engine.playing import Playing
from tournaments.engine.services import Services
from tournaments.sweep import sweep

TICK = 0.5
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

    async def run(self, until: Callable[[], bool]) -> None:
        db = self._services.db
        while True:
            self._job_ended.clear()
            await self._heartbeat()
            await db(sweep)
            if await db(until):
                return
            room = MOST_JOBS - len(self._playing)
            for job in await db(jobs.claim, self.name, room, self._tournament_id):
                playing = Playing(job, self._services)
                self._playing[playing] = asyncio.create_task(self._play(playing))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._job_ended.wait(), TICK)

    async def stop(self) -> None:
        """Drop the calls in flight, save what has arrived, and give every job back."""
        self._services.db.patient = False
        tasks = list(self._playing.values())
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
        finally:
            del self._playing[playing]
            self._job_ended.set()

    async def _heartbeat(self) -> None:
        if not self._playing:
            return
        notes = {p.lease: (p.progress.status, dict(p.progress.answered)) for p in self._playing}
        go_on = await self._services.db(_beat, self.name, notes)
        for playing in self._playing:
            playing.halted |= not go_on.get(playing.lease)


@transaction.atomic
def _beat(
    worker: str, notes: dict[jobs.Lease, tuple[str, dict[int, int]]]
) -> dict[jobs.Lease, bool]:
    go_on = jobs.renew(worker, [lease.job_id for lease in notes])
    for lease in go_on.keys() & notes.keys():
        records.note_progress(lease, *notes[lease])
    return go_on


def _give_back(playing: Playing) -> None:
    records.note_quirks(playing.lines)
    records.note_progress(playing.lease, "", playing.progress.answered)
    jobs.release(playing.job, playing.stall)
