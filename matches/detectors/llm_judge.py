"""The `judge` detector: an LLM marks each sentence's support, or the criteria of a rubric."""

import asyncio
import hashlib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from matches.cases import Case, Verdict
from matches.detectors import ballots
from matches.detectors.ballots import Ballot
from matches.detectors.base import Progress
from matches.detectors.blend import RECIPE
from matches.detectors.errors import DetectorError
from matches.detectors.statements import split_statements
from roster.calls import Stalled, Target
from roster.protocols import retries
from roster.strategies.seat import together

if TYPE_CHECKING:
    from roster.protocols.client import Caller

CALL_SECONDS = 180
TEMPERATURES = (0.0, 0.5, 0.5)
"""One for each try. At 0 again, an unreadable reply would only come back."""
REMEMBERED = 512

Marks = dict[str, float]


@dataclass(frozen=True, slots=True)
class JudgeEndpoint:
    model: str
    target: Callable[[], Target]
    """Called only to score, so that a process without the key can still read the version."""
    concurrency: int = 8


class LlmJudge:
    name = "judge"

    def __init__(self, endpoint: JudgeEndpoint, rubric: Mapping[str, float] | None = None) -> None:
        """The shares in `rubric` add up to 1. Without one, it judges faithfulness."""
        self.concurrency = endpoint.concurrency
        self._endpoint = endpoint
        self._rubric = dict(rubric or {})
        self._quirks: frozenset[str] = frozenset()
        # So that a failed batch, asked again, pays only for the answers that have no marks yet.
        self._marks: dict[Ballot, Marks] = {}
        facts = json.dumps([ballots.WORDING, TEMPERATURES, endpoint.model, self._rubric])
        self.version = f"{RECIPE}-{hashlib.sha256(facts.encode()).hexdigest()[:12]}"

    def prepare(self, progress: Progress | None = None) -> None:
        with self._stalls_explained():
            self._caller().prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        """Call it from one thread at a time, and not from one that runs an event loop."""
        self._marks = dict(list(self._marks.items())[-REMEMBERED:])
        asked = [self._ballot(case) for case in cases]
        if new := [ballot for ballot in dict.fromkeys(asked) if ballot not in self._marks]:
            with self._stalls_explained():
                asyncio.run(self._mark_all(new))
        marks = map(self._marks.__getitem__, asked)
        return list(map(self._verdict, cases, marks))

    def _ballot(self, case: Case) -> Ballot:
        if self._rubric:
            return ballots.rubric_ballot(case, list(self._rubric))
        sentences = [each.answer.sentence(each.index) for each in split_statements(case)]
        return ballots.sentence_ballot(case.brief, sentences)

    def _verdict(self, case: Case, marks: Marks) -> Verdict:
        if self._rubric:
            shares = enumerate(self._rubric.values(), 1)
            return Verdict(min(1.0, math.fsum(share * marks[str(n)] for n, share in shares)))
        statements = enumerate(split_statements(case), 1)
        claims = tuple(statement.claim(marks[str(n)]) for n, statement in statements)
        # The least, so that true sentences cannot dilute a false one.
        return Verdict(min(marks.values()) if claims else 0.0, claims=claims)

    async def _mark_all(self, new: Sequence[Ballot]) -> None:
        waiting = iter(new)

        async def work() -> None:
            for ballot in waiting:
                self._marks[ballot] = await self._mark(caller, ballot) if ballot.keys else {}

        async with self._caller() as caller:
            await together(work() for _ in new[: self.concurrency])
            self._quirks = caller.quirks

    async def _mark(self, caller: "Caller", ballot: Ballot) -> Marks:
        for temperature in TEMPERATURES:
            reply = await caller.ask(ballot.prompt(temperature))
            try:
                return ballot.read(reply.text)
            except ValueError as error:
                cause = reply.failure or f"Its reply could not be read: {error}."
        raise DetectorError(
            f"The judge {self._endpoint.model} gave no marks in {len(TEMPERATURES)} tries. {cause}"
        )

    def _caller(self) -> "Caller":
        # Slow to import, and most commands ask no judge.
        from roster.protocols.client import Caller

        target = self._endpoint.target()
        target = replace(target, quirks=target.quirks | self._quirks)
        # Each batch has a new Caller, which has seen no answer yet. With the usual patience it
        # would give up within seconds on a rate limit that lasts a minute.
        policy = replace(retries.DEFAULT, delays=retries.DEFAULT.delays * 3)
        return Caller(target, timeout=CALL_SECONDS, policy=policy)

    @contextmanager
    def _stalls_explained(self) -> Iterator[None]:
        """A Stalled that got out would be taken for the agent's own endpoint's."""
        try:
            yield
        except Stalled as error:
            model = self._endpoint.model
            raise DetectorError(f"The judge {model} cannot be asked. {error}") from None
