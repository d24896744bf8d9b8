"""Which of two scored drafts is the better."""

from roster.strategies.seat import Score


def merit(score: Score) -> tuple[bool, float]:
    """A valid answer beats a non-answer even at H = 0, since non-answers risk a forfeit."""
    return not score.reason, score.h
