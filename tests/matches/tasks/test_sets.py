import json

import pytest
from django.core.management import CommandError

from matches.boards import create_board
from matches.files import Row
from matches.models import Task
from matches.rounds import practice_tasks
from matches.tasks import starter
from matches.tasks.importing import import_tasks
from tests.support.playing import passage, run

pytestmark = pytest.mark.django_db
SHORT = [{"id": f"short-{n}", "text": "Brief.", "question": f"Why {n}?"} for n in range(5)]


def add(tasks, slug="set", **details):
    return import_tasks([Row(f"Row {n}", each) for n, each in enumerate(tasks)], slug, **details)[0]


def practice_passages(task_set):
    board = create_board("board", task_set, "lexical")
    return [task.text for task in Task.objects.filter(id__in=practice_tasks(board))]


def test_practice_tasks_are_three_passages_that_can_be_summarised():
    asked = [{"text": passage(n // 4), "question": f"Why {n}?"} for n in range(20)]
    assert practice_passages(add([*asked, *SHORT])) == [passage(n) for n in (2, 3, 4)]
    assert Task.objects.filter(practice=True).count() == 3


def test_practice_tasks_suit_as_many_kinds_of_board_as_they_can():
    full = [{"text": passage(n), "question": "Where?", "answers": "Quay"} for n in range(3)]
    asked = [{"text": passage(n), "question": "Where?"} for n in range(3, 6)]
    task_set = add([*full, *asked, {"text": passage(9)}])
    assert practice_passages(task_set) == [passage(n) for n in range(3)]


def test_a_set_of_questions_gets_practice_passages_once_it_has_passages():
    assert add(SHORT).tasks.filter(practice=True).count() == 3
    assert len(practice_passages(add([{"text": passage(n)} for n in range(5)]))) == 3


def test_an_export_imports_as_the_same_set(tmp_path):
    awkward = [
        {"id": "007", "text": f'“Å”\n\n\u2028 "{passage(1)}" \\ 港', "domain": "Ports"},
        {"text": ["One.", "", "Two."], "question": "Three?", "unanswerable": True},
        {"text": "Brief.", "question": "1 | 2?", "answers": ["a | b", "[11]", 7], "difficulty": 2},
    ]
    starter.install()
    add(awkward, starter.SLUG)
    path = tmp_path / "export.jsonl"
    path.write_text(exported := run("export_tasks", starter.SLUG), encoding="utf-8")
    run("import_tasks", path, "--name", "copy")
    assert run("export_tasks", "copy", "--private") == exported
    assert json.loads(exported.split("\n")[-2])["answers"] == ["a | b", "[11]", "7"]
    assert "Added 0 tasks" in run("import_tasks", path, "--name", starter.SLUG)


def test_an_export_leaves_out_withdrawn_tasks_and_private_sets():
    add(SHORT, public=False).tasks.filter(key="short-0").update(withdrawn=True)
    with pytest.raises(CommandError, match="is private"):
        run("export_tasks", "set")
    assert len(run("export_tasks", "set", "--private").splitlines()) == 4
