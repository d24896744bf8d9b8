import asyncio
import json
import re

import pytest
from django.core.management import CommandError
from django.urls import reverse

import mashq
from matches.models import Answer, Board, DetectorVersion, JudgeMarks, Run, Task
from matches.tasks.sets import set_withdrawn
from roster.models import Agent, Endpoint
from tests.support.judges import doubting, flags, marking
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of
from tests.support.pages import text
from tests.support.playing import (
    number_in,
    passage,
    play,
    run,
    standings,
    summariser,
    summary,
    write_tournament,
)
from tournaments.agents import status
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Job, Tournament
from tournaments.queue import limits
from tournaments.site import administration

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
A_DOLLAR_A_CALL = {"input_price": 10_000, "output_price": 0}


def judging(body):
    return completion(doubting("77 missing invoices")(body), (100, 10))


@pytest.fixture
def arbiter():
    with MockEndpoint(judging) as mock:
        yield mock


@pytest.fixture
def players():
    with MockEndpoint(summariser) as mock:
        yield mock


@pytest.fixture
def file(tmp_path, arbiter, players):
    def write(names=("good", "sloppy"), concurrency=8, **keys):
        agents = [{"name": name, "url": players.url} for name in names]
        judge = {"url": arbiter.url, "model": "arbiter", "concurrency": concurrency}
        keys = {"detector": "judge", "judge": judge | A_DOLLAR_A_CALL} | keys
        return write_tournament(tmp_path, agents, **keys)

    return write


def drawn(path):
    """Schedule the file, and return the numbers of its first round's passages."""
    tournament, _ = set_up(TournamentFile.read(path), path.parent)
    tasks = Task.objects.filter(id__in=tournament.rounds.earliest("id").task_ids)
    return [int(task.key[1:]) for task in tasks]


def test_its_calls_are_estimated_and_billed_to_the_tournament_alone(file, arbiter, admin_client):
    estimate = " ".join(run("play", file(), "--estimate").split())
    assert "The judge 16 " in estimate
    rows = play(file())
    assert limits.spent() == len(arbiter.requests) == 16
    assert (rows["good"]["calls"], rows["good"]["usd"]) == (1, None)
    assert status.totals(Agent.objects.get(name="good"))["calls"] == 8
    page = text(admin_client.get(Tournament.objects.get().get_absolute_url()))
    assert "Of that, the judge $16.00 16 calls" in page
    assert "arbiter judge $16.00 16" in text(admin_client.get("/manage/dashboard/"))
    assert "The judge 8 880 $8.00" in " ".join(run("play", file(rounds=3), "--estimate").split())


def test_it_keeps_to_the_budget_and_no_answer_is_paid_for_twice(file, arbiter):
    names = "good", "twin", "sloppy"
    with pytest.raises(CommandError, match=r"^Paused .* budget of \$5.00. Raise the budget and"):
        play(file(names, budget=5))
    assert len(arbiter.requests) == 5
    play(file(names, budget=100))
    play(file(names, board="again", tasks="news"))
    assert len(set(map(prompt_of, arbiter.requests))) == len(arbiter.requests)
    before = len(arbiter.requests)
    run("rescore", "--board", "news", "--into", "copy", *flags(arbiter))
    assert len(arbiter.requests) == before


def test_an_agents_cap_leaves_the_judge_out(file):
    drawn(file())
    Agent.objects.update(spending_cap=1)
    assert play(file())["good"]["tasks"] == 8


@pytest.mark.parametrize("rescoring", [False, True])
def test_it_fills_its_concurrency_and_no_more(file, arbiter, rescoring):
    full = asyncio.Event()

    async def respond(body):
        if arbiter.most_in_flight >= 48:
            full.set()
        await asyncio.wait_for(full.wait(), 20)
        return judging(body)

    arbiter.respond = respond
    if rescoring:
        play(file(rounds=8, detector="lexical", judge=None))
        run("rescore", "--board", "news", *flags(arbiter), "--judge-concurrency", 48)
    else:
        play(file(rounds=8, concurrency=48))
    assert (arbiter.most_in_flight, len(arbiter.requests)) == (48, 64)


def test_the_words_at_fault_are_marked_on_the_match_page(file, client):
    play(file(rounds=1))
    match = "-".join(str(each.id) for each in Run.objects.all())
    assert re.search("<mark[^>]*>77 missing invoices", client.get(f"/matches/{match}/").text)


@pytest.mark.parametrize("refusal", ["I would rather not.", 400])
def test_one_unmarked_answer_leaves_only_its_own_matches(file, arbiter, client, tmp_path, refusal):
    """The hard task pulls both careful agents down. The one that escapes it must gain nothing."""
    path = file(["good", "twin", "sloppy"], rounds=1, beta=0)
    hard = drawn(path)[0]

    def respond(body):
        if number_in(body) == hard and "Mayor" in prompt_of(body):
            return refusal if isinstance(refusal, str) else error(refusal, "Too long.")
        mark = 0 if number_in(body) == hard else 70 if "Mayor" in prompt_of(body) else 80
        return marking(mark)(body)

    arbiter.respond = respond
    rows = play(path)
    means = {name: (row["mean_h"], row["answer_rate"]) for name, row in rows.items()}
    assert means == {"good": (0.6, 1), "twin": (0.6, 1), "sloppy": (0.5, 1)}
    assert (rows["sloppy"]["wins"], rows["sloppy"]["losses"]) == (0, 2)

    good, sloppy = (Run.objects.get(agent__name=name) for name in ("good", "sloppy"))
    match = f"/matches/{good.id}-{sloppy.id}"
    page = text(client.get(f"{match}/?step=999"))
    assert all(each in page for each in ("good wins", "good: H 0.800", "No marks", "out 1 task"))
    assert "Non-answer" not in page
    assert "nan" not in page.split()
    tasks = client.get(f"/api/v1{match}/answers").json()["items"]
    assert [task["answers"][1]["h"] for task in tasks].count(None) == 1
    listed = client.get(f"/api/v1/boards/news/matches?agent={sloppy.agent_id}").json()["items"]
    assert {each["result"] for each in listed} == {"loss"}
    front = text(client.get("/boards/news/"))
    assert all(each in front for each in ("no marks to 1 answer.", "The judge is arbiter."))
    gate = mashq.compare("news", "sloppy", "good")
    assert (gate.tasks, gate.h_gap) == (3, pytest.approx(-0.1))

    (exported := tmp_path / "results.jsonl").write_text(run("export_results", "--board", "news"))
    run("import_results", exported, "--board", "audit")
    again = standings("audit", "--beta", 0)["sloppy"]
    assert (again["mean_h"], again["losses"]) == (0.5, 2)
    run("rescore", "--board", "news", "--detector", "lexical")
    assert standings("news", "--scores", "lexical")["sloppy"]["tasks"] == 4


def test_an_agent_whose_answers_get_no_marks_takes_no_tasks_from_the_others(file, arbiter):
    arbiter.respond = lambda body: "?" if "Mayor" in prompt_of(body) else judging(body)
    path = file(["good", "twin", "sloppy"], rounds=1)
    with pytest.raises(CommandError, match="sloppy is stalled: The judge gave no marks to 4 of"):
        play(path)
    assert standings("news")["good"]["tasks"] == 4
    arbiter.respond = judging
    assert play(path)["sloppy"]["mean_h"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda body: error(401), "The judge arbiter cannot be asked. The key was not accepted"),
        (lambda body: "9 out of 10", "gave no marks in 3 tries, even to a very simple answer"),
    ],
)
def test_a_judge_that_can_mark_nothing_is_named_plainly(
    file, arbiter, players, admin_client, admin_user, client, respond, cause
):
    arbiter.respond = respond
    with pytest.raises(CommandError, match=cause):
        play(file(rounds=1))
    url = Tournament.objects.get().get_absolute_url()
    assert cause in text(admin_client.get(url))
    assert "An admin must fix the judge" in text(client.get(url))
    assert "Error(" not in text(admin_client.get(url))

    arbiter.respond = judging
    administration.replace_judge_key(Board.objects.get(), admin_user, "sk-new")
    assert not Job.objects.filter(state="stalled").exists()
    assert play(file(rounds=1))["good"]["tasks"] == 4
    assert len(players.requests) == 8


def test_a_second_opinion_is_estimated_keeps_to_its_budget_and_skips_withdrawn_tasks(file, arbiter):
    play(file(detector="lexical", judge=None))
    set_withdrawn(task := Answer.objects.first().task, True)
    prices = "--judge-input-price", 10_000, "--judge-output-price", 0
    command = "rescore", "--board", "news", *flags(arbiter), *prices
    assert "The judge needs up to 16 calls, at $" in run(*command, "--estimate")
    with pytest.raises(CommandError, match="reached its budget"):
        run(*command, "--budget", 6)
    assert len(arbiter.requests) == 6
    run(*command)
    assert len(arbiter.requests) == 14
    assert int(task.key[1:]) not in set(map(number_in, arbiter.requests))


def test_a_second_opinion_that_runs_short_has_whole_runs_and_says_why_it_cannot_go_on(
    file, arbiter, admin_client
):
    play(file(rounds=1, detector="lexical", judge=None))
    page = "/manage/boards/news/detectors/"
    assert "See which ranks move" not in text(admin_client.get(page))
    prices = "--judge-input-price", 10_000, "--judge-output-price", 0
    with pytest.raises(CommandError, match="reached its budget"):
        run("rescore", "--board", "news", *flags(arbiter), *prices, "--budget", 6)
    version = DetectorVersion.objects.get(name="judge")
    assert version.scorecards.count() == 1
    act = reverse("act-on-detector", args=["news", version.id])
    said = text(admin_client.post(act, {"resume": "", "budget": 6}, follow=True))
    assert "Raise the budget first" in said


def test_the_score_command_gives_no_number_for_an_unmarked_answer(tmp_path, arbiter):
    arbiter.respond = lambda body: "?" if "Mayor" in prompt_of(body) else marking(80)(body)
    rows = ({"source": passage(1), "answer": summary(1, sloppy)} for sloppy in (False, True))
    (path := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    printed = run("score", path, *flags(arbiter)).splitlines()
    assert [json.loads(line)["h"] for line in printed] == [0.8, None]


@pytest.mark.parametrize(("budget", "calls"), [(None, 5), (3, 3)])
def test_an_upgrade_of_a_judge_is_paid_from_the_waiting_tournaments_budget(
    file, arbiter, players, budget, calls
):
    play(file(rounds=1))
    DetectorVersion.objects.update(version="old")
    JudgeMarks.objects.all().delete()
    arbiter.requests.clear()
    with pytest.raises(CommandError, match="mashq rescore --board news --budget"):
        play(file(rounds=1, seed=2, budget=budget))
    assert (len(arbiter.requests), len(players.requests)) == (calls, 8)
    with pytest.raises(CommandError, match="Tournament 2: it reached its budget"):
        play(file(rounds=1, seed=2, budget=10))
    assert len(arbiter.requests) == 10


def test_a_missing_key_is_named_though_the_file_leaves_the_judge_out(file):
    play(file(rounds=1))
    Endpoint.objects.filter(model="arbiter").update(key_env="UNSET_KEY")
    with pytest.raises(CommandError, match="UNSET_KEY is not set"):
        play(file(seed=2, judge=None))


def test_the_score_command_is_estimated_and_keeps_to_its_budget(tmp_path, arbiter):
    rows = [{"source": passage(n), "answer": summary(n, False)} for n in (1, *range(1, 40))]
    (path := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    prices = "--judge-input-price", 10_000, "--judge-output-price", 0
    said = run("score", path, *flags(arbiter), *prices, "--estimate")
    assert "40 answers to score. The judge needs about 39 calls, at $" in said
    with pytest.raises(CommandError, match="price of arbiter is unknown"):
        run("score", path, *flags(arbiter), "--budget", 5)
    assert not arbiter.requests

    kept, notes = [], []
    judge = {"url": arbiter.url, "model": "arbiter"} | A_DOLLAR_A_CALL
    with pytest.raises(mashq.Refused, match="budget after the first 6 of 40 answers"):
        mashq.score(rows, judge=judge, budget=5.5, each=kept.append, notify=notes.append)
    assert (len(arbiter.requests), [each.h for each in kept]) == (5, [0.9] * 6)
    assert notes[-1] == "The judge took 5 calls and 550 tokens, at $5.00."


def test_the_score_command_judges_no_failed_or_cut_off_call(tmp_path, arbiter):
    cells = [{"answer": "", "error": "HTTP 529"}, {"finish_reason": "length"}, {}]
    rows = ({"source": passage(n), "answer": summary(n, False)} | c for n, c in enumerate(cells))
    (path := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    printed = list(map(json.loads, run("score", path, *flags(arbiter)).splitlines()))
    assert [(row["h"], row["valid"], row["reason"]) for row in printed] == [
        (None, None, "The call failed: HTTP 529"),
        (0, False, "The answer was cut off at the token limit."),
        (0.9, True, ""),
    ]
    assert (len(arbiter.requests), printed[0]["error"]) == (1, "HTTP 529")
