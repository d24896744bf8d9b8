"""All that a strategy can see and do. The referee implements it, and meters every use.

After a restart a strategy is run again from the top and is given its saved replies, so what it
does must follow from those replies alone.
"""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from roster.calls import Prompt, Reply

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Score:
    """What an agent is shown of a draft's verdict."""

    h: float
    reason: str
    unsupported: tuple[str, ...]


class Desk(Protocol):
    """One task of a run."""

    @property
    def prompt(self) -> str:
        """The task, with the rules that a valid answer must keep."""

    async def ask(self, prompt: Prompt, member: int = 0) -> Reply:
        """Call one of the agent's endpoints."""

    async def score(self, draft: Reply) -> Score:
        """Have a draft judged. Each score after a task's first is a review."""

    async def hand_in(self, draft: Reply) -> None:
        """Make this the task's answer."""


class Seat(Protocol):
    """One run."""

    @property
    def desks(self) -> Sequence[Desk]: ...


class Strategy(BaseModel):
    """A way to play. Its fields are the options that an agent may set."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def reviews_needed(self) -> int:
        """The least review budget on which it can play as described."""
        return 0

    @property
    def calls_per_task(self) -> float:
        """For estimates made before it has played."""
        return 1

    async def play(self, seat: Seat) -> None:
        """Hand in an answer at every desk. By default, tasks are independent of each other."""
        await together(self.answer(desk) for desk in seat.desks)

    async def answer(self, desk: Desk) -> None:
        raise NotImplementedError


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure is raised only after the rest, whose calls are paid for, end."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)
