import math
import re
import time
from itertools import combinations

import pytest
from playwright.sync_api import expect

from leaderboard.views.boards import TABS
from matches import scoring
from matches.cases import Verdict
from matches.models import Run, Scorecard
from matches.runs import store_scores
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.pages import LEAN, THOROUGH, agent_id, change_agent, crowd, match_url, trio
from tournaments.models import Tournament

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark"}
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
FIRST_IN_CHART = """name => document.getElementById("cost-quality").data
    ?.find(trace => trace.text?.[0] === "1").hovertext[0].includes(name)"""


def names(page):
    return page.locator(".standings tbody th a")


def boxes(page, selector):
    script = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    return page.locator(selector).evaluate_all(script)


def overlap(a, b):
    across = a["left"] < b["right"] and b["left"] < a["right"]
    return across and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_dragging_beta_flips_a_pair_and_back_restores_it(page):
    trio()
    page.goto("/")
    page.wait_for_function(FIRST_IN_CHART, arg="thorough")
    (track,) = boxes(page, "#slider")
    middle = track["top"] + track["height"] / 2
    page.mouse.move(track["left"] + 0.4 * track["width"], middle)
    page.mouse.down()
    page.mouse.move(track["left"] + 0.55 * track["width"], middle, steps=6)
    expect(names(page)).to_have_text(["lean", "thorough", "weak"])
    page.wait_for_function(FIRST_IN_CHART, arg="lean")
    page.mouse.up()
    expect(page).to_have_url(f"/boards/news/?alpha=1&beta={page.input_value('#beta')}")
    page.go_back()
    expect(names(page)).to_have_text(["thorough", "lean", "weak"])
    expect(page.locator("#beta")).to_have_value("0.01")


def test_presets_typing_sorting_and_search_share_one_address(page, faults):
    trio()
    page.goto("/boards/news/")
    page.get_by_role("button", name="Heavy").click()
    expect(page.locator("#leader")).to_have_text("lean")
    page.click("#sort-tokens")
    expect(names(page)).to_have_text(["lean", "weak", "thorough"])
    page.locator("#search").press_sequentially("ea", delay=200)
    expect(names(page)).to_have_text(["lean", "weak"])
    expect(page.locator("#search")).to_be_focused()
    page.fill("#beta", "-1")
    page.keyboard.press("Tab")
    expect(page.locator("#problem")).to_contain_text("beta must be a number")
    assert "400" in faults.pop()
    page.fill("#beta", "0,001")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/boards/news/?alpha=1&beta=0.001&sort=tokens&q=ea")
    expect(page.locator("#problem")).to_be_empty()
    expect(page.locator("#slider")).to_have_value("-3")
    page.get_by_role("link", name="Compare").click()
    expect(page).to_have_url("/boards/news/compare/?alpha=1&beta=0.001")


def test_a_name_stays_text_in_the_chart_and_a_click_opens_its_agent(page):
    name = '<a href="/x">&amp;%{y}</a>'
    change_agent(trio(), "thorough", name=name)
    page.goto("/")
    expect(page.locator(".annotation-text").first).to_have_text(name)
    page.locator(".point").last.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(name)
    page.locator(".point").last.click(force=True)
    expect(page).to_have_url(re.compile(f"/agents/{agent_id(name)}/"))
    expect(page.locator("h1")).to_have_text(name)


def test_standings_appear_by_themselves(page):
    board = make_board()
    tournament = make_tournament(board, state="running")
    page.goto("/")
    expect(page.get_by_text("No standings yet")).to_be_visible()
    trio(board, tournament=tournament)
    Tournament.objects.update(state="finished")
    expect(names(page)).to_have_text(["thorough", "lean", "weak"])
    expect(page.locator(".point")).to_have_count(2)  # those with a price
    expect(page.locator("#progress")).to_be_hidden()


def test_progress_appears_by_itself_keeps_the_focus_and_says_when_it_is_stale(page, faults):
    board = trio()
    page.goto("/")
    make_tournament(board, state="running")
    page.locator("#progress-tournament").focus()
    with page.expect_response(re.compile("/progress/")):
        page.evaluate("document.getElementById('progress').dataset.old = 1")
    expect(page.locator("#progress:not([data-old]) #progress-tournament")).to_be_focused()
    page.context.set_offline(True)
    expect(page.locator("#progress .offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#progress .offline")).to_be_hidden()
    faults.clear()


@pytest.mark.parametrize("latency", [0, 0.12])
def test_a_typed_beta_and_the_click_after_it_both_take_effect(page, latency):
    trio()
    page.goto("/boards/news/")
    page.route(re.compile("beta="), lambda route: time.sleep(latency) or route.continue_())
    for beta, target, address in [
        ("0.1", "#axis-tokens", "/?alpha=1&beta=0.1&axis=tokens"),
        ("0.2", "#sort-mean_h", "/?alpha=1&beta=0.2&axis=tokens&sort=-mean_h"),
        ("0.3", "#tabs >> text=Compare", "/compare/?alpha=1&beta=0.3"),
    ]:
        page.fill("#beta", beta)
        page.click(target, delay=80)
        expect(page).to_have_url(f"/boards/news{address}")
        expect(page.locator("#beta")).to_have_value(beta)


@pytest.mark.parametrize("page", [DESKTOP, PHONE], indirect=True, ids=["desktop", "phone"])
def test_the_view_stays_where_it_is_through_a_change(page):
    crowd(30)
    page.goto("/")
    expect(page.locator(".point")).to_have_count(30)
    for target, chosen in {
        "#axis-tokens": "#axis-tokens[aria-current]",
        "#sort-mean_h": "[aria-sort] #sort-mean_h",
    }.items():
        page.locator(target).evaluate(
            "each => each.scrollIntoView({block: 'center', inline: 'center'})"
        )
        before = boxes(page, target)
        page.click(target)
        expect(page.locator(chosen)).to_be_visible()
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        assert boxes(page, target)[0] == pytest.approx(before[0], abs=30)


def test_moving_the_slider_by_keys_is_one_step_back(page):
    trio()
    page.goto("/boards/news/")
    for _ in range(3):
        page.locator("#slider").press("ArrowRight")
        expect(page).to_have_url(f"/boards/news/?alpha=1&beta={page.input_value('#beta')}")
    page.go_back()
    expect(page).to_have_url("/boards/news/")


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_the_controls_work_without_javascript(page):
    trio()
    page.goto("/")
    page.get_by_role("button", name="Heavy").click()
    expect(names(page)).to_have_text(["lean", "thorough", "weak"])
    page.fill("#beta", "0.001")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["thorough", "lean", "weak"])


@pytest.mark.parametrize("page", [DESKTOP, PHONE], indirect=True, ids=["desktop", "dark phone"])
def test_a_hundred_agents_stay_readable(page):
    crowd(100)
    page.goto("/")
    expect(page.locator(".point")).to_have_count(100)
    labels = boxes(page, ".annotation-text")
    assert len(labels) >= 3
    assert not any(overlap(a, b) for a, b in combinations(labels, 2))
    ink = page.evaluate("getComputedStyle(document.body).color")
    expect(page.locator(".annotation-text").first).to_have_css("fill", ink)
    assert fits(page)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("26–50 of 100")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_every_page_fits_a_phone(page):
    board = make_board()
    tournament = make_tournament(board, state="running")
    match = match_url(trio(board, tournament=tournament).rounds.get(), "lean", "weak")
    agent = f"/boards/news/agents/{agent_id('lean')}/"
    change_agent(board, "lean", name="x" * 100)
    urls = [f"/boards/news/{tab.path}" for tab in TABS] + [agent, match, "/boards/", "/methods/"]
    for url in [*urls, "/tournaments/", tournament.get_absolute_url(), "/accounts/signup/"]:
        assert page.goto(url).ok
        expect(page.locator(".chart:not(.js-plotly-plot)")).to_have_count(0)
        assert fits(page), url


@pytest.mark.parametrize("page", [DESKTOP], indirect=True)
def test_long_names_fit_on_a_laptop_and_every_column_is_one_click_away(page):
    long, board = "claude-sonnet-4-thinking-20250514", make_board()
    round_ = add_round(board, {long: THOROUGH, "lean": LEAN})
    traits = scoring.pack([[120, 0.2, 1, 1, 1]] * 4)
    Scorecard.objects.filter(run__round=round_).update(traits=traits)
    page.goto("/")
    assert names(page).first.evaluate("name => name.getClientRects().length") == 1
    assert page.locator("#standings .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(page.locator("#sort-p95_seconds")).to_have_count(0)
    page.get_by_label("All columns").check()
    page.click("#sort-p95_seconds")
    expect(names(page)).to_have_text(["lean", long])
    expect(page.get_by_label("All columns")).to_be_checked()


def test_a_board_with_no_costs_has_no_negative_ticks_and_dollars_have_a_way_back(page):
    unknown = dict.fromkeys(("calls", "tokens", "seconds"), math.nan)
    add_round(make_board(), {"a": measures(1, **unknown), "b": measures(0, **unknown)})
    page.goto("/")
    page.wait_for_function(FIRST_IN_CHART, arg="a")
    assert not any("−" in tick for tick in page.locator(".xtick, .ytick").all_text_contents())
    page.select_option("#cost", "usd")
    expect(page.get_by_role("heading", name="No standings in dollars")).to_be_visible()
    page.get_by_role("link", name="Rank by compute").click()
    expect(names(page)).to_have_text(["a", "b"])
    expect(page.locator("#cost option:checked")).to_have_text("Compute")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_a_long_name_leaves_its_figures_in_view(page):
    board = make_board()
    add_round(board, {"claude-3-7-sonnet-thinking-20250219": THOROUGH, "lean": LEAN})
    change_agent(board, "lean", prompt_name="short")
    runs = {run.id: run.round.task_ids for run in Run.objects.all()}
    verdicts = {run: dict.fromkeys(tasks, Verdict(0.5)) for run, tasks in runs.items()}
    store_scores(board.versions.create(name="other"), verdicts)
    figures = {
        "": "#sort-mean_h",
        "variants/": "td a:text('0.900')",
        "detectors/": "#moves td:nth-child(4)",
    }
    for path, figure in figures.items():
        page.goto(f"/boards/news/{path}")
        assert boxes(page, figure)[-1]["right"] < PHONE["viewport"]["width"] - 16
        assert boxes(page, "#results tbody th")[-1]["width"] > 110
