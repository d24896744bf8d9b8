"""The Q-Agent: Summarization, Evaluation, Review and Policy, and the loop that joins them."""

from typing import ClassVar, Literal

from pydantic import Field

from roster.strategies.q_agent.evaluation import Evaluation, Sheet
from roster.strategies.q_agent.model_policy import ModelPolicy
from roster.strategies.q_agent.policy import Policy
from roster.strategies.q_agent.review import Review
from roster.strategies.q_agent.rule_policy import RulePolicy
from roster.strategies.q_agent.summarization import Summarization
from roster.strategies.seat import Seat, Strategy

POLICIES: dict[str, type[Policy]] = {"model": ModelPolicy, "rule": RulePolicy}


class QAgent(Strategy):
    """Answers each task, then decides whether revising its weakest answer is worth the cost."""

    parallel: ClassVar[bool] = False

    policy: Literal["model", "rule"] = Field(
        default="model",
        description="Who decides when to review: the model, at one call for each decision, "
        "or a free rule that reviews only when it expects a wider Q margin.",
    )
    reviews: bool = Field(
        default=True, description="Whether it may review. If not, it answers each task once."
    )

    @property
    def calls_per_task(self) -> float:
        """Assumes one review a task, which takes the model policy two decisions."""
        if not self.reviews:
            return 1
        return 4 if self.policy == "model" else 2

    async def play(self, seat: Seat) -> None:
        evaluation = Evaluation(seat)
        policy = POLICIES[self.policy](evaluation)
        reviewing = self.reviews
        for desk in seat.desks:
            sheet = await evaluation.first_draft(desk, await Summarization(desk).write())
            reviewing = reviewing and await _improve(evaluation, policy, sheet)


async def _improve(evaluation: Evaluation, policy: Policy, sheet: Sheet) -> bool:
    """Review for as long as the policy says so, and return whether it may be asked again.

    A decision is charged to the task last worked on, which bounds the steps of every task.
    """
    rivals = await sheet.desk.look()
    while weakest := evaluation.reviewable():
        choice = await policy.choose(sheet.desk, weakest, rivals)
        await sheet.desk.note(choice.action, choice.reason, **choice.details)
        if choice.action != "review":
            return choice.action == "continue"
        sheet = weakest[0]
        await evaluation.revision(sheet, await Review(sheet).write())
    await sheet.desk.note("continue", "No answer has a review left.")
    return True
