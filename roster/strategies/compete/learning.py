"""From judged drafts, and from tasks played in both modes, to a team's fitted state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from roster.calibration import calibration_error
from roster.strategies.compete import predictor
from roster.strategies.compete.analyser import analyse, level, mode_at, mode_features
from roster.strategies.compete.fitted import (
    PRIORS,
    ArmRecord,
    Fitted,
    TrainingReport,
)
from roster.strategies.compete.fitting import Example, fit, held_out
from roster.strategies.compete.options import TeamOptions
from roster.strategies.compete.probing import Probe
from roster.strategies.compete.router import ANY_ROLE, arm, tier
from roster.strategies.seat import Task

TIE = 0.02
"""Two modes whose H differs by no more are told apart by their cost."""


@dataclass(frozen=True, slots=True)
class Probed:
    task: Task
    drafts: Sequence[tuple[Probe, float]]
    """Each draft comes with its H."""


@dataclass(frozen=True, slots=True)
class ModeScore:
    h: float
    cost: float


@dataclass(frozen=True, slots=True)
class Duel:
    task: Task
    competitive: ModeScore
    collaborative: ModeScore

    @property
    def competing_won(self) -> bool:
        gap = self.competitive.h - self.collaborative.h
        return gap > 0 if abs(gap) > TIE else self.competitive.cost <= self.collaborative.cost


def learn_members(probed: Sequence[Probed], options: TeamOptions, members: int) -> Fitted:
    """Fit every model but the mode selector, each on the held-out outputs of the one before."""
    tasks = [
        Example(n, analyse(each.task, options).features, _lost_by_cheapest(each))
        for n, each in enumerate(probed)
    ]
    difficulty = held_out(tasks, PRIORS.difficulty)
    drafts = [(n, probe, h) for n, each in enumerate(probed) for probe, h in each.drafts]
    quality = [
        Example(
            n, predictor.features(probed[n].task, p.text, tier(p.member, members), difficulty[n]), h
        )
        for n, p, h in drafts
    ]
    own = _to_calibrate(drafts, held_out(quality, PRIORS.quality))
    shown = _to_calibrate(drafts, [probe.shown for _, probe, _ in drafts])
    report = TrainingReport(
        tasks=len(probed),
        drafts=len(drafts),
        difficulty_error=round(fmean(abs(difficulty[t.task] - t.target) for t in tasks), 4),
        calibration_error=round(_held_out_error(own), 4),
    )
    return Fitted(
        difficulty=fit(tasks, PRIORS.difficulty),
        quality=fit(quality, PRIORS.quality),
        own_calibration=fit(own, PRIORS.own_calibration),
        detector_calibration=fit(shown, PRIORS.detector_calibration),
        records=_records(drafts, difficulty),
        report=report,
    )


def learn_modes(duels: Sequence[Duel], options: TeamOptions) -> Fitted:
    """Fit the mode selector, and add it to what the team has already learnt."""
    analyses = [analyse(duel.task, options) for duel in duels]
    examples = [
        Example(n, mode_features(analysis.features, analysis.difficulty), duel.competing_won)
        for n, (duel, analysis) in enumerate(zip(duels, analyses, strict=True))
    ]
    chosen = map(mode_at, held_out(examples, PRIORS.competitive))
    right = [(m == "competitive") == d.competing_won for m, d in zip(chosen, duels, strict=True)]
    won = fmean(duel.competing_won for duel in duels)
    figures = {
        "mode_tasks": len(duels),
        "mode_accuracy": round(fmean(right), 4),
        "mode_majority": round(max(won, 1 - won), 4),
    }
    known = options.knowledge
    weights, report = fit(examples, PRIORS.competitive), known.report.model_copy(update=figures)
    return known.model_copy(update={"competitive": weights, "report": report})


def _lost_by_cheapest(probed: Probed) -> float:
    return 1 - fmean(h for probe, h in probed.drafts if probe.member == 0)


def _to_calibrate(
    drafts: Sequence[tuple[int, Probe, float]], qualities: Sequence[float | None]
) -> list[Example]:
    return [
        Example(n, predictor.calibration_features(quality, probe.text), h)
        for (n, probe, h), quality in zip(drafts, qualities, strict=True)
        if quality is not None
    ]


def _held_out_error(examples: Sequence[Example]) -> float:
    predicted = held_out(examples, PRIORS.own_calibration)
    return calibration_error(predicted, [each.target for each in examples])


def _records(
    drafts: Sequence[tuple[int, Probe, float]], difficulty: Sequence[float]
) -> dict[str, ArmRecord]:
    scores = defaultdict(list)
    for n, probe, h in drafts:
        for role in (probe.role, ANY_ROLE):
            scores[arm(level(difficulty[n]), role, probe.member)].append(h)
    return {name: record_of(hs) for name, hs in sorted(scores.items())}


def record_of(scores: Sequence[float]) -> ArmRecord:
    """Scores that vary less than coin flips of the same mean count as that many more flips.

    One imagined flip is mixed into their variance, so that a few alike are not taken as proof.
    """
    mean, count = fmean(scores), len(scores)
    flip = mean * (1 - mean)
    variance = (sum((h - mean) ** 2 for h in scores) + flip) / count
    flips = count * max(flip / variance, 1) if variance else count
    return ArmRecord(good=round(flips * mean, 4), bad=round(flips * (1 - mean), 4))
