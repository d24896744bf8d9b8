"""Failed calls as the public sees them. An endpoint's own words can name accounts and hosts."""

import re
from enum import StrEnum

_OUT_OF_TOKENS = "The model used all its tokens before it began to answer."
_CUT_OFF = "The answer was cut off at the token limit."
_LIMIT_REACHED = re.compile(rf"({_OUT_OF_TOKENS}|{_CUT_OFF})( \(max_tokens = \d+\))?")


class Failure(StrEnum):
    """The kinds of failure. A message opens with its kind's value, and is stored as text alone.

    So the values are a stored format: reword the rest of a message, or its label below.
    """

    NO_REPLY = "There was no complete reply"
    TOO_SLOW = "There was no answer within"
    FILTERED = "A content filter"
    REFUSED = "The model refused"
    DECLINED = "The agent rejected"
    EMPTY = "The answer was empty."
    BLANK = "The answer is empty"
    UNREADABLE_MOVE = "The move could not be read"
    REJECTED = "The request was rejected"
    LONG_PROMPT = "The prompt has"
    SERVER_FAILED = "The server failed"
    OVERLOADED = "The server is overloaded"
    RATE_LIMIT = "The rate limit"
    OWN_CODE = "Its own code"
    UNANSWERED = "No answer was handed in"


_LABELS = {
    Failure.NO_REPLY: "The call timed out.",
    Failure.TOO_SLOW: "The call timed out.",
    Failure.FILTERED: "A content filter stopped the call.",
    Failure.REFUSED: "The model refused.",
    Failure.DECLINED: "The model refused.",
    Failure.EMPTY: "The answer was empty.",
    Failure.BLANK: "The answer was empty.",
    Failure.UNREADABLE_MOVE: "The move could not be read.",
    Failure.REJECTED: "The request was rejected.",
    Failure.LONG_PROMPT: "The request was rejected.",
    Failure.SERVER_FAILED: "The server failed.",
    Failure.OVERLOADED: "The server failed.",
    Failure.RATE_LIMIT: "The rate limit was reached.",
    Failure.OWN_CODE: "Its own code failed.",
    Failure.UNANSWERED: "No answer was handed in.",
}


def cut_off_failure(text: str, limit: int) -> str:
    """Say why a reply that a token limit stopped is no answer."""
    return f"{_CUT_OFF if text else _OUT_OF_TOKENS} (max_tokens = {limit})"


def refusal_failure(text: str, refusal: str, finish: object) -> str:
    """Say why either of OpenAI's APIs declined to answer, or return nothing if it did not."""
    if finish == "content_filter":
        return f"{Failure.FILTERED} stopped the answer."
    return f"{Failure.REFUSED}: {refusal}" if refusal and not text.strip() else ""


def plain_failure(failure: str) -> str:
    """Return one of a few fixed sentences, with nothing that the endpoint wrote."""
    if limit_reached := _LIMIT_REACHED.match(failure):
        return limit_reached[0]
    shown = (_LABELS[kind] for kind in Failure if failure.startswith(kind))
    return next(shown, "The call failed.")


def public_reason(answer: str, reason: str) -> str:
    """Say why an answer is invalid. Where it has no text, the reason is that of a failed call."""
    return plain_failure(reason) if reason and not answer else reason
