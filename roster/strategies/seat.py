"""All that a strategy can see and do. The referee implements it, and meters every use.

After a restart a strategy is run again from the top and is given its saved replies, so what it
does must follow from those replies alone.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, JsonValue

from roster.calls import Prompt, Reply
from roster.prices import Price

T = TypeVar("T")
Ask = Callable[[Prompt], Awaitable[Reply]]
Vision = Literal["off", "progress", "score", "full"]
"""How much a review shows to rivals: nothing, tasks answered, also mean H, or also costs."""


@dataclass(frozen=True, slots=True)
class Rules:
    alpha: float
    beta: float
    review_budget: int
    vision: Vision = "off"
    call_seconds: float = 120


class Foul(Exception):
    """A strategy asked for more than the rules allow."""


@dataclass(frozen=True, slots=True)
class Task:
    """A task as its agent may see it. `passage` is empty when the board hides it."""

    kind: str
    prompt: str
    """The whole request: the agent's own prompt filled in, or else the board's."""
    passage: str
    question: str


@dataclass(frozen=True, slots=True)
class Score:
    """What an agent is shown of a draft's verdict."""

    h: float
    reason: str
    unsupported: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Costs:
    calls: int = 0
    tokens: int = 0
    reviews: int = 0
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A run so far. In a rival's, whatever the board's vision hides is None."""

    answered: int
    mean_h: float | None
    """The mean of the best score shown for each task that has one."""
    costs: Costs | None


class Desk(Protocol):
    """A strategy's access to one task of a run."""

    @property
    def task(self) -> Task: ...

    @property
    def costs(self) -> Costs: ...

    @property
    def dollars(self) -> float | None:
        """The dollars spent on this task, or None once a call had no known price."""

    @property
    def scores_left(self) -> int:
        """How many more drafts may be scored: at first, one more than the review budget."""

    def as_sent(self, prompt: Prompt) -> Prompt:
        """Show a prompt with the owner's settings, which every call adds, to bound its cost."""

    async def ask(self, prompt: Prompt, member: int = 0, *, optional: bool = False) -> Reply:
        """Call one of the agent's endpoints.

        An endpoint that is down stalls the run, unless the call is `optional`: then it fails.
        """

    async def ask_together(
        self, asks: Sequence[tuple[Prompt, int]], *, optional: bool = False
    ) -> list[Reply]:
        """Make (prompt, member) calls in parallel. Only the longest one's seconds count."""

    async def ask_any(self, prompt: Prompt, members: Sequence[int]) -> tuple[int, Reply]:
        """Call the first of these endpoints that is not down. If all are, the run stalls."""

    async def delegate(self, code: Callable[[Ask], Awaitable[Reply]]) -> Reply:
        """Have code that need not repeat itself write a draft, with calls made through `Ask`.

        Its time between calls is charged too. A resumed run does not start it if it had finished.
        """

    async def score(self, draft: Reply) -> Score:
        """Have a draft judged. Each score after a task's first is a review."""

    async def hand_in(self, draft: Reply) -> None:
        """Make this the task's answer, in place of any earlier one."""

    async def note(self, decision: str, reason: str, **details: JsonValue) -> Mapping[str, object]:
        """Record a decision for the replay. It costs nothing.

        Returns the details as they were first recorded, which a resumed run can rely on.
        """

    async def look(self) -> tuple[Snapshot, ...]:
        """What each rival's latest review revealed, once all have answered as many tasks.

        Waiting is free. A rival that has revealed nothing is left out; with vision off, all are.
        """


class Seat(Protocol):
    """A strategy's access to one run: its rules, its prices and a desk for each task."""

    @property
    def rules(self) -> Rules: ...

    @property
    def prices(self) -> Sequence[Price | None]:
        """The price of each of the agent's endpoints, cheapest member first."""

    @property
    def desks(self) -> Sequence[Desk]: ...

    def snapshot(self) -> Snapshot: ...

    def penalties(self, totals: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each player's P, from (..., players, 4) calls, tokens, reviews and seconds."""


class Strategy(BaseModel):
    """A way to play. Its fields are the options that an agent may set."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    parallel: ClassVar[bool] = True
    """Whether it works on a run's tasks all at once."""
    team_sizes: ClassVar[range] = range(1, 2)
    """How many endpoints it can play with."""
    reads_rules: ClassVar[bool] = True
    """Whether α, β, the review budget or a rival can change how it plays."""

    @property
    def reviews_needed(self) -> int:
        """The least review budget on which it can play as described."""
        return 0

    @property
    def calls_per_task(self) -> float:
        """The calls that a task is expected to take, for estimates made before it has played."""
        return 1

    def identity(self) -> dict[str, Any]:
        """Return the options that make an agent's version, which are those not at their default."""
        return self.model_dump(exclude_defaults=True)

    async def play(self, seat: Seat) -> None:
        """Hand in an answer at every desk. By default, tasks are independent of each other."""
        if seat.rules.vision == "off":
            await together(self.answer(seat, desk) for desk in seat.desks)
        else:  # in step with its rivals
            for desk in seat.desks:
                await self.answer(seat, desk)

    async def answer(self, seat: Seat, desk: Desk) -> None:
        raise NotImplementedError


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure is raised only after the rest, whose calls are paid for, end."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)


def draft_order(score: Score) -> tuple[bool, float]:
    """Order drafts by H, with non-answers last even at H = 0, since they risk a forfeit."""
    return not score.reason, score.h


def best_draft(scored: Iterable[tuple[Reply, Score]]) -> Reply:
    """Return the draft with the best score, or the earliest on a tie."""
    return max(scored, key=lambda pair: draft_order(pair[1]))[0]
