"""The command and the API."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from matches.models import Board
from tests.support.boards import add_round, make_board, measures

pytestmark = pytest.mark.django_db
URL = "/api/v1/boards/news/standings"
NAMES = ["=1+1", "[red]x[/blue] :smile:", "a\x1b[2Jb", "a-rather-long-name/" * 5]


@pytest.fixture(autouse=True)
def board():
    runs = {name: measures(0.9 - i / 10, tokens=12_345) for i, name in enumerate(NAMES)}
    add_round(make_board(beta=0.02), runs)


def printed(*args):
    out = io.StringIO()
    call_command("standings", "--board", "news", *args, stdout=out)
    return out.getvalue()


@pytest.mark.parametrize("system", ["elo", "openskill"])
def test_the_command_and_the_api_give_one_object(client, system):
    reply = client.get(URL, {"alpha": "2", "system": system}).json()
    assert reply == json.loads(printed("--alpha", "2", "--system", system, "--format", "json"))
    assert (reply["board"], reply["alpha"], reply["beta"]) == ("news", 2, 0.02)
    assert [row["agent"] for row in reply["standings"]] == NAMES
    assert ("mu" in reply["standings"][0]) == (system == "openskill")


def test_the_table_fits_and_shows_names_as_text(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = printed()
    assert max(map(len, text.splitlines())) <= 80
    assert NAMES[1] in text
    assert "0.9000" in text
    assert not {"\x1b", "…"} & set(text)


def test_a_narrow_table_keeps_the_valid_column_if_an_answer_was_invalid(monkeypatch):
    monkeypatch.setenv("COLUMNS", "76")
    assert "Valid" not in printed()
    add_round(Board.objects.get(), {name: measures(0.5, valid=[1, 1, 1, 0]) for name in NAMES})
    assert "Valid" in printed()


def test_csv_cells_are_not_formulas():
    first, *others = csv.DictReader(io.StringIO(printed("--format", "csv", "--beta", "9")))
    assert (first["agent"], first["usd"], len(others)) == ("'=1+1", "", 3)
    assert float(first["mean_q"]) == pytest.approx(0.9 - 27)


@pytest.mark.parametrize(
    "query", ["beta=nan", "beta=-1", "alpha=1e400", "beta=x", "alpha=0&beta=0", "system=glicko"]
)
def test_bad_settings_are_refused_by_name(client, query):
    response = client.get(f"{URL}?{query}")
    assert response.status_code == 400
    assert query.partition("=")[0] in response.json()["detail"]


def test_an_unknown_board(client):
    assert client.get("/api/v1/boards/no%00ne/standings").status_code == 404
    with pytest.raises(CommandError, match="Boards: news"):
        call_command("standings", "--board", "none")
