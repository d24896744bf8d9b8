"""Builds boards with finished runs, without playing them."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from matches.cases import Verdict
from matches.detector_versions import DetectorSpec, version_for
from matches.models import Board, Round, Run, Task, TaskSet, restamp
from matches.runs import NewAnswer, store_answers, store_scores
from roster.models import Agent
from tournaments.models import Job


def measures(h, n=4, *, valid=1, calls=1, tokens=100, reviews=0, seconds=1, usd=np.nan):
    """A run's (n, 7) measures. Each argument is one number or one for each task."""
    columns = [h, valid, calls, tokens, reviews, seconds, usd]
    return np.column_stack([np.broadcast_to(np.asarray(c, float), n) for c in columns])


def make_board(slug="news", detector="", task_set=None, **rules):
    task_set = task_set or TaskSet.objects.create(slug=slug, public=True)
    board = Board.objects.create(slug=slug, task_set=task_set, **rules)
    spec = DetectorSpec(detector)
    board.rank_by(version_for(board, spec) if detector else board.versions.create())
    return board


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
    run = round_.runs.create(agent=agent, state=Run.State.DONE, answered=len(rows))
    answers, verdicts = [], {}
    for task, (h, valid, *costs, usd) in zip(tasks, rows.tolist(), strict=True):
        text, price = f"Answer of {name} to {task.key}.", None if np.isnan(usd) else usd
        answers.append(NewAnswer(run.id, task.id, text, "", *costs, price))
        verdicts[task.id] = Verdict(h, "" if valid else "It is invalid.")
    store_answers(answers)
    store_scores(round_.board.version, {run.id: verdicts})
    return run
