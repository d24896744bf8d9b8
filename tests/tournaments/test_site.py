import pytest
from django.contrib.auth.models import User

from matches.models import Board, TaskSet
from roster.models import Agent, Endpoint
from tests.mock_endpoint import MockEndpoint
from tests.playing import run, standings, summariser, write_passages
from tournaments.engine.worker import work
from tournaments.models import Tournament

pytestmark = pytest.mark.django_db(transaction=True)


def test_submitted_agents_play_a_tournament_that_an_admin_schedules(client, settings, tmp_path):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    run("import_tasks", write_passages(tmp_path / "p.jsonl"), "--name", "news")
    client.force_login(User.objects.create(username="admin", is_staff=True))
    with MockEndpoint(summariser) as mock:
        for name in ("careful", "sloppy"):
            form = {"name": name, "url": mock.url, "model": name, "strategy": "single"}
            client.post("/agents/new/", form | {"key": "sk-secret-123"})
        ids = list(Agent.objects.values_list("id", flat=True))
        for agent_id in ids:
            client.post(f"/manage/agents/{agent_id}/approve/")
        rules = {"kind": "summary", "detector": "lexical", "tasks_per_match": 3}
        client.post(
            "/manage/boards/new/", {"slug": "b", "task_set": TaskSet.objects.get().id} | rules
        )
        client.post(
            "/manage/schedule/", {"board": Board.objects.get().id, "agents": ids, "rounds": 2}
        )
        work(until=lambda: Tournament.objects.get().state == "finished")
    assert {headers["Authorization"] for headers in mock.headers} == {"Bearer sk-secret-123"}
    assert "sk-secret" not in str(list(Endpoint.objects.values()))
    rows = standings("b")
    assert rows["careful"]["wins"] == 2
    assert rows["careful"]["provisional"]


def test_a_private_address_is_refused(client):
    client.force_login(User.objects.create(username="owner"))
    form = {"name": "a", "url": "https://127.0.0.1/v1", "model": "m", "strategy": "single"}
    assert b"not on the public internet" in client.post("/agents/new/", form).content
    assert not Agent.objects.exists()
