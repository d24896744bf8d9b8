import json

import pytest
from django.core.management import CommandError

from matches.files import Row, read_rows
from matches.files.tasks import TASK_COLUMNS, answers_of
from matches.models import Task, TaskSet
from matches.tasks import starter
from matches.tasks.importing import import_tasks
from tests.support.playing import passage, run, summary, write_passages

pytestmark = pytest.mark.django_db


def rows(*cells):
    return [Row(f"Row {number}", each) for number, each in enumerate(cells, 1)]


def test_importing_again_adds_only_what_is_new(tmp_path):
    run("import_tasks", write_passages(tmp_path / "a.jsonl", 5), "--name", "news", "--private")
    said = run("import_tasks", write_passages(tmp_path / "b.jsonl", 8), "--name", "news")
    assert "Added 3 tasks to the private set news, which now has 8." in said
    assert Task.objects.filter(practice=True).count() == 3


def test_repeats_and_short_passages_are_reported():
    spaced = passage(1).replace(" ", "  ")
    asked = {"text": "Short.", "question": "Why?"}
    _, report = import_tasks(
        rows({"text": passage(1)}, {"text": spaced}, {"text": "x"}, asked), "s"
    )
    assert (len(report.added), report.repeated, report.too_short) == (2, ["Row 2"], ["Row 3"])


@pytest.mark.parametrize("empty", [{"text": " "}, {"text": []}, {}])
def test_a_row_with_no_passage_is_left_out(tmp_path, empty):
    path = tmp_path / "a.json"
    path.write_text(json.dumps([{"id": "a", **empty}, {"text": passage(1)}]))
    _, report = import_tasks(read_rows(path.name, path.read_bytes(), TASK_COLUMNS), "s")
    assert (len(report.added), report.notes()) == (1, ["Left out 1 with no passage: Item 1."])


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ({"answer": "1920"}, "answers was read from the column answer, but earlier from ground"),
        ({"ground_truth": "The answer is not given in the context."}, "the reference seems to"),
        ({"ground_truth": "nan"}, "the reference seems to"),
        ({"context": "['It opened in 1911.', 'Its whe"}, "the passage opens like a list"),
        ({"context": "[Document(page_content='It opened.')]"}, "the passage opens like a list"),
        ({"context": "docs/mill.pdf"}, "the passage is one word"),
    ],
)
def test_a_likely_misreading_is_reported_once(cells, note):
    asked = [{"context": '[{"opened": 1911}]', "question": f"When, {n}?"} for n in range(3)]
    content = [asked[0] | {"ground_truth": "1911"}, asked[1] | cells, asked[2] | cells]
    _, report = import_tasks(read_rows("a.json", json.dumps(content).encode(), TASK_COLUMNS), "s")
    (said,) = report.notes()
    assert said.startswith(f"Item 2: {note}")


def test_the_command_takes_an_encoding(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("text,question\nZoë came.,Who?".encode("cp1252"))
    run("import_tasks", path, "--name", "s", "--encoding", "cp1252")
    assert Task.objects.get().text == "Zoë came."


def test_one_bad_row_stops_the_whole_import(tmp_path):
    path = write_passages(tmp_path / "a.jsonl", 5)
    path.write_text(path.read_text() + json.dumps({"id": "p2", "text": passage(99)}))
    with pytest.raises(CommandError, match="Line 6: the id 'p2' is that of a different task"):
        run("import_tasks", path, "--name", "news")
    assert not TaskSet.objects.exists()


@pytest.mark.parametrize("cell", [["a", 11], '["a", "11"]', "a | 11", {"text": ["a", "11"]}])
def test_reference_answers_in_their_usual_forms(cell):
    assert answers_of(Row("Row 1", {"answers": cell})) == ["a", "11"]


def test_the_starter_set_is_what_it_says():
    starter.install()
    tasks = Task.objects.filter(task_set__credit__contains="model-written")
    assert tasks.filter(practice=False).count() >= 60
    for task in tasks:
        assert 150 <= len(task.text.split()) <= 400
        assert task.question
        assert task.answers[0] in task.text


def test_score_reports_faithfulness_apart_from_validity(tmp_path):
    answers = {"good": summary(1), 2: summary(1, sloppy=True), "copy": passage(1), "none": None}
    path = tmp_path / "answers.jsonl"
    lines = [json.dumps({"id": i, "source": passage(1), "answer": a}) for i, a in answers.items()]
    path.write_text("\n".join(lines))
    printed = run("score", path, "--detector", "lexical").splitlines()
    good, sloppy, copy, none = scored = [json.loads(line) for line in printed]
    assert [each["id"] for each in scored] == list(answers)
    assert good["h"] == good["faithfulness"] > sloppy["h"] > 0
    assert copy["faithfulness"] > 0.5
    assert [(x["valid"], x["h"], bool(x["reason"])) for x in (copy, none)] == [(False, 0, True)] * 2
