"""Failed calls as the public sees them. An endpoint's own words can name accounts and hosts."""

from roster.protocols.wire import OUT_OF_TOKENS

_KINDS = {
    "The call timed out.": ("There was no complete reply", "There was no answer within"),
    "A content filter stopped the call.": ("A content filter",),
    "The model refused.": ("The model refused", "The agent rejected"),
    "The answer was empty.": ("The answer was empty", "The answer is empty"),
    "The move could not be read.": ("The move could not be read",),
    "The request was rejected.": ("The request was rejected", "The prompt has"),
    "The server failed.": ("The server failed",),
    "The rate limit was reached.": ("The rate limit",),
    "No answer was handed in.": ("No answer was handed in",),
    OUT_OF_TOKENS: (OUT_OF_TOKENS,),
}


def plain_failure(failure: str) -> str:
    """Turn a call's failure into one of a few fixed sentences."""
    kinds = (kind for kind, openings in _KINDS.items() if failure.startswith(openings))
    return next(kinds, "The call failed.")
