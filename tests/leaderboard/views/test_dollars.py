"""With cost=usd, P is an agent's dollars over the most in its match."""

import csv
import json

import pytest

from leaderboard.views.boards import TABS
from matches.models import Board
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.experiments import results, write_experiment
from tests.support.mock_endpoint import MockEndpoint
from tests.support.pages import agent_id, figures, listed, match_url, text
from tests.support.playing import play, run, summariser, write_tournament

pytestmark = pytest.mark.django_db
API = "/api/v1/boards/news"
USD = {"cost": "usd", "beta": "0.1"}
RUNS = {
    "dear": measures(0.9, usd=0.089),
    "cheap": measures(0.85, usd=0.00089),
    "unpriced": measures(0.95),
}


@pytest.fixture
def round_():
    board = make_board()
    return add_round(board, RUNS, tournament=make_tournament(board))


def places(rows):
    return [(row["agent"], row["rank"], row["mean_p"]) for row in rows]


def test_the_page_the_api_the_command_and_the_past_agree(client, round_):
    expected = [("cheap", 1, pytest.approx(0.01)), ("dear", 2, 1), ("unpriced", None, None)]
    table = client.get(f"{API}/standings", USD).json()
    assert (table["cost"], places(table["standings"])) == ("usd", expected)
    assert table["standings"][2]["reason"] == "has no known price"
    assert table["standings"][0]["mean_q"] == pytest.approx(0.85 - 0.1 * 0.01)
    printed = run(
        "standings", "--board", "news", "--cost", "usd", "--beta", 0.1, "--format", "json"
    )
    assert json.loads(printed) == table
    past = client.get(f"{API}/standings", USD | {"as_of": round_.tournaments.get().id}).json()
    assert places(past["standings"]) == expected
    assert listed(client.get("/", USD)) == ["cheap", "dear", "unpriced"]
    assert listed(client.get("/", {"beta": 0.1})) == ["unpriced", "dear", "cheap"]
    row = next(csv.DictReader(client.get("/boards/news/standings.csv", USD).text.splitlines()))
    assert (row["beta"], row["cost"]) == ("0.1", "usd")


def test_a_board_may_start_on_dollars_and_the_chart_opens_on_them(client, round_):
    assert "Dollars" in figures(client.get("/"))["cost-quality"]["layout"]["xaxis"]["title"]["text"]
    Board.objects.update(cost="usd", beta=0.1)
    assert listed(client.get("/boards/news/"))[0] == "cheap"
    assert listed(client.get("/", {"cost": "mashq"}))[0] == "unpriced"
    assert client.get(f"{API}/standings", {"cost": "euro"}).status_code == 400


def test_every_page_follows_the_cost_and_hands_it_on(client, round_):
    paths = [f"/boards/news/{tab.path}" for tab in TABS] + [
        round_.tournaments.get().get_absolute_url()
    ]
    paths += [f"/boards/news/agents/{agent_id(name)}/" for name in RUNS]
    for path in paths:
        assert "beta=0.1&amp;cost=usd" in client.get(path, USD).text
    (even, _) = client.get(f"{API}/curves/sensitivity", USD).json()["leads"]
    assert even["high"] == pytest.approx(0.05 / 0.99)
    assert "flips at β = 0.0505" in text(client.get("/boards/news/compare/", USD))
    (match,) = client.get(f"{API}/matches", USD).json()["items"]
    assert match["own"]["agent"] == "cheap"


def test_a_match_in_dollars(client, round_):
    priced, unpriced = match_url(round_, "dear", "cheap"), match_url(round_, "dear", "unpriced")
    assert "cheap wins" in text(client.get(priced, USD))
    assert "Dollars 0.356 ÷ 0.356 1.0000" in text(client.get(priced, USD))
    assert "No result in dollars" in text(client.get(unpriced, USD))
    sides = client.get(f"/api/v1{unpriced[:-1]}", USD).json()["sides"]
    assert [(side["p"], side["winner"]) for side in sides] == [(1, False), (None, False)]


def test_a_match_of_three_is_played_by_those_with_a_price(client):
    round_ = add_round(make_board(), RUNS, together=True)
    rows = client.get(f"{API}/standings", USD).json()["standings"]
    assert [(row["agent"], row["wins"]) for row in rows] == [
        ("cheap", 1),
        ("dear", 0),
        ("unpriced", 0),
    ]
    assert "cheap wins" in text(client.get(match_url(round_, *RUNS), USD))


@pytest.mark.django_db(transaction=True)
def test_a_file_starts_a_board_on_dollars_and_its_replay_ends_on_the_result(client, tmp_path):
    with MockEndpoint(summariser) as mock:
        agents = [
            {
                "name": name,
                "url": mock.url,
                "model": "good",
                "input_price": price,
                "output_price": price,
            }
            for name, price in {"dear": 10, "cheap": 1}.items()
        ]
        rows = play(write_tournament(tmp_path, agents, cost="usd", rounds=1))
        study = results(write_experiment(tmp_path, mock.url, agents, cost="usd", beta=1))
    assert [(name, row["mean_p"]) for name, row in rows.items()] == [
        ("cheap", pytest.approx(0.1)),
        ("dear", 1),
    ]
    assert study["pairs"][0]["p_gap"] == pytest.approx(-0.9)
    url = match_url(Board.objects.get(slug="news").rounds.get(), "cheap", "dear")
    last = client.get(url).context["replay"]["last"]
    for step in (last - 1, last):
        scores = client.get(url, {"step": step}).context["replay"]["scores"]
        assert [side["p"] for side in scores] == pytest.approx([0.1, 1])
