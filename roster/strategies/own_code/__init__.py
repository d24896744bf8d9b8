"""The strategy of an agent that names the operator's own code, as `module:name`."""

import asyncio
import inspect
import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from roster.calls import Prompt, Reply, Stalled
from roster.errors import Refused, describe
from roster.protocols.chat import text_of
from roster.protocols.failures import Failure
from roster.protocols.scrub import Scrubber
from roster.protocols.wire import mapping
from roster.strategies.own_code import loading, running
from roster.strategies.seat import Ask, Desk, Foul, Seat, Strategy, Task, together

log = logging.getLogger(__name__)


class Found(BaseModel):
    """What was learnt when the file was read, so that only a worker need import the code."""

    name: str
    folder: str
    model: str
    concurrency: int
    reviews_needed: int = 0
    calls_per_task: float = 1
    reads_rules: bool = False


class OwnCode(Strategy):
    """Plays a function through the metering bridge, or a Strategy subclass as it is."""

    parallel = False  # its own limit on tasks in hand keeps the endpoint busy

    digest: str
    options: dict[str, Any]
    found: Found

    @classmethod
    def find(
        cls,
        name: str,
        options: Mapping[str, Any],
        folder: str,
        model: str,
        concurrency: int,
        size: int,
    ) -> Self:
        """Import the code and check that it can play with these options and `size` endpoints."""
        code, digest = loading.load(name, folder)
        found = Found(name=name, folder=folder, model=model, concurrency=concurrency)
        if inner := _as_strategy(code, options):
            options, sizes = inner.model_dump(mode="json", exclude_defaults=True), inner.team_sizes
            found.reviews_needed, found.reads_rules = inner.reviews_needed, inner.reads_rules
            found.calls_per_task = inner.calls_per_task
        else:
            sizes = range(1, 2)
            try:
                inspect.signature(code).bind("task", "model", **options)
            except (TypeError, ValueError) as error:
                call = ", ".join(["task", "model", *(f"{key}=…" for key in options)])
                raise Refused(f"strategy: {name} cannot be called with ({call}): {error}") from None
        if size not in sizes:
            raise Refused(f"strategy: {name} cannot play with {size} endpoints")
        return cls(digest=digest, options=dict(options), found=found)

    def identity(self) -> dict[str, Any]:
        return {"digest": self.digest, "options": self.options}

    @property
    def reviews_needed(self) -> int:
        return self.found.reviews_needed

    @property
    def calls_per_task(self) -> float:
        return self.found.calls_per_task

    @property
    def reads_rules(self) -> bool:  # type: ignore[override]
        return self.found.reads_rules

    async def play(self, seat: Seat) -> None:
        code = await asyncio.shield(self._loaded)
        if inner := _as_strategy(code, self.options):
            await self._play_strategy(inner, seat)
        else:
            await self._play_function(partial(code, **self.options), seat)

    @cached_property
    def _loaded(self) -> asyncio.Future[Any]:
        return asyncio.ensure_future(self._load())

    @cached_property
    def _in_hand(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(self.found.concurrency)

    @cached_property
    def _logged(self) -> set[str]:
        return set()

    async def _load(self) -> Any:
        try:
            code, digest = await running.in_thread(loading.load, self.found.name, self.found.folder)
        except running.Raised as raised:
            raise Stalled(str(raised.__cause__), needs_owner=True) from None
        if digest != self.digest:
            changed = f"The code of {self.found.name} has changed. Play its file again."
            raise Stalled(changed, needs_owner=True)
        return code

    async def _play_function(self, function: Callable[..., Any], seat: Seat) -> None:
        from roster.bridge.server import Bridge  # aiohttp, which web processes have no use for

        interruptions: list[Exception] = []

        async def draft(task: Task, ask: Ask) -> Reply:
            replies: list[Reply] = []

            async def noted(prompt: Prompt) -> Reply:
                replies.append(reply := await ask(prompt))
                return reply

            with bridge.model(self.found.model, noted) as model:
                try:
                    return _draft(await running.call(function, task, model), replies)
                except running.Raised as raised:
                    failure = self._failure(raised.__cause__ or raised)
                    return Reply.without_call(failure=(replies and replies[-1].failure) or failure)

        async def answer(desk: Desk) -> None:
            async with self._in_hand:
                if interruptions:
                    return
                try:
                    reply = await desk.delegate(partial(draft, desk.task))
                except Exception as error:
                    interruptions.append(error)
                    raise
            await desk.hand_in(reply)

        async with Bridge.shared() as bridge:
            await together(map(answer, seat.desks))

    async def _play_strategy(self, inner: Strategy, seat: Seat) -> None:
        """Play a subclass. If it raises, each task that it has not answered is a non-answer."""
        watched = _WatchedSeat(seat)
        try:
            await inner.play(watched)
        except Exception as error:
            if ours := next(
                (desk.interruption for desk in watched.desks if desk.interruption), None
            ):
                raise ours from None
            failed = Reply.without_call(failure=self._failure(error))
            await together(desk.hand_in(failed) for desk in watched.desks if not desk.answered)

    def _failure(self, error: BaseException) -> str:
        """Log a traceback once for each place that raises. Its message may be secret."""
        place = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
        if place not in self._logged:
            self._logged.add(place)
            log.error("%s failed, so its task is a non-answer.", self.found.name, exc_info=error)
        return (
            f"{Failure.OWN_CODE} raised {type(error).__name__}. The worker's log has the traceback."
        )


class _WatchedSeat:
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self.desks = [_WatchedDesk(desk) for desk in seat.desks]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._seat, name)


class _WatchedDesk:
    """Notes whether an exception came from the referee, such as a stall, and not from the code."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.answered = False
        self.interruption: Exception | None = None

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._desk, name)

        async def watched(*args: Any, **kwargs: Any) -> Any:
            work = method(*args, **kwargs)
            try:
                result = await work
            except _MISUSE:
                raise
            except Exception as error:
                self.interruption = error
                raise
            self.answered |= name == "hand_in"
            return result

        return watched if inspect.iscoroutinefunction(method) else method


_MISUSE = (Foul, AttributeError, TypeError, IndexError)
"""The referee raises these when a strategy breaks a rule or passes it the wrong thing."""


def _as_strategy(code: Any, options: Mapping[str, Any]) -> Strategy | None:
    if not (isinstance(code, type) and issubclass(code, Strategy)):
        return None
    try:
        return code.model_validate(options)
    except ValidationError as error:
        raise Refused(describe(error, "options")) from None


def _draft(returned: object, replies: Sequence[Reply]) -> Reply:
    """Turn what the function returned into a draft. A reply that was cut off stays no answer."""
    if not isinstance(returned, str):
        wrong = f"{Failure.OWN_CODE} returned {type(returned).__name__}, and not a string."
        return Reply.without_call(failure=(replies and replies[-1].failure) or wrong)
    text = Scrubber().answer(returned)
    sources = [reply for reply in replies if _ends_alike(text, reply)]
    if sources and all(reply.failure for reply in sources):
        return Reply.without_call(failure=sources[-1].failure)
    return Reply.without_call(text, "" if text else Failure.EMPTY.value)


def _ends_alike(text: str, reply: Reply) -> bool:
    """Return whether a text is the reply's, though code may have added or removed an opening."""
    contents = (mapping(choice.get("message")).get("content") for choice in reply.choices)
    return any(
        text.endswith(said) or said.endswith(text) if text and said else text == said
        for said in (Scrubber().answer(text_of(content)) for content in contents)
    )
