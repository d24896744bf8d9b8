import pytest

from leaderboard.analysis.breakdown import OTHER, Cell, breakdowns
from matches.models import Task, restamp
from tests.support.boards import add_round, make_board, measures
from tests.support.pages import agent_id, change_agent, listed, text, trio

pytestmark = pytest.mark.django_db


def labelled_board():
    board = make_board()
    add_round(board, {"a": measures([1, 0.5, 0, 0.25], valid=[1, 1, 0, 1]), "b": measures(0.5)})
    labels = [("sport", "hard"), ("law", "easy"), ("law", "hard"), ("", "hard")]
    for task, (domain, difficulty) in zip(Task.objects.order_by("id"), labels, strict=True):
        Task.objects.filter(id=task.id).update(domain=domain, difficulty=difficulty)
    return board


def test_h_and_the_answer_rate_are_split_by_each_facet():
    domain, difficulty = breakdowns(labelled_board(), [agent_id("a"), agent_id("b")])
    assert (domain.labels, difficulty.labels) == (["law", "sport", OTHER], ["easy", "hard"])
    assert domain.cells[agent_id("a")] == [Cell(2, 0.25, 0.5), Cell(1, 1, 1), Cell(1, 0.25, 1)]
    assert difficulty.cells[agent_id("b")] == [Cell(1, 0.5, 1), Cell(3, 0.5, 1)]


def test_withdrawn_tasks_and_unrated_rounds_do_not_count():
    board = labelled_board()
    add_round(board, {"a": measures(1)}).runs.update(rated=False)
    Task.objects.filter(domain="sport").update(withdrawn=True)
    restamp(board.id)
    domain, _ = breakdowns(board, [agent_id("a")])
    assert domain.cells == {agent_id("a"): [Cell(2, 0.25, 0.5), Cell(1, 0.25, 1)]}


def test_the_tab_and_the_agents_page_show_it(client):
    labelled_board()
    assert "By kind of task" in text(client.get("/boards/news/"))
    for path in ("breakdown/", f"agents/{agent_id('a')}/"):
        assert "50% of 2" in text(client.get(f"/boards/news/{path}"))


def test_it_is_hidden_when_no_task_has_a_label(client):
    trio()
    assert "By kind of task" not in text(client.get("/boards/news/"))
    assert "By domain" not in text(client.get(f"/boards/news/agents/{agent_id('lean')}/"))


def test_self_reported_agents_can_be_picked_out(client):
    change_agent(trio(), "lean", metered=False)
    assert listed(client.get("/boards/news/?show=self-reported")) == ["lean"]
