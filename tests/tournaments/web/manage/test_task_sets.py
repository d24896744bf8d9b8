import pytest

from matches.models import Board, Score, Task, TaskSet, restamp
from matches.rounds import fresh_tasks
from tests.support.boards import add_round, make_board, measures
from tests.support.managing import logged, press
from tests.support.pages import text
from tests.support.playing import run, standings, write_passages
from tournaments.scheduling import controls, round_robin, supply

pytestmark = pytest.mark.django_db


def test_the_count_of_fresh_tasks_follows_every_change(staff, admin, board, agents, tmp_path):
    def left():
        board.refresh_from_db()
        assert board.tasks_left == len(fresh_tasks(board))
        return board.tasks_left, supply.running_out().exists()

    assert left() == (20, False)
    tournament = round_robin.schedule(board, agents, 2, seed=0)
    assert left() == (12, True)
    assert "Running out 12" in text(staff.get("/manage/tasks/harbours/"))
    assert "harbours Public Running out 23 tasks" in text(staff.get("/manage/tasks/"))
    assert "news has 12 fresh tasks left" in text(staff.get("/manage/"))
    run("import_tasks", write_passages(tmp_path / "more.jsonl", 28), "--name", "harbours")
    assert left() == (17, False)
    press(staff, "withdraw-task", "harbours", fresh_tasks(board)[0])
    assert left() == (16, False)
    controls.cancel(tournament, admin)
    assert left() == (24, False)


def test_a_withdrawn_task_leaves_every_run_on_every_board_of_its_set(staff):
    first = make_board()
    shy = measures([0, 0.9, 0.9, 0.9], valid=[0, 1, 1, 1])
    round_ = add_round(first, {"shy": shy, "bold": measures(0.8)})
    second = make_board("again", task_set=first.task_set)
    copy = second.rounds.create(name="1", task_ids=round_.task_ids, over=True)
    for each in round_.runs.all():
        made = copy.runs.create(agent=each.agent, state="done")
        made.scorecards.create(version=second.version, measures=each.scorecards.get().measures)
    restamp(second.id)

    def shown():
        return {(round(standings(b)["shy"]["mean_h"], 3)) for b in ("news", "again")}

    assert shown() == {0.675}
    press(staff, "withdraw-task", "news", round_.task_ids[0])
    assert shown() == {0.9}
    assert standings("again")["shy"]["wins"] == 1
    press(staff, "restore-task", "news", round_.task_ids[0])
    assert shown() == {0.675}
    assert logged() == ["Withdrew the task 1-0 of news.", "Restored the task 1-0 of news."]


def test_tasks_are_listed_by_how_many_agents_refused_them(staff):
    valid = {"a": [1, 0, 0, 1], "b": [1, 1, 0, 1], "c": 1}
    add_round(make_board(), {name: measures(0.5, valid=each) for name, each in valid.items()})
    Score.objects.filter(valid=False).update(reason="The answer is a refusal.")
    response = staff.get("/manage/tasks/news/", {"show": "refused"})
    assert [task.key for task, _ in response.context["tasks"]] == ["1-2", "1-1"]
    assert "No answer from 2 of 3 agents. The answer is a refusal." in text(response)


def test_a_withdrawn_practice_task_is_replaced_by_one_that_no_round_has(staff, board, agents):
    drawn = round_robin.schedule(board, agents, 4, seed=0).rounds.values_list("task_ids", flat=True)
    press(staff, "withdraw-task", "harbours", Task.objects.filter(practice=True).first().id)
    listed = staff.get("/manage/tasks/harbours/", {"show": "practice"}).context["tasks"]
    practice = {task.id for task, _ in listed if not task.withdrawn}
    assert len(practice) == 3
    assert all(practice.isdisjoint(task_ids) for task_ids in drawn)


def test_a_task_is_found_by_id_or_words(staff, task_set):
    for words in ("p17", "quay 17"):
        found = staff.get("/manage/tasks/harbours/", {"q": words}).context["tasks"]
        assert [task.key for task, _ in found] == ["p17"]


def test_access_and_credit_can_be_changed(staff, task_set):
    press(staff, "describe-tasks", "harbours", access="private", credit="The port")
    task_set.refresh_from_db()
    assert (task_set.public, task_set.credit) == (False, "The port")


def test_a_set_is_renamed_unless_the_name_is_taken(staff, board):
    assert "already a task set" in text(press(staff, "rename-tasks", "harbours", name="starter"))
    assert "valid" in text(press(staff, "rename-tasks", "harbours", name="two words"))
    assert "ports Public" in text(press(staff, "rename-tasks", "harbours", name="ports"))
    assert Board.objects.get().task_set.slug == "ports"


def test_a_set_is_deleted_with_its_unplayed_boards_but_never_with_results(staff, board, agents):
    tournament = round_robin.schedule(board, agents, 1, seed=0)
    assert "its results need them" in text(press(staff, "delete-tasks", "harbours"))
    press(staff, "cancel-tournament", tournament.id)
    asked = text(staff.get("/manage/tasks/harbours/delete/"))
    assert "23 tasks are erased, with the unplayed board news" in asked
    assert "harbours is deleted" in text(press(staff, "delete-tasks", "harbours"))
    assert "it stays as it is" in text(press(staff, "delete-tasks", "starter"))
    assert list(TaskSet.objects.values_list("slug", flat=True)) == ["starter"]
    assert not Board.objects.exists()


def test_a_set_that_an_experiment_uses_keeps_its_name(staff, board):
    Board.objects.update(purpose="experiment")
    assert "by its name" in text(press(staff, "rename-tasks", "harbours", name="ports"))
