"""Files of tables, badges and link previews."""

import csv
import html
import io
import json
import re
from xml.etree import ElementTree

import pytest
from django.core.management import call_command

from leaderboard.views.sheets import OF_BOARD
from matches.models import Task
from tests.support.boards import make_board, make_tournament
from tests.support.pages import agent_id, change_agent, crowd, match_url, trio

pytestmark = pytest.mark.django_db
SETTING = {"alpha", "beta", "cost"}
NAME = '=1+1,"<b>é\x1b'


@pytest.fixture
def board():
    board = make_board()
    trio(board, tournament=make_tournament(board, "@Spring"))
    Task.objects.update(domain="sport")
    return board


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def badge(client, name, **query):
    response = client.get(f"/boards/news/agents/{agent_id(name)}/badge.svg", query)
    assert response["Content-Type"].startswith("image/svg+xml")
    return ElementTree.fromstring(response.text).get("aria-label")


def test_every_page_links_its_tables_in_both_formats(client, board):
    change_agent(board, "thorough", name=NAME)
    tabs = ["", "sensitivity/", "head-to-head/", "compare/", "breakdown/", "choose/"]
    pages = [f"/boards/news/{tab}" for tab in (*tabs, f"agents/{agent_id(NAME)}/")]
    pages += ["/tournaments/", board.tournaments.get().get_absolute_url()]
    for page in [*pages, match_url(board.rounds.get(), NAME, "lean")]:
        pattern = r'href="([^"]+)\.json(\?[^"]*)?"'
        links = re.findall(pattern, html.unescape(client.get(page, {"beta": 0.1}).text))
        assert links, page
        for path, query in links:
            plain = json.loads(client.get(f"{path}.json{query}").getvalue())
            sheet = csv_rows(client.get(f"{path}.csv{query}"))
            assert [row.keys() - SETTING for row in sheet] == [row.keys() for row in plain] != []
            assert not query or {row["beta"] for row in sheet} == {"0.1"}
            assert not any(cell.startswith(("=", "@")) for row in sheet for cell in row.values())


def test_a_file_has_every_row_at_the_visitors_setting(client):
    crowd(30, "news")
    response = client.get("/boards/news/standings.csv", {"beta": 1, "page": 2})
    shown = client.get("/api/v1/boards/news/standings", {"beta": 1}).json()["standings"]
    assert [row["agent"] for row in csv_rows(response)] == [row["agent"] for row in shown]
    assert response["Content-Disposition"] == 'attachment; filename="news-standings.csv"'


def test_records_follow_the_weights(client, board):
    for path in (
        "/boards/news/head-to-head",
        f"/tournaments/{board.tournaments.get().id}/crosstable",
    ):
        rows = json.loads(client.get(f"{path}.json", {"beta": 0.1}).getvalue())
        assert {"agent": "lean", "rival": "thorough", "wins": 1, "draws": 0, "losses": 0} in rows


@pytest.mark.parametrize("table", sorted(OF_BOARD.keys() - {"matches"}))
def test_an_empty_board_gives_empty_tables_and_a_bad_setting_a_reason(client, table):
    make_board()
    assert json.loads(client.get(f"/boards/news/{table}.json").getvalue()) == []
    assert client.get(f"/boards/news/{table}.csv", {"beta": "x"}).status_code == 400


def test_a_file_of_matches_is_of_one_agent(client, board):
    assert client.get("/boards/news/matches.csv").status_code == 400
    both = {"agent": agent_id("lean"), "rival": agent_id("weak")}
    (row,) = csv_rows(client.get("/boards/news/matches.csv", both))
    assert (row["agent"], row["rival_agent"], row["result"]) == ("lean", "weak", "win")


def test_control_characters_do_not_reach_a_terminal_in_csv(board):
    change_agent(board, "thorough", name=NAME)
    call_command("standings", board="news", format="csv", stdout=(out := io.StringIO()))
    assert next(csv.DictReader(io.StringIO(out.getvalue())))["agent"] == "'=1+1,\"<b>é\\x1b"


def test_a_badge_gives_the_rank_and_names_an_unusual_setting(client, board):
    assert badge(client, "lean") == "MAS-HQ news: #2 of 3"
    assert badge(client, "lean", beta=0.1) == "MAS-HQ news, β = 0.1: #1 of 3"
    change_agent(board, "lean", metered=False)
    change_agent(board, "weak", state="retired")
    assert badge(client, "lean").endswith("provisional")
    assert badge(client, "weak").endswith("retired")


def test_the_snippet_has_the_sites_public_address(client, board, settings):
    settings.SITE_URL, path = "https://arena.example", f"/boards/news/agents/{agent_id('lean')}/"
    assert f"(https://arena.example{path}badge.svg)" in client.get(path).text


def test_a_preview_names_the_leader_as_text(client, board):
    change_agent(board, "thorough", name=NAME)
    tags = dict(re.findall(r'property="og:(\w+)" content="([^"<]*)"', client.get("/").text))
    assert tags["title"] == "news: ranking"
    assert html.unescape(tags["description"]).startswith(f"{NAME} is first on news")
