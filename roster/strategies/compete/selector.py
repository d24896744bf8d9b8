"""The mode selector."""

from roster.strategies.compete.analyser import Analysis
from roster.strategies.compete.logistic import Features, chance
from roster.strategies.compete.options import Mode, Options

SURE = 0.6


def select(analysis: Analysis, options: Options) -> tuple[Mode, str]:
    """The mode, and the reason for it."""
    if options.mode != "auto":
        return options.mode, "The team's options fix it."
    p = chance(options.knowledge.competitive, features(analysis.features, analysis.difficulty))
    odds = f"Competing does better with probability {p:.2f}"
    if max(p, 1 - p) <= SURE:
        return mode_at(p), f"{odds}. Neither mode is above {SURE}, so the team collaborates."
    return mode_at(p), f"{odds}."


def mode_at(p_competitive: float) -> Mode:
    return "competitive" if p_competitive > SURE else "collaborative"


def features(task: Features, difficulty: float) -> Features:
    return {**task, "difficulty": difficulty}
