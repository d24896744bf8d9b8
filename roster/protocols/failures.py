"""Failed calls as the public sees them. An endpoint's own words can name accounts and hosts."""

import re
from enum import StrEnum
from typing import Self

_LIMIT = re.compile(r" \(max_tokens = \d+\)")


class Failure(StrEnum):
    """The kinds of failure, each as the words that open its message and then its public label.

    A message is stored as text alone, so the opening words are a stored format. Build every
    message from one of these, and reword only its rest or its label.
    """

    label: str

    def __new__(cls, opening: str, label: str = "") -> Self:
        kind = str.__new__(cls, opening)
        kind._value_, kind.label = opening, label or f"{opening.removesuffix('.')}."
        return kind

    NO_REPLY = "There was no complete reply", "The call timed out."
    TOO_SLOW = "There was no answer within", "The call timed out."
    FILTERED = "A content filter", "A content filter stopped the call."
    REFUSED = "The model refused"
    DECLINED = "The agent rejected", "The model refused."
    EMPTY = "The answer was empty."
    BLANK = "The answer is empty.", "The answer was empty."
    OUT_OF_TOKENS = "The model used all its tokens before it began to answer."
    CUT_OFF = "The answer was cut off at the token limit."
    UNREADABLE_MOVE = "The move could not be read"
    REJECTED = "The request was rejected"
    LONG_PROMPT = "The prompt has", "The request was rejected."
    SERVER_FAILED = "The server failed"
    OVERLOADED = "The server is overloaded", "The server failed."
    RATE_LIMIT = "The rate limit", "The rate limit was reached."
    OWN_CODE = "Its own code", "Its own code failed."
    UNAFFORDABLE = "The budget cannot pay for any call."
    UNANSWERED = "No answer was handed in"


def cut_off_failure(text: str, limit: int) -> str:
    """Say why a reply that a token limit stopped is no answer."""
    return f"{Failure.CUT_OFF if text else Failure.OUT_OF_TOKENS} (max_tokens = {limit})"


def refusal_failure(text: str, refusal: str, finish: object) -> str:
    """Say why either of OpenAI's APIs declined to answer, or return nothing if it did not."""
    if finish == "content_filter":
        return f"{Failure.FILTERED} stopped the answer."
    return f"{Failure.REFUSED}: {refusal}" if refusal and not text.strip() else ""


def plain_failure(failure: str) -> str:
    """Return one of a few fixed sentences, with nothing that the endpoint wrote."""
    for kind in Failure:
        if failure.startswith(kind):
            limit = _LIMIT.match(failure, len(kind))
            return kind.label + (limit[0] if limit else "")
    return "The call failed."


def public_reason(answer: str, reason: str) -> str:
    """Say why an answer is invalid. Where it has no text, the reason is that of a failed call."""
    return plain_failure(reason) if reason and not answer else reason
