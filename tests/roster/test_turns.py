import pytest
from aiohttp import web

from roster.calls import Decision, Stalled, Usage
from roster.protocols import sample_prompt
from roster.protocols.turns import Move, Turn, json_schema
from tests.support.calling import KEY, STRANGER, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, error, move, prompt_of

TASK = "c" * 600


def ask(respond, **options):
    with MockEndpoint(respond, path="/v1") as mock:
        caller = caller_for(mock, protocol="mashq", **options)
        [outcome] = ask_all(caller, sample_prompt("mashq", TASK))
    return outcome, mock


def test_a_move_gives_text_decision_and_costs():
    usage = {"calls": 3, "input_tokens": 500, "output_tokens": 40}
    fields = {"action": "score", "accept": 1, "reason": f"By {KEY}.", "usage": usage, "more": 1}
    reply, mock = ask(lambda turn: move("<think>Hm.</think>Yes.", **fields))
    assert (reply.text, reply.calls, reply.usage) == ("Yes.", 3, Usage(500, 40))
    assert reply.decision == Decision("score", None, 1, "By [key].")
    assert Turn.model_validate(mock.requests[0]).task.prompt == TASK
    assert mock.headers[0]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("claimed", "usage"),
    [({"calls": 0, "input_tokens": 1, "output_tokens": 1}, Usage(100, 10)), (None, Usage(150, 15))],
)
def test_a_strangers_costs_are_floored(claimed, usage):
    reply, _ = ask(lambda turn: move("a" * 60, usage=claimed), **STRANGER)
    assert (reply.calls, reply.usage, reply.estimated) == (1, usage, True)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda turn: web.Response(text="Yes."), "not a JSON object"),
        (lambda turn: web.json_response({"answer": "Yes."}), "neither text nor action"),
        (lambda turn: move(7), "text: "),
        (lambda turn: move("Yes.", action="win"), "action: "),
        (lambda turn: move("Yes.", usage={"calls": -1}), "usage.calls: "),
        (lambda turn: move("Yes.", accept=float("nan")), "accept: "),
    ],
)
def test_an_unreadable_move_is_a_charged_non_answer_that_names_the_cause(respond, cause):
    reply, mock = ask(respond)
    assert (reply.text, reply.decision, reply.calls, len(mock.requests)) == ("", None, 1, 1)
    assert cause in reply.failure and reply.usage.input > 0


def test_the_probe_is_a_turn_and_tells_a_hard_task_from_an_outage():
    reply, mock = ask(lambda turn: error(500) if prompt_of(turn) == TASK else move("OK"))
    assert "HTTP 500" in reply.failure
    assert len({Turn.model_validate(turn).task.prompt for turn in mock.requests}) == 2
    assert isinstance(ask(lambda turn: error(500))[0], Stalled)


def test_the_schema_describes_both_messages():
    definitions = json_schema()["$defs"]
    for message in (Turn, Move):
        assert list(definitions[message.__name__]["properties"]) == list(message.model_fields)
    assert "scored" in definitions["Move"]["properties"]["action"]["description"]
