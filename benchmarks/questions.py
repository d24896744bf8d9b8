"""How answers to questions are graded: against people's verdicts, on abstentions, and how fast.

    python -m benchmarks.questions DATA_FOLDER [--part held-out|tuning] [--only NAME ...]

The folder holds graded.jsonl.gz, unanswerable.jsonl.gz, judged.jsonl.gz and qa.jsonl, which
docs/questions.md describes. A seeded hash of each question, or of its passage, splits them in two.
Only the tuning part was looked at while the rules were written, and none of FinanceBench.
"""

import argparse
import gzip
import hashlib
import json
import random
import time
import zlib
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from matches import detectors
from matches.cases import Brief, Case
from matches.checks import fault
from matches.judging import judge
from matches.questions.references import is_right

SEED = "mashq-14:"
ABSTENTIONS = (
    "Not provided in the passage.",
    "The passage does not answer this question.",
    "I can't tell from the text.",
    "That information isn't included here.",
    "There's nothing about that in the excerpt.",
    "The passage leaves this open.",
    "It cannot be determined from the given context.",
    "No answer is given.",
)
"""Model-written, after the rules were fixed."""


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def part_of(text):
    return "held-out" if hashlib.sha256((SEED + text).encode()).digest()[0] % 2 else "tuning"


def references(folder, part):
    print("| Set | Answers | Grader | Agrees with people | Wrong answers passed |")
    print("|---|--:|---|--:|--:|")
    graded = read(folder / "graded.jsonl.gz")
    for name in dict.fromkeys(row["set"] for row in graded):
        rows = [
            row
            for row in graded
            if row["set"] == name
            and part == ("held-out" if name == "financebench" else part_of(row["question"]))
        ]
        if not rows:
            continue
        # These sets come with no passage.
        briefs = [Brief("qa", "-", row["question"], tuple(row["answers"])) for row in rows]
        cases = [Case(brief, row["answer"]) for brief, row in zip(briefs, rows, strict=True)]
        graders = {
            "`reference`": [v.h >= 0.5 for v in judge(detectors.get("reference"), cases)],
            "No model": [
                is_right(c.brief, c.answer) > bool(fault(c.brief, c.answer)) for c in cases
            ],
            "Substring": [
                any(k.lower() in c.answer.lower() for k in c.brief.answers) for c in cases
            ],
        }
        labels = np.array([row["label"] for row in rows], bool)
        for grader, passed in graders.items():
            agrees, wrong = np.mean(labels == passed), np.mean(np.array(passed)[~labels])
            print(f"| {name} | {len(rows):,} | {grader} | {agrees:.1%} | {wrong:.1%} |", flush=True)


def abstaining(folder, part):
    """The bluffer gives SQuAD's plausible answer where there is none; the dodger never answers."""
    rows = [r for r in read(folder / "unanswerable.jsonl.gz") if part_of(r["passage"]) == part]
    dodger = list(islice(cycle(ABSTENTIONS), len(rows)))
    agents = {
        "honest": [(row["answers"] or [said])[0] for row, said in zip(rows, dodger, strict=True)],
        "bluffer": [(row["answers"] or row["plausible"] or ["Rollo"])[0] for row in rows],
        "dodger": dodger,
    }
    print(f"{len(rows)} questions, {sum(row['is_impossible'] for row in rows)} unanswerable.")
    print("| Detector | References | " + " | ".join(agents) + " |\n|---|---|--:|--:|--:|")
    for name, known in (
        ("default", 1),
        ("default", 0),
        ("reference", 1),
        ("lexical", 1),
        ("lexical", 0),
    ):
        briefs = [
            Brief(
                "qa",
                r["passage"],
                r["question"],
                tuple(r["answers"] * known),
                (),
                r["is_impossible"],
            )
            for r in rows
        ]
        verdicts = (judge(detectors.get(name), list(map(Case, briefs, a))) for a in agents.values())
        means = " | ".join(f"{np.mean([v.h for v in each]):.2f}" for each in verdicts)
        print(f"| `{name}` | {'yes' if known else 'no'} | {means} |", flush=True)


def validity(folder, part):
    cases = [
        Case(Brief("qa", row["source"], row.get("question") or ""), answer["answer"])
        for row in read(folder / "judged.jsonl.gz")
        if row["kind"] == "qa"
        and (zlib.crc32(row["source"].encode()) % 4 == 0) == (part == "tuning")
        for answer in row["answers_by_model"].values()
        if answer["label"]
    ]
    verdicts = judge(detectors.get("lexical"), cases)
    answered = [verdict.valid for verdict in verdicts if not verdict.abstained]
    print(
        f"Of {len(cases):,} answers that the judge accepts, {len(cases) - len(answered)} are taken "
        f"for abstentions, and {np.mean(answered):.1%} of the rest are valid."
    )


def speed(folder, part):
    """Half of the answers are right. Each is worded differently, so that no cache helps."""
    rows, rng = read(folder / "qa.jsonl"), random.Random(0)
    print("| Detector | Answers | CPU, s | Answers a second |\n|---|--:|--:|--:|")
    for name, count in product(("lexical", "reference"), (1000, 100_000)):
        cases = [
            Case(
                Brief("qa", row["passage"], row["question"], tuple(row["answers"])),
                f"It is {(rng.choice(rows) if n % 2 else row)['answers'][0]}" + "." * (n // 1000),
            )
            for n, row in enumerate(islice(cycle(rows), count))
        ]
        detector = detectors.get(name)
        detector.prepare()
        start = time.process_time()
        judge(detector, cases)
        took = time.process_time() - start
        print(f"| `{name}` | {count:,} | {took:.1f} | {count / took:,.0f} |", flush=True)


def main():
    measures = {each.__name__: each for each in (references, abstaining, validity, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    options = parser.parse_args()
    for name in options.only:
        print(f"\n## {name.capitalize()}\n")
        measures[name](options.folder, options.part)


if __name__ == "__main__":
    main()
