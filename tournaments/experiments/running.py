"""Plays the parts of an experiment in turn, within one budget."""

from django.db.models import QuerySet
from django.utils import timezone

from matches.detector_versions import DetectorSpec, outdated
from matches.models import Board, Purpose
from roster.errors import Refused
from roster.wording import dollars
from tournaments.experiments.file import ExperimentFile
from tournaments.models import Experiment, Tournament
from tournaments.queue import limits
from tournaments.scheduling import controls, rescoring
from tournaments.worker import foreground
from tournaments.worker.foreground import AGAIN, Show, play_to_end, stalls


def unfinished(experiment: Experiment) -> QuerySet[Tournament]:
    live = _parts(experiment).filter(purpose=Purpose.EXPERIMENT, state__in=Tournament.LIVE)
    return live.select_related("board__task_set").order_by("id")


def _parts(experiment: Experiment) -> QuerySet[Tournament]:
    return Tournament.objects.filter(board__slug__in=experiment.design.boards)


def play(spec: ExperimentFile, experiment: Experiment, show: Show) -> dict[str, str]:
    """Play each part in turn, and return the `stalls`. One holds up only its own agent's parts."""
    stalled: dict[str, str] = {}
    parts = list(unfinished(experiment))
    # New trials are scored by today's detector version, so all that they are compared with must be.
    played = _parts(experiment).filter(purpose=Purpose.EXPERIMENT, state=Tournament.State.FINISHED)
    for part in played if parts else ():
        if upgrade := rescoring.upgrade(part):
            play_to_end(upgrade, show)
            foreground.require_finished(upgrade)
    for number, part in enumerate(parts, 1):
        left = None if spec.budget is None else spec.budget - _spent(experiment)
        if left is not None and left <= 0:
            break
        if part.jobs.filter(agent__name__in=stalled).exists():
            continue
        budget = None if left is None else left + limits.spent(job__tournament=part)
        controls.restart(part, spec.time_allowed, budget)
        part.name = f"Part {number} of {len(parts)}: {part}"
        try:
            play_to_end(part, show)
        finally:  # no deadline may pass while the part waits for its next turn
            live = unfinished(experiment).filter(id=part.id)
            live.update(state=Tournament.State.PAUSED, paused=timezone.now())
        stalled |= stalls(part, waits_for_rival=False)
    return stalled


def score_again(spec: ExperimentFile, experiment: Experiment, show: Show) -> None:
    """Put all its runs on one version of its detector, and score them with the second detector."""
    design = experiment.design
    boards = Board.objects.filter(slug__in=design.boards).order_by("id")
    if len({board.detector_version for board in boards}) > 1:
        for board in filter(outdated, boards):
            _rescore(
                spec,
                experiment,
                rescoring.start(board, DetectorSpec.of(board.version), adopt=True),
                show,
            )
    if design.second_detector:
        unscored = design.finished_runs().exclude(id__in=design.second_scores().values("id"))
        for board in boards.filter(id__in=unscored.values("round__board")):
            _rescore(
                spec, experiment, rescoring.start(board, spec.choice(design.second_detector)), show
            )


def _rescore(spec: ExperimentFile, experiment: Experiment, part: Tournament, show: Show) -> None:
    if spec.budget is not None and part.scored_by and part.scored_by.judge:
        left = spec.budget - _spent(experiment) + limits.spent(job__tournament=part)
        controls.restart(part, rescoring.TIME_ALLOWED, left)
    play_to_end(part, show)
    foreground.require_finished(part)


def require_finished(spec: ExperimentFile, experiment: Experiment, stalled: dict[str, str]) -> None:
    if unfinished(experiment).exists():
        lines = list(stalled.values())
        if spec.budget is not None and _spent(experiment) >= spec.budget:
            lines.append(f"It has spent its budget of {dollars(spec.budget)}. Raise it to go on.")
        raise Refused("\n".join([*lines, f"It is unfinished. {AGAIN}"]))


def _spent(experiment: Experiment) -> float:
    return limits.spent(job__tournament__in=_parts(experiment))
