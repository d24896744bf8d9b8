import uuid
from collections import Counter
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from matches.boards import create_board
from matches.models import Board, Round, Run, TaskSet
from matches.rounds import draw_rounds, fresh_tasks
from matches.tasks.sets import set_public
from roster.errors import Refused
from roster.models import Agent, Endpoint
from tests.support.boards import add_round, make_board, measures
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import text
from tests.support.playing import (
    play,
    run,
    standings,
    summariser,
    write_tournament,
)
from tests.support.submitting import settle, signed_in
from tournaments.agents import entries
from tournaments.models import Event, Job, Tournament
from tournaments.queue.scheduler import sweep
from tournaments.review import samples
from tournaments.scheduling import catch_up, controls, recurrences, round_robin
from tournaments.scheduling.estimates import estimate
from tournaments.site import administration
from tournaments.web import tokens

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
PAGE = "/manage/schedule/news/"


@pytest.fixture
def mock(settings):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    with MockEndpoint(
        lambda body: error(401) if body["model"] in mock.dead else summariser(body)
    ) as mock:
        mock.dead = set()
        yield mock


@pytest.fixture
def played(tmp_path, mock):
    """Play a file of these agents, and return how often each was called."""

    def play_file(*names, **keys):
        mock.requests.clear()
        play(
            write_tournament(tmp_path, [{"name": name, "url": mock.url} for name in names], **keys)
        )
        return Counter(body["model"] for body in mock.requests)

    return play_file


@pytest.fixture
def staff():
    return signed_in("admin", is_staff=True)


@pytest.fixture
def submitted(mock):
    def submit(name, owner="owner", **fields):
        user = signed_in(owner).user
        fields = {"metered": False, "verified": True} | fields
        agent = Agent.objects.create(name=name, owner=user, strategy="single", **fields)
        prices = {"input_price": 1000, "output_price": 0}
        endpoint = Endpoint.objects.create(owner=user, url=mock.url, model=name, **prices)
        agent.members.create(endpoint=endpoint)
        return agent

    return submit


def news():
    return Board.objects.get(slug="news")


def ranked():
    return {name for name, row in standings("news").items() if row["rank"]}


def finish():
    settle()
    sweep()


def backlog_of(agent):
    [backlog] = catch_up.backlogs(news(), [agent])
    return len(backlog.rounds), backlog.reason


def test_an_added_agent_costs_its_own_calls_and_no_fresh_task(played, client):
    played("a", "b")
    fresh = fresh_tasks(news())
    assert played("a", "b", "sloppy") == {"sloppy": 8}
    row = standings("news")["sloppy"]
    assert (row["rank"], row["losses"], fresh_tasks(news())) == (3, 4, fresh)
    assert played("a", "b", "sloppy") == played("a", "b") == {}
    first, second = (
        text(client.get(each.get_absolute_url())) for each in Tournament.objects.order_by("id")
    )
    assert "sloppy" not in first
    assert "0–0–4" in second


def test_more_rounds_play_only_the_further_ones_and_another_seed_starts_afresh(played):
    played("a", "b")
    assert played("a", "b", "c", rounds=3) == {"a": 4, "b": 4, "c": 12}
    assert played("a", "b", "c", rounds=1) == {}
    assert played("a", "b", "d", rounds=1, seed=1) == {"a": 4, "b": 4, "d": 4}
    assert played("a", "b", "d", "e", rounds=1, seed=1) == {"e": 16}


def test_a_changed_file_amends_its_unfinished_tournament(played, mock):
    mock.dead.add("dead")
    with pytest.raises(CommandError, match="dead is stalled"):
        played("a", "b", "dead")
    assert played("a", "b", "c") == {"c": 8}
    assert (Tournament.objects.get().state, ranked()) == ("finished", {"a", "b", "c"})
    assert not Round.objects.filter(over=False).exists()


def test_lowering_rounds_stops_paying_for_the_rest(played, mock):
    mock.dead |= {"a", "b"}
    with pytest.raises(CommandError):
        played("a", "b", rounds=5)
    mock.dead.clear()
    assert played("a", "b", rounds=1) == {"a": 4, "b": 4}
    assert played("a", "b", rounds=2) == {"a": 4, "b": 4}


def test_missed_rounds_are_forgiven_once_they_are_played(played, mock):
    mock.dead.add("late")
    with pytest.raises(CommandError):
        played("a", "b", "late")
    Tournament.objects.update(deadline=timezone.now())
    sweep()
    assert standings("news")["late"]["completion_rate"] == 0
    mock.dead.clear()
    assert played("a", "b", "late") == {"late": 8}
    assert (standings("news")["late"]["completion_rate"], len(ranked())) == (1, 3)


def test_in_larger_matches_newcomers_meet_everyone(played):
    played(*"abc", players_per_match=3)
    assert played(*"abcde", players_per_match=3) == {"d": 8, "e": 8}
    assert ranked() == set("abcde")
    assert {len(match) for round_ in Round.objects.all() for match in round_.lineups} == {3}


def test_with_vision_nobody_catches_up(played):
    played("a", "b", vision=True, rounds=1)
    assert played("a", "b", vision=True, rounds=2) == {"a": 4, "b": 4}
    assert played("a", "b", "c", vision=True, rounds=1) == {"a": 8, "b": 8, "c": 8}
    assert backlog_of(Agent.objects.get(name="c")) == (0, catch_up.NO_SHARING)


@pytest.mark.parametrize(("action", "begun"), [("cancel", False), ("void", False), ("void", True)])
def test_calling_a_catch_up_off_touches_nobody_elses_runs(played, submitted, staff, action, begun):
    played("a", "b")
    before, runs = standings("news"), list(Run.objects.values())
    tournament = catch_up.schedule(news(), [submitted("new", metered=True)])
    if begun:
        finish()
    getattr(controls, action)(tournament, staff.user)
    sweep()
    assert standings("news") == before
    assert list(Run.objects.exclude(agent__name="new").values()) == runs


def test_an_owners_server_catches_up_only_on_what_it_cannot_have_seen(played, submitted):
    played("a", "b", public=False)
    first = submitted("first")
    catch_up.schedule(news(), [first], 1)
    finish()
    assert "first" in ranked()
    rounds, reason = backlog_of(submitted("second"))
    assert (rounds, "sent or shown to that owner" in reason) == (1, True)
    stranger = submitted("stranger", "other")
    assert backlog_of(stranger) == (2, "")
    set_public(news().task_set, True)
    set_public(news().task_set, False)
    with pytest.raises(Refused, match=r"stranger cannot catch up.*have been public"):
        catch_up.schedule(news(), [stranger])
    assert backlog_of(submitted("hosted", metered=True)) == (2, "")


@pytest.mark.parametrize("named_first", [False, True])
def test_a_reviewers_server_never_catches_up_on_the_sample(played, submitted, staff, named_first):
    played("a", "b", public=False)
    reviewer = signed_in("owner").user
    steps = [
        lambda: samples.draw(news(), 1, 0, None),
        lambda: samples.add_reviewer(news(), reviewer, None),
    ]
    for step in reversed(steps) if named_first else steps:
        step()
    samples.remove_reviewer(news(), reviewer, None)
    samples.discard(news().draws.get(), staff.user)
    rounds, reason = backlog_of(submitted("late"))
    assert (rounds, "shown to that owner" in reason) == (1, True)
    assert backlog_of(submitted("stranger", "other")) == (2, "")


def test_a_reviewer_who_enters_reads_no_more_and_a_new_draw_ends_the_catch_up(
    played, submitted, mock
):
    played("a", "b", public=False)
    client = signed_in("owner")
    samples.add_reviewer(news(), client.user, None)
    assert client.get("/review/news/").status_code == 200
    catch_up.schedule(news(), [submitted("late")])
    assert client.get("/review/news/").status_code == 404
    assert "/review/news/" not in client.get("/agents/").text
    samples.draw(news(), 100, 0, None)
    finish()
    assert "late" not in {body["model"] for body in mock.requests}


def test_a_former_admins_server_does_not_catch_up(played, submitted, staff):
    played("a", "b", public=False)
    administration.set_admin(signed_in("owner", is_staff=True).user, staff.user, False)
    assert backlog_of(submitted("late"))[0] == 0


def test_a_copy_of_the_tasks_on_a_public_board_counts_as_public(played, submitted):
    played("a", "b", public=False, rounds=1)
    played("a", "b", board="open", public=True, rounds=9)
    assert backlog_of(submitted("new"))[0] == 0


def test_publishing_the_tasks_ends_a_catch_up_that_could_read_ahead(played, submitted, mock):
    played("a", "b", public=False)
    catch_up.schedule(news(), [submitted("new")])
    set_public(news().task_set, True)
    finish()
    assert "new" not in {body["model"] for body in mock.requests}


def test_the_schedule_page_shows_who_would_catch_up_and_starts_it_once(played, submitted, staff):
    played("a", "b")
    hosted, _ = submitted("hosted", metered=True), submitted("own")
    page = text(staff.get(PAGE))
    assert "hosted 2 8 $" in page
    assert (
        "own lacks 2 rounds. It runs on its owner's server, and the tasks have been public" in page
    )
    form = {"agents": [hosted.id], "key": uuid.uuid4(), "budget": 9}
    assert staff.post(f"{PAGE}catch-up/", form).url == staff.post(f"{PAGE}catch-up/", form).url
    finish()
    assert (ranked(), Tournament.objects.get(catch_up=True).budget) == ({"a", "b", "hosted"}, 9)


def test_the_api_lists_backlogs_and_schedules_them(played, submitted, staff, client):
    played("a", "b")
    submitted("hosted", metered=True), submitted("own")
    url = "/api/v1/manage/boards/news/catch-up"
    how = {"headers": {"Authorization": f"Bearer {tokens.issue(staff.user, 'ci')}"}}
    items = client.get(url, **how).json()["items"]
    assert [(i["rounds"], i["calls"], i["barred_rounds"]) for i in items] == [(2, 8, 0), (0, 0, 2)]
    how["content_type"] = "application/json"
    made = client.post(url, {"rounds": 1}, **how).json()
    assert ([each["name"] for each in made["entrants"]], len(made["round_ids"])) == (["hosted"], 1)
    assert client.post(url, {"agents": [items[1]["agent"]["id"]]}, **how).status_code == 400
    client.post(f"{url}/on-approval", {"budget": 2}, **how)
    assert news().catch_up_budget == 2


@pytest.mark.parametrize(("budget", "rounds"), [("", []), (0.5, []), (3, [2, 3]), (50, [1, 2, 3])])
def test_approval_starts_the_latest_rounds_that_fit_the_budget(
    played, submitted, staff, budget, rounds
):
    played("a", "b", rounds=3)
    staff.post(f"{PAGE}on-approval/", {"budget": budget})
    agent = submitted("new", metered=True, state="pending")  # a round costs about $1
    entries.approve(agent, staff.user)
    finish()
    done = agent.runs.filter(state="done").order_by("round")
    assert [int(each.round.name) for each in done] == rounds
    assert Event.objects.filter(text__contains="over the budget").exists() == (budget == 0.5)


def test_a_new_version_takes_the_seat_of_the_old(played, submitted, staff):
    played("a", "b", rounds=1)
    old, rival = submitted("new"), Agent.objects.get(name="a")
    later = timezone.now() + timedelta(days=1)
    tournament = round_robin.schedule(news(), [old, rival], 2, starts=later)
    successor = submitted("new", version=2, state="pending")
    entries.approve(successor, staff.user)
    Tournament.objects.update(starts=timezone.now())
    finish()
    assert {job.agent for job in tournament.jobs.all()} == {successor, rival}
    assert (successor.runs.filter(state="done").count(), old.runs.count()) == (2, 0)


def test_a_retired_agents_unplayed_runs_are_not_held_against_it(played, submitted, staff):
    played("a", "b", rounds=1)
    agent = submitted("leaving")
    round_robin.schedule(news(), [agent, Agent.objects.get(name="a")], 1)
    entries.retire(agent, staff.user)
    finish()
    assert [each.state for each in agent.runs.all()] == ["dropped"]


def test_a_dead_endpoint_costs_a_daily_recurrence_no_day(played, mock, staff):
    played("a", "b", "dying", rounds=1)
    mock.dead.add("dying")
    recurrence = recurrences.repeat(news(), staff.user, cron="0 9 * * *", zone="UTC", rounds=1)
    for day in range(3):
        recurrences.start_due(recurrence.next_at + timedelta(days=day))
        finish()
    assert recurrence.tournament_set.count() == Job.objects.filter(state="stalled").count() == 3


def test_a_second_board_draws_unread_tasks_while_there_are_any(played):
    played("a", "b", rounds=3)
    read = {task for round_ in news().rounds.all() for task in round_.task_ids}
    second = create_board("second", news().task_set, "lexical", tasks_per_match=5)
    with transaction.atomic():
        drawn = [read.intersection(round_.task_ids) for round_ in draw_rounds(second, 6, seed=0)]
    assert list(map(len, drawn)) == [0, 0, 0, 0, 0, 5]


def test_an_estimate_goes_by_a_run_of_the_same_kind(played):
    played("a", "b")
    agent = Agent.objects.get(name="a")
    before = estimate(news(), [agent], 1).tokens
    facts = make_board("facts", kind="qa")
    add_round(facts, {"other": measures(1, tokens=3)}).runs.update(agent=agent)
    assert estimate(news(), [agent], 1).tokens == before


def test_an_estimate_follows_longer_passages_and_new_prices(played, tmp_path, mock):
    played("a", "b", rounds=1)
    agents = list(Agent.objects.all())
    Endpoint.objects.update(input_price=3, output_price=15)
    longer = tmp_path / "longer.jsonl"
    longer.write_text(
        (tmp_path / "passages.jsonl")
        .read_text()
        .replace("as usual.", "as usual." + " The tide was low." * 300)
    )
    run("import_tasks", longer, "--name", "longer")
    board = create_board("longer", TaskSet.objects.get(slug="longer"), "lexical", tasks_per_match=4)
    expected = estimate(board, agents, 1).usd
    round_robin.schedule(board, agents, 1)
    finish()
    assert expected == pytest.approx(
        4 * sum(row["usd"] for row in standings("longer").values()), rel=0.1
    )
