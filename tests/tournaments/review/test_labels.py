"""A sample is drawn, labelled blind, and published as an agreement."""

import csv
import io
import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from leaderboard.analysis.agreement import agreement, figures
from matches.detectors.validation import proportion, resamples
from matches.models import Board, Task, TaskSet
from matches.tasks.sets import set_withdrawn
from roster.errors import Refused
from tests.support.boards import add_round, make_board, measures
from tests.support.managing import press
from tests.support.pages import text
from tests.support.playing import run
from tests.support.reviewing import browser_of, call, two_agents, user
from tournaments.models import Label
from tournaments.review import blind, disputes, labels, samples


@pytest.fixture
def board(db):
    return two_agents()


@pytest.fixture
def sample(board):
    samples.draw(board, 40, 0, None)
    return list(samples.sample_of(board))


def of_agent(sample, name):
    return [each for each in sample if each.answer.run.agent.name == name]


def test_a_seed_fixes_the_draw_and_further_draws_add_to_it(board):
    def drawn(seed):
        made = samples.draw(board, 10, seed, None)
        ids = list(made.answers.order_by("id").values_list("answer", flat=True))
        samples.discard(made, user("admin"))
        return ids

    assert drawn(1) == drawn(1) != drawn(2)
    assert [samples.draw(board, 30, 0, None).size for _ in range(2)] == [30, 10]
    with pytest.raises(Refused, match="no answer left to draw"):
        samples.draw(board, 1, 0, None)


def test_only_valid_rated_answers_of_finished_rounds_are_drawn(board):
    add_round(board, {"careful": measures(0.9)}, over=False)
    add_round(board, {"careful": measures(0, valid=0)})
    add_round(board, {"careful": measures(0.9)}).runs.update(rated=False)
    set_withdrawn(Task.objects.get(key="1-0"), True)
    assert samples.draw(board, 100, 0, None).size == 38


def test_a_draw_with_a_label_cannot_be_discarded(board, sample):
    labels.give(sample[0], user("admin"), True)
    page = press(browser_of("admin"), "discard-draw", "news", sample[0].draw_id)
    assert "it stays in the sample" in text(page)


def test_a_named_reviewer_labels_blind_even_on_a_hidden_private_board(board, sample):
    Board.objects.update(hidden=True)
    TaskSet.objects.update(public=False)
    admin, reviewer = browser_of("admin"), browser_of("reader")
    assert reviewer.get("/review/news/").status_code == 404
    press(admin, "add-reviewer", "news", user="Reader")
    assert "/review/news/" in reviewer.get("/agents/").text
    page = reviewer.get("/review/news/", follow=True)
    assert sample[0].answer.text in page.text
    assert sample[0].answer.task.text in page.text
    shown = page.text + call("reader", "get", "/review/news/sample").text
    assert not any(secret in shown for secret in ("careful", "careless", "0.875", "0.25"))

    after = reviewer.post(page.request["PATH_INFO"], {"label": "unfaithful"}, follow=True)
    assert "Answer 2 of 40" in text(after)
    call("reader", "post", f"/review/news/sample/{sample[0].key}", label="faithful")
    assert list(Label.objects.values_list("reviewer", "faithful")) == [("reader", True)]
    press(admin, "remove-reviewer", "news", user("reader").id)
    assert call("reader", "get", "/review/news/sample").status_code == 404
    assert Label.objects.count() == 1


def test_an_entrants_owner_cannot_be_named_and_nobody_else_is_named_then(board):
    user("reader")
    refused = call("admin", "patch", "/manage/boards/news/reviewers", add=["reader", "owner"])
    assert "owns an agent on news" in refused.json()["detail"]
    assert not board.reviewers.exists()


def test_evidence_is_found_for_each_statement():
    task = Task(text="The ferry left at dawn. It rained. The harbour closed in May.")
    found = blind.statements("In May the harbour closed. Tickets doubled.", task)
    assert [each.evidence for each in found] == [["The harbour closed in May."], []]


def test_the_board_publishes_counts_and_intervals(client, board, sample):
    assert "Checked by people" not in client.get("/boards/news/?beta=0").text
    careful, careless = of_agent(sample, "careful"), of_agent(sample, "careless")
    for each in careful + careless:
        labels.give(each, user("admin"), each in careful[2:] + careless[:4])
    labels.give(careful[5], user("reader"), False)  # a tie
    labels.give(careful[6], user("reader"), True)
    labels.give(careful[7], user("admin"), None)
    disputes.raise_dispute(careful[8].answer, user("owner"), "Too low.")
    disputes.rule(careless[0].answer, user("admin"), "corrected", "It is right.", 1)

    found = client.get("/api/v1/boards/news/agreement").json()
    assert (found["counted"], found["undecided"], found["disputed"]) == (36, 2, 2)
    assert (found["agreeing_pairs"], found["reviewer_pairs"]) == (1, 2)
    measured = found["detectors"][0]["figures"]
    shares = [measured[name] for name in ("agreement", "caught", "passed")]
    assert [(s["count"], s["total"]) for s in shares] == [(31, 36), (16, 18), (15, 18)]
    assert measured["auroc"]["value"] == pytest.approx((16 / 18 + 15 / 18) / 2)
    assert json.loads(run("review", "--board", "news", "--format", "json"))["counted"] == 36
    assert "31 of 36" in run("review", "--board", "news")
    page = text(client.get("/boards/news/review/"))
    assert "agrees with people on 31 of 36 answers" in page
    assert "Checked by people" in client.get("/boards/news/").text


def test_a_board_with_one_agent_shows_its_agreement_too(client, db):
    board = make_board(detector="lexical")
    add_round(board, {"alone": measures(0.9)})
    labels.give(samples.draw(board, 1, 0, None).answers.get(), user("admin"), False)
    assert "on 0 of 1 answer, and caught 0 of the 1" in text(client.get("/boards/news/review/"))


def test_a_few_perfect_labels_do_not_claim_certainty():
    found = figures(tuple((0.9, True, str(i)) for i in range(5)))
    assert (found.agreement.value, found.caught, found.auroc) == (1, None, None)
    assert found.agreement.low < 0.6


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abcd")), min_size=1, max_size=30))
def test_an_interval_is_never_narrower_than_wilsons(rows):
    hits, documents = map(np.array, zip(*rows, strict=True))
    found = proportion(hits, np.ones_like(hits), resamples(documents)[:20])
    wilson = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    assert 0 <= found.low <= wilson.low + 1e-6
    assert wilson.high - 1e-6 <= found.high <= 1


def test_a_blank_sheet_is_filled_in_imported_and_exported(board, tmp_path):
    run("review", "--board", "news", "--draw", 10, "--seed", 3)
    sheet = run("export_labels", "--board", "news", "--blank")
    assert "careful" not in sheet
    rows = list(csv.DictReader(io.StringIO(sheet)))
    with (path := tmp_path / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        given = ["1", "0", "Unsure", "faithful", "FALSE", *[""] * 5]
        writer.writerows(row | {"label": label} for row, label in zip(rows, given, strict=True))
    said = run("import_labels", path, "--board", "news", "--reviewer", "=team")
    assert "5 new" in said
    assert "skipped: 5" in said
    path.write_text(exported := run("export_labels", "--board", "news"), newline="")
    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [row["label"] for row in rows] == ["1", "0", "unsure", "1", "0"]
    assert {(row["agent"], row["h"]) for row in rows} <= {
        ("careful", "0.875"),
        ("careless", "0.25"),
    }
    assert "0 new, 0 changed, 5 already" in run("import_labels", path, "--board", "news")
    assert agreement(board).imported_labels == 5
    exported = json.loads(call("admin", "get", "/manage/boards/news/labels").content)
    exported[0]["label"] = "unfaithful"
    assert (
        call("admin", "post", "/manage/boards/news/labels", labels=exported).json()["changed"] == 1
    )


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("a0,1,x", "'a0' is not the id of an answer in the sample"),
        ("{key},maybe,y", "label must be faithful (1), unfaithful (0) or unsure"),
        ("{key},0,x", "x gave {key} another label"),
        ("{key},0,", "names no reviewer"),
    ],
)
def test_a_file_with_a_bad_row_stores_nothing(sample, last, message):
    content = f"id,label,reviewer\n{{key}},1,x\n{last}\n".format(key=sample[0].key)
    file = SimpleUploadedFile("labels.csv", content.encode())
    page = press(browser_of("admin"), "import-labels", "news", file=file)
    assert message.format(key=sample[0].key) in text(page)
    assert not Label.objects.exists()


def test_a_private_sample_is_printed_only_when_asked_for(sample):
    TaskSet.objects.update(public=False)
    with pytest.raises(CommandError, match="add --private"):
        run("export_labels", "--board", "news", "--blank")
    assert sample[0].key in run("export_labels", "--board", "news", "--blank", "--private")
