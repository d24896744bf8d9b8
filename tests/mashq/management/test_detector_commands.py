import json

import pytest
from django.core.management import CommandError

from tests.support.judges import doubting, flags, form_of
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import passage, run, summary

LEXICAL = "--detector", "lexical"
JUDGE = "--detector", "judge", "--judge-protocol", "local", "--judge-model", "SmolLM2-135M"


@pytest.fixture
def write(tmp_path):
    def write(rows):
        path = tmp_path / "answers.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


def labelled(**changes):
    """System 0 invents nothing, 1 does so on every other passage, and 2 always."""
    marks = [(n, system, system + n % 2 > 1) for n in range(6) for system in range(3)]
    return [
        {"source": passage(n), "answer": summary(n, bad), "label": int(not bad), "system": system}
        | changes
        for n, system, bad in marks
    ]


def test_a_judge_that_agrees_with_the_labels_gets_known_figures(write):
    with MockEndpoint(doubting("Mayor")) as mock:
        printed = run("validate_detector", write(labelled()), "--format", "json", *flags(mock))
    report = json.loads(printed)
    assert [report[key] for key in ("answers", "faithful", "documents", "systems")] == [18, 9, 6, 3]
    for name in ("auroc", "balanced_accuracy", "answer_correlation", "system_correlation"):
        assert report[name] == pytest.approx({"value": 1, "low": 1, "high": 1})
    assert report["calibration_error"]["value"] == pytest.approx(0.1)


def test_the_table_says_why_a_figure_is_missing(write):
    table = run("validate_detector", write(labelled(system="")), *LEXICAL)
    assert "AUROC 1.000 1.000 to 1.000" in " ".join(table.split())
    assert "needs three systems" in table


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (labelled(label=1), "Every label in answers.jsonl is 1"),
        (labelled(label=None), "Line 1: label is empty"),
        (labelled(label=0.4), "Line 1: label must be"),
        ([{"source": "a", "answer": "b"}], "no column is named label"),
        ([], "has no rows"),
    ],
)
def test_a_file_that_cannot_measure_anything_is_refused(write, rows, cause):
    with pytest.raises(CommandError, match=cause):
        run("validate_detector", write(rows), *LEXICAL)


@pytest.mark.parametrize("space", ["\xa0", "\t", "\u2009", "\u200b "])
def test_the_kind_of_space_changes_no_score(write, space):
    answers = summary(1), summary(1).replace(" ", space)
    rows = [{"source": passage(1), "answer": answer} for answer in answers]
    plain, odd = map(json.loads, run("score", write(rows), *LEXICAL).splitlines())
    assert plain["h"] == odd["h"] > 0


@pytest.mark.models
def test_score_by_reference_needs_answers_in_every_row(write):
    row = {"source": passage(1), "answer": "(11).", "answers": ["11"]}
    assert json.loads(run("score", write([row]), "--detector", "reference"))["h"] == 1
    with pytest.raises(CommandError, match="Line 2: answers is empty"):
        run("score", write([row, row | {"answers": []}]), "--detector", "reference")


def test_a_rubric_from_flags(write):
    rubric = "--rubric", "says that a=b=3", "--rubric", "tone = 1"
    with MockEndpoint(lambda body: json.dumps(form_of(body, {"1": 100, "2": 0}.get))) as mock:
        assert json.loads(run("score", write(labelled()[:1]), *flags(mock), *rubric))["h"] == 0.75


def test_a_failing_judge_ends_the_command_with_its_cause(write):
    with MockEndpoint(lambda body: "Lovely.") as mock, pytest.raises(CommandError, match="arbiter"):
        run("score", write(labelled()[:1]), *flags(mock))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (("--detector", "judge"), "--judge-url: is required; --judge-model: is required"),
        ((*JUDGE, "--judge-concurrency", 0), "--judge-concurrency"),
        ((*JUDGE, "--judge-key-env", "sk-123"), "--judge-key-env"),
        ((*JUDGE, "--rubric", "tone=high"), "like clarity=0.4"),
        ((*JUDGE, "--rubric", "a=1", "--rubric", "a=2"), "twice"),
        ((*JUDGE, "--rubric", "law"), "finance, healthcare, manufacturing"),
        ((*JUDGE, *LEXICAL), "takes no judge"),
    ],
)
def test_flags_that_do_not_fit_are_named(write, given, cause):
    with pytest.raises(CommandError, match=cause):
        run("score", write(labelled()), *given)


def test_an_id_beyond_64_bits_comes_back_as_text(write):
    path = write([{"id": 2**70, "source": passage(1), "answer": summary(1)}])
    assert json.loads(run("score", path, *LEXICAL))["id"] == str(2**70)
