"""Strategies that answer from scratch, once or several times."""

from pydantic import Field

from roster.calls import Prompt
from roster.strategies.seat import Desk, Seat, Strategy, best_draft

REDRAFT_TEMPERATURE = 0.7


class Single(Strategy):
    """Answers each task with one call."""

    reads_rules = False

    async def answer(self, seat: Seat, desk: Desk) -> None:
        await desk.hand_in(await desk.ask(Prompt(desk.task.prompt)))


class BestOfN(Strategy):
    """Drafts one after another and keeps the one with the highest H, the earliest on a tie."""

    reads_rules = False

    n: int = Field(default=4, ge=1, le=32, description="How many drafts to write for each task.")

    @property
    def reviews_needed(self) -> int:
        return self.n - 1

    @property
    def calls_per_task(self) -> float:
        return self.n

    async def answer(self, seat: Seat, desk: Desk) -> None:
        scored = []
        for index in range(self.n):
            # The first draft is the one `single` would write; sampling makes the others differ.
            temperature = REDRAFT_TEMPERATURE if index else None
            draft = await desk.ask(Prompt(desk.task.prompt, temperature=temperature))
            scored.append((draft, await desk.score(draft)))
        await desk.hand_in(best_draft(scored))
