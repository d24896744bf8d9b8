from collections.abc import Sequence

import numpy as np

from roster.strategies.q_agent.evaluation import Sheet, Spending, spending
from roster.strategies.q_agent.policy import Choice, Policy, about
from roster.strategies.seat import Costs, Desk, Snapshot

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
        self, desk: Desk, weakest: Sequence[Sheet], rivals: tuple[Snapshot, ...]
    ) -> Choice:
        shortfalls = np.cumsum([1 - sheet.score.h for sheet in weakest])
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
        sums = f"gain {gain:.4f} and cost {cost:.4f} of its Q margin over {rival}"
        if gain > cost:
            return Choice("review", f"Reviewing {plan} should {sums}.", details)
        reason = f"No review pays: at best, reviewing {plan} would {sums}."
        return Choice("continue" if self.evaluation.owed else "end", reason, details)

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

    def _margin_lost(self, most: int, rivals: tuple[Snapshot, ...]) -> Spending:
        """What 1 to `most` more reviews would take from its lead over the best rival, in Q."""
        rules, first = self.seat.rules, self.evaluation.first_drafts
        own = self._unreviewed_cost + self.evaluation.revisions.spent
        own = own + np.arange(most + 1)[:, None] * self._review_cost  # (plans, 4)
        theirs = np.array([self._final_cost(rival) for rival in rivals] or [self._unreviewed_cost])
        usual_h = first.gained / first.drafts
        their_h = [usual_h if rival.mean_h is None else rival.mean_h for rival in rivals]
        largest = np.maximum(own, theirs.max(axis=0))
        unit = 1 / np.where(largest > 0, largest, 1)
        their_q = rules.alpha * np.array(their_h or [usual_h]) - rules.beta * unit @ theirs.T
        behind: Spending = their_q.max(axis=1) + rules.beta * (own * unit).sum(axis=1)
        return np.asarray(behind[1:] - behind[0])

    def _final_cost(self, rival: Snapshot) -> Spending:
        """A snapshot that hides costs still shows that there was a review."""
        if rival.costs is None:
            return self._unreviewed_cost + self._review_cost
        return spending(rival.costs) * len(self.seat.desks) / max(rival.answered, 1)
