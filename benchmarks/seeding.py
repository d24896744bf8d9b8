"""Fills MASHQ_HOME with a simulated round-robin board of any size.

python -m benchmarks.seeding large --agents 500 --rounds 8 --tasks 250 --answers
"""

import argparse
import os

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mashq.settings")
django.setup()

from django.db import connection, transaction  # noqa: E402
from django.db.models import Max  # noqa: E402
from django.utils import timezone  # noqa: E402

from benchmarks.ratings_worlds import World  # noqa: E402
from mashq.database import prepare  # noqa: E402
from matches import bulk, scoring  # noqa: E402
from matches.detector_versions import DetectorSpec, version_for  # noqa: E402
from matches.models import Answer, Board, Round, Run, Score, Scorecard, Task, TaskSet, restamp  # noqa: E402
from matches.runs import NewAnswer  # noqa: E402
from roster.models import Agent  # noqa: E402
from tournaments.models import Job, Tournament  # noqa: E402


@transaction.atomic
def seed(slug, measures, *, answers=False):
    """A board from (rounds, agents, tasks, 7) measures, with a tournament for each round.

    Standings need no rows of answers, which are most of the work.
    """
    task_set = TaskSet.objects.create(public=True, slug=slug)
    board = Board.objects.create(slug=slug, task_set=task_set, tasks_per_match=measures.shape[2])
    board.rank_by(version_for(board, DetectorSpec("lexical")))
    agents = Agent.objects.bulk_create(
        Agent(scope=slug, name=f"agent-{i:03}", model=f"model-{i // 3}", strategy="single")
        for i in range(measures.shape[1])
    )
    traits = scoring.pack(np.zeros((measures.shape[2], len(scoring.TRAITS))))
    for number, rows in enumerate(measures, 1):
        round_ = _add_round(board, number, measures.shape[2])
        tournament = round_.tournaments.get()
        jobs = Job.objects.bulk_create(
            Job(tournament=tournament, agent=a, state="done") for a in agents
        )
        runs = Run.objects.bulk_create(
            Run(round=round_, job=job, agent=job.agent, state="done", answered=rows.shape[1])
            for job in jobs
        )
        Scorecard.objects.bulk_create(
            Scorecard(run=run, version=board.version, measures=scoring.pack(own), traits=traits)
            for run, own in zip(runs, rows, strict=True)
        )
        if answers:
            _insert_answers(runs, rows, board.version.id)
    restamp(board.id)
    return board


def _add_round(board, number, length):
    tasks = Task.objects.bulk_create(
        Task(task_set=board.task_set, key=f"{number}-{i}", text=f"Passage {number}-{i}.")
        for i in range(length)
    )
    ids, now = [task.id for task in tasks], timezone.now()
    round_ = Round.objects.create(board=board, name=str(number), task_ids=ids, over=True)
    tournament = Tournament.objects.create(
        board=board, name=f"Week {number}", state="finished", deadline=now, finished=now
    )
    tournament.rounds.add(round_)
    return round_


def _insert_answers(runs, measures, version_id):
    first = (Answer.objects.aggregate(last=Max("id"))["last"] or 0) + 1
    places = [(run.id, task_id) for run in runs for task_id in run.round.task_ids]
    rows = measures.reshape(-1, len(scoring.FIELDS)).tolist()
    answers = (
        (*place, "An answer.", "", *row[2:]) for place, row in zip(places, rows, strict=True)
    )
    _insert(Answer, NewAnswer._fields, answers)
    ids = Answer.objects.filter(id__gte=first).order_by("id").values_list("id", flat=True)
    scores = [
        (id_, version_id, h, bool(valid), "", "[]", False)
        for id_, (h, valid, *_) in zip(ids, rows, strict=True)
    ]
    _insert(Score, ("answer_id", "version_id", *Score.FIELDS), scores)


def _insert(model, columns, rows):
    if connection.vendor != "postgresql":
        bulk.insert(model, columns, rows)
        return
    command = f"COPY {model._meta.db_table} ({', '.join(columns)}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(command) as copy:
        for row in rows:
            copy.write_row(row)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("slug")
    for name, default in (("agents", 100), ("rounds", 21), ("tasks", 100), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--answers", action="store_true", help="write a row for every answer")
    args = parser.parse_args()
    prepare()
    rng = np.random.default_rng(args.seed)
    measures = World.random(args.agents, rng).play(args.rounds, args.tasks, rng)
    seed(args.slug, measures, answers=args.answers)


if __name__ == "__main__":
    main()
