import asyncio

import pytest
from django.core.management import CommandError

from matches.models import Run, Step
from roster import strategies
from roster.calls import Prompt
from roster.strategies.seat import Strategy
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.playing import play, summariser, write_tournament
from tests.support.submitting import settle
from tournaments.models import Job
from tournaments.queue import jobs

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


class Watcher(Strategy):
    async def answer(self, seat, desk):
        await desk.look()
        await desk.hand_in(await desk.ask(Prompt(desk.task.prompt)))


@pytest.fixture
def entrants(monkeypatch):
    monkeypatch.setitem(strategies.STRATEGIES, "watcher", Watcher)
    return lambda mock: [
        {"name": "watcher", "url": mock.url, "strategy": "watcher"},
        {"name": "reviewer", "url": mock.url, "strategy": "best-of-n", "options": {"n": 2}},
        {"name": "plain", "url": mock.url},
    ]


def reviews_seen():
    """For each of the watcher's runs, the rival's review count that it saw before each task."""
    looks = Step.objects.filter(kind="look").order_by("run", "position")
    seen = [[s["costs"]["reviews"] for s in look.data["snapshots"]] for look in looks]
    return sorted([seen[:3], seen[3:]])


def test_each_match_has_its_own_runs_and_waiting_is_free(tmp_path, entrants):
    async def slow_reviewer(body):
        await asyncio.sleep(0.2 * (body["model"] == "reviewer"))
        return summariser(body)

    with MockEndpoint(slow_reviewer) as mock:
        keys = {"vision": True, "rounds": 1, "tasks_per_match": 3}
        rows = play(write_tournament(tmp_path, entrants(mock), **keys))
    assert Run.objects.filter(state="done").count() == 6
    assert len(mock.requests) == 2 * 3 * (1 + 2 + 1)
    assert reviews_seen() == [[[], [], []], [[], [1], [2]]]
    assert rows["watcher"]["seconds"] < rows["reviewer"]["seconds"] / 2


def test_a_stalled_rival_holds_up_only_its_own_matches(tmp_path, entrants):
    def respond(body):
        return error(401) if broken and body["model"] == "reviewer" else summariser(body)

    broken = True
    with MockEndpoint(respond) as mock:
        path = write_tournament(tmp_path, entrants(mock), vision=True, rounds=1, tasks_per_match=3)
        with pytest.raises(CommandError, match="watcher is stalled: It waits for a rival"):
            play(path)
        assert Run.objects.filter(state="done").count() == 3
        broken = False
        play(path)
    assert reviews_seen() == [[[], [], []], [[], [1], [2]]]
    assert sum(body["model"] == "watcher" for body in mock.requests) == 6


@pytest.mark.usefixtures("entrants")
def test_rivals_that_waited_for_an_agent_resume_with_it(tmp_path):
    def respond(body):
        return error(401) if broken and body["model"] == "b" else summariser(body)

    broken = True
    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url, "strategy": "watcher"} for name in "ab"]
        with pytest.raises(CommandError, match="a is stalled: It waits for a rival"):
            play(write_tournament(tmp_path, agents, vision=True, rounds=1, tasks_per_match=6))
        broken = False
        jobs.wake(Job.objects.filter(agent__name="b"))
        settle()
    assert list(Run.objects.values_list("state", flat=True)) == ["done", "done"]


def test_matches_of_three_share_runs(tmp_path):
    with MockEndpoint(summariser) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("a", "b", "c", "sloppy")]
        rows = play(write_tournament(tmp_path, agents, players_per_match=3, rounds=4))
    assert len(mock.requests) == 4 * 4 * 4
    assert (rows["sloppy"]["wins"], rows["sloppy"]["losses"]) == (0, 18)
