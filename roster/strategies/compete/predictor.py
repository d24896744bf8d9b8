"""The quality predictor: the board's detector while reviews last, or the team's own model."""

import math
import re
from collections.abc import Sequence

from roster.strategies.compete.drafts import MemberDraft, Rated
from roster.strategies.compete.fitted import Features, chance, log_odds
from roster.strategies.compete.options import TeamOptions
from roster.strategies.compete.router import tier
from roster.strategies.compete.words import content, words
from roster.strategies.seat import Desk, Task

SHORTEST_PROSE = 20
_HEDGE = re.compile(
    r"\b(?:not sure|unsure|uncertain|i think|i guess|perhaps|maybe|sorry|i cannot|i can't)\b", re.I
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")


class Predictor:
    """Rates the drafts of one task."""

    def __init__(self, desk: Desk, options: TeamOptions, difficulty: float, members: int) -> None:
        self._desk = desk
        self._options = options
        self._difficulty = difficulty
        self._members = members
        self._scores: dict[str, float] = {}

    async def rate(self, drafts: Sequence[MemberDraft], keep: int = 0) -> list[Rated]:
        """Rate all drafts by one measure, so that they compare. Save `keep` scores for later."""
        new = {draft.text: draft for draft in drafts if draft.text not in self._scores}
        affordable = not new or len(new) + keep <= self._desk.scores_left
        if self._options.predictor == "own" or not affordable:
            return [self.guess(draft) for draft in drafts]
        for text, draft in new.items():
            self._scores[text] = (await self._desk.score(draft.reply)).h
        calibration = self._options.knowledge.detector_calibration
        return [_rated(d, self._scores[d.text], calibration, "detector") for d in drafts]

    def guess(self, draft: MemberDraft) -> Rated:
        known, rank = self._options.knowledge, tier(draft.member, self._members)
        found = features(self._desk.task, draft.text, rank, self._difficulty)
        return _rated(draft, chance(known.quality, found), known.own_calibration, "own model")


def _rated(draft: MemberDraft, quality: float, calibration: Features, by: str) -> Rated:
    return Rated(draft, quality, chance(calibration, calibration_features(quality, draft.text)), by)


def calibration_features(quality: float, text: str) -> Features:
    return {"quality": log_odds(quality), "hedged": float(bool(_HEDGE.search(text)))}


def features(task: Task, text: str, rank: float, difficulty: float) -> Features:
    said = words(text)
    phrases = _phrases(said)
    return {
        "tier": rank,
        "difficulty": difficulty,
        "difficulty, if cheap": difficulty * (1 - rank),
        "length": math.log((len(said) + 1) / 60),
        "too short": task.kind in ("summary", "open") and len(said) < SHORTEST_PROSE,
        "repeated": 1 - len(set(phrases)) / len(phrases) if phrases else 0,
        "hedged": bool(_HEDGE.search(text)),
        "unfinished": text.rstrip()[-1:].isalnum() and len(said) >= SHORTEST_PROSE,
        **(_against_passage(task, text) if task.passage else {}),
    }


def _against_passage(task: Task, text: str) -> Features:
    given = f"{task.passage} {task.question}"
    source, said, known, own = words(given), words(text), content(given), content(text)
    phrases = set(_phrases(said))
    copied = len(phrases.intersection(_phrases(source))) / max(len(phrases), 1)
    return {
        "grounded": 4 * (len(own & known) / max(len(own), 1) - 0.7),
        "coverage": 2 * len(own & known) / max(len(known), 1),
        "new numbers": math.log1p(sum(word[0].isdigit() for word in own - known)),
        "new names": math.log1p(len(content(" ".join(_NAME.findall(text))) - known)),
        "copied": 10 * max(copied - 0.6, 0),
        "too long": task.kind == "summary" and len(said) > len(source),
    }


def _phrases(said: list[str]) -> list[tuple[str, ...]]:
    return list(zip(said, said[1:], said[2:], said[3:], strict=False))
