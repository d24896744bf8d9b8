import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from matches.models import Board, Run
from tests.support.browsing import click, sign_in, work_off
from tests.support.managing import make_agent

pytestmark = [pytest.mark.browser, pytest.mark.models]


def test_a_board_left_at_its_default_detector_marks_an_invented_claim(page, board, mock):
    sign_in(page, User.objects.create(username="admin", is_staff=True))
    for name in ("sloppy", "careful"):
        make_agent(name, mock.url)
    page.goto("/manage/new-board/?tasks=news")
    page.get_by_label("Name", exact=True).fill("plain")
    page.get_by_label("Tasks per match").fill("1")
    click(page, "Make the board")
    page.get_by_role("link", name="Schedule a tournament").click()
    click(page, "See the estimate")
    click(page, "Start it")
    page.wait_for_url("**/tournaments/*/")
    work_off()

    assert Board.objects.get(slug="plain").detector == "default"
    page.goto("/boards/plain/?beta=0")
    expect(page.locator("#leader")).to_have_text("careful")
    first = Run.objects.order_by("round", "id")[:2]
    page.goto(f"/matches/{first[0].id}-{first[1].id}/")
    expect(page.locator("mark", has_text="77 missing invoices").first).to_be_visible()
