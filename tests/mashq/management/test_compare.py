import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError

import mashq
from matches.models import Answer, Task, restamp
from matches.tasks.sets import set_public
from roster.models import Agent
from tests.support.boards import add_round, make_board, measures
from tests.support.pages import agent_id, change_agent, text
from tests.support.playing import run

pytestmark = pytest.mark.django_db
NAMES = ("--board", "news", "--agent", "new", "--against", "old")


@pytest.fixture
def board():
    """The agent "new" is worse by about 0.2, and worst on the 13th task of the second round."""
    board, rng = make_board(), np.random.default_rng(0)
    for worst in (0.6, 0):
        old, new = rng.uniform(0.85, 0.95, 20), rng.uniform(0.65, 0.75, 20)
        new[12] = worst
        add_round(board, {"old": measures(old, 20), "new": measures(new, 20)})
    return board


def test_a_worse_agent_exits_with_3_only_when_asked(board):
    assert run("compare", *NAMES).startswith("new is worse than old, beyond the chance")
    with pytest.raises(CommandError) as failed:
        run("compare", *NAMES, "--fail-if-worse")
    assert failed.value.returncode == 3
    better = run("compare", "--board=news", "--agent=old", "--against=new", "--fail-if-worse")
    assert better.startswith("old is better than new")


def test_every_format_has_the_gap_and_the_answers_that_caused_it(board):
    found = json.loads(run("compare", *NAMES, "--format", "json"))
    assert found["low"] < found["gap"] == pytest.approx(-0.22, abs=0.02)
    assert found["gap"] < found["high"] < 0
    worst = found["causes"][0]
    assert (worst["task"], worst["h"], worst["answer"]) == ("2-12", 0, "Answer of new to 2-12.")
    for format in ("text", "markdown"):
        printed = run("compare", *NAMES, "--format", format)
        assert f"{found['low']:+.4f} to {found['high']:+.4f}" in printed
        assert "Answer of new to 2-12." in printed
        assert "Answer of old to 2-12." in printed
    assert pd.DataFrame(mashq.compare("news", "new", "old")).gap.tolist() == [found["gap"]]


def test_markdown_keeps_an_answer_and_a_name_as_text(board):
    Answer.objects.update(text="`@team\n# [a](b)\x1b")
    change_agent(board, "new", name="@new")
    printed = run("compare", *NAMES, "--agent=@new", "--format", "markdown")
    assert printed.startswith("### `@new` is worse than `old`,")
    assert "Answer: `` `@team # [a](b)\\x1b ``" in printed


def test_the_page_links_to_those_answers_past_a_withdrawn_task(board, client):
    Task.objects.filter(key="2-0").update(withdrawn=True)
    restamp(board.id)
    page = client.get(f"/boards/news/compare/?agent={agent_id('new')}&rival={agent_id('old')}")
    assert "new is worse than old" in text(page)
    address = mashq.compare("news", "new", "old").causes[0].address
    path, anchor = address.split("#")
    assert f"#{anchor}" in page.text
    assert path.split("?")[0] in page.text
    card = client.get(path).text.split(f'id="{anchor}"')[1].split("</article>")[0]
    assert "2-12" in card


def test_the_api_withholds_the_answers_to_private_tasks(board, client):
    address = "/api/v1/boards/news/compare?agent=new&against=old"
    assert client.get(address).json() == json.loads(run("compare", *NAMES, "--format", "json"))
    set_public(board.task_set, False)
    restamp(board.id)
    found = client.get(address)
    assert found.json()["worse"]
    assert "2-12" not in found.text
    assert client.get(f"{address}&drop=-1").status_code == 400


def test_a_small_sample_passes_and_says_what_it_cannot_see():
    noisy = {"old": measures([0.9, 0.5, 0.8, 0.7]), "new": measures([0.6, 0.7, 0.5, 0.7])}
    add_round(make_board(), noisy)
    printed = run("compare", *NAMES, "--drop", "0.1", "--fail-if-worse")
    assert "too small to see a drop of 0.1 in Q, which takes about 50 tasks" in printed
    assert "large enough to see a drop of 0.9" in run("compare", *NAMES, "--drop", "0.9")


def test_a_slower_day_is_forgiven_but_more_tokens_are_not():
    slow, dear = measures(0.9, 8, seconds=1.3), measures(0.9, 8, tokens=130)
    add_round(make_board(), {"old": measures(0.9, 8), "slow": slow, "dear": dear})
    assert "only by seconds" in mashq.compare("news", "slow", "old").findings[0]
    assert mashq.compare("news", "dear", "old").worse


def test_a_name_means_the_latest_version_and_against_itself_the_one_before(board):
    with pytest.raises(CommandError, match=r"No agent 'newer' has played here\. Agents: old, new"):
        run("compare", *NAMES, "--agent=newer")
    with pytest.raises(mashq.Refused, match="no earlier version"):
        mashq.compare("news", "old", "old")
    change_agent(board, "old", state=Agent.State.RETIRED)
    change_agent(board, "new", name="old", version=2)
    for against in ("old", "old (v1)"):
        found = mashq.compare("news", "old", against)
        assert (found.agent, found.worse) == ("old (v2)", True)
    Agent.objects.create(scope="news", name="old", version=3)
    with pytest.raises(mashq.Refused, match="latest version of old has not finished"):
        mashq.compare("news", "old", "old")
