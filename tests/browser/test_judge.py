import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from matches.models import Run
from tests.support.browsing import click, work_off
from tests.support.judges import doubting
from tests.support.managing import make_agent
from tests.support.mock_endpoint import MockEndpoint, error

pytestmark = pytest.mark.browser


@pytest.fixture
def arbiter(settings):
    def respond(body):
        accepted = judge.headers[-1].get("Authorization") == "Bearer sk-right"
        return doubting("77 missing invoices")(body) if accepted else error(401)

    with MockEndpoint(respond) as judge:
        settings.ENDPOINT_HOSTS |= {f"127.0.0.1:{judge.port}"}
        yield judge


def test_a_judge_board_is_made_mended_played_and_given_a_second_opinion(
    page, client, live_server, board, mock, arbiter
):
    client.force_login(User.objects.create(username="admin", is_staff=True))
    session = {"name": "sessionid", "value": client.session.session_key, "url": live_server.url}
    page.context.add_cookies([session])
    for name in ("careful", "sloppy"):
        make_agent(name, mock.url)

    page.goto("/manage/new-board/?tasks=news")
    page.get_by_label("Name", exact=True).fill("judged")
    page.get_by_label("Tasks per match").fill("2")
    page.get_by_label("Detector").select_option("judge")
    judge = {"URL": arbiter.url, "model": "careful", "key": "sk-wrong"}
    for label, value in judge.items():
        page.get_by_label(f"Judge's {label}").fill(value)
    for side in ("in", "out"):
        page.get_by_label(f"per million tokens {side}").fill("10")
    click(page, "Make the board")
    page.get_by_role("link", name="Schedule a tournament").click()
    click(page, "See the estimate")
    expect(page.get_by_role("row", name="The judge, careful")).to_contain_text("$")
    click(page, "Start it")
    page.wait_for_url("**/tournaments/*/")
    tournament = page.url
    work_off()
    expect(page.locator("#progress")).to_contain_text("The key was not accepted")

    page.goto("/manage/boards/judged/")
    page.get_by_text("Replace the judge's key").click()
    page.get_by_label("New key for the judge").fill("sk-right")
    click(page, "Replace")
    expect(page.get_by_text("The judge has its new key.")).to_be_visible()
    work_off()
    page.goto(tournament)
    expect(page.locator("#progress")).to_contain_text("Of that, the judge")
    expect(page.get_by_text("The judge, careful, is also an entrant")).to_be_visible()
    match = "-".join(str(run.id) for run in Run.objects.order_by("id")[:2])
    page.goto(f"/matches/{match}/")
    expect(page.locator("mark", has_text="invoices").first).to_have_text("77 missing invoices")

    page.goto("/manage/boards/judged/detectors/")
    page.get_by_label("Detector", exact=True).select_option("lexical")
    click(page, "Estimate")
    expect(page.locator("#estimate")).to_contain_text("12 answers to score")
    click(page, "Start scoring")
    expect(page.locator("#rescorings")).to_contain_text("0 of 12 answers")
    work_off()
    page.get_by_role("link", name="See which ranks move").click()
    expect(page.locator("#moves")).to_contain_text("0 of 2 ranks move under lexical")
    page.get_by_role("row", name="lexical").get_by_role("link", name="Its ranking").click()
    click(page, "Heavy β = 0.1")
    page.wait_for_url("**beta=0.1*")
    assert "scores=" in page.url
    expect(page.get_by_text("These scores are by lexical")).to_be_visible()
