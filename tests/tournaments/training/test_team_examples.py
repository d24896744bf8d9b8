"""The example files for teams, and the open-ended task kind."""

import json
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError

from matches.cases import Brief
from matches.checks import fault
from matches.detectors.rubrics import PRESETS
from matches.models import Round, Task
from matches.tasks.prompts import task_for
from roster.models import Agent
from roster.strategies.compete.analyser import analyse
from tests.support import judges, teams
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import play, run
from tests.support.team_files import respond, write_tasks
from tournaments.files import tournament_file

EXAMPLES = Path(__file__).parents[3] / "examples"
ADVICE = (
    "I recommend against the plan as it stands, because the figures leave no room for a bad year. "
    "A smaller first step, reviewed after six months, would limit the main risk."
)
database = pytest.mark.django_db(transaction=True)


def cases(domain):
    rows = map(json.loads, (EXAMPLES / f"cases/{domain}.jsonl").read_text().splitlines())
    return [Brief("open", row["text"], row["question"], tuple(row["answers"])) for row in rows]


def copied(name, folder, url, changes=()):
    text = (EXAMPLES / name).read_text()
    for old, new in {"http://127.0.0.1:8080/v1": url, **dict(changes)}.items():
        text = text.replace(old, new)
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("domain", PRESETS)
def test_each_rubric_has_cases_that_find_their_specialists_and_valid_references(domain):
    assert {analyse(task_for(brief), teams.team()).domain for brief in cases(domain)} == {domain}
    assert {fault(brief, brief.answers[0]) for brief in cases(domain)} == {""}


def test_an_open_answer_is_neither_a_word_nor_the_case_again():
    brief = cases("finance")[0]
    assert "under 20 words" in fault(brief, "No.")
    assert "copied" in fault(brief, brief.source)


@database
def test_open_cases_are_marked_by_their_rubric_and_by_nothing_else(tmp_path):
    def serve(body):
        return judges.marking(80)(body) if body["model"] == "judge-1" else ADVICE

    shutil.copytree(EXAMPLES / "cases", tmp_path / "cases")
    with MockEndpoint(serve) as mock:
        with pytest.raises(CommandError, match="use 'judge', with a rubric"):
            play(copied("compete-cases.toml", tmp_path, mock.url, {'rubric = "finance"': ""}))
        rows = play(copied("compete-cases.toml", tmp_path, mock.url))
    assert [row["mean_h"] for row in rows.values()] == pytest.approx([0.8, 0.8])
    assert "the team's risk manager" in str(mock.requests)


@database
def test_the_experiment_plays_the_trained_team_on_unseen_tasks(tmp_path):
    write_tasks(tmp_path / "tasks.jsonl", range(8))
    small = {
        '"starter"': '"tasks.jsonl"\ndetector = "lexical"',
        "trials = 3": "trials = 1",
        "tasks_per_match = 10": "tasks_per_match = 2",
    }
    with MockEndpoint(respond) as mock:
        experiment = copied("compete-experiment.toml", tmp_path, mock.url, small)
        with pytest.raises(CommandError, match="Run train_team first"):
            run("experiment", experiment)
        run("train_team", copied("compete.toml", tmp_path, mock.url, small))
        results = json.loads(run("experiment", experiment, "--format", "json"))
    assert len({row["agent"] for row in results["agents"]}) == 15
    fitted = Agent.objects.get(name="team", version=2).options["fitted"]
    entrants = Agent.objects.filter(scope__startswith="experiment")
    assert all(agent.options["fitted"] == fitted for agent in entrants)

    def passages(rounds):
        ids = [task for round_ in rounds for task in round_.task_ids]
        return set(Task.objects.filter(id__in=ids).values_list("text", flat=True))

    trained = passages(Round.objects.filter(name="training"))
    assert len(trained) == 4 and trained.isdisjoint(passages(Round.objects.filter(name="1")))


def test_the_local_example_names_the_two_local_models():
    team = tournament_file.TournamentFile.read(EXAMPLES / "compete-local.toml").agents[-1].team
    assert [member.model.split("-")[1] for member in team] == ["135M", "360M"]
