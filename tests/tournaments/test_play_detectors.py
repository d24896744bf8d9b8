import json

import pytest
from django.contrib.auth.models import User

from roster.keys import seal
from roster.models import Endpoint
from tests.support.judges import doubting
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import number_in, passage, play, summariser, write_tournament

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


def test_a_judges_lapses_cost_the_agents_nothing(tmp_path):
    def respond(body):
        return "Let me think." if len(arbiter.requests) <= 6 else doubting("Mayor")(body)

    with MockEndpoint(summariser) as mock, MockEndpoint(respond) as arbiter:
        agents = [{"name": name, "url": mock.url} for name in ("good", "sloppy")]
        judge = {"url": arbiter.url, "model": "arbiter"}
        rows = play(write_tournament(tmp_path, agents, detector="judge", judge=judge))
    assert [rows[name]["mean_h"] for name in ("good", "sloppy")] == pytest.approx([0.9, 0.1])
    assert {(row["calls"], row["answer_rate"]) for row in rows.values()} == {(1, 1)}


@pytest.mark.parametrize(("key_env", "sent"), [("", None), ("NEW_KEY", "Bearer new-key")])
def test_a_judges_stored_key_does_not_follow_it_to_another_address(
    tmp_path, monkeypatch, settings, key_env, sent
):
    def play_judged_by(arbiter, **keys):
        agents = [{"name": name, "url": mock.url} for name in "ab"]
        judge = {"url": arbiter.url, "model": "arbiter", **keys}
        play(write_tournament(tmp_path, agents, detector="judge", judge=judge, seed=arbiter.port))

    monkeypatch.setenv("NEW_KEY", "new-key")
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    judging = doubting("Mayor")
    with (
        MockEndpoint(summariser) as mock,
        MockEndpoint(judging) as old,
        MockEndpoint(judging) as new,
    ):
        play_judged_by(old)
        admin = User.objects.create(username="admin")
        Endpoint.objects.filter(model="arbiter").update(owner=admin, sealed_key=seal("old-key"))
        play_judged_by(new, key_env=key_env)
    assert {headers.get("Authorization") for headers in new.headers} == {sent}


@pytest.mark.models
def test_a_reference_board_rates_only_the_tasks_with_answers(tmp_path):
    def respond(body):
        right = (number_in(body) or 0) + 12
        return str(right) if body["model"] == "sure" else f"{right - 1} {right} {right + 1}"

    question = "How many million crowns will the work cost?"
    tasks = (
        {"text": passage(n), "question": question, "answers": [str(n + 12)] * (n % 2)}
        for n in range(120)
    )
    (tmp_path / "passages.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("sure", "guesser")]
        rows = play(write_tournament(tmp_path, agents, detector="reference", kind="qa"))
    assert (rows["sure"]["mean_h"], rows["guesser"]["mean_h"]) == (1, 0)
