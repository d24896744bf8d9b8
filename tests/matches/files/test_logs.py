"""The logs here keep the fields that we read, as Inspect 0.3 and promptfoo 0.121 write them."""

import io
import json
import sys

import pytest

from matches.files import answer_files, read_answers
from matches.files.answers import RECORDED_COLUMNS, case_of
from roster.errors import Refused
from tests.support.playing import run

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MILL, ASKED = "The mill opened in 1911.", "When did it open?"


def read(files):
    return list(read_answers(files, RECORDED_COLUMNS))


def facts(row):
    case = case_of(row)
    return (
        row.text("agent"),
        case.brief.source,
        case.brief.question,
        case.brief.answers,
        case.answer,
    )


def sample(**changes):
    content = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "In 1911."}]
    return {
        "id": 1,
        "input": ASKED,
        "target": "1911",
        "metadata": {"context": MILL},
        "output": {"choices": [{"message": {"content": content}, "stop_reason": "stop"}]},
        "model_usage": {"openai/m": {"total_tokens": 38}, "openai/grader": {"total_tokens": 900}},
        "events": [{"event": "model", "model": m, "working_time": 2} for m in ("openai/m", "g")],
    } | changes


def inspect_log(samples):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps({"eval": {"model": "openai/m"}}))
        for number, each in enumerate(samples):
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(each))
    return data.getvalue()


def test_an_inspect_log_in_either_format_leaves_out_its_graders_costs():
    as_json = json.dumps({"eval": {"model": "openai/m"}, "samples": [sample()]}, indent=2)
    for row in read({"a.eval": inspect_log([sample()]), "b.json": as_json.encode()}):
        assert facts(row) == ("openai/m", MILL, ASKED, ("1911",), "In 1911.")
        assert [row.cells[cost] for cost in ("calls", "tokens", "seconds")] == [1, 38, 2]


@pytest.mark.parametrize(
    ("prompt", "source"),
    [
        (f"Be brief.\nContext: {MILL}\nQuestion: {ASKED}", MILL),
        (f"{MILL}\n{ASKED}", MILL),
        (ASKED, ASKED),
    ],
)
def test_a_prompt_is_split_into_its_passage_and_question(prompt, source):
    logged = sample(input=[{"role": "user", "content": prompt}], metadata={})
    (row,) = read({"a.eval": inspect_log([logged])})
    assert facts(row)[1:3] == (source, ASKED)


def test_promptfoo_has_an_agent_for_each_provider_and_prompt():
    results = [
        {
            "provider": {"id": "openai:m", "label": ""},
            "prompt": {"raw": f"{MILL} {ASKED}", "label": label},
            "vars": {"context": MILL, "query": ASKED},
            "testCase": {"assert": [{"type": "equals", "value": "1911"}, {"type": "is-json"}]},
            "response": {"output": "1920", "tokenUsage": {"total": 31}, "cached": cached},
            "error": "Expected 1911",
            "latencyMs": 1500,
        }
        for label, cached in [("terse", False), ("{{context}} {{query}}", True)]
    ]
    data = json.dumps({"results": {"timestamp": "", "results": results}}, indent=2).encode()
    fresh, cached = read({"out.json": data})
    assert facts(fresh) == ("openai:m / terse", MILL, ASKED, ("1911",), "1920")
    assert (fresh.cells["seconds"], fresh.cells["error"]) == (1.5, None)
    assert (cached.text("agent"), cached.cells["seconds"]) == ("openai:m / prompt 2", None)


PROMPT = f"Passage: {MILL}\nQuestion: {ASKED}"
CHAT = (
    {"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PROMPT}]},
    {"choices": [{"message": {"role": "assistant", "content": "1911"}, "finish_reason": "stop"}]},
)
RESPONSES = (
    {"input": PROMPT},
    {
        "output": [
            {"type": "reasoning"},
            {"type": "message", "role": "assistant", "content": [{"text": "1911"}]},
        ]
    },
)


@pytest.mark.parametrize(("request_body", "reply"), [CHAT, RESPONSES])
def test_a_batchs_output_is_joined_with_the_input_beside_it(tmp_path, request_body, reply):
    line = {"custom_id": "a", "response": {"body": {"model": "m", **reply}}, "error": None}
    (output := tmp_path / "output.jsonl").write_text(json.dumps(line))
    with pytest.raises(Refused, match="give its input file too"):
        read(answer_files([output]))
    (tmp_path / "input.jsonl").write_text(json.dumps({"custom_id": "a", "body": request_body}))
    assert list(map(facts, read(answer_files([output])))) == [("m", MILL, ASKED, (), "1911")]


def test_a_dataset_with_no_agent_column_is_named_after_its_file():
    row = {
        "user_input": ASKED,
        "retrieved_contexts": [MILL],
        "response": "1920",
        "reference": "1911",
    }
    (found,) = read({"bm25.jsonl": json.dumps(row).encode()})
    assert facts(found) == ("bm25", MILL, ASKED, ("1911",), "1920")


@pytest.mark.parametrize("data", [b"PK", inspect_log([{"id": 1}]), inspect_log([sample()])[40:]])
def test_a_damaged_log_is_refused(data):
    with pytest.raises(Refused, match="Inspect"):
        read({"a.eval": data})


def test_score_takes_a_log_and_keeps_its_other_columns(tmp_path):
    (path := tmp_path / "a.eval").write_bytes(inspect_log([sample()]))
    found = json.loads(run("score", path, "--detector", "lexical"))
    assert (found["id"], found["h"], found["agent"], found["tokens"]) == (1, 1, "openai/m", 38)
