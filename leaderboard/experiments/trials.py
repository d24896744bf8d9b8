"""Reads an experiment's finished runs."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.results import Ints
from matches import scoring
from matches.models import Board
from matches.scoring import Floats
from tournaments.experiments.design import Place
from tournaments.models import Experiment


@dataclass(frozen=True, slots=True)
class TrialRun:
    id: int
    tasks: Ints
    measures: Floats  # (tasks, 7)
    estimated: bool


Trials = dict[Place, dict[int, TrialRun]]
"""Each place's runs, by the number of their trial."""


def load_trials(experiment: Experiment, detector: str) -> Trials:
    """Read the runs as one of the experiment's detectors scores them, less withdrawn tasks."""
    design = experiment.design
    runs, measures = design.finished_runs(), "measures"
    if detector != design.detector:
        runs = runs.filter(second_scores__detector=design.second_version)
        measures = "second_scores__measures"
    boards = Board.objects.filter(slug__in=design.boards)
    withdrawn = list({task for board in boards for task in board.withdrawn_tasks()})
    where = ("round__board__slug", "agent__name", "round__name")
    rows = runs.values_list(*where, "id", "round__task_ids", measures, "estimated")
    trials: Trials = defaultdict(dict)
    for board, agent, trial, run_id, tasks, stored, estimated in rows.iterator():
        if (kept := np.isin(tasks, withdrawn, invert=True)).any():
            run = TrialRun(run_id, np.array(tasks)[kept], scoring.unpack(stored)[kept], estimated)
            trials[Place(board=board, agent=agent)][int(trial)] = run
    return dict(trials)
