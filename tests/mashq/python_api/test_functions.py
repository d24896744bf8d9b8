import inspect
import json
import typing
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import mashq
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import change_agent, trio
from tests.support.playing import passage, run, summariser, summary, write_tournament

INVENTED = "Mayor Dunstan Achterberg resigned over 77 missing invoices."
RULES = {"board": "news", "detector": "lexical", "tasks_per_match": 4, "rounds": 2}
AGENTS = [{"name": "good", "model": "good"}, {"name": "sloppy", "model": "sloppy"}]


@pytest.fixture
def mock(transactional_db):
    with MockEndpoint(summariser) as endpoint:
        yield endpoint


def from_memory(task, model):
    return summary(int(task.passage.split()[5]))


def test_every_function_is_typed_and_explains_each_argument():
    functions = filter(inspect.isfunction, (getattr(mashq, name) for name in mashq.__all__))
    for function in functions:
        names = inspect.signature(function).parameters
        assert typing.get_type_hints(function).keys() == {*names, "return"}
        assert function is mashq.estimate or all(f" {n}: " in function.__doc__ for n in names)


def test_objects_play_as_a_file_does_and_an_added_function_catches_up(mock):
    keys = RULES | {"tasks": list(map(passage, range(20))), "endpoint": {"url": mock.url}}
    assert mashq.estimate(**keys, agents=AGENTS).calls == 16
    ranking = mashq.play(**keys, agents=AGENTS)
    assert [(row.rank, row.agent, row.tasks) for row in ranking] == [
        (1, "good", 8),
        (2, "sloppy", 8),
    ]

    own = {"name": "own", "model": "unused", "strategy": from_memory}
    rows = {row.agent: row for row in mashq.play(keys, agents=(*AGENTS, own))}
    assert (rows["own"].tasks, rows["own"].mean_h) == (8, rows["good"].mean_h)
    assert len(mock.requests) == 16

    answers = pd.DataFrame(mashq.answers("news", "sloppy"))
    assert len(answers) == 8
    assert answers.h.mean() == pytest.approx(rows["sloppy"].mean_h)
    assert all(INVENTED in statements for statements in answers.unsupported)
    assert answers.source.str.startswith("The harbour board").all()

    again = mashq.rescore("news")
    assert again.records() == mashq.standings("news").records()
    assert "24 answers" in again.outcome


def test_arguments_override_a_file(mock, tmp_path):
    path = write_tournament(tmp_path, [agent | {"url": mock.url} for agent in AGENTS])
    assert mashq.play(path, rounds=1)[0].tasks == 4
    assert mashq.play(str(path))[0].tasks == 8


def test_a_stall_raises_with_the_standings_so_far(mock, impatient):
    mock.respond = lambda body: error(401) if body["model"] == "locked" else summariser(body)
    agents = [*AGENTS, {"name": "locked", "model": "locked"}]
    tasks = pd.DataFrame({"text": list(map(passage, range(20)))})
    with pytest.raises(mashq.Unfinished, match="locked is stalled") as raised:
        mashq.play(**RULES, tasks=tasks, endpoint={"url": mock.url}, agents=agents)
    assert raised.value.ranking[0].agent == "good"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tasks": []}, "no rows"),
        ({"tasks": {"text": "One."}}, "list of rows"),
        ({"tasks": [3]}, "Row 1 must be"),
        ({"tasks": [{"body of it": "One."}]}, "no column is named"),
        ({"round": 2}, "round: is not a known key"),
        (
            {"agents": [{"name": "a", "model": "a", "strategy": lambda task, model: ""}]},
            "top level",
        ),
    ],
)
def test_bad_objects_are_refused_by_name(db, keys, message):
    good = RULES | {
        "tasks": "starter",
        "agents": AGENTS,
        "endpoint": {"url": "http://127.0.0.1/v1"},
    }
    with pytest.raises(mashq.Refused, match=message):
        mashq.estimate(**good | keys)


def test_standings_are_the_commands_rows_and_make_a_data_frame(db):
    trio()
    ranking = mashq.standings("news", beta=0.1)
    printed = json.loads(run("standings", "--board", "news", "--beta", "0.1", "--format", "json"))
    frame = pd.DataFrame(ranking)
    assert frame[list(printed["standings"][0])].elo.tolist() == [
        row["elo"] for row in printed["standings"]
    ]
    assert frame.agent.tolist() == ["lean", "thorough", "weak"]
    assert mashq.standings("news", beta=0)[0].agent == "thorough"
    assert len(pd.DataFrame(ranking[:2])) == 2
    assert [each.text for each in ranking.figure("tokens").layout.annotations] == list(frame.agent)
    with pytest.raises(mashq.Refused, match="beta must be"):
        mashq.standings("news", beta=float("nan"))


def test_a_name_stays_text_in_a_notebook(db):
    change_agent(trio(), "lean", name="<img src=x>")
    for shown in (mashq.standings("news"), mashq.answers("news")):
        assert "<td>&lt;img src=x&gt;</td>" in shown._repr_html_()
        assert "<img src=x>" in repr(shown)


@dataclass
class Logged:
    source: tuple
    output: str


def test_score_reads_any_rows_alike():
    rows = [{"source": passage(1), "answer": summary(1, sloppy)} for sloppy in (False, True)]
    good, bad = scores = mashq.score(rows, "lexical")
    assert (good.id, bad.id) == (1, 2)
    assert good.h > bad.h
    assert INVENTED in bad.unsupported
    frame = pd.DataFrame(rows).assign(question=pd.NA, answers=[np.array([])] * 2)
    assert list(mashq.score(frame, "lexical")) == list(scores)
    logged = [Logged((row["source"],), row["answer"]) for row in rows]
    assert list(mashq.score(logged, "lexical", columns={"answer": "output"})) == list(scores)


def test_answers_in_a_data_frame_become_a_board(transactional_db):
    rows = [
        {"agent": name, "source": passage(n), "answer": summary(n, name == "sloppy"), "tokens": 90}
        for name in ("good", "sloppy")
        for n in range(6)
    ]
    ranking = mashq.import_answers(pd.DataFrame(rows), "logged", "lexical")
    assert [(row.agent, row.tokens, row.usd) for row in ranking] == [
        ("good", 90, None),
        ("sloppy", 90, None),
    ]
