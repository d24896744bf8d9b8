from datetime import timedelta

import pytest
from django.utils import timezone

from matches.models import Run
from tests.support.managing import make_agent, press
from tests.support.pages import text
from tournaments.models import Tournament
from tournaments.scheduling import round_robin
from tournaments.scheduling.progress import seconds_left


@pytest.fixture
def tournament(board, agents):
    return round_robin.schedule(board, agents, 2, seed=0, name="Cup", state="running")


def spend(tournament, name, usd, calls=10, model="", days_ago=0):
    job = tournament.jobs.get(agent__name=name)
    day = timezone.now().date() - timedelta(days=days_ago)
    counts = {"calls": calls, "tokens": 100 * calls, "failed_attempts": 0, "non_answers": 0}
    job.spend.create(endpoint=job.agent.team[0], day=day, model=model, usd=usd, **counts)


def test_pause_budget_and_resume_are_done_and_logged(staff, tournament):
    spend(tournament, "priced", 5)
    assert "Cup Paused" in text(press(staff, "pause-tournament", tournament.id))
    assert "Waiting for a worker" not in text(staff.get(tournament.get_absolute_url()))
    assert "Paused tournaments 1 Cup" in text(staff.get("/manage/"))
    assert "reached its budget" in text(press(staff, "tournament-budget", tournament.id, budget=4))
    assert "Raise the budget first" in text(press(staff, "resume-tournament", tournament.id))
    assert "Enter a number" in text(press(staff, "tournament-budget", tournament.id, budget="nan"))
    press(staff, "tournament-budget", tournament.id, budget="")
    assert "Resumed Cup. By admin" in text(press(staff, "resume-tournament", tournament.id))
    assert Tournament.objects.values_list("state", "budget").get() == ("scheduled", None)
    assert "Paused Cup." in text(staff.get(f"/manage/tournaments/{tournament.id}/log/"))


@pytest.mark.parametrize(("action", "state"), [("cancel", "Cancelled"), ("void", "Void")])
def test_ending_it_asks_first_and_is_marked_for_visitors(staff, client, tournament, action, state):
    url = f"/manage/tournaments/{tournament.id}/{action}/"
    assert "cannot be undone" in text(staff.get(url))
    assert Tournament.objects.get().state == "running"
    staff.post(url)
    assert f"Cup {state}" in text(client.get(tournament.get_absolute_url()))
    assert f"Cup news {state}" in text(client.get("/tournaments/"))
    assert "That cannot be done" in text(staff.post(url, follow=True))
    assert "has ended" in text(press(staff, "tournament-budget", tournament.id, budget=1))


def test_a_stalled_agent_can_be_retried(staff, tournament):
    job = tournament.jobs.first()
    tournament.jobs.filter(id=job.id).update(state="stalled", status="Its key was refused.")
    for url in ("/manage/", tournament.get_absolute_url()):
        assert f"/manage/jobs/{job.id}/retry/" in staff.get(url).text
    assert "is back in the queue" in text(press(staff, "retry-job", job.id))
    assert not tournament.jobs.filter(state="stalled").exists()


def test_spend_controls_and_log_are_for_admins_alone(staff, client, tournament):
    spend(tournament, "priced", 1.5)
    spend(tournament, "unpriced", None, calls=7)
    for tail in ("", "progress/"):
        url = tournament.get_absolute_url() + tail
        assert "Spent $1.50 and 7 calls of unknown price" in text(staff.get(url))
        assert not any(word in client.get(url).text for word in ("$1.5", "/manage/", "Scheduled C"))


def test_the_time_left_is_the_slowest_agents_at_its_pace_since_it_was_taken_up(tournament):
    now = timezone.now()
    tournament.jobs.update(state="running", since=now - timedelta(seconds=60))
    assert seconds_left(tournament, now) is None
    Run.objects.filter(agent__name="priced").update(answered=3)
    assert seconds_left(tournament, now) == 60 * 2 / 6
    before, current = Run.objects.filter(agent__name="unpriced")
    before.state, before.answered, before.finished = "done", 4, now - timedelta(days=1)
    current.answered = 1
    Run.objects.bulk_update([before, current], ["state", "answered", "finished"])
    assert seconds_left(tournament, now) == 60 * 3 / 1


def test_the_dashboard_groups_spend_and_never_shows_an_unknown_price_as_nothing(staff, tournament):
    spend(tournament, "priced", 2, model="big")
    spend(tournament, "priced", 1, model="big", days_ago=3)
    spend(tournament, "unpriced", None, calls=7)

    def shown(**query):
        return text(staff.get("/manage/dashboard/", query))

    assert "priced $3.00 20 2,000 0 unpriced unknown 7 700" in shown()
    assert "big $2.00 10 1,000 0 unpriced unknown 7" in shown(by="model", days=1)
    assert "$2.00 and 7 calls of unknown price 17" in shown(by="day", days="all")
    assert "$0" not in shown(by="nonsense", days="-1", page="x")
    assert "Waiting for a worker 2" in shown()


def test_voiding_before_the_start_makes_its_tasks_fresh_again(staff, board, agents):
    before = board.tasks_left
    press(staff, "void-tournament", round_robin.schedule(board, agents, 2, seed=0).id)
    board.refresh_from_db()
    assert (board.tasks_left, board.rounds.count()) == (before, 0)


@pytest.mark.parametrize("action", ["cancel", "void"])
@pytest.mark.parametrize("attempts", [0, 1])
def test_calling_one_off_touches_no_other_run_of_its_rounds(staff, tournament, action, attempts):
    earlier = list(Run.objects.order_by("id").values())
    later = tournament.board.tournaments.create(name="Later", deadline=tournament.deadline)
    round_robin.enter(later, list(tournament.rounds.all()), [make_agent("newcomer")])
    later.jobs.update(attempt=attempts)
    press(staff, f"{action}-tournament", later.id)
    assert list(Run.objects.filter(job__tournament=tournament).order_by("id").values()) == earlier
    own = Run.objects.filter(job__tournament=later).values_list("rated", flat=True)
    assert list(own) == [action == "cancel"] * 2 * attempts


def test_a_deadline_is_changed_and_counts_from_a_start_that_is_to_come(staff, board, agents):
    start = timezone.now() + timedelta(days=2)
    later = round_robin.schedule(board, agents, 1, seed=0, starts=start)
    assert "greater than 0" in text(press(staff, "tournament-deadline", later.id, hours=0))
    assert "Set the deadline" in text(press(staff, "tournament-deadline", later.id, hours=1.5))
    assert Tournament.objects.get().deadline == start + timedelta(minutes=90)
    press(staff, "cancel-tournament", later.id)
    assert "no longer applies" in text(press(staff, "tournament-deadline", later.id, hours=1))


def test_one_cancelled_before_its_start_does_not_end_before_it_starts(staff, board, agents):
    later = round_robin.schedule(board, agents, 1, seed=0, starts=timezone.now() + timedelta(2))
    page = text(press(staff, "cancel-tournament", later.id))
    assert "Called off before its start" in page
    assert "Start:" not in page
    later.refresh_from_db()
    assert later.starts <= later.finished


def test_only_a_stalled_entrant_can_be_given_up_on(staff, tournament):
    job = tournament.jobs.first()
    assert "is not stalled" in text(press(staff, "give-up", job.id))
    tournament.jobs.update(state="stalled", our_fault=True)
    assert "Gave up on" in text(press(staff, "give-up", job.id))
    assert set(job.runs.values_list("state", flat=True)) == {"dropped"}


def test_the_log_names_the_board_and_writes_dollars_with_their_cents(staff, tournament):
    press(staff, "tournament-budget", tournament.id, budget=0.9)
    assert "to $0.90. By admin · Cup on news" in text(staff.get("/manage/log/"))
