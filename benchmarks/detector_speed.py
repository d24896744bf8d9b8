"""Speed and memory of the detectors, and the default against transformers in fp32.

    python -m benchmarks.detector_speed LABELLED_FOLDER [--peer PYTHON] [--answers N]

PYTHON is the interpreter of another environment, with torch and transformers installed.
Times are CPU time, so that other work on the machine disturbs them little.
"""

import argparse
import json
import random
import resource
import subprocess
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from matches import detectors
from matches.cases import Case
from matches.detectors import Detector
from matches.detectors import flan as entailment
from matches.detectors.blend import Blend
from matches.detectors.statements import split_statements
from matches.detectors.validation import auroc
from matches.judging import judge
from matches.text import Text, analyse_source
from roster.local import cpu
from scripts.labelled import Row, read_labelled


class Replay(entailment.Entailment):
    def __init__(self, logits: dict[str, list[float]]) -> None:
        super().__init__()
        self.logits = logits.__getitem__


def timed(detector: Detector, cases: Sequence[Case]) -> tuple[list[float], float]:
    detector.prepare()
    started = time.process_time()
    verdicts = judge(detector, cases)
    return [verdict.faithfulness for verdict in verdicts], time.process_time() - started


def timed_analysis(source: str) -> float:
    started = time.process_time()
    text = analyse_source(source)
    for name, member in vars(Text).items():
        if isinstance(member, cached_property):
            getattr(text, name)
    return time.process_time() - started


def report_lexical(rows: list[Row]) -> None:
    """As in a tournament, the sources are already analysed when most answers arrive."""
    cases = [row.case for row in rows if row.case.brief.kind == "summary"]
    sources = list(dict.fromkeys(case.brief.source for case in cases))
    by_source = [[case for case in cases if case.brief.source == source] for source in sources]
    lexical = detectors.get("lexical")
    analysis = first = later = 0.0
    for source, same in zip(sources, by_source, strict=True):
        analysis += timed_analysis(source)
        first += timed(lexical, same[:1])[1]
        later += timed(lexical, same[1:])[1]
    words = np.mean([len(Text(case.answer).stems) for case in cases])
    print(f"Checks and lexical, on summaries of {words:.0f} words:")
    print(f"  {1000 * analysis / len(sources):.2f} ms to analyse a source")
    print(f"  {1000 * first / len(sources):.2f} ms for the first answer on it")
    print(f"  {1000 * later / (len(cases) - len(sources)):.2f} ms for each later one")


def run_peer(python: str, cases: Sequence[Case]) -> tuple[Detector, float]:
    """The peer reads every statement, quoted ones too, and its scores are unscreened."""
    statements = [statement for case in cases for statement in split_statements(case)]
    job = {
        "repo": entailment.REPO,
        "revision": entailment.REVISION,
        "replies": entailment.REPLIES,
        "threads": cpu.threads(),
        "questions": [entailment.QUESTION.format(s.premise, s.hypothesis) for s in statements],
    }
    command = [python, str(Path(__file__).with_name("detector_peer.py"))]
    reply = json.loads(subprocess.check_output(command, input=json.dumps(job).encode()))
    return Blend("default", Replay(reply["logits"]), least_share=0), reply["seconds"]


def report_default(rows: list[Row], peer: str | None) -> None:
    cases, labels = [row.case for row in rows], np.array([row.label for row in rows], dtype=float)
    model = entailment.Entailment()
    ours, seconds = timed(Blend("default", model), cases)
    pairs = sum(len(split_statements(case)) for case in cases)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Default, on {len(cases)} answers and {cpu.threads()} thread(s), {megabytes:.0f} MB:")
    print(f"  the model read {model.logits.cache_info().misses} of {pairs} statements")
    print(f"  int8 {len(cases) / seconds:.2f} answers/s, AUROC {auroc(np.array(ours), labels):.3f}")
    if peer:
        replay, slow = run_peer(peer, cases)
        theirs = np.array(timed(replay, cases)[0])
        print(f"  fp32 {len(cases) / slow:.2f} answers/s, AUROC {auroc(theirs, labels):.3f}")
        print(f"  {slow / seconds:.2f}× as fast; H moves by {np.abs(theirs - ours).mean():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--answers", type=int, default=60, help="0 leaves out the default")
    args = parser.parse_args()
    rows = read_labelled(args.labelled)
    report_lexical(rows)
    if args.answers:
        report_default(random.Random(0).sample(rows, args.answers), args.peer)


if __name__ == "__main__":
    main()
