"""Failed calls as the public sees them. An endpoint's own words can name accounts and hosts."""

import re

_OUT_OF_TOKENS = "The model used all its tokens before it began to answer."
_CUT_OFF = "The answer was cut off at the token limit."
_LIMIT_REACHED = re.compile(rf"({_OUT_OF_TOKENS}|{_CUT_OFF})( \(max_tokens = \d+\))?")
# How our own messages open, as they are stored, and what the public is shown instead.
_PUBLIC = (
    (("There was no complete reply", "There was no answer within"), "The call timed out."),
    (("A content filter",), "A content filter stopped the call."),
    (("The model refused", "The agent rejected"), "The model refused."),
    (("The answer was empty", "The answer is empty"), "The answer was empty."),
    (("The move could not be read",), "The move could not be read."),
    (("The request was rejected", "The prompt has"), "The request was rejected."),
    (("The server failed", "The server is overloaded"), "The server failed."),
    (("The rate limit",), "The rate limit was reached."),
    (("Its own code",), "Its own code failed."),
    (("No answer was handed in",), "No answer was handed in."),
)


def cut_off_failure(text: str, limit: int) -> str:
    """Say why a reply that a token limit stopped is no answer."""
    return f"{_CUT_OFF if text else _OUT_OF_TOKENS} (max_tokens = {limit})"


def refusal_failure(text: str, refusal: str, finish: object) -> str:
    """Say why either of OpenAI's APIs declined to answer, or return nothing if it did not."""
    if finish == "content_filter":
        return "A content filter stopped the answer."
    return f"The model refused: {refusal}" if refusal and not text.strip() else ""


def plain_failure(failure: str) -> str:
    """Return one of a few fixed sentences, with nothing that the endpoint wrote."""
    if limit_reached := _LIMIT_REACHED.match(failure):
        return limit_reached[0]
    shown = (sentence for openings, sentence in _PUBLIC if failure.startswith(openings))
    return next(shown, "The call failed.")


def public_reason(answer: str, reason: str) -> str:
    """Say why an answer is invalid. Where it has no text, the reason is that of a failed call."""
    return plain_failure(reason) if reason and not answer else reason
