"""Scoring on other machines: a batch goes out as a Celery message, and comes back on a Redis list.

Scoring is pure, so a batch that gets no reply is simply sent again, and the first reply counts.
"""

import logging
import secrets
import threading
import time
from contextlib import suppress
from functools import cache

import redis
from celery import current_app
from django.conf import settings
from kombu.exceptions import OperationalError
from pydantic import BaseModel

from matches import detectors
from matches.cases import Case, Verdict
from matches.detectors import Detector, Progress
from matches.detectors.errors import DetectorError
from roster.local.hub import ModelUnavailable
from tournaments.worker.scorers import Scored, score_batch
from tournaments.worker.scoring_process import collect_garbage_seldom
from tournaments.worker.threads import unattended

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 600
_one_batch_at_a_time = threading.Lock()


class Batch(BaseModel):
    detector: str
    version: str
    cases: list[Case]
    reply_to: str

    @property
    def answered_key(self) -> str:
        """It is set in Redis once the sender has its reply, so that scorers skip other copies."""
        return f"{self.reply_to}-answered"


class BatchResult(BaseModel):
    verdicts: list[Verdict] = []
    seconds: float = 0
    error: str = ""
    unavailable: bool = False


class QueueScorer:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.batches_at_once: int = settings.SCORING_BATCHES
        self._prepared = False
        self._closed = threading.Event()

    async def prepare(self, progress: Progress) -> None:
        """Send an empty batch, so that no call is paid for until a worker can score its reply."""
        if not self._prepared:
            await self.score([])
            self._prepared = True

    async def score(self, cases: list[Case]) -> Scored:
        result = await unattended(self._exchange, cases)
        if result.error:
            raise (ModelUnavailable if result.unavailable else DetectorError)(result.error)
        return result.verdicts, result.seconds

    def close(self) -> None:
        self._closed.set()

    def _exchange(self, cases: list[Case]) -> BatchResult:
        batch = Batch(
            detector=self.detector.name,
            version=self.detector.version,
            cases=cases,
            reply_to=f"mashq-scores-{secrets.token_hex(12)}",
        )
        wait, give_up = settings.SCORING_SECONDS, time.monotonic() + PATIENCE_SECONDS
        while (left := give_up - time.monotonic()) > 0 and not self._closed.is_set():
            try:
                if result := self._ask(batch, min(wait, left)):
                    if wait > settings.SCORING_SECONDS:
                        with suppress(redis.RedisError):
                            _redis().set(batch.answered_key, 1, ex=PATIENCE_SECONDS)
                    return result
                wait *= 2
            except (redis.RedisError, OperationalError) as error:
                log.warning("Waiting for Redis: %s", error)
                self._closed.wait(1)
        raise ModelUnavailable("No scoring worker is answering.")

    def _ask(self, batch: Batch, seconds: float) -> BatchResult | None:
        # `argsrepr` keeps a private set's passages out of Celery's logs and events.
        message = [batch.model_dump(mode="json")]
        current_app.send_task("tournaments.worker.celery_tasks.score", message, argsrepr="(batch)")
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._closed.is_set():
            if reply := _redis().blpop([batch.reply_to], timeout=1):
                return BatchResult.model_validate_json(reply[1])
        return None


def serve(message: object) -> None:
    """Score a batch on a scoring worker, and send the result back."""
    batch = Batch.model_validate(message)
    if _redis().exists(batch.answered_key):
        return  # it was only slow in the queue, and scoring it twice would make the queue slower
    collect_garbage_seldom()
    try:
        verdicts, seconds = _score(batch)
        result = BatchResult(verdicts=verdicts, seconds=seconds)
    except Exception as error:
        log.exception("The detector %s failed.", batch.detector)
        unavailable = isinstance(error, ModelUnavailable)
        result = BatchResult(error=str(error) or repr(error), unavailable=unavailable)
    with _redis().pipeline() as reply:
        reply.rpush(batch.reply_to, result.model_dump_json())
        reply.expire(batch.reply_to, PATIENCE_SECONDS)
        reply.execute()


def _score(batch: Batch) -> Scored:
    with _one_batch_at_a_time:
        detector = detectors.get(batch.detector)
        if detector.version != batch.version:
            raise DetectorError(f"A scoring worker lacks {batch.detector} {batch.version}.")
        if not batch.cases:
            detector.prepare()
        return score_batch(detector, batch.cases)


@cache
def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=10)
