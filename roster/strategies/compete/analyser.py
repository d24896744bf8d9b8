"""What a team decides about a task before any call: its difficulty, domain, type and mode."""

import math
import re
import zlib
from dataclasses import dataclass

from roster.strategies.compete.fitted import Features, chance
from roster.strategies.compete.options import Mode, TeamOptions, domains
from roster.strategies.compete.words import content, listed, words
from roster.strategies.seat import Task

EASY, HARD = 0.3, 0.7
FEWEST_CUES = 3
CUE = "#"
"""This prefix marks a feature that stands for one word of the task."""

_TYPES = {
    "analytical": listed("why cause calculate compare explain diagnosis estimate assess analyse"),
    "strategic": listed("should recommend strategy plan decide advise priorities options"),
    "procedural": listed("steps procedure checklist instructions sequence protocol"),
}
_MARKERS = {
    "links": listed("because therefore whereas although however unless despite consequently"),
    "constraints": listed("must cannot only within limit maximum minimum deadline required"),
    "ambiguity": listed("may might unclear possibly alleged reportedly disputed uncertain"),
}
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)")


@dataclass(frozen=True, slots=True)
class Analysis:
    difficulty: float
    """The H that the cheapest member is expected to lose."""
    domain: str
    task_type: str
    features: Features


def analyse(task: Task, options: TeamOptions) -> Analysis:
    text = f"{task.passage}\n{task.question}"
    domain = _domain(text) if options.domain == "auto" else options.domain
    asked = set(words(task.question))
    task_type = max(_TYPES, key=lambda name: len(_TYPES[name] & asked))
    features = _measures(text) | {f"domain {domain}": 1.0, f"type {task_type}": 1.0} | _cues(text)
    return Analysis(chance(options.knowledge.difficulty, features), domain, task_type, features)


def level(difficulty: float) -> str:
    return "easy" if difficulty < EASY else "hard" if difficulty > HARD else "medium"


def _domain(text: str) -> str:
    used = set(words(text))
    hits = {name: len(domain.cues & used) for name, domain in domains().items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= FEWEST_CUES else next(iter(hits))


def _measures(text: str) -> dict[str, float]:
    """Measure a text's style. Each measure is near 0 for plain news, and seldom beyond ±2."""
    said = words(text)
    count = max(len(said), 1)
    measures = {
        "length": math.log(count / 250),
        "numbers": 30 * sum(word[0].isdigit() for word in said) / count - 0.7,
        "long words": 15 * sum(len(word) > 8 for word in said) / count - 1.2,
        "sentence length": count / max(len(_SENTENCE_END.findall(text)), 1) / 10 - 2,
    }
    for name, markers in _MARKERS.items():
        measures[name] = 100 * sum(word in markers for word in said) / count - 0.3
    return {name: min(max(value, -3), 3) for name, value in measures.items()}


def _cues(text: str) -> dict[str, float]:
    """Hash a text's words, so that a fitted team does not spell out its training tasks."""
    return {f"{CUE}{zlib.crc32(word.encode()):x}": 1.0 for word in content(text)}


SURE = 0.6


def select(analysis: Analysis, options: TeamOptions) -> tuple[Mode, str]:
    """Choose the mode for a task, and give the reason."""
    if options.mode != "auto":
        return options.mode, "The team's options fix it."
    p = chance(options.knowledge.competitive, mode_features(analysis.features, analysis.difficulty))
    odds = f"Competing does better with probability {p:.2f}"
    if max(p, 1 - p) <= SURE:
        return mode_at(p), f"{odds}. Neither mode is above {SURE}, so the team collaborates."
    return mode_at(p), f"{odds}."


def mode_at(p_competitive: float) -> Mode:
    return "competitive" if p_competitive > SURE else "collaborative"


def mode_features(task: Features, difficulty: float) -> Features:
    return {**task, "difficulty": difficulty}
