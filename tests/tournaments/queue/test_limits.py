import asyncio
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.utils import timezone

from matches.models import Round, Run
from matches.rounds import fresh_tasks
from roster.errors import Refused
from roster.models import Agent, Endpoint
from tests.support.mock_endpoint import MockEndpoint, completion, error
from tests.support.playing import number_in, play, standings, summary, write_tournament
from tournaments.agents import status
from tournaments.files import tournament_file
from tournaments.models import Event, Job, Spend, Tournament
from tournaments.queue import jobs, limits
from tournaments.queue.scheduler import give_up_on, sweep
from tournaments.scheduling import controls, recurrences
from tournaments.scheduling.progress import progress_of
from tournaments.site import notices
from tournaments.worker.loop import work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
A_DOLLAR_A_CALL = {"input_price": 10_000, "output_price": 0, "concurrency": 2}


@pytest.fixture
def mock():
    async def respond(body):
        await asyncio.sleep(0.01)
        if body["model"] in mock.broken:
            return error(mock.broken[body["model"]])
        return completion(summary(number_in(body) or 0), (100, 10))

    with MockEndpoint(respond) as mock:
        mock.broken = {}
        yield mock


@pytest.fixture
def tournament(tmp_path, mock):
    agents = [{"name": name, "url": mock.url, **A_DOLLAR_A_CALL} for name in "abc"]
    path = write_tournament(tmp_path, agents, rounds=3)
    return tournament_file.set_up(tournament_file.TournamentFile.read(path), tmp_path)[0]


@pytest.fixture
def admin():
    return User.objects.create(username="admin", is_staff=True)


def play_on(tournament):
    """Work until nothing more can be done."""
    work(until=lambda: not progress_of(tournament).playing)
    sweep()
    tournament.refresh_from_db()


def test_a_budget_pauses_the_tournament_and_costs_nobody_a_match(tournament, mock, admin):
    controls.set_budget(tournament, admin, 10)
    play_on(tournament)
    assert tournament.state == "paused"
    assert limits.spent() == len(mock.requests) == 10
    with pytest.raises(Refused, match="Raise the budget"):
        controls.resume(tournament, admin)
    controls.set_budget(tournament, admin, 36)
    controls.resume(tournament, admin)
    play_on(tournament)
    assert (tournament.state, len(mock.requests), limits.spent()) == ("finished", 36, 36)
    assert {row["answer_rate"] for row in standings("news").values()} == {1}
    assert Spend.objects.first().price["input"] == 10_000


def test_a_crowd_of_calls_overspends_a_budget_by_one_call_at_most(tmp_path, mock):
    prices = A_DOLLAR_A_CALL | {"concurrency": 8}
    agents = [{"name": f"m{n}", "url": mock.url, **prices} for n in range(20)]
    with pytest.raises(CommandError, match="reached its budget"):
        play(write_tournament(tmp_path, agents, budget=12.5))
    assert limits.spent() == len(mock.requests) == 13


def test_a_spending_cap_stalls_only_its_agent(tournament):
    Agent.objects.filter(name="a").update(spending_cap=3)
    play_on(tournament)
    assert limits.spent(job__agent__name="a") == 3
    assert [job.status for job in Job.objects.exclude(state="done")] == [
        "It has reached its spending cap."
    ]


def test_a_run_stalled_at_the_deadline_is_unrated_and_its_owner_told(
    tournament, mock, admin, settings, mailoutbox
):
    settings.SENDS_MAIL = True
    EmailAddress.objects.create(user=admin, email="a@example.org", primary=True, verified=True)
    Agent.objects.filter(name="a").update(owner=admin)
    mock.broken["a"] = 401
    play_on(tournament)
    assert tournament.state == "running"
    Tournament.objects.update(deadline=timezone.now())
    sweep()
    notices.deliver()
    assert Tournament.objects.get().state == "finished"
    assert (
        Run.objects.filter(state="missed").count() == Round.objects.filter(over=True).count() == 3
    )
    assert (standings("news")["a"]["completion_rate"], standings("news")["b"]["rank_best"]) == (
        0,
        1,
    )
    assert [mail.subject[15:] for mail in mailoutbox] == [
        "a is stalled in Tournament 1 on news",
        "a has results in Tournament 1 on news",
    ]


def test_failed_attempts_stalls_giving_up_and_the_finish_are_on_record(tournament, mock, admin):
    mock.broken["a"] = 500
    for _ in range(3):
        jobs.wake(Job.objects.all())
        play_on(tournament)
    failed = sum(body["model"] == "a" and number_in(body) is not None for body in mock.requests)
    assert status.totals(Agent.objects.get(name="a"))["failed_attempts"] == failed > 0
    give_up_on(Job.objects.get(agent__name="a"), admin)
    sweep()
    assert Run.objects.filter(state="missed").count() == 3
    assert list(Event.objects.order_by("id").values_list("text", flat=True))[1:] == [
        "a stalled in Tournament 1. Its endpoint is not answering.",
        "a stalled in Tournament 1, 2 times now. Its endpoint is not answering.",
        "Gave up on a in Tournament 1.",
        "Finished Tournament 1.",
    ]


def test_a_self_reporting_endpoint_pays_for_the_time_it_was_stalled(
    tournament, mock, admin, settings
):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    Endpoint.objects.filter(model="a").update(owner=admin)
    mock.broken = {"a": 503, "b": 503}
    play_on(tournament)
    mock.broken = {}
    for job in Job.objects.filter(state="stalled"):
        job.first_tries = {key: at - 3600 for key, at in job.first_tries.items()}
        job.save()
        controls.retry(job, admin)
    play_on(tournament)
    rows = standings("news")
    assert rows["a"]["p95_seconds"] == 120 > rows["b"]["p95_seconds"]


def test_the_deadline_stops_during_a_pause(tournament, admin):
    day, deadline = timedelta(days=1), tournament.deadline
    controls.pause(tournament, admin)
    Tournament.objects.update(paused=timezone.now() - day, starts=timezone.now() - 2 * day)
    controls.resume(tournament, admin)
    assert day <= tournament.deadline - deadline < 1.01 * day
    assert Event.objects.filter(actor=admin).count() == 2


def test_cancelling_before_the_start_frees_the_tasks(tournament, admin, mock):
    controls.cancel(tournament, admin)
    play_on(tournament)
    assert (len(fresh_tasks(tournament.board)), mock.requests) == (37, [])
    with pytest.raises(Refused, match="is cancelled"):
        controls.pause(tournament, admin)


def test_a_void_tournament_leaves_the_ratings(tournament, admin):
    play_on(tournament)
    assert standings("news")
    controls.void(tournament, admin)
    assert standings("news") == {}


def test_a_recurrence_takes_in_new_agents_and_never_overlaps(tournament):
    rules = {"cron": "0 9 * * *", "zone": "UTC", "rounds": 1, "time_allowed": timedelta(hours=1)}
    tournament.board.recurrences.create(next_at=timezone.now(), **rules)
    Agent.objects.create(name="newcomer", strategy="single")
    sweep()
    sweep()
    assert Tournament.objects.exclude(recurrence=None).get().jobs.count() == 4
    recurrences.start_due(timezone.now() + timedelta(days=2))
    assert "has not ended" in Event.objects.latest("id").text


def test_a_recurrence_keeps_its_local_time_over_a_clock_change():
    saturday = datetime(2027, 3, 27, 12, tzinfo=ZoneInfo("UTC"))
    assert recurrences.next_time("0 9 * * *", "Europe/Berlin", saturday) == saturday + timedelta(
        hours=19
    )


def test_a_resumed_file_cannot_ask_for_more_reviews_than_the_board_allows(
    tournament, mock, tmp_path
):
    greedy = {"strategy": "best-of-n", "options": {"n": 8}}
    agents = [{"name": name, "url": mock.url, **greedy} for name in "abc"]
    with pytest.raises(CommandError, match="a review budget of 3"):
        play(write_tournament(tmp_path, agents, rounds=3))
    assert mock.requests == []


def test_play_keeps_the_calls_in_flight_when_the_budget_pauses_it(tmp_path):
    async def respond(body):
        await asyncio.sleep(4 if body["model"] == "slow" else 0.2)
        return completion(summary(number_in(body) or 0), (100, 10))

    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url, **A_DOLLAR_A_CALL} for name in ("fast", "slow")]
        with pytest.raises(CommandError, match="reached its budget"):
            play(write_tournament(tmp_path, agents, rounds=1, budget=3))
        assert limits.spent() == len(mock.requests)
        play(write_tournament(tmp_path, agents, rounds=1, budget=100))
    assert len(mock.requests) == 8
