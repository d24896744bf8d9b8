"""Refits a detector's coefficients, on the fitting documents and model families alone.

    python -m scripts.fit_detector DATA --detector NAME [--cache FILE] [--share 0.5]

`multilingual` is fitted on the same English answers as the others. New coefficients are a new
detector version: measure it with `benchmarks.detector_accuracy`.
"""

import argparse
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.progress import track
from scipy.optimize import minimize
from scipy.special import logit

from matches import detectors
from matches.detectors.faithfulness import FITTED, Coefficients, length_allowance
from matches.statements.splitting import split_statements
from scripts.inference_cache import remember_inferences
from scripts.labelled import JUDGED, Row, read_labelled

RIDGE = 0.3


class Plan(NamedTuple):
    judged: float
    """The weight of the judge's answers. They reword so much that they hide what new words mean."""
    usual: float
    """The support given to the median statement of a faithful answer."""
    marked: float
    """The share of unfaithful answers in which some statement gets a support under 0.5."""


PLANS = {
    "default": Plan(3, 0.99, 0.6),
    "multilingual": Plan(1, 0.99, 0.5),
    "lexical": Plan(0.15, 0.97, 0.6),
}

Answer = Sequence[dict[str, float]]
"""The features of each of its statements."""


def fit(
    answers: Sequence[Answer], allowances: Sequence[float], rows: Sequence[Row], plan: Plan
) -> dict:
    """A weight for each feature, never negative: no sign of trouble may raise a score.

    Each set has its own offset, so that features are not rewarded for telling the sets apart.
    """
    names = list(answers[0][0])
    x = np.array([list(statement.values()) for answer in answers for statement in answer])
    owner = np.repeat(np.arange(len(answers)), [len(answer) for answer in answers])
    wrong_way = np.array([1 - 2 * row.label for row in rows])
    share = np.array([plan.judged if row.dataset in JUDGED else 1 for row in rows])
    sets, group = np.unique([row.dataset for row in rows], return_inverse=True)
    n = len(names)

    def loss(p: np.ndarray) -> float:
        weights, slope, offsets = p[:n], p[n], p[n + 1 :]
        risk = np.bincount(owner, np.logaddexp(0, x @ weights - 3)) / allowances
        misfit = np.logaddexp(0, wrong_way * (offsets[group] - slope * np.log(risk)))
        return share @ misfit + RIDGE * weights @ weights

    start = np.concatenate([np.zeros(n), [1], np.zeros(len(sets))])
    bounds = [(0, None)] * (n + 1) + [(None, None)] * len(sets)
    return dict(zip(names, minimize(loss, start, bounds=bounds).x[:n], strict=True))


def calibrate(
    weights: dict, answers: Sequence[Answer], labels: Sequence[int], plan: Plan
) -> Coefficients:
    """Scale the weights, so that supports come out as the plan says."""
    sums = [[sum(w * each[name] for name, w in weights.items()) for each in a] for a in answers]
    labelled = list(zip(sums, labels, strict=True))
    even = np.quantile([max(each) for each, label in labelled if not label], 1 - plan.marked)
    typical = np.median(np.concatenate([each for each, label in labelled if label]))
    scale = logit(plan.usual) / (even - typical)
    scaled = {name: round(float(scale * weight), 2) for name, weight in weights.items()}
    return Coefficients(round(float(-scale * even), 2), scaled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", choices=PLANS, required=True)
    parser.add_argument("--cache", type=Path, help="a file in which to keep the models' outputs")
    parser.add_argument("--share", type=float, default=1, help="of the answers, to save time")
    args = parser.parse_args()
    if args.cache:
        remember_inferences(args.cache)
    detector = detectors.get(args.detector)
    usable = [row for row in read_labelled(args.data) if row.for_fitting]
    rows, answers, allowances = [], [], []
    for row in track(usable, "Reading"):
        drawn = zlib.crc32(row.case.answer.encode()) % 100 < 100 * args.share
        if drawn and (statements := split_statements(row.case)):
            answers.append([detector.read(statement).features for statement in statements])
            allowances.append(length_allowance(row.case, statements))
            rows.append(row)
    plan = PLANS[args.detector]
    weights, labels = fit(answers, allowances, rows, plan), [row.label for row in rows]
    fitted = asdict(calibrate(weights, answers, labels, plan))
    (FITTED / f"{args.detector}.json").write_text(json.dumps(fitted, indent=1) + "\n")
    print(f"On {len(rows)} answers: {fitted}")


if __name__ == "__main__":
    main()
