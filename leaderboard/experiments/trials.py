"""Reads an experiment's finished runs."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.results import Ints
from matches import scoring
from matches.models import DetectorVersion, Score
from matches.referee.task_result import UNMARKED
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
    first = detector == design.detector
    runs = design.finished_runs().scored() if first else design.second_scores()
    versions = DetectorVersion.objects.filter(board__slug__in=design.boards, name=detector)
    tasks = experiment.task_set.tasks.filter(withdrawn=True).values_list("id", flat=True)
    withdrawn = [*tasks, *versions.exclude(skipped=None).values_list("skipped", flat=True)]
    # Every setting is measured on the same tasks, so one unmarked answer takes its task from all.
    unmarked = Score.objects.filter(version__in=versions, valid=False, reason=UNMARKED)
    withdrawn += unmarked.values_list("answer__task", flat=True)
    where = ("round__board__slug", "agent__name", "round__name")
    rows = runs.values_list(*where, "id", "round__task_ids", "measures", "estimated")
    trials: Trials = defaultdict(dict)
    for board, agent, trial, run_id, ids, stored, estimated in rows.iterator():
        if (kept := np.isin(ids, withdrawn, invert=True)).any():
            run = TrialRun(run_id, np.array(ids)[kept], scoring.unpack(stored)[kept], estimated)
            trials[Place(board=board, agent=agent)][int(trial)] = run
    return dict(trials)
