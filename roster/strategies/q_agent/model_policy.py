import re
from collections.abc import Sequence
from typing import cast

from roster.calls import Prompt
from roster.strategies.q_agent.evaluation import Sheet
from roster.strategies.q_agent.policy import Action, Choice, Policy, about
from roster.strategies.seat import Desk, Snapshot
from roster.strategies.wording import rival_lines, stakes, standing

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
        self, desk: Desk, weakest: Sequence[Sheet], rivals: tuple[Snapshot, ...]
    ) -> Choice:
        said = (await desk.ask(self._prompt(weakest[0], rivals))).text
        details = about(weakest[0])
        # A small model may repeat the list of choices, which chooses none of them.
        if "continue: go on" not in said and (found := _CHOICE.search(said)):
            reason = " ".join(said.split())[:LONGEST_REASON]
            return Choice(cast(Action, found[1].lower()), f"The model said: {reason}", details)
        return Choice("continue", "The model's choice could not be read.", details)

    def _prompt(self, weakest: Sheet, rivals: tuple[Snapshot, ...]) -> Prompt:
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
