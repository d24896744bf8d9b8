"""The operator's own code under the real referee, through the bridge and the real client."""

import asyncio
import json
import time
from dataclasses import dataclass, replace

import openai
import pytest
from aiohttp import web
from pydantic import Field

from matches.cases import Brief
from matches.referee.run import Referee
from matches.referee.steps import Called
from roster.agent_settings import AgentSettings
from roster.calls import Prompt, Stalled
from roster.errors import Refused
from roster.strategies import build
from roster.strategies.own_code import OwnCode, loading
from roster.strategies.seat import Rules, Strategy
from tests.support.calling import KEY, caller_for
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of, response
from tests.support.scripted import ScriptedBackend

CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"quay": 7}'}}
SCHEMA = {"type": "object", "properties": {"quay": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}]
under_test = None


def trampoline(task, model):
    return under_test(task, model)


@dataclass
class CallingBackend(ScriptedBackend):
    """Calls a mock endpoint, after a wait that stands for the worker's queue."""

    queueing: float = 0

    async def call(self, place, member, prompt, *, optional, overlapped):
        await asyncio.sleep(self.queueing)
        self.steps[place] = Called(member, await self.caller.ask(prompt), None, overlapped)
        return self.steps[place]


@pytest.fixture
def mock():
    with MockEndpoint(lambda body: "Yes.", path="/v1/{api:.*}") as mock:
        yield mock


@pytest.fixture
def backend():
    return CallingBackend(None)


@pytest.fixture
def play(mock, backend, monkeypatch):
    def play(function, tasks=1, settings=None, call_seconds=30, **target):
        monkeypatch.setitem(globals(), "under_test", function)
        name = function.__name__ if isinstance(function, type) else "trampoline"
        strategy = OwnCode.find(f"{__name__}:{name}", {}, "", "m", 4, 1)
        briefs = [Brief("summary", f"Passage {n}.") for n in range(tasks)]

        async def run():
            async with caller_for(mock, **target) as backend.caller:
                rules = Rules(1, 0, 1, "off", call_seconds)
                referee = Referee(backend, briefs, rules, [None], dict(backend.steps), settings)
                return await referee.play(strategy)

        return asyncio.run(run())

    return play


def client(model):
    return openai.OpenAI(base_url=model.base_url, api_key=model.api_key)


def say(model, text, **fields):
    with client(model) as sdk:
        messages = [{"role": "user", "content": text}]
        return sdk.chat.completions.create(model="any", messages=messages, **fields)


def twice(task, model):
    say(model, task.prompt)
    return say(model, task.passage).choices[0].message.content


def test_every_call_is_metered_and_goes_to_the_agents_model(play, mock):
    results = play(twice, tasks=3)
    assert [(each.text, each.calls) for each in results] == [("Yes.", 2)] * 3
    assert sum(each.tokens for each in results) == mock.tokens
    assert {body["model"] for body in mock.requests} == {"m"}
    assert {each["Authorization"] for each in mock.headers} == {f"Bearer {KEY}"}


def test_a_key_lasts_for_one_task_and_the_real_one_is_never_shown(play, mock):
    mock.respond = lambda body: f"My key is {KEY}"
    models, seen = [], []

    def function(task, model):
        if task.passage == "Passage 0.":
            models.append(model)
            return "Done."
        while not models or (say(model, "wait") and not refused(models[0])):
            time.sleep(0.01)
        seen.append(f"{model} {model.api_key} {say(model, 'key?')}")
        return "Done."

    def refused(model):
        try:
            client(model).models.list()
        except openai.AuthenticationError:
            return True

    assert [each.text for each in play(function, tasks=2)] == ["Done."] * 2
    assert "[key]" in seen[0] and KEY not in seen[0] and "http://127.0.0.1:" in seen[0]


def test_settings_apply_once_and_override_the_codes(play, mock):
    def function(task, model):
        messages = [
            {"role": "system", "content": "Mine."},
            {"role": "user", "content": task.prompt},
        ]
        fields = {"temperature": 1, "max_completion_tokens": 50, "seed": 3}
        client(model).chat.completions.create(model=model.name, messages=messages, **fields)
        return "Done."

    play(function, settings=AgentSettings(system="Owner's.", prompt="P {passage}", temperature=0))
    [body] = mock.requests
    assert [each["content"] for each in body["messages"]] == ["Owner's.\n\nMine.", "P Passage 0."]
    assert (body["temperature"], body["max_tokens"], body["seed"]) == (0, 50, 3)


def tool_using_model(body):
    """Calls the tool, and then repeats its result, in whichever API it is asked."""
    told = "deep water" in json.dumps(body)
    if "input" in body:
        assert body["tools"][0]["name"] == "look" and (
            not told or body["input"][-1]["call_id"] == "c1"
        )
        call = {"type": "function_call", "call_id": "c1", **CALL["function"]}
        return response("Deep.") if told else response("", output=[call])
    if "input_schema" in body["tools"][0]:
        assert not told or body["messages"][-2]["content"][0]["input"] == {"quay": 7}
        use = {"type": "tool_use", "id": "c1", "name": "look", "input": {"quay": 7}}
        return web.json_response({"content": [{"type": "text", "text": "Deep."} if told else use]})
    assert not told or body["messages"][-1]["tool_call_id"] == "c1"
    return completion("Deep.") if told else completion(None, tool_calls=[CALL])


ENDPOINTS = [{}, {"protocol": "anthropic"}, {"quirks": frozenset({"responses"})}]


@pytest.mark.parametrize("target", ENDPOINTS, ids=["chat", "anthropic", "responses"])
def test_streamed_tool_calls_work_with_every_model_api(play, mock, target):
    mock.respond = tool_using_model

    def function(task, model):
        messages = [{"role": "user", "content": task.prompt}]
        fields = {"model": model.name, "tools": TOOLS, "stream_options": {"include_usage": True}}
        with client(model).chat.completions.stream(messages=messages, **fields) as stream:
            first = stream.get_final_completion()
        [call] = first.choices[0].message.tool_calls
        assert json.loads(call.function.arguments) == {"quay": 7} and first.usage.total_tokens
        messages += [{"role": "assistant", "tool_calls": [CALL]}]
        messages += [{"role": "tool", "tool_call_id": call.id, "content": "deep water"}]
        chunks = client(model).chat.completions.create(messages=messages, stream=True, **fields)
        return "".join(c.delta.content or "" for chunk in chunks for c in chunk.choices)

    [result] = play(function, **target)
    assert (result.text, result.calls) == ("Deep.", 2)
    assert result.paid[0].reply.text == 'look({"quay": 7})'


def test_async_code_can_use_the_responses_api(play, mock):
    mock.respond = tool_using_model

    async def function(task, model):
        async with openai.AsyncOpenAI(base_url=model.base_url, api_key=model.api_key) as sdk:
            fields = {"model": "m", "tools": [{"type": "function", **TOOLS[0]["function"]}]}
            [call] = (await sdk.responses.create(input=task.prompt, **fields)).output
            told = {"type": "function_call_output", "call_id": call.call_id, "output": "deep water"}
            async with sdk.responses.stream(input=[call.to_dict(), told], **fields) as stream:
                return (await stream.get_final_response()).output_text

    [result] = play(function)
    assert (result.text, result.calls) == ("Deep.", 2)


@pytest.mark.parametrize("options", [{}, {"streaming": True, "use_responses_api": True}])
def test_a_langgraph_agent_of_four_calls_is_charged_four(play, mock, options):
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.graph import END, START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    mock.respond = lambda body: tool_using_model(body) if "tools" in body else "Agreed."

    @tool
    def look(quay: int) -> str:
        """Look a quay up."""
        return f"Quay {quay} has deep water."

    def function(task, model):
        llm = ChatOpenAI(
            model=model.name, base_url=model.base_url, api_key=model.api_key, **options
        )
        graph = StateGraph(MessagesState)
        graph.add_node("act", lambda s: {"messages": llm.bind_tools([look]).invoke(s["messages"])})
        graph.add_node("tools", ToolNode([look]))
        graph.add_node("review", lambda s: {"messages": llm.batch(["Right?", "Whole?"])})
        graph.add_edge(START, "act").add_edge("tools", "act")
        graph.add_conditional_edges("act", tools_condition, {"tools": "tools", END: "review"})
        return graph.compile().invoke({"messages": task.prompt})["messages"][-3].text

    results = play(function, tasks=2)
    assert [(each.text, each.calls) for each in results] == [("Deep.", 4)] * 2
    assert sum(each.tokens for each in results) == mock.tokens


def test_seconds_count_the_codes_time_and_the_longest_call_but_not_our_queue(
    play, backend, monkeypatch
):
    clock = [0.0]
    monkeypatch.setattr("matches.referee.delegation.perf_counter", lambda: clock[0])
    both = asyncio.Barrier(2)

    async def call(place, member, prompt, *, optional, overlapped):
        clock[0] += 100  # spent in our queue
        if prompt.text != "3":
            await both.wait()
        reply = replace(await backend.caller.ask(prompt), seconds=float(prompt.text))
        return Called(member, reply, None, overlapped)

    async def function(task, model):
        await asyncio.gather(*(asyncio.to_thread(say, model, text) for text in "12"))
        clock[0] += 10
        say(model, "3")
        return "Done."

    backend.call = call
    assert play(function)[0].seconds == 2 + 10 + 3


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda task, model: 1 / 0, "raised ZeroDivisionError"),
        (lambda task, model: exit(1), "raised SystemExit"),
        (lambda task, model: None, "returned NoneType"),
        (lambda task, model: time.sleep(3), "nor returned for 1 s"),
    ],
)
def test_code_that_fails_gives_a_non_answer(play, function, cause, caplog):
    results = play(function, tasks=2, call_seconds=1)
    assert all(cause in each.verdict.reason for each in results)
    assert caplog.text.count("Traceback") == ("raised" in cause)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda body: completion("Ha", finish_reason="length"), "cut off"),
        (lambda body: error(400, code="content_filter"), "content filter"),
    ],
)
def test_a_failed_call_is_the_reason_for_the_non_answer(play, mock, respond, cause):
    mock.respond = respond
    [result] = play(lambda task, model: say(model, "a").choices[0].message.content)
    assert cause in result.verdict.reason and len(mock.requests) == 1


@pytest.mark.parametrize(
    ("edit", "failed"),
    [
        (lambda text, model: f"Summary: {text}", True),
        (lambda text, model: text.partition("Answer:")[2], True),
        (lambda text, model: text.rpartition(" It")[0], False),
        (lambda text, model: say(model, "again").choices[0].message.content, False),
    ],
)
def test_a_cut_off_reply_is_no_answer_until_the_code_mends_its_end(play, mock, edit, failed):
    cut = "Answer: The quay shut. It opens in Ma"
    mock.respond = lambda body: (
        cut if prompt_of(body) == "again" else completion(cut, finish_reason="length")
    )
    [result] = play(lambda task, model: edit(say(model, "a").choices[0].message.content, model))
    assert ("cut off" in result.failure) == failed


def test_a_stall_is_no_non_answer_and_a_resumed_run_pays_only_for_the_rest(play, mock):
    started = []

    def function(task, model):
        started.append(task.passage)
        try:
            return twice(task, model) if task.passage == "Passage 1." else "Done."
        except openai.OpenAIError:
            return "I could not."

    mock.respond = lambda body: error(401) if prompt_of(body) == "Passage 1." else "Yes."
    with pytest.raises(Stalled):
        play(function, tasks=2)
    mock.respond = lambda body: "Yes."
    results = play(function, tasks=2)
    assert [(each.text, each.calls) for each in results] == [("Done.", 0), ("Yes.", 2)]
    assert sorted(started) == ["Passage 0.", "Passage 1.", "Passage 1."] and len(mock.requests) == 3
    assert play(function, tasks=2) == results and len(started) == 3


class Fussy(Strategy):
    times: int = Field(default=2, ge=1)

    async def answer(self, seat, desk):
        for _ in range(self.times):
            draft = await desk.ask(Prompt(desk.task.prompt))
        if desk.task.passage == "Passage 1.":
            raise KeyError("mine")
        await desk.hand_in(draft)


def test_a_strategy_subclass_plays_and_its_exception_costs_one_task(play, mock):
    good, bad = play(Fussy, tasks=2)
    assert (good.text, good.calls, bad.calls) == ("Yes.", 2, 2) and "KeyError" in bad.verdict.reason


def test_a_stall_under_a_subclass_is_no_non_answer(play, mock):
    mock.respond = lambda body: error(401)
    with pytest.raises(Stalled):
        play(Fussy)


@pytest.mark.parametrize(
    ("source", "name", "options", "cause"),
    [
        ("", "absent_module:answer", {}, "No module named"),
        ("", "mine_a:answer", {}, "has no attribute 'answer'"),
        ("\n1 / 0", "mine_b:answer", {}, r"line 2 of mine_b.py\): ZeroDivisionError"),
        ("def answer(task): ...", "mine_c:answer", {}, r"cannot be called with \(task, model\)"),
        ("def answer(task, model): ...", "json:answer", {}, "rename json.py"),
        ("", "../up:answer", {}, "module:function"),
        ("", f"{__name__}:Fussy", {"times": 0}, "options.times"),
    ],
)
def test_code_that_cannot_play_is_refused(tmp_path, monkeypatch, source, name, options, cause):
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # so that sys.path is put back
    if name.startswith(("mine", "json")):
        (tmp_path / f"{name.partition(':')[0]}.py").write_text(source)
    with pytest.raises(Refused, match=cause):
        OwnCode.find(name, options, str(tmp_path), "m", 1, 1)


def test_an_edit_to_a_module_that_it_imports_from_its_folder_is_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # so that sys.path is put back

    def load_with(files):
        for name, source in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(source)
        function, digest = loading.load("mine_d:answer", str(tmp_path))
        return function(), digest

    said, first = load_with(
        {
            "mine_d.py": "import json, roster\nfrom mine_parts import answer",
            "mine_parts/__init__.py": "from .steps import answer",
            "mine_parts/steps.py": "from mine_words import WORD\ndef answer(): return WORD",
            "mine_words.py": "WORD = 'ebb'",
        }
    )
    unused = {"other.py": "A = 1", "roster/__init__.py": "A = 1"}
    assert load_with(unused | {"mine_words.py": "WORD = 'ebb'  # low"}) == (said, first)
    said, second = load_with({"mine_words.py": "WORD = 'flood'"})
    assert said == "flood" and second != first


def test_stored_options_build_without_importing_anything():
    found = {"name": "absent_module:answer", "folder": "", "model": "m", "concurrency": 1}
    strategy = build("absent_module:answer", {"digest": "0", "options": {}, "found": found})
    with pytest.raises(Stalled, match="cannot be loaded"):
        ScriptedBackend(None).play(strategy)
