import re
from dataclasses import asdict

import pytest

from matches.cases import Verdict
from matches.models import Answer, Round, Run, Score, Step, Task, TaskSet
from tests.support.boards import add_round, make_board, measures
from tests.support.pages import HTMX, LEAN, THOROUGH, WEAK, crowd, match_url, text, trio

pytestmark = pytest.mark.django_db


@pytest.fixture
def round_():
    return trio().rounds.get()


def test_the_q_score_adds_up_term_by_term(client):
    dear = measures(0.9169, calls=4, tokens=400, reviews=3, seconds=4)
    played = add_round(make_board(), {"dear": dear, "lean": measures(0.9103)})
    shown = text(client.get(match_url(played, "dear", "lean"), {"beta": "0.1"}))
    assert "Tokens 1,600 ÷ 1,600 1.0000 400 ÷ 1,600 0.2500" in shown
    assert "−β·P −0.4000 −0.0750 Q-Score 0.5169 Winner 0.8353" in shown
    assert "break even at β = 0.00203" in shown


def test_a_forfeit_loses_whatever_its_score(client):
    quitter = measures([1, 0, 0, 0], valid=[1, 0, 0, 0], tokens=[100, 0, 0, 0])
    played = add_round(make_board(), {"quitter": quitter, "poor": measures(0.1)})
    shown = text(client.get(match_url(played, "quitter", "poor")))
    assert "poor beats quitter at every α and β, by forfeit" in shown
    assert "Tokens 400 ÷ 400 1.0000" in shown and "with non-answers charged" in shown


def test_equal_runs_draw(client):
    played = add_round(make_board(), {"a": LEAN, "b": LEAN})
    assert "a and b draw at every α and β" in text(client.get(match_url(played, "a", "b")))


def test_only_real_matches_have_a_page(client, round_):
    runs = {"thorough": THOROUGH, "lean": LEAN, "weak": WEAK}
    together = add_round(round_.board, runs, together=True)
    assert client.get(match_url(together, "weak", "lean", "thorough")).status_code == 200
    here, there = round_.runs.first().id, together.runs.last().id
    for url in (
        match_url(together, "lean", "weak"),
        match_url(round_, "lean", "weak", "thorough"),
        match_url(round_, "lean", "lean"),
        f"/matches/{here}-{there}/",
        f"/matches/{here}-{'9' * 18}/",
        f"/matches/{here}/",
    ):
        assert client.get(url).status_code == 404


def test_unfinished_and_practice_runs_have_no_page(client, round_):
    Run.objects.filter(agent__name="weak").update(state="open")
    assert client.get(match_url(round_, "lean", "weak")).status_code == 404
    Round.objects.update(purpose="practice")
    assert client.get(match_url(round_, "lean", "thorough")).status_code == 404


@pytest.mark.parametrize(("over", "public"), [(False, True), (True, False)])
def test_hidden_text_is_for_staff_alone(client, admin_client, round_, over, public):
    Round.objects.update(over=over)
    TaskSet.objects.update(public=public)
    url = match_url(round_, "lean", "weak")
    for response in (client.get(url), client.get(url, headers=HTMX)):
        assert "lean wins" in text(response)
        assert "1-0" not in response.text  # in the task's key, passage and answers
    assert "Answer of lean to 1-0." in text(admin_client.get(url))


def test_answers_show_reasons_doubts_and_discarded_drafts(client, round_):
    Task.objects.filter(key="1-0").update(text="It rained. Nobody came.")
    lean = Answer.objects.filter(task__key="1-0", run__agent__name="lean")
    claims = [[[0, 10], 0.9, [[0, 10]]], [[11, 24], 0.1, [[11, 23]]]]
    lean.update(text="Rain fell. <b>All came. The end.")
    Score.objects.filter(answer__in=lean).update(claims=claims)
    Score.objects.filter(answer__run__agent__name="weak").update(
        valid=False, reason="It is a copy."
    )
    for number, draft in enumerate(["A worse draft.", lean.get().text]):
        data = {"text": draft, "verdict": asdict(Verdict(0.25))}
        Step.objects.create(run=lean.get().run, position=0, number=number, kind="review", data=data)
    response = client.get(match_url(round_, "lean", "weak"))
    assert "Rain fell. <mark>&lt;b&gt;All came. </mark>The end." in response.text
    assert "<blockquote>Nobody came.</blockquote>" in response.text
    assert "1 discarded draft, paid for above H 0.250 A worse draft." in text(response)
    assert "It is a copy." in text(response)


def test_a_withdrawn_task_leaves_both_runs(client):
    played = add_round(make_board(), {"a": measures([0, 1, 1, 1]), "b": measures(0.8)})
    url = match_url(played, "a", "b")
    assert "b wins" in text(client.get(url))
    Task.objects.filter(key="1-0").update(withdrawn=True)
    shown = text(client.get(url))
    assert "a wins" in shown and "Calls 3 ÷ 3" in shown and "Passage 1-0" not in shown
    Task.objects.update(withdrawn=True)
    assert "Every task of this round has been withdrawn" in text(client.get(url))


def test_answers_are_paged(client):
    played = add_round(make_board(), {"a": measures(0.5, 12), "b": measures(0.6, 12)})
    tasks = client.get(match_url(played, "a", "b"), {"page": 2}).context["tasks"]
    assert [item["number"] for item in tasks] == [11, 12]


@pytest.mark.parametrize(
    ("supports", "explanation"),
    [
        (
            (0.9, 0.2),
            "found this statement unsupported: of weak Support 0.20 of 1; checked against: Passage",
        ),
        ((0.6, 0.7), "the least supported: Answer Support 0.60 of 1; checked against: Passage"),
        ((), "scored the whole answer, and named no statement"),
    ],
)
def test_a_low_h_is_always_explained_above_the_sums(client, round_, supports, explanation):
    claims = [[span, x, [[0, 7]]] for span, x in zip([[0, 6], [7, 14]], supports, strict=False)]
    Score.objects.filter(answer__run__agent__name="weak").update(claims=claims)
    shown = text(client.get(match_url(round_, "thorough", "weak")))
    assert shown.count("Why H is low") == shown.count(explanation) == 4
    assert shown.index(explanation) < shown.index("Mean factuality H")


def test_a_wrong_answer_is_shown_its_reference(client):
    round_ = trio(make_board(kind="qa")).rounds.get()
    Task.objects.update(question="When?", answers=["May 2019"])
    assert "the reference: May 2019" in text(client.get(match_url(round_, "lean", "weak")))


def test_the_sides_of_a_match_never_share_a_colour(client):
    round_ = crowd(9).rounds.get()
    page = client.get(match_url(round_, "agent-000", "agent-008")).text
    assert len(set(re.findall(r'class="dot" style="background:(#\w+)', page))) == 2
