"""How each provider differs. The messages follow the wording of the providers' own."""

import random
from dataclasses import replace

import pytest
from aiohttp import web

from roster.calls import DEFAULT_MAX_TOKENS, Prompt, Stalled, Usage
from roster.protocols.failures import plain_failure
from roster.protocols.retries import BRIEF
from tests.support.calling import KEY, STRANGER, ask, ask_all, ask_in_turn, caller_for
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of, response


def limits(mock):
    return [body.get("max_tokens") for body in mock.requests]


def xai(status, message):
    return web.json_response({"code": "Refused", "error": message}, status=status)


def test_the_default_limit_leaves_room_to_reason():
    def respond(body):
        if body["max_tokens"] > 20_000:
            return completion("Yes.", (10, 20_000))
        return completion(None, (10, body["max_tokens"]), finish_reason="length")

    assert ask(respond)[0].text == "Yes."
    reply, _ = ask(respond, Prompt("task", parameters={"max_tokens": 4096}))
    assert reply.failure.endswith("before it began to answer. (max_tokens = 4096)")


@pytest.mark.parametrize("finish", ["length", "model_length"])
def test_text_that_was_cut_off_is_a_charged_non_answer(finish):
    reply, _ = ask(lambda body: completion("The fer", (10, 25_000), finish_reason=finish))
    assert (reply.text, reply.calls, reply.usage) == ("", 1, Usage(10, 25_000))
    assert reply.failure == "The answer was cut off at the token limit. (max_tokens = 25000)"
    assert plain_failure(f"{reply.failure} Private words.") == reply.failure


def test_a_cut_far_below_our_limit_is_put_down_to_the_server():
    reply, _ = ask(lambda body: completion("The fer", (10, 128), finish_reason="length"))
    assert "stopped after 128 tokens" in reply.failure


@pytest.mark.parametrize(
    "overloaded",
    [
        lambda: error(529, "Overloaded", type="overloaded_error"),
        lambda: error(503, "The model is overloaded. Please try again later."),
    ],
)
def test_overload_on_half_of_all_calls_costs_no_answer(overloaded):
    draws = random.Random(0)
    with MockEndpoint(lambda body: overloaded() if draws.random() < 0.5 else "Yes.") as mock:
        caller = caller_for(mock, policy=replace(BRIEF, limit_window=60))
        assert {reply.text for reply in ask_all(caller, *["task"] * 150)} == {"Yes."}


@pytest.mark.parametrize(
    "filtered",
    [
        lambda: xai(403, "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO"),
        lambda: error(403, "Denied.", code=403, metadata={"reasons": ["violence"]}),
        lambda: error(403, "Denied.", metadata={"error_type": "content_policy_violation"}),
        lambda: completion("Half", finish_reason="content_filter: PROHIBITED_CONTENT"),
        lambda: web.json_response({"choices": [{"finish_reason": "content_filter: RECITATION"}]}),
    ],
)
def test_a_filtered_passage_is_one_non_answer(filtered):
    reply, mock = ask(lambda body: filtered())
    assert reply.failure.startswith("A content filter") and len(mock.requests) == 1


@pytest.mark.parametrize(
    ("refusal", "explanation"),
    [
        (lambda said: xai(429, said), "Your team has either used all available credits or not."),
        (lambda said: error(429, said), "Quota exceeded, limit: 0, m"),
        (lambda said: error(402, said), "Use fewer max_tokens. You can only afford 90."),
    ],
)
def test_used_up_credit_needs_the_owner_who_is_told_why(refusal, explanation):
    stalled, mock = ask(lambda body: refusal(explanation))
    assert stalled.needs_owner and explanation in str(stalled) and len(mock.requests) == 1


def test_a_quota_that_is_only_low_is_a_rate_limit():
    stalled, _ = ask(lambda body: error(429, "Quota exceeded, limit: 10, model: m"))
    assert not stalled.needs_owner


@pytest.mark.parametrize(
    ("status", "most", "message"),
    [
        (400, 16384, "max_tokens is too large: {sent}. This model supports at most 16384 tokens."),
        (400, 8192, "max_tokens: {sent} > 8192, the maximum for claude-3-5-haiku-20241022"),
        (400, 8192, "It has a maxOutputTokens of {sent} but the range ends at 8193 (exclusive)."),
        (400, 4096, "Requests with max_tokens > 4096 must have stream=true"),
        (422, 6248, "max_tokens is not valid."),
        (402, 14993, "Use fewer max_tokens. You requested {sent}, but can only afford 14993."),
    ],
)
def test_a_limit_that_is_too_large_is_lowered(status, most, message):
    def respond(body):
        sent = body["max_tokens"]
        return error(status, message.format(sent=sent)) if sent > most else "Yes."

    with MockEndpoint(respond) as mock:
        caller = caller_for(mock)
        replies = ask_in_turn(caller, "one", "two")
    assert [(r.text, r.errors, r.warnings) for r in replies] == [("Yes.", (), ())] * 2
    assert limits(mock)[-1] == most and not caller.quirks
    assert [prompt_of(body) for body in mock.requests].count("two") == 1 + (status == 402)


VLLM = (
    "'max_tokens' or 'max_completion_tokens' is too large: {sent}. This model's maximum context "
    "length is 8192 tokens and your request has {read} input tokens."
)
GROQ = "Request too large for model `m` on tokens per minute (TPM): Limit 8192, Requested {both}"


@pytest.mark.parametrize(
    ("status", "message", "fields"), [(400, VLLM, {}), (413, GROQ, {"code": "rate_limit_exceeded"})]
)
def test_a_limit_shared_with_the_prompt_is_fitted_to_each_call(status, message, fields):
    def respond(body):
        sent, read = body["max_tokens"], len(prompt_of(body)) // 4
        said = message.format(sent=sent, read=read, both=sent + read)
        return error(status, said, **fields) if sent + read > 8192 else "Yes."

    with MockEndpoint(respond) as mock:
        long, too_long, short = ask_in_turn(caller_for(mock), "a" * 31_000, "a" * 40_000, "short")
    assert (long.text, short.text) == ("Yes.", "Yes.") and "rejected" in too_long.failure
    assert 8000 < limits(mock)[-1] < 8192 and all(limits(mock))


def test_an_owner_is_told_that_a_limit_was_lowered():
    def respond(body):
        return error(400, "max_tokens is at most 8192") if body["max_tokens"] > 8192 else "Yes."

    reply, _ = ask(respond, Prompt("task", parameters={"max_tokens": 9000}))
    assert reply.text == "Yes." and "refuses max_tokens = 9000" in reply.warnings[0]


@pytest.mark.parametrize(
    "message",
    [
        "Could not finish the message because max_tokens or model output limit was reached.",
        "Invalid 'max_tokens': integer below minimum value. Expected a value >= 1024.",
    ],
)
def test_a_probe_that_is_too_small_is_adjusted_alone(message):
    def respond(body):
        if body["max_tokens"] < 1024:
            return error(400, message)
        return error(400) if prompt_of(body) == "bad" else "Yes."

    with MockEndpoint(respond) as mock:
        caller = caller_for(mock)
        bad, good = ask_in_turn(caller, "bad", "good")
    assert bad.failure and good.text == "Yes." and not caller.quirks
    assert limits(mock) == [DEFAULT_MAX_TOKENS, 16, DEFAULT_MAX_TOKENS, DEFAULT_MAX_TOKENS]


def test_a_limit_that_an_earlier_release_dropped_is_sent_again():
    _, mock = ask(lambda body: "Yes.", quirks=frozenset({"no_token_cap"}))
    assert limits(mock) == [DEFAULT_MAX_TOKENS]


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: error(404, "This model is only supported in v1/responses."),
        lambda: error(400, "The chatCompletion operation does not work with the specified model."),
        lambda: error(404, "Not Found"),
    ],
)
def test_a_model_that_only_the_responses_api_serves_plays(refusal):
    def respond(body):
        return refusal() if "messages" in body else response("Yes.")

    with MockEndpoint(respond, path="/v1/{api:.*}") as mock:
        caller = caller_for(mock)
        first, second = ask_in_turn(caller, Prompt("one", "Be brief."), "two")
    assert (first.text, second.text, first.usage) == ("Yes.", "Yes.", Usage(100, 30, 40))
    assert mock.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert mock.requests[1]["instructions"] == "Be brief." and caller.quirks == {"responses"}


@pytest.mark.parametrize(
    ("reason", "failure"),
    [("max_output_tokens", "cut off"), ("content_filter", "filter"), ("steered", "incomplete")],
)
def test_an_incomplete_response_is_a_non_answer(reason, failure):
    fields = {"status": "incomplete", "incomplete_details": {"reason": reason}}
    with MockEndpoint(lambda body: response("Half", **fields), path="/v1/responses") as mock:
        [reply] = ask_all(caller_for(mock, quirks=frozenset({"responses"})), "task")
    assert not reply.text and failure in reply.failure


def test_azures_portal_url_is_called_as_it_is():
    with MockEndpoint(lambda body: response("Yes."), path="/openai/responses") as mock:
        url = f"{mock.origin}/openai/responses?api-version=2025-04-01-preview"
        assert ask_all(caller_for(mock, url=url), "task")[0].text == "Yes."
    assert mock.headers[0]["api-key"] == KEY


@pytest.mark.parametrize(
    ("usage", "options", "billed"),
    [
        ({"cost": 0.002, "cost_details": {"upstream_inference_cost": 0.002}}, {}, 0.002),
        ({"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, {}, 3),
        ({"cost": 0, "is_byok": True}, {}, None),
        ({"cost": -1}, {}, None),
        ({"cost": 0}, STRANGER, None),
    ],
)
def test_a_billed_cost_is_believed_only_from_a_metered_endpoint(usage, options, billed):
    assert ask(lambda body: completion("Yes.", usage), **options)[0].billed_usd == billed


@pytest.mark.parametrize(
    ("word", "tokens", "warned"),
    [
        ("ferry ", 2048, True),
        ("ferry ", 5000, False),
        ("渡輪開航", 2048, True),
        ("ferry ", 0, False),
    ],
)
def test_a_prompt_that_the_server_truncated_is_reported(word, tokens, warned, caplog):
    reply, _ = ask(lambda body: completion("Yes.", (tokens, 2)), word * 5000)
    assert reply.text == "Yes." and bool(reply.warnings) == warned
    assert ("context length" in caplog.text) == warned


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"temperature": 0}, "temperature"),
        ({"top_p": 0.5}, "top_p"),
        ({"reasoning_effort": "low"}, "reasoning_effort"),
        ({"extra_body": {"top_k": 5}}, "top_k"),
    ],
)
def test_a_refused_setting_is_reported_and_never_dropped(parameters, named):
    prompt = Prompt("task", temperature=0.7, parameters=parameters)
    stalled, mock = ask(lambda body: error(400, f"Unsupported parameter: '{named}'."), prompt)
    assert stalled.needs_owner and f"refused the setting {named}" in str(stalled)
    assert all(named in body for body in mock.requests)


def test_a_setting_that_is_refused_without_being_named_costs_no_answer():
    prompt = Prompt("task", parameters={"top_p": 0.5})
    stalled, _ = ask(lambda body: error(400) if "top_p" in body else "Yes.", prompt)
    assert isinstance(stalled, Stalled)
