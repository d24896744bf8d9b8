import pytest
from django.core.management import CommandError

import mashq
from matches.models import Answer
from roster.models import Agent
from tests.support.mock_endpoint import MockEndpoint, completion
from tests.support.pages import text
from tests.support.playing import play, run, standings, summariser, write_tournament
from tests.support.submitting import signed_in
from tournaments.agents import entries

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def mock():
    with MockEndpoint(lambda body: completion(summariser(body), (100, 10))) as endpoint:
        yield endpoint


@pytest.fixture
def file(tmp_path, mock):
    def write(**prices):
        agents = [{"name": name, "url": mock.url} | prices for name in ("good", "sloppy")]
        return write_tournament(tmp_path, agents, cost="usd", budget=5)

    return write


def test_a_board_in_dollars_without_prices_says_so_and_has_a_way_out(file, mock, tmp_path, client):
    notes = []
    mashq.play(file(), notify=notes.append)
    assert "No price is known for good, sloppy, so the budget may not hold." in notes
    for flags in ([], ["--group-by", "prompt"]):
        assert "no standings in dollars" in " ".join(
            run("standings", "--board", "news", *flags).split()
        )
    with pytest.raises(CommandError, match="no standings in dollars"):
        run("publish", "--board", "news", tmp_path / "site")
    assert "No standings in dollars" in text(client.get("/"))

    mock.requests.clear()
    rows = play(file(input_price=1000, output_price=2000))
    assert [(row["rank"], row["usd"]) for row in rows.values()] == [(1, 0.12), (2, 0.12)]
    assert not mock.requests
    assert play(file(input_price=1, output_price=1))["good"]["usd"] == 0.12


def test_an_owner_who_states_prices_later_has_earlier_answers_priced(file):
    play(file())
    agent = Agent.objects.get(name="good")
    [endpoint] = agent.team
    endpoint.input_price, endpoint.output_price = 1000, 0
    entries.set_limits(agent, signed_in("owner").user, None, [endpoint])
    assert standings("news")["good"]["usd"] == pytest.approx(0.1)
    assert not Answer.objects.filter(run__agent=agent, usd=None).exists()
