from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from roster.models import Agent
from tests.support.browsing import click, sign_up_and_fill_in, work_off
from tests.support.team_files import play_teams, url_of
from tournaments.agents import practice

pytestmark = pytest.mark.browser


def test_a_team_is_entered_from_the_form(page, board, mock):
    sign_up_and_fill_in(page, mock.url)
    page.locator("[name=strategy][value=compete]").check()
    page.locator(".strategy:has([value=compete]) summary").click()
    page.locator("[name=compete-mode]").select_option("collaborative")
    page.locator("[name=e1-url]").fill(mock.url)
    page.locator("[name=e1-model]").fill("large")
    expect(page.locator("[name=compete-fitted], [name=compete-probing]")).to_have_count(0)
    click(page, "Save and start practice")
    expect(page.locator("#make-up")).to_contain_text("Endpoint 2")
    work_off()
    agent = Agent.objects.get()
    assert [each.model for each in agent.team] == ["m", "large"]
    assert (agent.options["mode"], agent.options["escalate"]) == ("collaborative", True)
    answers = practice.finished_run(practice.latest(agent)).answers.scored()
    assert [answer.valid and answer.calls >= 7 for answer in answers] == [True] * 3


def test_the_teams_page_draws_its_chart_and_fits_a_phone(page, tmp_path, admin_client, monkeypatch):
    # Only the main thread may handle signals, and Playwright's event loop has it.
    monkeypatch.setattr("mashq.management.commands.play.stop_on_terminate", lambda: None)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(play_teams, tmp_path, mode="collaborative").result()
        pool.submit(connections.close_all).result()
    page.goto(url_of("team", "agent"))
    session = {"name": "sessionid", "value": admin_client.cookies["sessionid"].value}
    page.context.add_cookies([session | {"url": page.url}])
    page.get_by_role("link", name="Inside the team").click()
    expect(page.locator("#team-pareto .point").first).to_be_visible()
    page.locator("#flagged summary").first.click()
    expect(page.locator("#flagged details[open]")).to_contain_text("<b>Dredge</b> first.")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 375")
