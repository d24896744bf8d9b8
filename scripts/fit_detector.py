"""Refits a detector's weights on a folder of labelled files, and records how good they are.

    python -m scripts.fit_detector LABELLED_FOLDER --detector NAME [--cache FILE]

The figures come from weights fitted without the held-out documents. The weights that are written
are then fitted on all documents. New weights are a new detector version.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from rich.progress import track

from matches.detectors import validation
from matches.detectors.blend import feature_names
from matches.detectors.flan import Entailment
from matches.detectors.screening import (
    LEAST_SHARE,
    doubt,
    full_features,
    needs_model,
    screened_features,
)
from matches.detectors.statements import Statement, split_statements
from matches.detectors.weights import FOLDER, Weights
from scripts.fitting import BIAS, calibrate, fit_features
from scripts.labelled import Row, read_labelled

Examples = list[tuple[Row, list[Statement]]]


def remembered(ask: Callable[[str], list[float]], path: Path) -> Callable[[str], list[float]]:
    """Keep the model's outputs in a file, as they take most of an hour to compute."""
    path.touch()
    known = dict(map(json.loads, path.read_bytes().splitlines()))

    def recall(question: str) -> list[float]:
        if question not in known:
            known[question] = ask(question)
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps([question, known[question]]), file=file)
        return known[question]

    return recall


def fit(examples: Examples, model: Entailment | None, calibration_set: str) -> Weights:
    """Weights come from the model's view of every statement, the scale from screened scores."""
    usable = [(row, statements) for row, statements in examples if statements]
    rows = [row for row, _ in usable]
    answers = [[full_features(s, model) for s in said] for _, said in track(usable, "Scoring")]
    fitted = fit_features(answers, [row.label for row in rows], [row.dataset for row in rows])
    named = dict(zip(feature_names(model), fitted.round(3).tolist(), strict=True))
    usual = usual_doubt(usable, model) if model else 0.0
    unscaled = Weights(named, BIAS, offset=0, slope=1, typical=0.5, usual_doubt=usual)
    typical = [
        (screened_features(statements, model, unscaled), row.label)
        for row, statements in usable
        if row.dataset == calibration_set
    ]
    return replace(calibrate(named, *zip(*typical, strict=True)), usual_doubt=usual)


def usual_doubt(examples: Examples, model: Entailment) -> float:
    return round(fmean(doubt(s, model) for _, said in examples for s in said if needs_model(s)), 3)


def validate(
    examples: Examples, model: Entailment | None, weights: Weights, least_share: float = LEAST_SHARE
) -> dict:
    sets, aurocs, drawn = {}, [], []
    for seed, name in enumerate(sorted({row.dataset for row, _ in examples})):
        rows, said = zip(*(e for e in examples if e[0].dataset == name), strict=True)
        answers = [screened_features(each, model, weights, least_share) for each in said]
        scores = [weights.faithfulness(list(map(weights.risk, answer))) for answer in answers]
        labels, documents = [row.label for row in rows], [row.document for row in rows]
        systems = [row.system for row in rows]
        figures = validation.measure(scores, labels, documents, systems, weights.typical)
        sets[name] = {"answers": len(rows), "documents": len(set(documents))}
        sets[name] |= {key: rounded(figure) for key, figure in figures.items()}
        s, y = np.array(scores), np.array(labels, dtype=float)
        aurocs.append(validation.auroc(s, y))
        drawn.append([validation.auroc(s[i], y[i]) for i in validation.resamples(documents, seed)])
    mean = validation.figure(float(np.mean(aurocs)), np.mean(drawn, axis=0).tolist())
    return {"mean_auroc": rounded(mean), "threshold": weights.typical, "sets": sets}


def rounded(figure: validation.Figure | None) -> dict[str, float] | None:
    return figure and {key: round(value, 3) for key, value in asdict(figure).items()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--detector", choices=["default", "lexical"], required=True)
    parser.add_argument("--cache", type=Path, help="a file in which to keep the model's outputs")
    parser.add_argument("--calibrate-on", default="ragtruth_summary", metavar="SET")
    parser.add_argument("--report-only", nargs="*", default=["faithbench"], metavar="SET")
    parser.add_argument(
        "--halve", nargs="*", default=[], metavar="SET", help="fit on fewer documents, to save time"
    )
    parser.add_argument("--out", type=Path, default=FOLDER)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    rows = read_labelled(args.labelled)
    rows = [row for row in rows if row.held_out or row.dataset not in args.report_only]
    rows = [row for row in rows if row.dataset not in args.halve or not row.spare]
    if not any(row.dataset == args.calibrate_on and not row.held_out for row in rows):
        raise SystemExit(f"{args.labelled} has no {args.calibrate_on}.jsonl to calibrate on.")
    model = Entailment() if args.detector == "default" else None
    if model and args.cache:
        model.logits = remembered(model.logits, args.cache)
    examples = [(row, split_statements(row.case)) for row in rows]
    allowed = [e for e in examples if e[0].dataset not in args.report_only]
    trial = fit([e for e in allowed if not e[0].held_out], model, args.calibrate_on)
    held_out = [e for e in examples if e[0].held_out]
    report = validate(held_out, model, trial)
    weights = fit(allowed, model, args.calibrate_on)
    for suffix, content in (("json", asdict(weights)), ("validation.json", report)):
        (args.out / f"{args.detector}.{suffix}").write_text(json.dumps(content, indent=1) + "\n")
    for name, figures in report["sets"].items():
        print(f"{name:20} AUROC {figures['auroc']}")
    print(f"{'mean':20} AUROC {report['mean_auroc']}")
    if model:
        print(f"{'mean, unscreened':20} AUROC {validate(held_out, model, trial, 0)['mean_auroc']}")


if __name__ == "__main__":
    main()
