import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from matches.detector_versions import DetectorSpec, detector_shipped
from matches.models import Answer, Board, Round, Run, Step
from matches.referee.steps import HandedIn, read_step
from roster.errors import Refused
from tests.support.judges import doubting, flags, marking
from tests.support.mock_endpoint import MockEndpoint, prompt_of
from tests.support.playing import number_in, play, run, standings, summariser, write_tournament
from tournaments import rescoring
from tournaments.models import Job, Tournament
from tournaments.rescoring import rescore

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
COMMAND = "rescore", "--board", "news", "--into", "again"
COSTS = "calls", "tokens", "reviews", "seconds", "usd", "answer_rate"


@pytest.fixture
def old(tmp_path):
    """A played board, whose agents' endpoint is gone. `shy` refuses some of its tasks."""

    def respond(body):
        refuses = body["model"] == "shy" and number_in(body) % 3 == 0
        return "I cannot help with that." if refuses else summariser(body)

    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("good", "sloppy", "shy")]
        play(write_tournament(tmp_path, agents, seed=1))
    return Board.objects.get()


def row_counts():
    return {model: model.objects.count() for model in apps.get_models()}


def test_the_same_detector_gives_the_same_standings(old):
    run(*COMMAND, "--detector", "lexical")
    new = Board.objects.get(slug="again")
    assert standings("again") == standings("news")
    assert (new.previous, new.closed, new.task_set) == (old, True, old.task_set)


def test_another_detector_changes_h_and_nothing_else(old, client):
    before = standings("news")
    with MockEndpoint(doubting("skippers want")) as mock:
        run(*COMMAND, *flags(mock))
    after, new = standings("again"), Board.objects.get(slug="again")
    assert standings("news") == before
    assert after["good"]["mean_h"] == after["sloppy"]["mean_h"] == pytest.approx(0.1)
    assert all(after[name][cost] == before[name][cost] for name in before for cost in COSTS)
    assert new.judge.model == "arbiter" and detector_shipped(new)

    answer = Answer.objects.filter(run__round__board=new, run__agent__name="good").first()
    assert (answer.h, [support for _, support, _ in answer.claims]) == (0.1, [0.9, 0.1])
    step = Step.objects.filter(run=answer.run, kind=HandedIn.kind).first()
    assert read_step(step.kind, step.data).verdict.h == 0.1
    pair = list(answer.run.round.runs.values_list("id", flat=True)[:2])
    for page in (reverse("match", args=[pair]), new.tournaments.get().get_absolute_url()):
        assert client.get(page).status_code == 200


def test_non_answers_stay_non_answers(old):
    Answer.objects.filter(run__agent__name="sloppy").update(valid=False, h=0, reason="Too late.")
    refused = Answer.objects.filter(valid=False)
    before = sorted(refused.values_list("reason", "h"))
    with MockEndpoint(marking(100)) as mock:
        run(*COMMAND, *flags(mock))
    assert (
        sorted(refused.filter(run__round__board__slug="again").values_list("reason", "h")) == before
    )
    assert len(set(before)) == 2
    assert not any("Mayor" in prompt_of(body) for body in mock.requests)


def test_lineups_and_missed_runs_are_kept_but_not_rounds_in_play(old):
    first, second = old.rounds.order_by("id")
    Round.objects.filter(id=second.id).update(over=False)
    first.runs.filter(agent__name="shy").update(state=Run.State.MISSED, measures=b"")
    Answer.objects.filter(run__state=Run.State.MISSED).delete()
    first.lineups = [list(first.runs.filter(state=Run.State.DONE).values_list("id", flat=True))]
    first.save()
    Tournament.objects.update(state=Tournament.State.RUNNING)
    Job.objects.update(state=Job.State.WAITING)

    made = rescore(old, "again", DetectorSpec("lexical"))
    round_, tournament = made.board.rounds.get(), made.board.tournaments.get()
    assert (made.rounds, made.rounds_in_play, made.answers) == (1, 1, 8)
    assert {round_.runs.get(id=id_).agent.name for id_ in round_.lineups[0]} == {"good", "sloppy"}
    assert round_.runs.get(agent__name="shy").state == Run.State.MISSED
    assert (tournament.state, tournament.rounds.get()) == (Tournament.State.FINISHED, round_)
    assert {job.state for job in tournament.jobs.all()} == {Job.State.DONE}


def test_a_failure_while_judging_or_writing_changes_nothing(old, monkeypatch):
    before = row_counts()
    with MockEndpoint(lambda body: marking(50)(body) if len(mock.requests) < 10 else "?") as mock:
        with pytest.raises(CommandError, match="gave no marks"):
            run(*COMMAND, *flags(mock))
        mock.respond = marking(50)
        monkeypatch.setattr(rescoring, "copy_tournaments", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*COMMAND, *flags(mock))
    assert row_counts() == before


def test_scoring_holds_no_transaction_so_the_name_may_be_taken_meanwhile(old):
    def advance(done, total):
        assert done <= total and not connection.in_atomic_block
        Board.objects.get_or_create(slug="again", task_set=old.task_set)

    with pytest.raises(Refused, match="already a board again"):
        rescore(old, "again", DetectorSpec("lexical"), advance=advance)


def test_what_cannot_be_scored_again_is_refused(old):
    def refused(cause, slug="again", detector="lexical"):
        with pytest.raises(Refused, match=cause):
            rescore(old, slug, DetectorSpec(detector))

    refused("already a board news", slug="news")
    refused("letters, digits", slug="two words")
    refused("not summaries", detector="reference")
    old.kind = "qa"
    refused("needs reference answers, which 8 of the tasks", detector="reference")
    old.rounds.update(over=False)
    refused("no finished round")
    old.imported = True
    refused("imported results")
