"""How well a detector orders systems and answers, on data that took no part in making it.

    python -m benchmarks.detector_accuracy DATA [--detector NAME] [--cache FILE] [--write]

docs/accuracy.md describes the folder DATA and each figure. `--write` stores the figures with the
detector, where boards and the methods page read them. `--peer` adds the speed comparison.
"""

import argparse
import json
import zlib
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import numpy as np
from rich.progress import track
from scipy.stats import spearmanr, t

from benchmarks import detector_speed, tricks
from matches import accuracy, detectors
from matches.cases import Brief, Case, Verdict, join_chunks
from matches.checks import SHORTEST_SOURCE
from matches.detectors import Detector, validation
from matches.judging import judge
from matches.text import word_count
from scripts.inference_cache import remember_inferences
from scripts.labelled import JUDGED, Row, held_out, read_labelled, read_records

MOST_DOCUMENTS = {"qa": 40, "data": 40}
WORST = 5
MOST_REVERSED = 0.05


def verdicts_on(detector: Detector, cases: list[Case], what: str) -> list[Verdict]:
    return [judge(detector, [case])[0] for case in track(cases, what, transient=True)]


def judged_rows(rows: list[Row], name: str) -> list[Row]:
    """The held-out rows of one of the judge's sets, on passages that a board would accept."""
    rows = [row for row in rows if row.dataset == name]
    rows = [row for row in rows if word_count(row.case.brief.source) >= SHORTEST_SOURCE]
    copies = {row.document: row.case.brief for row in rows}  # a few documents occur twice
    drawn = sorted(copies, key=lambda document: zlib.crc32(document.encode()))
    briefs = {copies[document] for document in drawn[: MOST_DOCUMENTS.get(name)]}
    return [row for row in rows if row.case.brief in briefs]


def by_system(rows: list[Row], values: list[float]) -> np.ndarray:
    """A table with a row for each system, in order of name, and a column for each document."""
    cells = defaultdict(dict)
    for row, value in zip(rows, values, strict=True):
        cells[row.system][row.document] = value
    documents = sorted(set.intersection(*map(set, cells.values())))
    return np.array([[cells[system][d] for d in documents] for system in sorted(cells)], float)


def spearman(h: np.ndarray, labels: np.ndarray) -> float:
    return round(float(spearmanr(h.mean(axis=1), labels.mean(axis=1))[0]), 3)


def system_error(mean_h: np.ndarray, rate: np.ndarray) -> float:
    """The gap in mean H that two systems which the judge finds equal exceed 5% of the time."""
    residuals = mean_h - np.polyval(np.polyfit(rate, mean_h, 1), rate)
    return float(1.645 * np.sqrt(2) * residuals.std(ddof=2))


def reversed_pairs(h: np.ndarray, rate: np.ndarray, error: float) -> dict:
    """Of the pairs that a paired test separates by over `error`, the share the judge reverses."""
    gaps = h[:, None] - h[None]
    documents = h.shape[1]
    margin = t.ppf(0.975, documents - 1) * gaps.std(axis=2, ddof=1) / np.sqrt(documents)
    sure = gaps.mean(axis=2) > np.maximum(margin, error)
    opposite = int((sure & (rate[:, None] < rate[None])).sum())
    return {"pairs": int(sure.sum()), "reversed": round(opposite / max(int(sure.sum()), 1), 3)}


def system_figures(rows: list[Row], verdicts: list[Verdict], every_row: list[Row]) -> dict:
    h = by_system(rows, [verdict.h for verdict in verdicts])
    labels = by_system(rows, [row.label for row in rows])
    unseen = by_system(rows, [not row.fitting_family for row in rows])[:, 0] == 1
    lengths = by_system(rows, [word_count(row.case.answer) for row in rows])
    all_labels = by_system(every_row, [row.label for row in every_row])
    mean_h, rate = h.mean(axis=1), labels.mean(axis=1)
    draws = np.random.default_rng(0).integers(h.shape[1], size=(validation.RESAMPLES, h.shape[1]))
    low, high = np.percentile([spearman(h[:, i], labels[:, i]) for i in draws], [2.5, 97.5])
    places = (-mean_h).argsort().argsort() + 1
    accepted = [v for row, v in zip(rows, verdicts, strict=True) if row.label and not v.abstained]
    error = estimate = system_error(mean_h, rate)
    while reversed_pairs(h, rate, error)["reversed"] > MOST_REVERSED:
        error += 0.01
    both = {
        "all_families": spearman(h, labels),
        "new_families": spearman(h[unseen], labels[unseen]),
    }
    return {
        "spearman": min(both.values()),
        "systems": len(h) if both["all_families"] <= both["new_families"] else int(unseen.sum()),
        "documents": h.shape[1],
        "error": round(error, 3),
        **both,
        "all_families_interval": [round(low, 2), round(high, 2)],
        "with_rate_on_all_documents": spearman(h, all_labels),
        "judge_with_itself": spearman(labels[:, ::2], labels[:, 1::2]),
        "with_length": spearman(h, lengths),
        "places_of_worst": sorted(places[rate.argsort(kind="stable")[:WORST]].tolist()),
        "beyond_chance": reversed_pairs(h, rate, 0),
        "beyond_estimated_error": reversed_pairs(h, rate, estimate),
        "sure": reversed_pairs(h, rate, error),
        "accepted_and_valid": round(fmean(verdict.valid for verdict in accepted), 3),
        "median_h": round(float(np.median(mean_h)), 3),
    }


def answer_figures(rows: list[Row], verdicts: list[Verdict]) -> dict:
    """AUROC for each set, and its mean, with intervals from resampling documents."""
    sets, drawn = {}, []
    for seed, name in enumerate(sorted({row.dataset for row in rows})):
        own = [(r, v) for r, v in zip(rows, verdicts, strict=True) if r.dataset == name]
        scores = np.array([verdict.faithfulness for _, verdict in own])
        labels = np.array([row.label for row, _ in own], float)
        documents = [row.document for row, _ in own]
        draws = validation.resamples(documents, seed)
        drawn.append([validation.auroc(scores[i], labels[i]) for i in draws])
        sets[name] = {
            "answers": len(own),
            "documents": len(set(documents)),
            "auroc": rounded(validation.auroc(scores, labels), drawn[-1]),
            "faithful_and_valid": round(fmean(v.valid for row, v in own if row.label), 3),
        }
    mean = fmean(found["auroc"]["value"] for found in sets.values())
    return {"mean_auroc": rounded(mean, np.mean(drawn, axis=0).tolist()), "sets": sets}


def rounded(value: float, drawn: list[float]) -> dict[str, float]:
    return {key: round(each, 3) for key, each in asdict(validation.figure(value, drawn)).items()}


def language_rows(folder: Path) -> list[Row]:
    rows = []
    for record in read_records(folder / "languages.jsonl.gz"):
        source, chunks = join_chunks(record["chunks"])
        case = Case(Brief("qa", source, record["question"], chunks=chunks), record["answer"])
        rows.append(Row(record["language"], source, "", case, int(record["label"]), False))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default="default", choices=detectors.names())
    parser.add_argument("--cache", type=Path, help="a file in which to keep the models' outputs")
    parser.add_argument(
        "--only", nargs="+", choices=[*JUDGED, "people", "languages", "tricks"], metavar="PART"
    )
    parser.add_argument("--peer", metavar="PYTHON", help="one with torch and transformers")
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    parts = args.only or [*JUDGED, "people", "tricks"]
    detector, every_row = detectors.get(args.detector), read_labelled(args.data)
    rows = held_out(every_row)
    if args.peer:
        detector_speed.report({name: judged_rows(rows, name) for name in JUDGED}, args.peer)
    if args.cache:
        remember_inferences(args.cache)
    report = {"version": detector.version, "systems": {}}
    for part in parts:
        if part == "tricks":
            tricks.report(detector, judged_rows(rows, "summary"))
        elif part in JUDGED:
            own = judged_rows(rows, part)
            verdicts = verdicts_on(detector, [row.case for row in own], part)
            whole = [row for row in every_row if row.dataset == part]
            report["systems"][part] = system_figures(own, verdicts, whole)
        else:
            people = [row for row in rows if row.dataset not in JUDGED]
            own = people if part == "people" else language_rows(args.data)
            verdicts = verdicts_on(detector, [row.case for row in own], part)
            report["answers"] = answer_figures(own, verdicts)
    print(written := json.dumps(report, indent=1))
    if args.write:
        (accuracy.FOLDER / f"{args.detector}.json").write_text(written + "\n")


if __name__ == "__main__":
    main()
