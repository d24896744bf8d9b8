"""The `judge` detector: an LLM marks each sentence's support, or the criteria of a rubric."""

import asyncio
import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from matches.cases import Brief, Case, Claim, Verdict
from matches.detectors import ballots
from matches.detectors.ballots import Ballot, Marks
from matches.detectors.base import RECIPE, Progress
from matches.detectors.errors import JudgeError
from matches.detectors.judge_spend import Ask, JudgeSpend
from matches.referee.task_result import UNMARKED
from matches.statements.splitting import split_statements
from roster.calls import Stalled, Target
from roster.protocols import retries
from roster.strategies.seat import together

if TYPE_CHECKING:
    from roster.protocols.client import Caller

CALL_SECONDS = 180
TEMPERATURES = (0.0, 0.5, 0.5)
"""One for each try. At 0 again, an unreadable reply would only come back."""
_EASY = ballots.sentence_ballot(Brief("summary", "The ferry leaves at noon."), ["It sails at 12."])


@dataclass(frozen=True, slots=True)
class JudgeEndpoint:
    model: str
    target: Callable[[], Target]
    """Called only to score, so that a process without the key can still read the version."""
    concurrency: int = 8


class LlmJudge:
    """A worker calls `ballot`, `mark` and `verdict` itself, so that it can meter each call."""

    name = "judge"

    def __init__(self, endpoint: JudgeEndpoint, rubric: Mapping[str, float] | None = None) -> None:
        """The shares in `rubric` add up to 1. Without one, it judges faithfulness."""
        self.concurrency = endpoint.concurrency
        self.spend = JudgeSpend()
        """It counts the calls that `score` makes, and may limit them."""
        self._endpoint = endpoint
        self._rubric = dict(rubric or {})
        self._quirks: frozenset[str] = frozenset()
        self._marks: dict[Ballot, Marks | None] = {}
        self._has_marked = False
        self._probing = asyncio.Lock()
        facts = json.dumps([ballots.WORDING, TEMPERATURES, endpoint.model, self._rubric])
        self.version = f"{RECIPE}-{hashlib.sha256(facts.encode()).hexdigest()[:12]}"

    def prepare(self, progress: Progress | None = None) -> None:
        with self.stalls_explained():
            self._caller().prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        """Call it from one thread at a time, and not from one that runs an event loop."""
        asked = list(map(self.ballot, cases))
        if new := [each for each in dict.fromkeys(asked) if each not in self._marks]:
            with self.stalls_explained():
                asyncio.run(self._mark_all(new))
        return list(map(self.verdict, cases, map(self._marks.__getitem__, asked)))

    def has_read(self, case: Case) -> bool:
        """Return whether `score` would need no call for it."""
        return self.ballot(case) in self._marks

    def ballot(self, case: Case) -> Ballot:
        if self._rubric:
            return ballots.rubric_ballot(case, list(self._rubric))
        sentences = [case.answer[slice(*each.claim(1).span)] for each in split_statements(case)]
        return ballots.sentence_ballot(case.brief, sentences)

    async def mark(self, ballot: Ballot, ask: Ask) -> Marks | None:
        """Return None if the judge, though it marks other answers, gives this one no marks."""
        if not ballot.keys:
            return Marks({}, {})
        if isinstance(marks := await self._try(ballot, ask), Marks):
            return marks
        async with self._probing:
            if not self._has_marked and isinstance(cause := await self._try(_EASY, ask), str):
                raise JudgeError(
                    f"The judge {self._endpoint.model} gave no marks in {len(TEMPERATURES)} "
                    f"tries, even to a very simple answer. {cause}"
                )
        return None

    def verdict(self, case: Case, marks: Marks | None) -> Verdict:
        if marks is None:
            return Verdict(0.0, UNMARKED)
        if self._rubric:
            shares = enumerate(self._rubric.values(), 1)
            return Verdict(min(1.0, math.fsum(share * marks.shares[str(n)] for n, share in shares)))
        claims = tuple(
            _narrowed(each.claim(marks.shares[str(n)]), case.answer, marks.quotes.get(str(n), ""))
            for n, each in enumerate(split_statements(case), 1)
        )
        # The least, so that true sentences cannot dilute a false one.
        least = min(marks.shares.values()) if claims else 0.0
        return Verdict(least, claims=claims, abstained=marks.abstains)

    @contextmanager
    def stalls_explained(self) -> Iterator[None]:
        """A Stalled that got out would be taken for that of the agent's own endpoint."""
        try:
            yield
        except Stalled as error:
            problem = f"The judge {self._endpoint.model} cannot be asked. {error}"
            raise JudgeError(problem, passing=not error.needs_owner) from error.__cause__

    async def _try(self, ballot: Ballot, ask: Ask) -> Marks | str:
        """Return the marks, or else why the last try gave none."""
        for temperature in TEMPERATURES:
            reply = await ask(ballot.prompt(temperature))
            try:
                marks = ballot.read(reply.text)
            except ValueError as error:
                cause = reply.failure or f"Its reply could not be read: {error}."
            else:
                self._has_marked = True
                return marks
        return cause

    async def _mark_all(self, new: Sequence[Ballot]) -> None:
        waiting, self._probing = iter(new), asyncio.Lock()  # a lock serves only one event loop

        async def work() -> None:
            for ballot in waiting:
                self._marks[ballot] = await self.mark(ballot, ask)

        async with self._caller() as caller:
            ask = self.spend.metered(caller.ask)
            await together(work() for _ in new[: self.concurrency])
            self._quirks = caller.quirks

    def _caller(self) -> "Caller":
        # Slow to import, and most commands ask no judge.
        from roster.protocols.client import Caller

        target = self._endpoint.target()
        target = replace(target, quirks=target.quirks | self._quirks)
        # Each batch has a new Caller, which has seen no answer yet. With the usual policy it
        # would give up within seconds on a rate limit that lasts a minute.
        policy = replace(retries.DEFAULT, delays=retries.DEFAULT.delays * 3)
        return Caller(target, timeout=CALL_SECONDS, policy=policy)


def _narrowed(claim: Claim, answer: str, quote: str) -> Claim:
    """Narrow an unsupported sentence to the words that the judge quoted, if it has them."""
    words = quote.strip(" .,;:\"'“”‘’").split()
    if claim.support >= 0.5 or not words:
        return claim
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    found = pattern.search(answer, *claim.span)
    return replace(claim, span=found.span()) if found else claim
