"""Makes word salads from a source, as the bad examples that the salad check is fitted on."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from matches.checks.grammar import word_class
from matches.text import FUNCTION_WORDS, Text

Pieces = list[list[str]]

MOST_NEW_WORDS = 0.125


def runs(words: list[str], rng: random.Random, size: int) -> Pieces:
    pieces = [words[start : start + size] for start in range(0, len(words), size)]
    return rng.sample(pieces, len(pieces))


def phrases(words: list[str]) -> Pieces:
    """Cut where a function word follows a content word, so that most new joins look natural."""
    pieces: Pieces = []
    after_content = True
    for word in words:
        content = word.lower() not in FUNCTION_WORDS
        if not pieces or (after_content and not content):
            pieces.append([])
        pieces[-1].append(word)
        after_content = content
    return pieces


def shuffled_phrases(words: list[str], rng: random.Random) -> Pieces:
    pieces = phrases(words)
    return rng.sample(pieces, len(pieces))


def jostled_phrases(words: list[str], rng: random.Random) -> Pieces:
    """No phrase moves more than a few places."""
    placed = [(place + rng.uniform(0, 4), piece) for place, piece in enumerate(phrases(words))]
    return [piece for _, piece in sorted(placed)]


def refilled(words: list[str], rng: random.Random) -> Pieces:
    """Each word changes places with another of its class."""
    alike = defaultdict(list)
    for word in rng.sample(words, len(words)):
        alike[word_class(word)].append(word)
    return [[alike[word_class(word)].pop()] for word in words]


# Those that are hardest to tell from prose get the most examples.
RECIPES: list[Callable[[list[str], random.Random], Pieces]] = [
    *(partial(runs, size=size) for size in (2, 3, 4)),
    *[shuffled_phrases] * 2,
    jostled_phrases,
    *[refilled] * 2,
]


def salads(source: Text, new_words: Sequence[str], rng: random.Random) -> list[str]:
    """One by each recipe, of a few sentences with a random share of new words thrown in."""
    made = []
    for recipe in RECIPES:
        start = rng.choice([0, 0, rng.randrange(max(1, len(source.words) - 3))])
        words = list(chain.from_iterable(source.words[start : start + rng.randint(3, 5)]))
        pieces = recipe(words, rng)
        for word in rng.choices(new_words, k=int(rng.uniform(0, MOST_NEW_WORDS) * len(words))):
            pieces.insert(rng.randrange(len(pieces)), [word])
        made.append(" ".join(chain.from_iterable(pieces)))
    return made
