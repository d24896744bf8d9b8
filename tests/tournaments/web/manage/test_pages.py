import re
import uuid
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from matches.boards import create_board
from matches.models import TaskSet
from roster.models import Agent
from tests.support.managing import logged, make_agent, press
from tests.support.pages import text
from tournaments.models import Heartbeat
from tournaments.scheduling import recurrences, round_robin
from tournaments.web import manage_urls

PAGES = ["", "tasks/", "tasks/harbours/", "boards/", "boards/news/", "schedule/news/"]
PAGES += ["recurrences/", "dashboard/", "log/", "admins/", "new-board/"]


def test_every_page_and_action_is_for_admins_alone(client, db):
    routes = [str(each.pattern) for each in manage_urls.urlpatterns]
    routes = [re.sub("<uuid:.*?>", str(uuid.uuid4()), route) for route in routes]
    urls = [f"/manage/{re.sub('<.*?>', '1', route)}" for route in routes]
    assert all(client.post(url).url.startswith("/accounts/login/") for url in urls)
    client.force_login(User.objects.create(username="owner"))
    assert {send(url).status_code for url in urls for send in (client.get, client.post)} == {403}


def test_queries_do_not_grow_with_the_site(staff, admin, board):
    def grow(numbers):
        for n in numbers:
            owner = User.objects.create(username=f"user-{n}", is_staff=True)
            Agent.objects.create(name=f"waiting-{n}", owner=owner, state="pending")
            TaskSet.objects.create(slug=f"set-{n}")
            Heartbeat.objects.create(name=f"worker-{n}", role="worker", seen=timezone.now())
            own = create_board(f"board-{n}", board.task_set, "lexical", tasks_per_match=10)
            pair = [make_agent(f"a-{n}"), make_agent(f"b-{n}")]
            for state in ("paused", "running"):
                made = round_robin.schedule(own, pair, 1, seed=0, actor=owner, state=state)
                made.jobs.update(state="stalled")
            recurrences.repeat(own, admin, cron="0 9 * * *", zone="UTC", rounds=1)

    def queries(page):
        staff.get(f"/manage/{page}")
        with CaptureQueriesContext(connection) as made:
            assert staff.get(f"/manage/{page}").status_code == 200
        return len(made)

    grow([0])
    few = {page: queries(page) for page in PAGES}
    grow(range(1, 28))
    assert {page: queries(page) for page in PAGES} == few
    assert "26–28 of 28 agents" in text(staff.get("/manage/", {"pending": 2}))


def test_the_overview_says_what_needs_attention(staff):
    long_ago = timezone.now() - timedelta(minutes=5)
    Heartbeat.objects.create(name="host-1", role="worker", seen=long_ago)
    assert "No worker is running" in text(staff.get("/manage/"))
    assert "Silent" in text(staff.get("/manage/dashboard/"))
    Heartbeat.objects.update(seen=timezone.now())
    assert "Nothing needs your attention" in text(staff.get("/manage/"))
    waiting = Agent.objects.create(name="newcomer", state="pending")
    assert f"/agents/{waiting.id}/" in staff.get("/manage/").text


def test_an_admin_makes_and_removes_another(staff, admin, client):
    user = User.objects.create(username="second")
    client.force_login(user)
    assert "must sign up first" in text(press(staff, "admins", user="nobody"))
    press(staff, "admins", user="Second")
    assert client.get("/manage/").status_code == 200
    assert "cannot remove yourself" in text(press(staff, "remove-admin", admin.id))
    press(staff, "remove-admin", user.id)
    assert client.get("/manage/").status_code == 403
    assert logged() == ["Made second an admin.", "Removed second from the admins."]
