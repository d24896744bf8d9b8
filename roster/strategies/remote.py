"""The strategy of an endpoint that decides for itself, one turn at a time."""

from dataclasses import asdict, dataclass, field, replace

from roster.calls import Action, Decision, Prompt, Reply
from roster.protocols.turns import Turn
from roster.strategies.seat import Desk, Score, Seat, Strategy, best_draft

OVERRULED = "overruled"
"""The note on an action that the turn did not allow."""
MOST_TURNS = 200
"""No task gets more turns, whatever the review budget, so that it stays within the step limit."""


class Remote(Strategy):
    """Your endpoint decides for itself, through the turn protocol."""

    # Each turn shows the agent its whole run so far.
    parallel = False

    async def play(self, seat: Seat) -> None:
        run = RemoteRun(seat)
        for state in run.states:
            while state.answer is None:
                current: TaskState | None = state
                while current:
                    current = await run.take_turn(current)


@dataclass(slots=True)
class TaskState:
    """The drafts, answer and remaining turns of one task."""

    number: int
    desk: Desk
    turns_left: int
    drafts: list[tuple[Reply, Score]] = field(default_factory=list)
    answer: Reply | None = None

    @property
    def best(self) -> Reply | None:
        return best_draft(self.drafts) if self.drafts else None

    @property
    def shown_h(self) -> float | None:
        """The answer's H, if the agent had that very text scored."""
        text = self.answer and self.answer.text
        return next((score.h for draft, score in self.drafts if draft.text == text), None)

    def reaches(self, h: float) -> bool:
        return any(score.h >= h and not score.reason for _, score in self.drafts)

    async def hand_in(self, draft: Reply) -> None:
        self.answer = draft
        await self.desk.hand_in(draft)


class RemoteRun:
    """One run. It must end, since a task's turns are limited and its last can only answer."""

    def __init__(self, seat: Seat) -> None:
        # Room to score every draft that the budget allows, each on a visit of its own.
        turns = min(2 * (seat.rules.review_budget + 1) + 1, MOST_TURNS)
        self.states = [TaskState(n, desk, turns) for n, desk in enumerate(seat.desks, 1)]
        self._seat = seat
        self._ended = False

    async def take_turn(self, state: TaskState) -> TaskState | None:
        """Return the task that the agent turns to, or None for the first that is still owed."""
        turn = await self._turn(state)
        state.turns_left -= 1
        reply = await state.desk.ask(Prompt(turn.task.prompt, turn=turn.model_dump()))
        if reply.decision is None:
            await state.desk.note("no move", reply.failure)
            await state.hand_in(state.answer or state.best or reply)
            return None
        decision = await _ruling(state.desk, turn, reply, reply.decision)
        if decision.action == "score":
            return await _score(state, reply, decision.accept)
        if draft := reply if reply.text else state.best:
            await state.hand_in(draft)
        elif decision.action == "answer" and state.answer is None:
            await state.hand_in(reply)
        self._ended |= decision.action == "end"
        revising = decision.action == "revise" and decision.task
        return self.states[revising - 1] if revising else None

    async def _turn(self, state: TaskState) -> Turn:
        rivals = await state.desk.look()
        earlier = [s for s in self.states if s.answer and s.turns_left and s is not state]
        earlier = [] if self._ended else earlier
        return Turn.model_validate(
            {
                "number": state.number,
                "tasks": len(self.states),
                "task": state.desk.task,
                "rules": self._seat.rules,
                "actions": self._actions(state, bool(earlier)),
                "drafts": [{"text": draft.text, **asdict(score)} for draft, score in state.drafts],
                "answer": state.answer and state.answer.text,
                "scores_left": state.desk.scores_left,
                "turns_left": state.turns_left,
                "earlier": [
                    {"number": s.number, "h": s.shown_h, "scores_left": s.desk.scores_left}
                    for s in earlier
                ],
                "own": self._seat.snapshot(),
                "rivals": rivals,
            }
        )

    def _actions(self, state: TaskState, can_revise: bool) -> list[Action]:
        if self._ended or state.turns_left == 1:
            return ["answer"]
        allowed: dict[Action, bool] = {
            "answer": True,
            "score": state.desk.scores_left > 0,
            "revise": can_revise,
            "end": True,
        }
        return [action for action, open_now in allowed.items() if open_now]


async def _ruling(desk: Desk, turn: Turn, reply: Reply, decision: Decision) -> Decision:
    """Note the decision, and return what it is taken as."""
    if objection := _objection(turn, reply, decision):
        await desk.note(OVERRULED, f"{objection}, so the move is taken as an answer.")
        return replace(decision, action="answer")
    details = {"task": decision.task} if decision.action == "revise" else {}
    await desk.note(decision.action, decision.reason, **details)
    return decision


def _objection(turn: Turn, reply: Reply, decision: Decision) -> str:
    if decision.action not in turn.actions:
        return f"This turn does not allow {decision.action}"
    if decision.action == "score" and not reply.text:
        return "There is no text to score"
    if decision.action == "revise" and all(decision.task != e.number for e in turn.earlier):
        return "The task to revise is not among the earlier ones"
    return ""


async def _score(state: TaskState, draft: Reply, accept: float | None) -> TaskState | None:
    state.drafts.append((draft, await state.desk.score(draft)))
    if accept is None or not state.reaches(accept):
        return state
    await state.hand_in(state.best or draft)
    return None
