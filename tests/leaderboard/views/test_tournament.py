import html
import re

import pytest

from matches.models import Run, restamp
from roster.models import Agent
from tests.support.boards import add_round, make_board, make_tournament
from tests.support.pages import HTMX, LEAN, THOROUGH, text, trio
from tournaments.models import Tournament

pytestmark = pytest.mark.django_db


@pytest.fixture
def tournament():
    board = make_board()
    made = make_tournament(board, "Spring open", state="running")
    trio(board, tournament=made)
    return made


def test_the_crosstable_counts_its_own_rounds_at_the_visitors_weights(client, tournament):
    add_round(tournament.board, {"thorough": THOROUGH, "lean": LEAN})
    url = tournament.get_absolute_url()
    assert "1 thorough 1–0–0 1–0–0 2–0–0 100% 2 lean 0–0–1 1–0–0 1–0–1 50%" in text(client.get(url))
    assert "1 lean 1–0–0 1–0–0 2–0–0 100%" in text(client.get(url, {"beta": "0.03"}))


def test_progress_shows_before_any_standings(client, tournament):
    Run.objects.update(state="open", answered=1)
    restamp(tournament.board_id, tournament.rounds.values_list("id", flat=True))
    tournament.jobs.update(state="running", status="Downloading the model: 40%")
    for url in ("/", tournament.get_absolute_url()):
        response = client.get(url)
        assert "3 of 12 answers" in text(response)
        assert "lean 1 / 4 Downloading the model: 40%" in text(response)
        assert 'hx-trigger="every' in response.text


def test_the_panel_announces_new_results_and_empties_at_the_end(client, tournament):
    board, url = tournament.board, "/boards/news/progress/"
    assert "HX-Trigger" not in client.get(url, {"stamp": board.stamp}, headers=HTMX)
    restamp(board.id)
    assert "results-changed" in client.get(url, {"stamp": board.stamp}, headers=HTMX)["HX-Trigger"]
    Tournament.objects.update(state="finished")
    assert not text(client.get(url))
    ended = client.get(f"{tournament.get_absolute_url()}progress/", {"state": "running"})
    assert ended["HX-Refresh"] == "true"


def test_a_stalls_detail_is_for_the_owner_and_staff(
    client, admin_client, django_user_model, tournament
):
    tournament.jobs.filter(agent__name="lean").update(
        state="stalled", status="Its key was refused", detail="secret detail"
    )
    url = tournament.get_absolute_url()
    assert "Its key was refused" in client.get(url).text
    assert "secret detail" not in client.get(url).text
    user = django_user_model.objects.create_user("ann")
    client.force_login(user)
    assert "secret detail" not in client.get(url).text
    Agent.objects.filter(name="lean").update(owner=user)
    assert "secret detail" in client.get(url).text
    assert "secret detail" in admin_client.get(url).text


def test_practice_is_on_no_public_page(client, tournament):
    assert "Spring open news Running 3 1" in text(client.get("/tournaments/"))
    Tournament.objects.update(purpose="practice")
    for url in ("/", "/tournaments/", "/boards/news/progress/"):
        assert "Spring open" not in client.get(url).text
    for tail in ("", "progress/"):
        assert client.get(tournament.get_absolute_url() + tail).status_code == 404


def test_a_long_field_is_paged_with_the_stalled_first_and_totals_of_all(client):
    board = make_board()
    long = make_tournament(board, state="running")
    add_round(board, {f"agent-{n:02}": LEAN for n in range(30)}, tournament=long)
    long.jobs.filter(agent__name="agent-29").update(state="stalled")
    url = f"{long.get_absolute_url()}progress/"
    first, second = text(client.get(url)), text(client.get(url, {"entrants": 2}))
    assert "120 of 120 answers agent-29 4 / 4" in first
    assert "120 of 120 answers agent-24 4 / 4" in second
    assert "26–30 of 30 entrants" in second
    assert "and 24 more" in text(client.get("/boards/news/progress/"))


def test_a_cell_opens_only_this_tournaments_matches_and_links_keep_beta(client):
    board = make_board()
    first, second = make_tournament(board), make_tournament(board)
    trio(board, tournament=first), trio(board, tournament=second)
    page = html.unescape(client.get(second.get_absolute_url(), {"beta": 0.1}).text)
    cell = re.search(r'href="([^"]+)#matches"', page)[1]
    assert [match.round_name for match in client.get(cell).context["page"]] == ["2"]
    assert f"/as-of/{second.id}/?alpha=1&beta=0.1" in page
