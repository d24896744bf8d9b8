"""Builds boards with finished runs, without playing them."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from matches import scoring
from matches.models import Answer, Board, Round, Run, Task, TaskSet, restamp
from roster.models import Agent
from tournaments.models import Job


def measures(h, n=4, *, valid=1, calls=1, tokens=100, reviews=0, seconds=1, usd=np.nan):
    """A run's (n, 7) measures. Each argument is one number or one for each task."""
    columns = [h, valid, calls, tokens, reviews, seconds, usd]
    return np.column_stack([np.broadcast_to(np.asarray(c, float), n) for c in columns])


def make_board(slug="news", **rules):
    task_set = TaskSet.objects.create(slug=slug, public=True)
    return Board.objects.create(slug=slug, task_set=task_set, **rules)


def make_tournament(board, name="Tournament", state="finished"):
    deadline = timezone.now() + timedelta(days=1)
    finished = timezone.now() if state == "finished" else None
    return board.tournaments.create(name=name, state=state, deadline=deadline, finished=finished)


def add_round(board, runs, *, tournament=None, together=False, over=True):
    """Add a round from {agent name: measures}; `together` makes it one match of all."""
    name = str(board.rounds.count() + 1)
    tasks = Task.objects.bulk_create(
        Task(task_set=board.task_set, key=f"{name}-{i}", text=f"Passage {name}-{i}.")
        for i in range(len(next(iter(runs.values()))))
    )
    round_ = Round.objects.create(board=board, name=name, task_ids=[t.id for t in tasks], over=over)
    made = [_add_run(round_, tasks, agent, rows) for agent, rows in runs.items()]
    if together:
        round_.lineups = [[run.id for run in made]]
        round_.save()
    if tournament:
        tournament.rounds.add(round_)
        for run in made:
            run.job, _ = Job.objects.get_or_create(
                tournament=tournament, agent=run.agent, state="done"
            )
            run.save()
    restamp(board.id, [round_.id])
    board.refresh_from_db()
    return round_


def _add_run(round_, tasks, name, rows):
    agent, _ = Agent.objects.get_or_create(scope=round_.board.slug, name=name)
    run = round_.runs.create(
        agent=agent, state=Run.State.DONE, answered=len(rows), measures=scoring.pack(rows)
    )
    Answer.objects.bulk_create(
        Answer(
            run=run,
            task=task,
            text=f"Answer of {name} to {task.key}.",
            **dict(zip(scoring.FIELDS, [None if np.isnan(x) else x for x in row], strict=True)),
        )
        for task, row in zip(tasks, rows.tolist(), strict=True)
    )
    return run
