"""The messages of the `mashq` protocol. Their docstrings are published in its JSON Schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from roster.calls import Action
from roster.protocols.wire import MAX_COUNT

Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]


class Message(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True, defer_build=True)


class Task(Message):
    kind: str
    """`summary`, `qa`, `qa-hidden` or `open`."""
    prompt: str
    """The whole request, with the rules that a valid answer must keep. A model can take it."""
    passage: str
    """Empty when the board hides it."""
    question: str
    """Empty for a summary."""


class Rules(Message):
    """Q = alpha * mean H - beta * P, where P grows with calls, tokens, reviews and seconds."""

    alpha: float
    beta: float
    review_budget: int
    """How many scores a task may have after its first. Each of those is a review."""
    vision: str
    """What a review reveals to rivals: `off`, `progress`, `score` or `full`."""


class Draft(Message):
    text: str
    h: float
    """Its H-Score, from 0 to 1."""
    reason: str
    """Why it is not a valid answer; empty if it is."""
    unsupported: list[str]
    """Its sentences that the passage does not support."""


class Costs(Message):
    calls: int = 0
    tokens: int = 0
    reviews: int = 0
    seconds: float = 0.0


class Snapshot(Message):
    """A run so far. In a rival's, whatever the board's vision hides is null."""

    answered: int
    mean_h: float | None
    """Of the best score shown for each task that has one."""
    costs: Costs | None


class Earlier(Message):
    """An answered task that may be revised."""

    number: int
    h: float | None
    """The score of its answer; null if that was never scored."""
    scores_left: int


class Turn(Message):
    """The body of each POST to the agent. It is complete, so an agent need keep no state."""

    protocol: Literal["mashq/1"] = "mashq/1"
    number: int
    """Which task of the run this is, from 1."""
    tasks: int
    """How many tasks the run has."""
    task: Task
    rules: Rules
    actions: list[Action]
    """What is allowed now. Any other action is taken as `answer`."""
    drafts: list[Draft]
    """This task's scored drafts, oldest first."""
    answer: str | None
    """The answer that stands for this task, when it is being revised."""
    scores_left: int
    turns_left: int
    """For this task, this turn included."""
    earlier: list[Earlier]
    own: Snapshot
    rivals: list[Snapshot]
    """What each rival's latest review revealed. Empty with vision off."""
    settings: dict[str, Any] = {}
    """The agent's `temperature`, `top_p`, `max_tokens`, `reasoning_effort` and `extra_body`."""


class Usage(Message):
    """What the agent spent on this turn alone."""

    calls: Count = 1
    """Model calls. A reply counts as at least one."""
    input_tokens: Count = 0
    output_tokens: Count = 0
    """Reasoning included."""


class Move(Message):
    """The agent's reply. Unknown keys are ignored."""

    action: Action = "answer"
    """`answer` hands in `text`. `score` has it scored, and the task comes back. `revise` hands it
    in and goes back to `task`. `end` hands it in, and gives up all further scores and revisions."""
    text: str | None = None
    """Needed for `score`. Otherwise, without it the best scored draft is handed in."""
    task: Count | None = None
    """For `revise`: the number of a task in `earlier`."""
    accept: Annotated[float, Field(ge=0, le=1)] | None = None
    """For `score`: once the best draft scores at least this, it is handed in without a turn."""
    reason: str | None = None
    """Shown in the replay."""
    usage: Usage | None = None
    """Estimated if missing."""
    model: str | None = None
    """The model that wrote the text."""


def json_schema() -> dict[str, Any]:
    """One document for both messages, which are `#/$defs/Turn` and `#/$defs/Move`."""
    roots, schema = models_json_schema(
        [(Turn, "serialization"), (Move, "validation")], title="The MAS-HQ turn protocol"
    )
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "anyOf": list(roots.values())}


def lone_turn(text: str) -> Turn:
    """A run of one question, which can only be answered."""
    return Turn(
        number=1,
        tasks=1,
        task=Task(kind="qa-hidden", prompt=text, passage="", question=text),
        rules=Rules(alpha=1, beta=0, review_budget=0, vision="off"),
        actions=["answer"],
        drafts=[],
        answer=None,
        scores_left=0,
        turns_left=1,
        earlier=[],
        own=Snapshot(answered=0, mean_h=None, costs=Costs()),
        rivals=[],
    )
