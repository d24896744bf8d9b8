import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.standings import skill
from leaderboard.views import methods
from leaderboard.views.boards import TABS
from leaderboard.views.table import COLUMNS, COSTS
from matches.models import TaskSet
from tests.support import playing
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.pages import (
    HTMX,
    LEAN,
    THOROUGH,
    agent_id,
    change_agent,
    crowd,
    figures,
    listed,
    text,
    trio,
)

pytestmark = pytest.mark.django_db
URL = "/boards/news/"
OPTIONAL_TABS = ("breakdown", "variants", "detectors", "review", "corrections")
TAB_URLS = [URL + tab.path for tab in TABS if tab.name not in OPTIONAL_TABS]


def test_a_site_without_boards_says_what_to_do(client):
    assert "mashq up --demo" in text(client.get("/"))
    assert "No boards yet" in text(client.get("/boards/"))
    assert "No tournaments yet" in text(client.get("/tournaments/"))


def test_home_prefers_an_open_board_with_results(client):
    trio()
    trio(make_board("old", closed=True))
    make_board("empty")
    trio(make_board("experiment", hidden=True))
    assert client.get("/").context["board"].slug == "news"
    assert [b.slug for b in client.get("/boards/").context["page"]] == ["news", "old", "empty"]


@pytest.mark.parametrize("url", TAB_URLS)
def test_every_tab_serves_an_empty_board_and_extreme_weights(client, url):
    board = make_board()
    assert "No standings yet" in text(client.get(url))
    trio(board)
    for query in ("alpha=0&beta=1", "beta=0", "alpha=1e6&beta=1e-300", "alpha=1e-300&beta=1e6"):
        response = client.get(f"{url}?{query}")
        assert response.status_code == 200
        assert ("Ranks the board" if "detectors" in url else "thorough") in text(response)


def test_the_order_follows_beta(client):
    trio()
    assert listed(client.get(URL, {"beta": "0.019"})) == ["thorough", "lean", "weak"]
    response = client.get(URL, {"beta": "0,021"})
    assert listed(response) == ["lean", "thorough", "weak"]
    assert "on factuality alone it would be number 2" in text(response)


def test_a_row_shows_each_measure(client):
    trio()
    assert "0.860 0.900 4.00 100% $4.00 4 400 3 4.00 4.00 = 2–0–0" in text(client.get(URL))
    assert "100% unknown 1 150 0 1.00 1.00" in text(client.get(URL))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("beta=nan", "beta must be a number"),
        ("beta=-1", "beta must be a number"),
        ("alpha=1e99", "alpha must be a number"),
        ("alpha=0&beta=0", "cannot both be 0"),
        ("sort=owner", "sort must be one of"),
        ("axis=%00", "axis must be one of"),
    ],
)
def test_a_bad_setting_is_refused_in_place(client, query, cause):
    trio()
    page, fragment = client.get(f"{URL}?{query}"), client.get(f"{URL}?{query}", headers=HTMX)
    assert (page.status_code, fragment.status_code) == (400, 400)
    assert cause in text(page) and cause in text(fragment)
    assert listed(page) == ["thorough", "lean", "weak"]
    assert fragment["HX-Retarget"] == "#problem"


def test_htmx_gets_a_fragment_and_a_clean_address(client):
    trio()
    response = client.get("/?beta=0,10&q=&show=", headers=HTMX)
    assert "<html" not in response.text
    assert response["HX-Push-Url"] == f"{URL}?alpha=1&beta=0.1"
    assert "HX-Request" in response["Vary"]
    assert "HX-Push-Url" not in client.get(URL, headers=HTMX | {"HX-Trigger": "slider"})


def test_an_agent_that_fails_everything_is_never_first_by_cost_nor_on_the_frontier(client):
    failing = measures(0, valid=0, calls=0, tokens=0, seconds=0)
    add_round(make_board(), {"failing": failing, "thorough": THOROUGH, "lean": LEAN})
    for column in COSTS:
        for sign in ("", "-"):
            assert listed(client.get(URL, {"sort": sign + column.field}))[-1] == "failing"
    assert listed(client.get(URL, {"show": "frontier"})) == ["thorough", "lean"]


def test_every_column_sorts_both_ways(client):
    trio()
    sorts = [sign + column.field for column in COLUMNS for sign in ("", "-")]
    orders = {sort: listed(client.get(URL, {"sort": sort})) for sort in sorts}
    assert all(sorted(order) == ["lean", "thorough", "weak"] for order in orders.values())
    assert orders["-tokens"] == ["thorough", "weak", "lean"]
    assert orders["usd"] == ["lean", "thorough", "weak"]


def test_search_filter_and_paging(client):
    board = crowd(30, "news")
    change_agent(board, "agent-007", strategy="best-of-n")
    pages = [listed(client.get(URL, {"sort": "agent", "page": n})) for n in (1, 2)]
    assert pages[0] + pages[1] == [f"agent-{i:03}" for i in range(30)]
    assert listed(client.get(URL, {"q": "AGENT 012"})) == ["agent-012"]
    assert listed(client.get(URL, {"strategy": "best-of-n"})) == ["agent-007"]
    assert "No agent fits" in text(client.get(URL, {"q": "nobody"}))


def test_provisional_and_retired_agents(client):
    board = trio()
    change_agent(board, "thorough", metered=False)
    change_agent(board, "weak", state="retired")
    response = client.get(URL)
    assert listed(response) == ["lean", "thorough"]
    assert "Provisional Self-reported has self-reported costs" in text(response)
    assert listed(client.get(URL, {"unverified": 1, "retired": 1})) == ["thorough", "lean", "weak"]


def test_groups_that_never_met_are_shown_apart(client):
    add_round(trio(), {"a": THOROUGH, "b": LEAN})
    response = client.get(URL, {"sort": "agent"})
    assert listed(response) == ["lean", "thorough", "weak", "a", "b"]
    assert "Group 2" in text(response)
    assert "from 0 to 0.02 a " in text(client.get(f"{URL}sensitivity/", {"group": 2}))


def test_openskill_is_shown_or_awaited(client, monkeypatch):
    trio()
    response = client.get(URL, {"system": "openskill"})
    best = response.context["leader"]
    assert f"{best.mu:.1f} ± {best.sigma:.1f}" in text(response)
    monkeypatch.setattr(skill, "skills", lambda *args: None)
    waiting = client.get(URL, {"system": "openskill", "beta": 0.1})
    assert "being worked out" in text(waiting) and "load delay" in waiting.text


def test_boards_carry_their_marks_and_credit(client):
    trio(make_board(imported=True, closed=True))
    TaskSet.objects.update(credit="Fictional and model-written.")
    for url in (URL, "/boards/"):
        shown = text(client.get(url))
        assert "Imported Closed" in shown and "Fictional and model-written." in shown


@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (2, 0.1), (1, 10), (0, 1)])
def test_q_is_the_same_along_each_equal_q_line(client, alpha, beta):
    trio()
    data = figures(client.get(URL, {"alpha": alpha, "beta": beta, "axis": "p"}))["cost-quality"][
        "data"
    ]
    (lines,) = (trace for trace in data if trace.get("name") == "Equal Q")
    q = [alpha * h - beta * p for p, h in zip(lines["x"], lines["y"], strict=True) if p is not None]
    assert q[::2] == pytest.approx(q[1::2])
    assert len(set(q[::2])) > 1


def test_the_chart_joins_the_frontier_and_one_models_strategies(client):
    board = trio()
    change_agent(board, "weak", model="m")
    change_agent(board, "thorough", model="m")
    data = figures(client.get(URL, {"axis": "tokens"}))["cost-quality"]["data"]
    assert [t["x"] for t in data if t["mode"] == "lines" and t["x"]] == [
        [150, 400, None],
        [100, 400],
    ]
    assert "1 left out: cost unknown" in text(client.get(URL, {"axis": "usd"}))


def test_sensitivity_says_who_leads_where(client):
    trio()
    response = client.get(f"{URL}sensitivity/", {"beta": "0.1"})
    assert "from 0 to 0.02 thorough β/α above 0.02 lean Your setting" in text(response)
    ranks = {t["name"]: t["y"] for t in figures(response)["rank-sweep"]["data"]}
    assert (ranks["lean"][0], ranks["lean"][-1]) == (2, 1)


def test_head_to_head_shows_a_window(client):
    crowd(14, "news")
    context = client.get(f"{URL}head-to-head/", {"columns": 2, "beta": 0}).context
    assert [rival["number"] for rival in context["columns"]] == [13, 14]
    assert len(context["lines"]) == 12
    assert [cell["text"] for cell in context["lines"][0]["cells"]] == ["1–0–0", "1–0–0"]


def test_compare_names_the_flip_and_corrects_for_several_rivals(client):
    trio()
    shown = text(client.get(f"{URL}compare/", {"alpha": 2}))
    assert "The winner flips at β = 0.04: above that, lean wins" in shown
    assert "Bonferroni" not in shown
    both = text(client.get(f"{URL}compare/", {"rival": [agent_id("lean"), agent_id("weak")]}))
    assert "97.5% interval" in both and "Bonferroni" in both
    assert client.get(f"{URL}compare/", {"rival": "nobody"}).status_code == 400


def test_choose_for_me(client):
    trio()
    shown = text(client.get(f"{URL}choose/", {"budget": 20, "volume": "10,000"}))
    assert "Choose lean" in shown and "$10.00 a month" in shown
    assert "lean thorough Over budget $4.62 6.50 $30.00" in shown
    assert "No agent fits" in text(client.get(f"{URL}choose/", {"latency": 0.5}))
    assert client.get(f"{URL}choose/", {"budget": "-1"}).status_code == 400


def test_plotly_is_loaded_only_beside_charts(client):
    trio()
    assert ["plotly" in client.get(url).text for url in TAB_URLS] == [
        bool(figures(client.get(url))) for url in TAB_URLS
    ]


def test_queries_do_not_grow_with_the_board(client):
    def queries(board):
        tournament = make_tournament(board, state="running")
        tournament.rounds.set(board.rounds.all())
        runs = list(board.rounds.first().runs.all())
        for run in runs:
            tournament.jobs.create(agent=run.agent)
        urls = [f"/boards/{board}/{tab.path}" for tab in TABS]
        urls += [f"/boards/{board}/agents/{runs[0].agent_id}/", tournament.get_absolute_url()]
        urls += [f"/matches/{runs[0].id}-{runs[1].id}/", "/", "/boards/", "/tournaments/"]
        with CaptureQueriesContext(connection) as made:
            assert {client.get(url).status_code for url in urls} == {200}
        return len(made)

    # Both are close enough at the top for the Compare page to list tasks that the leader lost.
    assert queries(crowd(12, "small", rounds=2)) == queries(crowd(30, "large", rounds=4))


def test_methods_shows_each_detectors_measured_figures(client, monkeypatch):
    answers = {"mean_auroc": {"value": 0.75, "low": 0.7, "high": 0.8}, "sets": {"news": {}}}
    systems = {"qa": {"spearman": 0.66, "error": 0.09, "systems": 12, "documents": 40}}
    reports = {"mine": {"answers": answers, "systems": systems}}
    monkeypatch.setattr(methods.accuracy, "reports", lambda: reports)
    shown = text(client.get("/methods/"))
    assert "mine, Questions 0.66 0.09 12 40" in shown
    assert "mine: mean AUROC 0.75 (0.70 to 0.80) over news." in shown
    assert "Why β = 0.1 is a preset" in shown


def test_account_and_error_pages_share_the_frame(client):
    for url, status in (("/accounts/login/", 200), ("/boards/missing/", 404)):
        response = client.get(url)
        assert (response.status_code, "site.css" in response.text) == (status, True)


@pytest.mark.parametrize("bad", ["axis=x", "alpha=-1", "sort=x&show=x"])
def test_a_bad_parameter_leaves_a_good_beta(client, db, bad):
    trio()
    response = client.get(f"/boards/news/?beta=0.1&{bad}")
    assert (response.status_code, listed(response)[0]) == (400, "lean")


def test_where_every_agent_forfeits_nobody_leads(client):
    add_round(make_board(), {name: measures(0, valid=0) for name in ("mute", "dumb")})
    page, printed = client.get(URL), playing.run("standings", "--board", "news")
    assert "Nobody leads" in text(page)
    assert "Nobody leads" in printed
    assert not any(
        words in page.text + printed
        for words in ("sure lead:", "is first", "lead of mute", "lead of dumb")
    )


def test_an_agent_with_no_recorded_cost_is_not_drawn_as_free(client):
    unknown = dict.fromkeys(("calls", "tokens", "seconds"), float("nan"))
    add_round(trio(), {"logged": measures(1, **unknown), "noted": measures(0.5, **unknown)})
    response = client.get(URL, {"axis": "p", "show": "frontier"})
    assert listed(response) == ["thorough", "lean"]
    assert "2 left out: cost unknown" in text(response)
