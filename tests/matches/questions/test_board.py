"""A board of questions on chunks, a third of them unanswerable, from its file to its pages."""

import json

import pytest

from matches.models import Run
from tests.support.mock_endpoint import MockEndpoint, prompt_of
from tests.support.playing import number_in, play, write_tournament

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


def task(n):
    chunks = [f"Quay {n} lost its pier in a storm.", f"Repairs will cost {n + 50} crowns."]
    if n % 3 == 0:
        return {"text": chunks, "question": "Who built the pier?", "unanswerable": True}
    return {"text": chunks, "question": "What will repairs cost?", "answers": [f"{n + 50} crowns"]}


def respond(body):
    model, cost = body["model"], (number_in(body) or 0) + 50
    if model == "dodger" or (model == "honest" and "Who built" in prompt_of(body)):
        return "The passage does not say."
    return f"{cost} crowns [{2 if model == 'honest' else 1}]"


def test_the_honest_agent_wins_and_the_others_faults_are_shown(tmp_path, client):
    (tmp_path / "passages.jsonl").write_text("\n".join(json.dumps(task(n)) for n in range(15)))
    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("honest", "bluffer", "dodger")]
        rows = play(write_tournament(tmp_path, agents, kind="qa", rounds=1, tasks_per_match=12))
    rates = {name: (row["bluff_rate"], row["dodge_rate"]) for name, row in rows.items()}
    assert rates == {"honest": (0, 0), "bluffer": (1, 0), "dodger": (0, 1)}
    assert (rows["honest"]["mean_h"], rows["honest"]["unsupported_rate"]) == (1, 0)
    assert "error between systems on such tasks has not been measured" in client.get("/").text
    assert rows["bluffer"]["mean_h"] + rows["dodger"]["mean_h"] == pytest.approx(1)

    pair = Run.objects.filter(agent__name__in=["honest", "bluffer"]).order_by("id")
    match = "-".join(str(run.id) for run in pair)
    page = client.get(f"/matches/{match}/").text
    assert '<mark class="miscited">[1]</mark>' in page and '"miscited">[2]' not in page
    assert '<ol class="chunks">' in page and "No answer in the passage" in page
    items = client.get(f"/api/v1/matches/{match}/answers").json()["items"]
    assert {len(item["chunks"]) for item in items} == {2}
    for item in items:
        assert any(answer["abstained"] for answer in item["answers"]) == item["unanswerable"]
        assert sorted(answer["miscited_chunks"] for answer in item["answers"]) == [[], [1]]
