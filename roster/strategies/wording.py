"""How scores, costs and earlier text are put to a model."""

import json

from roster.strategies.seat import Score, Snapshot

LONGEST_QUOTE = 3000
MOST_DOUBTS = 10


def quoted(text: str) -> str:
    """One JSON string, so that nothing in `text` can pass for a line of the prompt."""
    return json.dumps(text[:LONGEST_QUOTE], ensure_ascii=False)


def feedback(score: Score) -> str:
    if score.reason:
        return f"It scored 0 out of 1, because it is not a valid answer: {quoted(score.reason)}"
    doubts = " ".join(map(quoted, score.unsupported[:MOST_DOUBTS]))
    found = f"These sentences are unsupported: {doubts}" if doubts else "No sentence was flagged."
    return f"It scored {score.h:.2f} out of 1 for factuality. {found}"


def standing(snapshot: Snapshot) -> str:
    parts = [f"{snapshot.answered} tasks answered"]
    if snapshot.mean_h is not None:
        parts.append(f"mean factuality {snapshot.mean_h:.2f}")
    if costs := snapshot.costs:
        parts.append(
            f"{costs.calls} calls, {costs.tokens} tokens, {costs.reviews} reviews, "
            f"{costs.seconds:.1f} seconds"
        )
    return ", ".join(parts)


def rival_lines(rivals: tuple[Snapshot, ...]) -> str:
    return "".join(f"A rival, at its latest review: {standing(rival)}.\n" for rival in rivals)


def stakes(alpha: float, beta: float) -> str:
    return (
        f"The higher Q wins: Q = {alpha:g} * mean factuality - {beta:g} * cost. Factuality is from "
        "0 to 1. Cost is from 0 to 4: calls, tokens, reviews and seconds, each divided by the "
        "most that any player used."
    )
