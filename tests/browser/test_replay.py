import re

import pytest
from playwright.sync_api import expect

from tests.support.replays import duel

pytestmark = pytest.mark.browser

CHART_ENDS = "document.getElementById('running-q').data?.[0].y.at(-1).toFixed(4) === '{}'"


def shows(page, step):
    expect(page.locator(".transport")).to_contain_text(f"Step {step} of 12")


@pytest.mark.parametrize("page", [{"viewport": {"width": 375, "height": 700}}], indirect=True)
def test_keys_step_and_the_step_outlives_a_new_beta(page):
    page.goto(duel(1))
    for _ in range(8):
        page.keyboard.press("ArrowRight")
    shows(page, 9)
    expect(page).to_have_url(re.compile("step=9"))
    expect(page.locator(".diff ins")).to_have_text("fell")
    expect(page.locator("#replay-status")).to_contain_text("Review scored")
    page.get_by_role("button", name="Heavy").click()
    expect(page.locator("#outcome")).to_contain_text("0.1")
    shows(page, 9)
    expect(page.locator("#running-q .scatterlayer .trace")).to_have_count(4)
    assert page.evaluate(CHART_ENDS.format("0.5000"))
    page.locator("#step-back").press("End")
    shows(page, 12)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_play_runs_to_the_end_and_stops(page):
    page.goto(f"{duel(1)}?step=11")
    page.get_by_role("button", name="Play").click()
    shows(page, 12)
    expect(page.locator("#step-play")).to_have_text("Play")


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_it_works_without_javascript(page):
    page.goto(f"{duel(1)}?beta=0.1")
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_url(re.compile(r"beta=0\.1&step=2#replay"))
    page.get_by_role("slider", name="Step").press("End")
    page.get_by_role("button", name="Go").click()
    shows(page, 12)
    expect(page.locator(".running tbody b")).to_have_text(["0.5000", "0.6000"])
