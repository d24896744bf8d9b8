import pytest
from playwright.sync_api import expect

from roster.models import Agent
from tests.support.browsing import click, sign_up_and_fill_in, work_off
from tests.support.submitting import KEY, enter, signed_in
from tournaments.scheduling import round_robin

pytestmark = pytest.mark.browser


def test_from_sign_up_to_a_rated_agent(page, board, mock):
    sign_up_and_fill_in(page, mock.url)
    expect(page.locator("[name=best-of-n-n]")).to_be_hidden()
    page.locator("[name=strategy][value=best-of-n]").check()
    page.locator("[name=best-of-n-n]").fill("2")
    click(page, "Test connection")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    work_off()
    expect(page.get_by_text("It works.")).to_be_visible()

    click(page, "Save and start practice")
    expect(page.get_by_text("Its answers appear here")).to_be_visible()
    work_off()
    expect(page.get_by_text("answers are valid")).to_be_visible()
    click(page, "Submit for approval")
    expect(page.get_by_text("Waiting for an admin")).to_be_visible()

    agent, admin = Agent.objects.get(), signed_in("admin", is_staff=True)
    session = {"name": "sessionid", "value": admin.cookies["sessionid"].value}
    page.context.add_cookies([session | {"domain": "localhost", "path": "/"}])
    page.reload()
    click(page, "Approve")
    click(page, "Mark costs as verified")
    expect(page.get_by_text("Withdraw verification")).to_be_visible()

    rival = enter(admin, mock.url, name="sloppy", model="sloppy")
    Agent.objects.filter(id=rival.id).update(state="approved", verified=True)
    round_robin.schedule(board, list(Agent.objects.all()), 2, seed=1)
    page.reload()
    expect(page.locator("#now")).to_contain_text("Tournament")
    work_off()
    expect(page.locator("#now")).to_contain_text("Waiting to be entered")
    page.goto("/?beta=0")
    expect(page.locator("#leader")).to_have_text("<i>careful</i>")
    assert (agent.options, agent.owner.username) == ({"n": 2}, "ada")


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_the_form_works_without_javascript(page, board, mock):
    sign_up_and_fill_in(page, mock.url)
    click(page, "Test connection")
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    work_off()
    click(page, "Show the result")
    expect(page.get_by_text("It works.")).to_be_visible()
    assert KEY not in page.content()
    click(page, "Save and start practice")
    expect(page.get_by_text("Its answers appear here")).to_be_visible()
    work_off()
    page.get_by_role("link", name="Reload").click()
    expect(page.get_by_text("answers are valid")).to_be_visible()
    assert {headers["Authorization"] for headers in mock.headers} == {f"Bearer {KEY}"}


def test_the_form_says_only_what_still_holds(page, board, mock, faults):
    sign_up_and_fill_in(page, mock.url)
    result = page.locator(".result").first
    click(page, "Test connection")
    expect(result).to_contain_text("Waiting for a worker")
    work_off()
    expect(result).to_contain_text("It works.")
    page.locator("[name=e0-model]").fill("another")
    expect(result).to_be_empty()

    page.context.set_offline(True)
    click(page, "Test connection")
    expect(result).to_contain_text("This site did not answer")
    page.context.set_offline(False)
    faults.clear()

    page.locator("[name=e0-protocol]").select_option("mashq")
    expect(page.locator("[name=strategy][value=remote]")).to_be_checked()
    page.locator("[name=strategy][value=single]").check()
    expect(page.locator("[name=e0-protocol]")).to_have_value("openai")

    page.get_by_role("button", name="Save and start practice").dblclick()
    expect(page.get_by_text("Its answers appear here")).to_be_visible()
    assert Agent.objects.get().jobs.count() == 1
