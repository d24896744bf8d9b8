from dataclasses import dataclass

from roster.calls import Prompt, Reply
from roster.strategies.seat import Desk


@dataclass(frozen=True, slots=True)
class Summarization:
    """Writes a task's first answer. It is told nothing of cost, or it would learn to say less."""

    desk: Desk

    async def write(self) -> Reply:
        return await self.desk.ask(Prompt(self.desk.task.prompt))
