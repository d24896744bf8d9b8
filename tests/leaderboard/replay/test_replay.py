import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaderboard.replay import scenes, timeline
from matches.models import Round, Run, Step, Task, TaskSet
from roster.calls import Prompt, Reply, Usage
from roster.models import Endpoint, Member
from roster.strategies.basic import BestOfN
from roster.strategies.remote import Remote
from roster.strategies.seat import Costs, Snapshot, Strategy
from tests.support.pages import HTMX, figures, match_url, text, trio
from tests.support.replays import duel, plain, record, reviser
from tests.support.scripted import ScriptedBackend

pytestmark = pytest.mark.django_db


class Team(Strategy):
    async def answer(self, seat, desk):
        replies = await desk.ask_together([(Prompt("Go."), 0), (Prompt("Go."), 1)])
        others = [{"member": 0, "cost": 0.00012345}, {"member": 1, "chosen": True}]
        details = {"confidence": 0.61234, "cost_per_member": [0.5, None], "alternatives": others}
        await desk.note("escalate", "It was unsure.", **details)
        await desk.hand_in(replies[1])


def every_step(client, url, **query):
    last = client.get(url).context["replay"]["last"]
    return [client.get(url, {"step": n, **query}, headers=HTMX) for n in range(1, last + 1)]


def told(responses):
    lines = (response.context["replay"]["current"] for response in responses)
    return [(str(line.get("agent", "")), line.get("task"), line["headline"]) for line in lines]


def running(response):
    return [side["q"] for side in response.context["replay"]["scores"]]


def final(response):
    return [side["q"] for side in response.context["sides"]]


def test_steps_are_played_back_in_turns(client):
    pages = every_step(client, duel(1))
    assert [(name, headline) for name, _, headline in told(pages)] == [
        ("<i>reviser", "Model call"),
        ("<i>reviser", "Draft scored: H 0.200"),
        ("<i>reviser", "Handed in: H 0.200"),
        ("plain", "Model call"),
        ("plain", "Handed in: H 0.700"),
        ("<i>reviser", "Model call"),
        ("<i>reviser", "Decision: review"),
        ("<i>reviser", "Model call"),
        ("<i>reviser", "Review scored: H 0.900"),
        ("<i>reviser", "Handed in: H 0.900"),
        ("<i>reviser", "Decision: continue"),
        ("", "Final result"),
    ]
    assert running(pages[0]) == [None, None]
    assert running(pages[4]) == pytest.approx([0.17, 0.67])
    assert "The pier <b>sank</b> in May." in text(pages[2])
    assert "The model said: review, for it is &lt;i&gt;weak" in pages[6].text
    assert "pier <del>&lt;b&gt;sank&lt;/b&gt;</del> <ins>fell</ins> in May." in pages[8].text
    assert "&lt;i&gt;reviser" in figures(pages[0])["running-q"]["data"][0]["hovertext"][0]


def test_the_chart_ends_exactly_at_the_q_scores_of_any_weights(client):
    response = client.get(duel(), {"alpha": 3, "beta": 0.7, "step": 999})
    lines = figures(response)["running-q"]["data"][::2]
    assert [line["y"][-1] for line in lines] == running(response) == final(response)
    assert [line["y"][-2] for line in lines] == pytest.approx(final(response))
    assert response.context["replay"]["links"]["first"] == "?alpha=3&beta=0.7&step=1#replay"


def test_tasks_worked_on_at_once_are_told_one_by_one(client):
    url = record({"sampler": (BestOfN(n=1), plain()[1]), "plain": plain()})
    rows = list(Step.objects.order_by("number", "position"))
    Step.objects.all().delete()
    Step.objects.bulk_create(
        Step(**{k: getattr(r, k) for k in ("run", "position", "number", "kind", "data")})
        for r in rows
    )
    assert [task for _, task, _ in told(every_step(client, url))] == [1] * 5 + [2] * 5 + [None]


def test_a_withdrawn_task_is_left_out(client):
    url = duel()
    assert client.get(url).context["replay"]["last"] == 23
    Task.objects.filter(key="1-0").update(withdrawn=True)
    pages = every_step(client, url)
    assert {task for _, task, _ in told(pages)} == {2, None}
    assert running(pages[-2]) == pytest.approx(final(pages[-2]))


def test_any_strategys_notes_and_members_are_shown(client):
    backend = ScriptedBackend(
        lambda _, m: Reply("An answer.", Usage(5, 5), 3 - m), prices=(None, None)
    )
    url = record({"team": (Team(), backend), "plain": plain()}, 1)
    for position, model in enumerate(["small-1", "large-1"]):
        endpoint = Endpoint.objects.create(model=model)
        agent = Run.objects.get(agent__name="team").agent
        Member.objects.create(agent=agent, endpoint=endpoint, position=position)
    pages = every_step(client, url)
    assert "Member 2, large-1 · 10 tokens · 2.00 s, in parallel" in text(pages[1])
    assert dict(pages[2].context["replay"]["scene"]["details"]) == {
        "confidence": "0.612",
        "cost per member": "0.5, –",
        "alternatives 1": "cost 0.000123 · member 0",
        "alternatives 2": "chosen yes · member 1",
    }
    assert running(pages[-2]) == pytest.approx(final(pages[-2]))


def test_reveals_and_looks_are_shown(client):
    seen = (Snapshot(1, 0.456, Costs(7, 800, 2, 9)),)
    players = {"reviser": reviser(rival_snapshots=seen), "plain": plain()}
    shown = " ".join(
        map(text, every_step(client, record(players, 1, review_budget=1, vision="full")))
    )
    assert "Mean H0.456 Costscalls 7 · tokens 800 · reviews 2 · seconds 9" in shown
    assert "Mean H0.900 Costscalls 3 · tokens 330 · reviews 1 · seconds 3" in shown


@pytest.mark.parametrize(("over", "public"), [(False, True), (True, False)])
def test_hidden_words_are_for_staff_alone(client, admin_client, over, public):
    url = duel(1)
    Round.objects.update(over=over)
    TaskSet.objects.update(public=public)
    for viewer, sees in ((client, False), (admin_client, True)):
        shown = " ".join(page.text for page in every_step(viewer, url))
        words = ("pier", "The model said", "<del>", "Passage 1-0", "Weakest task")
        assert [word in shown for word in words] == [sees] * len(words)
        assert "Review scored: H 0.900" in shown


def test_an_endpoints_error_text_is_never_shown(client):
    failed = Reply("", Usage(), 1, failure="The server failed. HTTP 500: db7.internal is down")
    players = {"remote": Remote(), "sampler": BestOfN(n=2)}
    url = record({name: (s, ScriptedBackend(lambda *_: failed)) for name, s in players.items()}, 1)
    pages = every_step(client, url)
    assert not any("db7" in page.text for page in pages)
    scenes = [page.context["replay"]["scene"] for page in pages[:-1]]
    assert {scene.get("fault") or scene["reason"] for scene in scenes} == {"The server failed."}


def test_a_long_match_is_cut_short_and_still_ends_at_its_result(
    client, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setattr(timeline, "MOST_STEPS", 500)
    url = duel(60)
    with django_assert_max_num_queries(25):
        response = client.get(url, {"step": 10**9})
    assert response.context["replay"]["last"] == 45 * 11 + 1
    assert "too long to replay in full" in text(response)
    assert len(figures(response)["running-q"]["data"][0]["x"]) <= 201
    assert running(response) == final(response)


def test_a_match_without_steps_has_no_replay(client):
    page = client.get(match_url(trio().rounds.get(), "lean", "weak"), {"step": "x"}).text
    assert "lean wins" in page and "replay" not in page and "plotly" not in page


@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_a_diff_holds_both_texts(before, after):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scenes, "MOST_WORDS", 8)
        changes = scenes.word_diff(" ".join(before), " ".join(after))
    for words, skipped in ((before, "added"), (after, "removed")):
        assert " ".join(part for change, part in changes if change != skipped).split() == words
