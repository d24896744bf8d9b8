"""Times `mashq play` on a file that has gained one agent, and the front page after it.

python -m benchmarks.catch_up SUMMARIES.jsonl [--fields 20 500] [--rounds 4 16]

The earlier agents' scores are simulated. The newcomer really plays, against a mock endpoint.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import django
import numpy as np

os.environ |= {"DJANGO_SETTINGS_MODULE": "mashq.settings", "MASHQ_HOME": tempfile.mkdtemp()}

django.setup()

# ruff: noqa: E402
from django.test import Client

from benchmarks import endpoint
from benchmarks.ratings_worlds import World
from leaderboard.standings import cache
from mashq.database import prepare
from matches import scoring
from matches.models import Run, Scorecard, restamp
from roster.models import Agent
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.queue import scheduler
from tournaments.worker.foreground import play_to_end, require_finished

TASKS = 50


def write_file(folder, url, agents, rounds):
    keys = f'board = "b{folder.name}"\ntasks = "tasks.jsonl"\ndetector = "lexical"\n'
    keys += f"rounds = {rounds}\ntasks_per_match = {TASKS}\n"
    tables = (f'[[agents]]\nname = "a{n}"\nurl = "{url}"\nmodel = "0-{n}"\n' for n in range(agents))
    (path := folder / "file.toml").write_text(keys + "".join(tables))
    return path


def seed(path, agents, rounds):
    tournament, _ = set_up(TournamentFile.read(path), path.parent)
    board, rng = tournament.board, np.random.default_rng(0)
    measures = (
        World.random(agents, rng).play(rounds, TASKS, rng).reshape(rounds * agents, TASKS, -1)
    )
    runs = Run.objects.filter(job__tournament=tournament)
    Scorecard.objects.bulk_create(
        Scorecard(run=run, version=board.version, measures=scoring.pack(own))
        for run, own in zip(runs.order_by("round", "agent"), measures, strict=True)
    )
    scheduler.end_runs(board.id, runs, Run.State.DONE)
    tournament.jobs.update(state="done")
    Agent.objects.update(played=True)
    scheduler.finish_tournaments()
    return board


def cpu_seconds(function, *args):
    began = time.process_time()
    function(*args)
    return time.process_time() - began


def play(path):
    tournament, _ = set_up(TournamentFile.read(path), path.parent)
    play_to_end(tournament)
    require_finished(tournament)


def front_page(board):
    assert Client(HTTP_HOST="localhost").get(f"/boards/{board.slug}/").status_code == 200


def measure(summaries, url, agents, rounds):
    folder = Path(tempfile.mkdtemp(dir=os.environ["MASHQ_HOME"]))
    endpoint.write_tasks(summaries, folder / "tasks.jsonl", rounds * TASKS + 3)
    board = seed(write_file(folder, url, agents, rounds), agents, rounds)
    front_page(board)
    playing = cpu_seconds(play, write_file(folder, url, agents + 1, rounds))
    warm = cpu_seconds(front_page, board)
    cache.clear()
    restamp(board.id)
    return endpoint.take_tally(url)["calls"], playing, warm, cpu_seconds(front_page, board)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("summaries", type=Path)
    parser.add_argument("--fields", type=int, nargs="+", default=[20, 500])
    parser.add_argument("--rounds", type=int, nargs="+", default=[4, 16])
    args = parser.parse_args()
    prepare()
    print("| Agents before | Rounds | Calls | Playing, s | Next page, s | Page from cold, s |")
    print("|---|---|---|---|---|---|")
    with endpoint.serving(args.summaries) as url:
        measure(args.summaries, url, 2, 1)  # loads the modules and the detector
        for agents in args.fields:
            for rounds in args.rounds:
                calls, *seconds = measure(args.summaries, url, agents, rounds)
                cells = [agents, rounds, calls, *(f"{each:.2f}" for each in seconds)]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
