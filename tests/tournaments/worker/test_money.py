"""What is billed, and where the money goes when it is short or when terms change during play."""

import asyncio
import threading
from collections import Counter

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db.models import Q

from matches.models import Answer, Run
from roster.keys import seal
from roster.models import Agent, Endpoint
from tests.support.mock_endpoint import MockEndpoint, completion, error, move
from tests.support.playing import number_in, play, summary, write_tournament
from tests.support.processes import eventually
from tournaments.agents import entries
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Job, Spend, Tournament
from tournaments.queue import limits
from tournaments.queue.monitoring import total_spend
from tournaments.scheduling.progress import progress_of
from tournaments.worker.loop import Worker, work
from tournaments.worker.services import Services

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
A_CENT_A_CALL = {"input_price": 10, "output_price": 40}


@pytest.fixture
def mock(settings):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})

    async def respond(body):
        await asyncio.sleep(mock.latency.get(body["model"], 0))
        return completion(summary(number_in(body) or 0), (600, 100))

    with MockEndpoint(respond) as mock:
        mock.latency = {}
        yield mock


def field(mock, names, **keys):
    return [{"name": name, "url": mock.url, **keys} for name in names]


def submitted(folder, agents, **keys):
    """Schedule a tournament in which the agent `a` has an owner."""
    path = write_tournament(folder, agents, **keys)
    tournament = set_up(TournamentFile.read(path), folder)[0]
    owner = User.objects.create(username="owner")
    Agent.objects.filter(name="a").update(owner=owner)
    Endpoint.objects.filter(model="a").update(owner=owner, sealed_key=seal("old-key"))
    return tournament, Agent.objects.get(name="a")


def play_on(tournament, mock, once_begun=lambda: None):
    pending = [once_begun]

    def until():
        if pending and any(body["model"] == "a" for body in mock.requests):
            pending.pop()()
        return not progress_of(tournament).playing

    work(until=until)
    return {job.agent.name: job for job in Job.objects.all()}


def done_by_round():
    rounds = Run.objects.filter(state="done").order_by("round").values_list("round", flat=True)
    return list(Counter(rounds).values())


def test_a_short_budget_finishes_whole_rounds_first(tmp_path, mock):
    mock.latency["slow"] = 0.2
    agents = field(mock, ["a", "b", "slow"], concurrency=2, **A_CENT_A_CALL)
    with pytest.raises(CommandError, match="reached its budget"):
        play(write_tournament(tmp_path, agents, rounds=8, budget=0.3))
    assert done_by_round()[:2] == [3, 3] and limits.spent() == pytest.approx(0.3, abs=0.011)


def test_a_short_budget_finishes_whole_rounds_across_workers(tmp_path, mock):
    mock.latency |= {"slow": 0.3}
    agents = field(mock, ["fast", "slow"], concurrency=2, **A_CENT_A_CALL)
    path = write_tournament(tmp_path, agents, rounds=8, budget=0.42)  # five rounds cost $0.40
    tournament = set_up(TournamentFile.read(path), tmp_path)[0]
    Tournament.objects.update(state="running")

    def play_only(name):
        worker = Worker(Services(), lambda: Q(agent__name=name), takes_checks=False)
        worker.work(until=lambda _: not progress_of(tournament).playing)

    other = threading.Thread(target=play_only, args=["slow"], daemon=True)
    other.start()
    eventually(Job.objects.filter(usd_a_run__gt=0).exists)
    play_only("fast")
    other.join()
    assert done_by_round() == [2] * 5 and limits.spent() == pytest.approx(0.42, abs=0.011)


def test_a_budget_too_short_for_one_round_still_buys_matches(tmp_path, mock):
    agents = field(mock, [f"m{n}" for n in range(45)], **A_CENT_A_CALL)
    with pytest.raises(CommandError, match="reached its budget"):
        play(write_tournament(tmp_path, agents, tasks_per_match=10, budget=1))
    assert done_by_round()[0] >= 8 and limits.spent() == pytest.approx(1, abs=0.011)


def test_with_vision_a_short_budget_does_not_hang(tmp_path, mock):
    agents = field(mock, "abc", strategy="react", **A_CENT_A_CALL)
    with pytest.raises(CommandError, match="reached its budget"):
        play(write_tournament(tmp_path, agents, vision=True, rounds=3, budget=0.3))
    assert done_by_round()[0] == 6


@pytest.mark.parametrize("hangs_for_probes", [False, True])
def test_calls_that_time_out_are_counted(tmp_path, mock, hangs_for_probes):
    answer = mock.respond
    slow = lambda body: body["model"] == "a" and (hangs_for_probes or number_in(body) is not None)  # noqa: E731
    mock.respond = lambda body: asyncio.Event().wait() if slow(body) else answer(body)
    agents = field(mock, "ab", **A_CENT_A_CALL)
    tournament = set_up(
        TournamentFile.read(write_tournament(tmp_path, agents, rounds=1, call_seconds=0.3)),
        tmp_path,
    )[0]
    assert play_on(tournament, mock)["a"].state == ("stalled" if hangs_for_probes else "done")
    sent = Counter(body["max_tokens"] > 16 for body in mock.requests if body["model"] == "a")
    tasks, probes = sent[True], sent[False]
    spend = total_spend(Spend.objects.filter(job__agent__name="a"))
    assert spend["failures"] == tasks >= 4 and spend["call_count"] == tasks + probes > tasks
    assert spend["dollars"] > 0.01 * tasks


def test_a_probe_is_in_the_ledger_but_in_no_answer(tmp_path, mock):
    answer = mock.respond
    mock.respond = lambda body: error(400) if len(mock.requests) == 1 else answer(body)
    play(write_tournament(tmp_path, field(mock, "ab", model="m", concurrency=1, **A_CENT_A_CALL)))
    assert len(mock.requests) == 17 and limits.spent() == pytest.approx(0.16)
    assert sum(Answer.objects.values_list("usd", flat=True)) == pytest.approx(0.15)


def test_calls_in_flight_when_play_is_stopped_are_in_the_ledger(tmp_path, mock):
    mock.respond = lambda body: asyncio.Event().wait()
    path = write_tournament(tmp_path, field(mock, "ab", concurrency=3, **A_CENT_A_CALL))
    set_up(TournamentFile.read(path), tmp_path)
    work(until=lambda: len(mock.requests) == 6)
    spend = total_spend(Spend.objects.all())
    assert (spend["call_count"], spend["failures"]) == (6, 0) and spend["dollars"] > 0.06


@pytest.mark.parametrize(("price", "called"), [(1e6, False), (500, True)])
def test_a_huge_stated_price_holds_up_only_its_agent(tmp_path, mock, price, called):
    agents = field(mock, "a", input_price=price, output_price=0) + field(
        mock, "bc", **A_CENT_A_CALL
    )
    tournament, _ = submitted(tmp_path, agents, budget=1)
    jobs = play_on(tournament, mock)
    assert [jobs[name].state for name in "abc"] == ["stalled", "done", "done"]
    assert "over half" in jobs["a"].status and Tournament.objects.get().state == "running"
    assert any(body["model"] == "a" for body in mock.requests) == called


def test_prices_and_a_cap_saved_during_play_take_effect(tmp_path, mock):
    mock.latency["a"] = 0.2
    tournament, agent = submitted(tmp_path, field(mock, "ab", concurrency=1), rounds=8)

    def save():
        [endpoint] = agent.team
        endpoint.input_price, endpoint.output_price = A_CENT_A_CALL.values()
        entries.set_limits(agent, agent.owner, 0.02, [endpoint])

    assert "spending cap" in play_on(tournament, mock, save)["a"].status
    assert limits.spent_by(agent.id) == pytest.approx(0.02)


def test_calls_move_to_a_key_that_is_replaced_during_play(tmp_path, mock):
    mock.latency["a"], answer, revoked = 0.1, mock.respond, []
    mock.respond = lambda body: (
        error(401) if mock.headers[-1].get("Authorization") in revoked else answer(body)
    )
    tournament, agent = submitted(tmp_path, field(mock, "ab", concurrency=1), rounds=4)

    def replace():
        entries.replace_key(agent, agent.owner, agent.team[0], "new-key")
        revoked.append("Bearer old-key")

    assert play_on(tournament, mock, replace)["a"].state == "done"
    assert mock.headers[-1]["Authorization"] == "Bearer new-key"


def test_one_server_at_two_prices_has_one_concurrency_limit(tmp_path, mock):
    mock.latency["m"] = 0.05
    agents = field(mock, "a", model="m", concurrency=2, **A_CENT_A_CALL) + field(
        mock, "b", model="m"
    )
    play(write_tournament(tmp_path, agents))
    assert mock.most_in_flight == 2


def test_an_agent_that_reports_no_usage_is_not_metered(tmp_path):
    def respond(turn):
        usage = {"calls": 4, "input_tokens": 900, "output_tokens": 200}
        honest = mock.paths[-1] == "/honest"
        return move(summary(number_in(turn) or 0), usage=usage if honest else None)

    with MockEndpoint(respond, path="/{name}") as mock:
        agents = [
            {"name": name, "protocol": "mashq", "url": f"{mock.origin}/{name}"}
            for name in ("honest", "silent")
        ]
        rows = play(write_tournament(tmp_path, agents))
    assert (rows["honest"]["metered"], rows["honest"]["rank"]) == (True, 1)
    assert (rows["silent"]["metered"], rows["silent"]["rank"]) == (False, None)
