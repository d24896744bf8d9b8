"""The Q-Agent's policies, which decide when a review is worth its cost."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from roster.calls import Prompt
from roster.strategies.q_agent.evaluation import Evaluation, OwnAnswer, Spending, spending
from roster.strategies.seat import Costs, Desk, Snapshot
from roster.strategies.wording import rival_lines, stakes, standing

PolicyAction = Literal["continue", "review", "end"]


@dataclass(frozen=True, slots=True)
class PolicyChoice:
    action: PolicyAction
    reason: str
    details: dict[str, JsonValue]


class Policy(ABC):
    """Chooses between the next task, a review of the weakest answer, and no more reviews."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.seat = evaluation.seat

    @abstractmethod
    async def choose(
        self, desk: Desk, weakest: Sequence[OwnAnswer], rivals: tuple[Snapshot, ...]
    ) -> PolicyChoice:
        """Decide whether to review the first of `weakest`. Any call is charged to `desk`."""


def about(answered: OwnAnswer) -> dict[str, JsonValue]:
    return {"weakest_task": answered.number, "its_score": answered.score.h}


LONGEST_REASON = 300

_DECIDE = """\
You are playing a match. {stakes}

You: {own}. Tasks still to answer: {owed}.
{rivals}Your weakest answer has factuality {h:.2f}. Reviews left for it: {left}.

Your choices:
continue: go on to the next task.
review: pay for one more call to improve the weakest answer.{exposure}
end: make no more reviews in this match.

Which do you choose: continue, review or end? Reply with that one word, then one short reason."""

_CHOICE = re.compile(
    r"(?:^|\b(?:action|answer|choice|choose|decision|should)\b(?: is| would be)?(?: to)?)"
    r"\W{0,8}(continue|review|end)\b",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)


class ModelPolicy(Policy):
    """Asks the agent's own model, and pays for the call. It is shown numbers, never answers."""

    async def choose(
        self, desk: Desk, weakest: Sequence[OwnAnswer], rivals: tuple[Snapshot, ...]
    ) -> PolicyChoice:
        said = (await desk.ask(self._prompt(weakest[0], rivals))).text
        details = about(weakest[0])
        # A small model may repeat the list of choices, which chooses none of them.
        if "continue: go on" not in said and (found := _CHOICE.search(said)):
            reason = " ".join(said.split())[:LONGEST_REASON]
            return PolicyChoice(
                cast(PolicyAction, found[1].lower()), f"The model said: {reason}", details
            )
        return PolicyChoice("continue", "The model's choice could not be read.", details)

    def _prompt(self, weakest: OwnAnswer, rivals: tuple[Snapshot, ...]) -> Prompt:
        rules = self.seat.rules
        text = _DECIDE.format(
            stakes=stakes(rules.alpha, rules.beta),
            own=standing(self.seat.snapshot()),
            owed=self.evaluation.owed,
            rivals=rival_lines(rivals),
            h=weakest.score.h,
            left=weakest.desk.scores_left,
            exposure="" if rules.vision == "off" else " This shows your standing to your rivals.",
        )
        return Prompt(text)


PRIOR_RECOVERY = 0.25
"""The share of an answer's shortfall, 1 − H, that a review is expected to recover at first."""
PRIOR_WEIGHT = 1.0
"""The prior counts as much as reviews of answers whose shortfalls add up to this."""


class RulePolicy(Policy):
    """Reviews only when that is expected to widen its Q margin at the end of the match.

    Against a rival with no reviews, the first costs a whole β and the later ones far less. So it
    weighs reviewing its k weakest answers once each, for every k, and starts on the best such plan.
    """

    async def choose(
        self, desk: Desk, weakest: Sequence[OwnAnswer], rivals: tuple[Snapshot, ...]
    ) -> PolicyChoice:
        shortfalls = np.cumsum([1 - answered.score.h for answered in weakest])
        gains = self.seat.rules.alpha * self._recovery * shortfalls / len(self.seat.desks)
        costs = self._margin_lost(len(weakest), rivals)
        best = int(np.argmax(gains - costs))
        gain, cost = float(gains[best]), float(costs[best])
        details = about(weakest[0]) | {
            "reviews_weighed": best + 1,
            "expected_recovery": self._recovery,
            "expected_gain": gain,
            "expected_cost": cost,
        }
        plan = f"its {best + 1} weakest answers" if best else f"task {weakest[0].number}"
        rival = "the rival it has seen" if rivals else "a rival that never reviews"
        sums = f"gain {gain:.3g} and cost {cost:.3g} of its Q margin over {rival}"
        if gain > cost:
            return PolicyChoice("review", f"Reviewing {plan} should {sums}.", details)
        reason = f"No review pays: at best, reviewing {plan} would {sums}."
        return PolicyChoice("continue" if self.evaluation.owed else "end", reason, details)

    @property
    def _recovery(self) -> float:
        seen = self.evaluation.revisions
        return (PRIOR_RECOVERY * PRIOR_WEIGHT + seen.gained) / (PRIOR_WEIGHT + seen.room)

    @property
    def _review_cost(self) -> Spending:
        """Until it has made one, a review is taken to cost what a first draft does."""
        first, later = self.evaluation.first_drafts, self.evaluation.revisions
        if later.drafts:
            return later.spent / later.drafts
        return first.spent / first.drafts + spending(Costs(reviews=1))

    @property
    def _unreviewed_cost(self) -> Spending:
        first = self.evaluation.first_drafts
        return first.spent * len(self.seat.desks) / first.drafts

    def _margin_lost(self, most: int, rivals: tuple[Snapshot, ...]) -> NDArray[np.float64]:
        """What 1 to `most` more reviews would take from its lead over the best rival, in Q."""
        rules, first = self.seat.rules, self.evaluation.first_drafts
        usual_h = first.gained / first.drafts
        their_h = [usual_h if r.mean_h is None else r.mean_h for r in rivals] or [usual_h]
        theirs = [self._final_cost(r) for r in rivals] or [self._unreviewed_cost]
        spent = self.evaluation.revisions.spent
        planned = np.arange(most + 1)[:, None] * self._review_cost
        plans = self._unreviewed_cost + spent + planned
        p = self.seat.penalties(np.array([[own, *theirs] for own in plans]))
        own_p, their_p = p[:, 0], p[:, 1:]
        best_rival = (rules.alpha * np.array(their_h) - rules.beta * their_p).max(axis=1)
        behind = best_rival + rules.beta * own_p
        return np.asarray(behind[1:] - behind[0])

    def _final_cost(self, rival: Snapshot) -> Spending:
        """A snapshot that hides costs still shows that there was a review."""
        if rival.costs is None:
            return self._unreviewed_cost + self._review_cost
        return spending(rival.costs) * len(self.seat.desks) / max(rival.answered, 1)
