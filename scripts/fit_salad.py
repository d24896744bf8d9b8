"""Refits the check that tells English from word salad. It needs no labels, only real text.

python -m scripts.fit_salad DATA
"""

import argparse
import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from matches.checks import salad
from matches.checks.copying import is_copy
from matches.checks.grammar import Pair, class_pairs
from matches.checks.prose import is_jumble
from matches.text import FRAMING, Text, analyse_source, stem
from scripts.labelled import JUDGED, Row, read_labelled
from scripts.salads import salads

FEWEST_SEEN = 10
"""A pair of classes is left out unless it is seen, or expected by chance, this often."""
RIDGE = 0.01
ROUNDS = 3


def fit_affinities(texts: Iterable[Text]) -> dict[Pair, float]:
    pairs = Counter(chain.from_iterable(map(class_pairs, texts)))
    classes = Counter(first for first, _ in pairs.elements())
    total, found = pairs.total(), {}
    for pair in product(sorted(classes), repeat=2):
        expected = classes[pair[0]] * classes[pair[1]] / total
        affinity = round(math.log((pairs[pair] + 1) / (expected + 1)), 1)
        if affinity and max(pairs[pair], expected) >= FEWEST_SEEN:
            found[pair] = affinity
    return found


def diluted(made: Text, prose: Text, rng: random.Random) -> Text:
    return Text(f"{prose.sentence(rng.randrange(len(prose.spans)))}\n{made.raw}")


def fit_weights(summaries: list[Row], affinities: dict[Pair, float]) -> dict[str, float]:
    """Logistic regression of real summaries against salads that the other checks let through."""
    real = [(analyse_source(row.case.brief.source), Text(row.case.answer)) for row in summaries]
    sources = list({source.raw: source for source, _ in real}.values())
    new_words = [w for s in sources for w in chain(*s.words) if stem(w) not in FRAMING]
    rng = random.Random(0)
    made = [(s, Text(text)) for s in sources * ROUNDS for text in salads(s, new_words, rng)]
    made += [(s, diluted(text, rng.choice(real)[1], rng)) for s, text in made[::4]]
    made = [(s, a) for s, a in made if not (is_copy(s, a.stems) or is_jumble(s, a))]
    x = np.array([salad.signs(*pair, affinities) for pair in real + made])
    wrong_way = np.repeat([-1, 1], [len(real), len(made)])

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, wrong_way * (x @ weights)).sum() + RIDGE * weights @ weights

    fitted = minimize(loss, np.zeros(x.shape[1])).x
    return dict(zip(salad.SIGNS, fitted.round(2).tolist(), strict=True))


def as_json(weights: dict[str, float], affinities: dict[Pair, float]) -> str:
    """With a line for each class."""
    rows = defaultdict(dict)
    for (first, second), affinity in affinities.items():
        rows[first][second] = affinity
    lines = ",\n".join(f"  {json.dumps(first)}: {json.dumps(row)}" for first, row in rows.items())
    return f'{{\n "weights": {json.dumps(weights)},\n "affinities": {{\n{lines}\n }}\n}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--summaries", default="ragtruth_summary", metavar="SET")
    parser.add_argument("--out", type=Path, default=salad.FITTED)
    args = parser.parse_args()
    rows = [r for r in read_labelled(args.labelled) if r.for_fitting and r.dataset not in JUDGED]
    summaries = [row for row in rows if row.dataset == args.summaries]
    if not summaries:
        raise SystemExit(f"{args.labelled} has no {args.summaries}.jsonl to take summaries from.")
    texts = {text for row in rows for text in (row.case.brief.source, row.case.answer)}
    # Some sets are all in lower case, which hides the names.
    affinities = fit_affinities(Text(text) for text in texts if not text.islower())
    weights = fit_weights(summaries, affinities)
    args.out.write_text(as_json(weights, affinities))
    print(f"{len(affinities)} affinities, and {weights}")


if __name__ == "__main__":
    main()
