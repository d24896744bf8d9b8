"""What the jobs of one worker share."""

import asyncio

from matches import detectors
from matches.models import Board
from tournaments.engine import journal
from tournaments.engine.judges import Judge
from tournaments.engine.lines import Switchboard
from tournaments.engine.threads import Batcher, Database


class Services:
    def __init__(self) -> None:
        self.db = Database()
        self.switchboard = Switchboard()
        self.journal: Batcher[journal.Entry, bool] = Batcher(self._commit, most=1000)
        self._judges: dict[str, Judge] = {}
        self._pace = asyncio.Lock()

    def judge_for(self, board: Board) -> Judge:
        if board.detector not in self._judges:
            self._judges[board.detector] = Judge(detectors.get(board.detector))
        return self._judges[board.detector]

    async def pace(self) -> None:
        """Start one call per turn of the loop, so that no reply waits behind a crowd of them."""
        async with self._pace:
            await asyncio.sleep(0)

    def close(self) -> None:
        for judge in self._judges.values():
            judge.close()
        self.db.close()

    async def _commit(self, entries: list[journal.Entry]) -> list[bool]:
        return await self.db(journal.commit, entries)
