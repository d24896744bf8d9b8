"""How far a board's detector agrees with the people who labelled its sample."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from math import comb

import numpy as np

from matches.detectors.validation import Bools, Figure, auroc, figure, proportion, resamples
from matches.models import Answer, Board, DetectorVersion
from matches.referee.run import SUPPORTED
from matches.referee.task_result import UNMARKED
from tournaments.models import Label
from tournaments.review.labels import labels_of
from tournaments.review.samples import sample_of

FEWEST_FOR_AUROC = 10
"""With fewer answers of either label, resampling them understates the interval."""


@dataclass(frozen=True, slots=True)
class Share:
    """`count` out of `total`, with the 95% interval of that share."""

    count: int
    total: int
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Figures:
    """One detector against the labels. It passes an answer whose H is at least 0.5."""

    agreement: Share
    caught: Share | None
    """Of the answers labelled unfaithful, those that it failed."""
    passed: Share | None
    """Of the answers labelled faithful, those that it passed."""
    auroc: Figure | None


@dataclass(frozen=True, slots=True)
class DetectorAgreement:
    detector: str
    version: str
    ranks_board: bool
    figures: Figures


@dataclass(frozen=True, slots=True)
class DrawFacts:
    seed: int
    size: int
    population: int
    at: datetime


@dataclass(frozen=True, slots=True)
class Agreement:
    """A review so far. Each sampled answer is unlabelled, disputed, undecided or counted."""

    sampled: int
    unlabelled: int
    disputed: int
    undecided: int
    """Its reviewers could not tell, or were evenly split."""
    counted: int
    reviewers: int
    labels: int
    imported_labels: int
    reviewer_pairs: int
    """The times that two reviewers decided on the same answer."""
    agreeing_pairs: int
    draws: list[DrawFacts]
    detectors: list[DetectorAgreement]
    """Each version that scored a counted answer, starting with the one that ranks the board."""


def has_review(board: Board) -> bool:
    return Label.objects.filter(sampled__draw__board=board).exists()


def agreement(board: Board) -> Agreement:
    """Set the majority's label for each sampled answer against the detectors' own scores."""
    sample = dict(sample_of(board).values_list("answer", "answer__dispute"))
    labels = list(
        labels_of(board).values_list("sampled__answer", "reviewer", "faithful", "imported")
    )
    votes = defaultdict[int, Counter[bool | None]](Counter)
    for answer_id, _, faithful, _ in labels:
        votes[answer_id][faithful] += 1
    kept = {id_: count for id_, count in votes.items() if not sample.get(id_)}
    decided = {id_: n[True] > n[False] for id_, n in kept.items() if n[True] != n[False]}
    versions = board.versions.select_related("judge").order_by("-id")
    own = Board.objects.values_list("ranked_by", flat=True).get(id=board.id)
    return Agreement(
        sampled=len(sample),
        unlabelled=len(sample) - len(votes),
        disputed=len(votes) - len(kept),
        undecided=len(kept) - len(decided),
        counted=len(decided),
        reviewers=len({reviewer for _, reviewer, _, _ in labels}),
        labels=len(labels),
        imported_labels=sum(imported for *_, imported in labels),
        reviewer_pairs=sum(comb(n[True] + n[False], 2) for n in kept.values()),
        agreeing_pairs=sum(comb(n[True], 2) + comb(n[False], 2) for n in kept.values()),
        draws=[DrawFacts(d.seed, d.size, d.population, d.at) for d in board.draws.order_by("id")],
        detectors=[
            DetectorAgreement(str(each), each.version, each.id == own, figures(scored))
            for each in sorted(versions, key=lambda each: each.id != own)
            if (scored := _scored(each, decided))
        ],
    )


def _scored(
    version: DetectorVersion, decided: dict[int, bool]
) -> tuple[tuple[float, bool, str], ...]:
    answers = Answer.objects.scored(version.id).filter(sampled__draw__board=version.board_id)
    rows = answers.exclude(task__in=version.skipped.all()).exclude(reason=UNMARKED).order_by("id")
    return tuple(
        (h, decided[id_], passage or str(task))
        for id_, h, passage, task in rows.values_list("id", "h", "task__text_digest", "task")
        if id_ in decided
    )


@lru_cache(maxsize=32)
def figures(scored: tuple[tuple[float, bool, str], ...]) -> Figures:
    """Measure answers given as (H, whether it is labelled faithful, the name of its passage)."""
    scores, labels, passages = (np.array(column) for column in zip(*scored, strict=True))
    agreed, draws = (scores >= SUPPORTED) == labels, resamples(list(passages))

    def share(among: Bools) -> Share:
        found = proportion(agreed, among, draws)
        return Share(int(agreed[among].sum()), int(among.sum()), found.value, found.low, found.high)

    separation = None
    if min(labels.sum(), (~labels).sum()) >= FEWEST_FOR_AUROC:
        separation = figure(auroc(scores, labels), [auroc(scores[i], labels[i]) for i in draws])
    return Figures(
        agreement=share(np.ones_like(labels)),
        caught=None if labels.all() else share(~labels),
        passed=share(labels) if labels.any() else None,
        auroc=separation,
    )
