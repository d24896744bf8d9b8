from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from matches.models import Board
from roster.models import Agent
from tests.support.managing import filled, logged, press, submit
from tests.support.pages import text
from tournaments.models import Recurrence, Tournament
from tournaments.scheduling import recurrences

pytestmark = pytest.mark.usefixtures("board", "agents")
URL = "/manage/schedule/news/"
BERLIN = {"when": "at", "zone": "Europe/Berlin"}


@pytest.fixture(autouse=True)
def new_year(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2027, 1, 1, tzinfo=UTC))


def confirm(client, estimate, **more):
    key = estimate.context["confirmation"]["key"].value()
    return client.post(URL, filled(estimate.context["form"], key=key, **more))


def test_an_estimate_comes_first_and_a_double_click_schedules_once(staff):
    assert staff.get("/manage/schedule/").url == URL
    estimate = submit(staff, URL, rounds=2, budget=0.001, deadline_hours=2, name="Cup")
    for said in ("Matches 2 Calls 16", "1 agent of unknown price", "is over the budget"):
        assert said in text(estimate)
    assert confirm(staff, estimate, change=1).context["form"]["name"].value() == "Cup"
    assert not Tournament.objects.exists()
    assert confirm(staff, estimate).url == confirm(staff, estimate).url
    made = Tournament.objects.get(name="Cup", budget=0.001)
    assert (made.deadline - made.starts, made.jobs.count()) == (timedelta(hours=2), 2)
    confirm(staff, submit(staff, URL, rounds=2))
    assert Tournament.objects.count() == 2


def test_a_time_is_read_in_its_zone(staff):
    estimate = submit(staff, URL, starts="2027-07-01T09:00", **BERLIN)
    assert "09:00 in Europe/Berlin, which is 1 Jul, 07:00 UTC" in text(estimate)
    page = text(staff.get(confirm(staff, estimate).url))
    assert "Start: 1 Jul 2027, 09:00 in Europe/Berlin (07:00 UTC)" in page
    assert Tournament.objects.get().starts == datetime(2027, 7, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (BERLIN | {"starts": "2027-03-28T02:30"}, "ambiguous or it may not exist"),
        (BERLIN | {"starts": "2027-10-31T02:30"}, "ambiguous or it may not exist"),
        (BERLIN | {"starts": "2026-10-01T09:00"}, "within the coming year"),
        (BERLIN | {"starts": "9999-12-31T23:59"}, "within the coming year"),
        (BERLIN, "is required"),
        ({"when": "at", "starts": "2027-07-01T09:00", "zone": "../x"}, "valid choice"),
        ({"when": "cron", "cron": "* * * * * *"}, "five fields"),
        ({"when": "cron", "cron": "0 9 31 2 *"}, "names no time"),
        ({"rounds": 6}, "need 24 fresh tasks"),
        ({"budget": 0}, "greater than 0"),
        ({"deadline_hours": 1e30}, "less than or equal to 8760"),
        ({"agents": []}, "is required"),
    ],
)
def test_a_bad_plan_gets_its_cause_and_no_estimate(staff, change, cause):
    response = submit(staff, URL, **change)
    assert cause in text(response)
    assert "estimate" not in response.context


def test_fields_of_another_choice_of_time_are_ignored(staff):
    confirm(staff, submit(staff, URL, when="now", starts="1999-01-01T00:00", cron="0 9 * * *"))
    assert (Tournament.objects.count(), Recurrence.objects.count()) == (1, 0)


def test_a_recurrence_shows_its_times_is_made_once_and_can_be_stopped(staff):
    estimate = submit(
        staff, URL, when="cron", cron="0 9 * * mon", zone="Asia/Tokyo", rounds=1, settle=1
    )
    times = "Mon 4 Jan 2027, 09:00 JST · Mon 11 Jan 2027, 09:00 JST"
    assert times in text(estimate)
    confirm(staff, estimate)
    assert times in text(staff.get(confirm(staff, estimate).url))
    assert "until 1 place is settled" in text(staff.get("/manage/recurrences/"))
    recurrence = Recurrence.objects.get(next_at=datetime(2027, 1, 4, tzinfo=UTC))
    assert "Nothing recurs" in text(press(staff, "stop-recurrence", recurrence.id))
    assert len(logged()) == 2


def test_the_overview_says_that_a_recurrence_is_skipped_until_it_plays_again(staff, board, admin):
    recurrences.repeat(board, admin, cron="0 9 * * *", zone="Asia/Tokyo", rounds=1)
    Agent.objects.filter(name="priced").update(state="pending")
    recurrences.start_due(timezone.now() + timedelta(days=1))
    for page in ("/manage/", "/manage/recurrences/"):
        assert "at least 2 agents, since that many play in each match" in text(staff.get(page))
    Agent.objects.update(state="approved")
    recurrences.start_due(timezone.now() + timedelta(days=2))
    assert "were skipped" not in text(staff.get("/manage/"))
    assert Tournament.objects.get().start_text == "1 Jan 2027, 09:00 in Asia/Tokyo (00:00 UTC)"


def test_one_round_is_not_called_rounds(staff, board):
    Board.objects.update(tasks_per_match=21)
    assert "For 1 round of 21, you need 21 fresh tasks" in text(submit(staff, URL, rounds=1))
