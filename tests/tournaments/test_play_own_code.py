"""A file that names the operator's own code."""

import asyncio
import re
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

import mashq
from matches.models import Run
from roster.models import Agent
from tests.support import submitting
from tests.support.experiments import write_experiment
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.playing import play, rows_of, run, summariser, write_tournament
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Spend
from tournaments.web import tokens
from tournaments.worker.loop import work

pytestmark = pytest.mark.django_db(transaction=True)
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_agent.py"
MINE = {"name": "mine", "strategy": "own_agent:answer"}


@pytest.fixture
def mock(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # so that sys.path is put back
    shutil.copy(EXAMPLE, tmp_path)
    with MockEndpoint(summariser) as mock:
        yield mock


def file(folder, mock, **keys):
    served = {"url": mock.url, "input_price": 100, "output_price": 100, "concurrency": 1}
    agents = [{"name": "plain"}, MINE]
    return write_tournament(folder, [served | each for each in agents], **{"rounds": 1} | keys)


def test_the_example_is_metered_and_replayed(tmp_path, mock, client):
    rows = play(file(tmp_path, mock))
    assert (rows["mine"]["calls"], rows["mine"]["answer_rate"], rows["mine"]["metered"]) == (
        2,
        1,
        True,
    )
    assert sum(each.tokens for each in Spend.objects.all()) == mock.tokens
    match = "-".join(map(str, Run.objects.order_by("id").values_list("id", flat=True)))
    page = client.get(f"/matches/{match}/?step=5").text
    assert "Its own code returned" in page and "beyond its calls" in page
    assert str(tmp_path) not in client.get(f"/boards/news/agents/{rows['mine']['agent_id']}/").text


def test_an_edit_makes_a_version_but_a_comment_or_a_move_does_not(tmp_path, mock):
    play(file(tmp_path, mock))
    calls, moved = len(mock.requests), tmp_path / "moved"
    moved.mkdir()
    (moved / EXAMPLE.name).write_text(f"# A note.\n{EXAMPLE.read_text()}")
    play(file(moved, mock))
    assert len(mock.requests) == calls
    (moved / EXAMPLE.name).write_text(EXAMPLE.read_text().replace("Correct anything", "Mend all"))
    assert play(file(moved, mock))["mine (v2)"]["calls"] == 2
    assert "Mend all" in str(mock.requests[-1])


def test_an_estimate_says_that_it_assumes_one_call_until_a_version_has_played(tmp_path, mock):
    first = run("play", file(tmp_path, mock), "--estimate")
    assert re.search(r"mine +4 ", first) and "assumes one call a task for mine." in first
    study = write_experiment(tmp_path, mock.url, [{"name": "plain"}, MINE], trials=1)
    assert "assumes one call a task for mine." in run("experiment", study, "--estimate")

    play(file(tmp_path, mock))
    further = run("play", file(tmp_path, mock, rounds=2), "--estimate")
    assert re.search(r"mine +8 ", further) and further.count("mine") == 1

    (tmp_path / EXAMPLE.name).write_text(f"{EXAMPLE.read_text()}EDITED = True")
    edited = run("play", file(tmp_path, mock), "--estimate")
    assert re.search(r"mine +8 ", edited) and "goes by an earlier version of mine" in edited


def test_play_says_why_tasks_got_no_answer(tmp_path, mock):
    (tmp_path / EXAMPLE.name).write_text("def answer(task, model): ...")
    mock.respond, notes = lambda body: error(400, "Not today.", code="content_filter"), []
    assert mashq.play(file(tmp_path, mock), notify=notes.append).failures == notes[-2:]
    assert (
        notes[-2]
        == "4 tasks of mine got no answer. Its own code returned NoneType, and not a string."
    )
    assert re.fullmatch("4 tasks of plain got no answer.*Not today.*", notes[-1])
    with pytest.raises(CommandError, match="with the failures above"):
        run("play", file(tmp_path, mock), "--strict")


def test_what_it_prints_stays_out_of_the_results(tmp_path, mock, capsys):
    (tmp_path / EXAMPLE.name).write_text("print('Loading.')\ndef answer(t, m): print('Thinking.')")
    call_command("play", file(tmp_path, mock), "--format", "json")
    printed = capsys.readouterr()
    assert set(rows_of(printed.out)) == {"plain", "mine"} and "Thinking." in printed.err


def test_its_calls_count_towards_the_budget_and_it_resumes(tmp_path, mock):
    with pytest.raises(CommandError, match="reached its budget"):
        play(file(tmp_path, mock, budget=0.15))
    assert play(file(tmp_path, mock, budget=10))["mine"]["answer_rate"] == 1
    assert len(mock.requests) == 4 * 3


def test_its_call_in_flight_when_play_is_stopped_is_in_the_ledger(tmp_path, mock):
    mock.respond = lambda body: asyncio.Event().wait()
    set_up(TournamentFile.read(file(tmp_path, mock)), tmp_path)
    work(until=lambda: len(mock.requests) == 2)
    assert Spend.objects.get(job__agent__name="mine").calls == 1


def test_no_submission_can_name_code(client):
    owner = submitting.signed_in("owner", is_staff=True)
    assert "valid choice" in submitting.refusal(owner, strategy="os:getcwd")
    found = {"name": "os:getcwd", "folder": "", "model": "m", "concurrency": 1}
    new = {"name": "mine", "endpoints": [{"url": submitting.ELSEWHERE, "model": "m"}]}
    new |= {"strategy": "os:getcwd", "options": {"digest": "", "options": {}, "found": found}}
    headers = {"Authorization": f"Bearer {tokens.issue(owner.user, 'test')}"}
    refused = client.post(
        "/api/v1/my/agents", new, content_type="application/json", headers=headers
    )
    assert "only the operator" in refused.text and not Agent.objects.exists()
