import pytest
from django.core.management import CommandError
from django.urls import reverse

from matches import scoring
from matches.detector_versions import DetectorSpec, outdated
from matches.models import Board, DetectorVersion, Round, Run, Score, Scorecard, Step, restamp
from tests.support.judges import doubting, flags, marking
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import text
from tests.support.playing import number_in, play, run, standings, summariser, write_tournament
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Job, Tournament
from tournaments.scheduling import rescoring
from tournaments.scheduling.progress import progress_of
from tournaments.worker import rescoring_runner
from tournaments.worker.foreground import play_to_end
from tournaments.worker.loop import work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
RESCORE = "rescore", "--board", "news"
COSTS = "calls", "tokens", "reviews", "seconds", "usd"
NAMES = "good", "sloppy", "shy"


@pytest.fixture
def agents():
    """Their endpoint. The calls of `shy` fail on some tasks."""

    def respond(body):
        fails = body["model"] == "shy" and (number_in(body) or 1) % 3 == 0
        return error(400, "No.") if fails else summariser(body)

    with MockEndpoint(respond) as mock:
        yield mock


@pytest.fixture
def file(tmp_path, agents):
    entrants = [{"name": name, "url": agents.url} for name in NAMES]
    return lambda **keys: write_tournament(tmp_path, entrants, **{"seed": 1} | keys)


@pytest.fixture
def board(file, agents):
    play(file())
    agents.requests.clear()
    return Board.objects.get()


def age(board):
    """Make its scores those of an earlier version, which rejected every answer of `good`."""
    DetectorVersion.objects.update(version="old")
    Score.objects.filter(answer__run__agent__name="good").update(h=0, valid=False, reason="A copy.")
    for card in Scorecard.objects.filter(run__agent__name="good"):
        measures = scoring.unpack(card.measures).copy()
        measures[:, [scoring.H, scoring.VALID]] = 0
        card.measures = scoring.pack(measures)
        card.save()
    restamp(board.id, board.rounds.values_list("id", flat=True))


def test_an_outdated_board_reprints_its_old_scores(board, file, agents, client):
    age(board)
    assert play(file())["good"]["mean_h"] == 0
    assert "Closed" not in text(client.get("/boards/news/"))
    assert (agents.requests, DetectorVersion.objects.count()) == ([], 1)


def test_the_command_upgrades_in_place_and_permanent_links_keep_the_old_scores(board, agents):
    today, first = standings("news"), board.tournaments.get().id
    age(board)
    then = standings("news", "--as-of", first)
    assert "for 24 answers, and ranks by them" in run(*RESCORE)
    assert standings("news") == today
    assert standings("news", "--as-of", first) == then != today
    assert agents.requests == []
    assert not outdated(Board.objects.get())


@pytest.mark.parametrize("by_a_worker", [False, True])
def test_a_board_is_upgraded_before_it_plays_again(board, file, agents, by_a_worker):
    age(board)
    path = file(seed=2, rounds=1)
    if by_a_worker:
        tournament, _ = set_up(TournamentFile.read(path), path.parent)
        work(until=Tournament.objects.filter(id=tournament.id, state="finished").exists)
    rows = play(path)
    assert (rows["good"]["tasks"], rows["good"]["answer_rate"], rows["good"]["rank"]) == (12, 1, 1)
    assert len(set(map(number_in, agents.requests)) - {None}) == 4
    assert Scorecard.objects.filter(version__version="old").count() == 6


def test_a_run_in_play_has_its_saved_answers_scored_by_the_new_version(board, file, agents):
    age(board)
    half = Run.objects.filter(agent__name="good").last()
    half.answers.all().delete()
    half.scorecards.all().delete()
    for step in Step.objects.filter(run=half, kind="answer"):
        step.data["verdict"]["reason"] = "A copy."
        step.save()
    Run.objects.filter(id=half.id).update(state="open")
    Job.objects.filter(id=half.job_id).update(state="waiting")
    Tournament.objects.update(state="running")
    assert play(file())["good"]["answer_rate"] == 1
    assert agents.requests == []


def test_a_second_opinion_changes_h_and_leaves_the_board_as_it_was(board, client):
    before = standings("news")
    with MockEndpoint(doubting("skippers want")) as mock:
        run(*RESCORE, *flags(mock))
    second = standings("news", "--scores", "judge")
    assert standings("news") == before
    assert second["good"]["mean_h"] == second["sloppy"]["mean_h"] == pytest.approx(0.1)
    for figure in (*COSTS, "answer_rate"):
        assert all(second[name][figure] == before[name][figure] for name in NAMES)
    assert before["shy"]["answer_rate"] < 1
    pair = list(Round.objects.first().runs.values_list("id", flat=True)[:2])
    page = reverse("match", args=[pair])
    assert "Handed in: H 0.100" in text(client.get(page, {"scores": "judge", "step": 2}))
    assert "H 0.100" not in text(client.get(page, {"step": 2}))
    assert client.get(page, {"scores": "hhem"}).status_code == 404


def test_the_leaders_can_be_scored_first_and_the_rest_adopted_later(board, file):
    best = list(standings("news"))[:2]
    with MockEndpoint(marking(50)) as mock:
        run(*RESCORE, *flags(mock), "--leaders", 2)
        assert sorted(standings("news", "--scores", "judge")) == sorted(best)
        run(*RESCORE, *flags(mock), "--adopt")
    assert play(file())["good"]["mean_h"] == 0.5
    assert standings("news", "--scores", "lexical")["good"]["mean_h"] != 0.5


def test_an_interrupted_rescoring_goes_on_where_it_stopped(board, monkeypatch):
    age(board)
    monkeypatch.setattr(rescoring_runner, "ANSWERS_AT_ONCE", 1)
    tournament = rescoring.start(board, DetectorSpec("lexical"), adopt=True)
    with monkeypatch.context() as broken:
        parts = rescoring_runner._parts
        broken.setattr(rescoring_runner, "_parts", lambda *args: [*parts(*args)[:2], (0, [0], 1)])
        play_to_end(tournament)
    now = progress_of(tournament)
    assert (now.answered, now.total, standings("news")["good"]["mean_h"]) == (8, 24, 0)
    run(*RESCORE)
    assert Tournament.objects.filter(purpose="rescoring").get().state == "finished"
    assert standings("news")["good"]["rank"] == 1


def test_a_copy_takes_the_new_scores_and_the_rounds_that_are_over(board, client):
    assert "ranks by them" in run(*RESCORE, "--into", "again", "--detector", "lexical")
    new = Board.objects.get(slug="again")
    assert standings("again") == standings("news")
    assert (new.previous, new.closed, new.hidden) == (board, True, False)
    copied = new.tournaments.get(purpose="rated")
    assert "good" in text(client.get(copied.get_absolute_url()))

    first, second = board.rounds.order_by("id")
    Round.objects.filter(id=second.id).update(over=False)
    first.lineups = [list(first.runs.exclude(agent__name="shy").values_list("id", flat=True))]
    first.save()
    run(*RESCORE, "--into", "part", "--detector", "lexical")
    round_ = Round.objects.get(board__slug="part")
    assert {round_.runs.get(id=id_).agent.name for id_ in round_.lineups[0]} == {"good", "sloppy"}


def test_what_cannot_be_scored_again_is_refused(board):
    def refused(cause, *more):
        with pytest.raises(CommandError, match=cause):
            run(*RESCORE, *more)

    refused("already a board news", "--into", "news")
    refused("letters, digits", "--into", "two words")
    refused("not summaries", "--detector", "reference")
    refused("at least 2", "--leaders", 1)
    refused("budget must be", "--budget", "nan")
    Board.objects.update(kind="qa")
    refused("needs reference answers, which 8 of the tasks", "--detector", "reference")
    Round.objects.update(over=False)
    refused("no finished round", "--into", "again")
    Board.objects.update(imported=True)
    refused("imported results")
    assert (Board.objects.count(), DetectorVersion.objects.count()) == (1, 1)
