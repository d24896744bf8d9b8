"""The `mashq` protocol on the wire: post a turn, read a move."""

from pydantic import ValidationError

from roster.calls import Decision, Prompt, Target
from roster.errors import describe
from roster.protocols.errors import read_error
from roster.protocols.failures import Failure
from roster.protocols.transport import Transport
from roster.protocols.turns import Move, Usage
from roster.protocols.wire import Completion, Counts, Response, bearer, mapping


async def exchange(http: Transport, target: Target, prompt: Prompt, quirks: set[str]) -> Completion:
    if prompt.turn is None:
        raise ValueError("A mashq endpoint takes turns, not plain prompts.")
    task = mapping(prompt.turn["task"]) | {"prompt": prompt.whole_text}
    turn = {**prompt.turn, "task": task, "settings": prompt.parameters}
    return read(await http.post(target.url, bearer(target.key), turn))


def read(response: Response) -> Completion:
    """Return the move in a response, or raise its Fault. A malformed move is a non-answer."""
    data = response.json()
    error = mapping(data).get("error")
    if error or response.status >= 300:
        return read_error(response, error or mapping(data).get("detail") or data)
    if not isinstance(data, dict):
        return _unreadable(response, "it is not a JSON object")
    try:
        move = Move.model_validate(data, strict=True)
    except ValidationError as flaws:
        return _unreadable(response, describe(flaws))
    if not move.model_fields_set & {"action", "text"}:
        return _unreadable(response, "it has neither text nor action")
    return _completion(move)


def _completion(move: Move) -> Completion:
    usage, reason = move.usage or Usage(), move.reason or ""
    return Completion(
        text=move.text or "",
        counts=Counts(usage.input_tokens, usage.output_tokens),
        model=move.model or "",
        calls=max(1, usage.calls),
        uncounted=bool(move.text) and move.usage is None,
        decision=Decision(move.action, move.task, move.accept, reason),
    )


def _unreadable(response: Response, cause: str) -> Completion:
    return Completion(aside=response.text, failure=f"{Failure.UNREADABLE_MOVE}: {cause}.")
