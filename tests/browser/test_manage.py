import threading

import pytest
from django.contrib.auth.models import User
from django.db import connection
from playwright.sync_api import expect

from roster.models import Agent
from tests.support.boards import make_tournament
from tests.support.browsing import sign_in
from tests.support.managing import make_agent
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import summariser, write_passages
from tournaments.models import Tournament
from tournaments.scheduling import round_robin
from tournaments.web import uploads
from tournaments.worker.loop import work

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 375, "height": 700}, "timezone_id": "Europe/Berlin"}


def press(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    with page.expect_navigation():
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()


def play_to_the_end():
    work(until=lambda: Tournament.objects.get().state == "finished")
    connection.close()


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_an_admin_goes_from_a_file_to_a_crosstable(page, tmp_path):
    sign_in(page, User.objects.create(username="admin", is_staff=True))

    page.goto("/manage/upload/")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(uploads.MAX_BYTES + 1)
    file = page.get_by_label("File")
    file.set_input_files(huge.name)
    assert "over the limit" in file.evaluate("input => input.validationMessage")
    file.set_input_files(write_passages(tmp_path / "ports.jsonl"))
    page.get_by_label("Task set").fill("ports")
    page.get_by_label("Public").check()
    press(page, "Preview")
    page.get_by_label("Private").check()
    press(page, "Import 40 tasks")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Private")

    press(page, "Make a board on it")
    page.get_by_label("Name", exact=True).fill("spring")
    page.get_by_label("Tasks per match").fill("3")
    page.get_by_label("Detector").select_option("judge")
    expect(page.get_by_label("Rubric")).to_be_visible()
    page.get_by_label("Detector").select_option("lexical")
    expect(page.get_by_label("Rubric")).to_be_hidden()
    press(page, "Make the board")

    with MockEndpoint(summariser) as mock:
        for name in ("careful", "sloppy"):
            make_agent(name, mock.url, input_price=100, output_price=100)
        press(page, "Schedule a tournament")
        expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")
        expect(page.get_by_label("Time zone")).to_be_hidden()
        press(page, "See the estimate")
        press(page, "Start it")
        press(page, "Pause")
        press(page, "Resume")
        worker = threading.Thread(target=play_to_the_end, daemon=True)
        worker.start()
        expect(page.locator(".matrix")).to_contain_text("3–0–0")
        expect(page.get_by_role("heading", level=1)).to_contain_text("Finished")
        worker.join()
    expect(page.locator("#progress")).to_contain_text(f"{mock.tokens:,} tokens")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_an_admin_deals_with_a_dead_entrant_and_verifies_another(page, board):
    agents = [make_agent("dead"), make_agent("alive")]
    Agent.objects.filter(name="dead").update(metered=True)
    Agent.objects.filter(name="alive").update(metered=False)
    tournament = round_robin.schedule(board, agents, 1, seed=0, state="running", zone="Asia/Tokyo")
    tournament.jobs.filter(agent=agents[0]).update(state="stalled")
    sign_in(page, User.objects.create(username="admin", is_staff=True))
    page.goto("/manage/")
    press(page, "Give up on dead")
    press(page, "Give up on it")
    expect(page.get_by_text("no longer waits for dead")).to_be_visible()
    page.get_by_label("New deadline").fill("2")
    press(page, "Change the deadline")
    expect(page.locator(".lede")).to_contain_text(
        f"Deadline: {Tournament.objects.get().deadline_text}"
    )
    page.goto("/manage/")
    press(page, "Look at the costs of alive")
    press(page, "Mark costs as verified")
    page.get_by_role("link", name="Agents", exact=True).click()
    expect(page.get_by_role("listitem").filter(has_text="alive")).to_contain_text("verified")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_set_is_renamed_and_then_deleted(page, board):
    sign_in(page, User.objects.create(username="admin", is_staff=True))
    page.goto("/manage/tasks/news/")
    page.get_by_text("Rename or delete the set").click()
    page.get_by_label("Name", exact=True).fill("ports")
    press(page, "Rename")
    page.get_by_text("Rename or delete the set").click()
    press(page, "Delete…")
    press(page, "Delete the set")
    expect(page.get_by_text("The task set ports is deleted.")).to_be_visible()


def test_resume_takes_the_budget_that_is_typed_beside_it(page, board):
    sign_in(page, User.objects.create(username="admin", is_staff=True))
    tournament = make_tournament(board, state="paused")
    page.goto(tournament.get_absolute_url())
    page.get_by_label("Budget, in dollars").fill("12.5")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Resumed.", exact=True)).to_be_visible()
    tournament.refresh_from_db()
    assert (tournament.budget, tournament.state) == (12.5, "scheduled")
