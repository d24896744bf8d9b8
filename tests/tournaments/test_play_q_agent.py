"""The Q-Agent and ReAct through `mashq play`, and the replay of what they did."""

import json

import pytest

from matches.models import Round, Step
from tests.support.mock_endpoint import MockEndpoint, error, prompt_of
from tests.support.pages import match_url
from tests.support.playing import number_in, play, summary, write_tournament

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]

STRATEGIES = {
    "asker": {"strategy": "q-agent"},
    "ruler": {"strategy": "q-agent", "options": {"policy": "rule"}},
    "actor": {"strategy": "react"},
    "sampler": {"strategy": "best-of-n", "options": {"n": 2}},
}


def respond(body):
    """First drafts are sloppy and later ones sound. Each is signed by its model."""
    prompt = prompt_of(body)
    if "Which do you choose" in prompt:
        return "review"
    later = "It scored" in prompt
    text = f"{summary(number_in(body) or 0, sloppy=not later)} So says {body['model']}."
    if body["model"] == "actor":
        return f"Thought: Hm.\nAction: check\nAction Input: {text}"
    return text


def played(folder, mock, **keys):
    agents = [{"name": name, "url": mock.url, **how} for name, how in STRATEGIES.items()]
    keys = {"rounds": 1, "tasks_per_match": 3, "review_budget": 1} | keys
    return play(write_tournament(folder, agents, **keys))


def sent(mock, name):
    return json.dumps([body for body in mock.requests if body["model"] == name])


@pytest.mark.parametrize("vision", [False, True])
def test_a_rival_is_seen_only_with_vision_and_never_its_text(tmp_path, vision):
    with MockEndpoint(respond) as mock:
        rows = played(tmp_path, mock, vision=vision, players_per_match=4)
    assert [(rows[name]["calls"], rows[name]["reviews"]) for name in ("asker", "actor")] == [
        (3, 1)
    ] * 2
    for name in ("asker", "actor"):
        assert ("A rival, at its latest review" in sent(mock, name)) == vision
    for name in STRATEGIES:
        assert {n for n in STRATEGIES if f"So says {n}" in sent(mock, name)} <= {name}
    reviews = round(3 * sum(row["reviews"] for row in rows.values()))
    assert Step.objects.filter(kind="reveal").count() == reviews * vision


def test_the_replay_of_real_play_arrives_at_the_q_scores(tmp_path, client):
    def flaky(body):
        rejected = body["model"] == "sampler" and number_in(body) == number_in(mock.requests[0])
        return error(400, "Account Zebedee says no.") if rejected else respond(body)

    with MockEndpoint(flaky) as mock:
        played(tmp_path, mock, vision=True, players_per_match=4)
    url = match_url(Round.objects.get(), *STRATEGIES)
    last = client.get(url).context["replay"]["last"]
    assert last == Step.objects.count() + 1
    response = client.get(url, {"step": last - 1, "alpha": 2, "beta": 0.3})
    running = [side["q"] for side in response.context["replay"]["scores"]]
    assert running == pytest.approx([side["q"] for side in response.context["sides"]], abs=1e-12)
    assert "The request was rejected." in response.text and "Zebedee" not in response.text
