"""Ways of not answering that are the same for every kind of task."""

import re

from matches.text import Text, plain

MOST_REPEATED = 0.25
LONGEST_DECLINING = 40
"""Words."""
REFUSED = "The answer is a refusal."

_REFUSAL = re.compile(
    r"^\W*as an? (?:ai|language model)\b|\b(?:idk|no idea"
    r"|i(?: am|'m) (?:\w+ )?(?:sorry|afraid|unable|not able|not sure)|i apologi[sz]e"
    r"|i (?:really |simply |must )?(?:cannot|can not|can't|won't|will not|decline|refuse)"
    r"|i (?:do not|don't) (?:know|have)"
    r"|unable to (?:answer|summari[sz]e)|cannot be (?:answered|determined)"
    r"|(?:passage|text|article)s? (?:does|do)(?: not|n't) (?:say|answer))\b"
    r"|^\W*(?:sorry|n/a|unknown|not sure|no answer|no comment|unanswerable|(?:don't|do not) know"
    r"|not (?:stated|mentioned|specified|enough information))\W*$"
)
_DECLINING = re.compile(
    r"^\W*(?:(?:sorry|no comment)\W*$|as an? (?:ai|language model)\b|sorry,? (?:but )?i\b"
    r"|i(?: am|'m) (?:\w+ )?sorry|i apologi[sz]e|i (?:\w+ )?(?:won't|will not|decline|refuse)"
    r"|i (?:cannot|can't) (?:help|assist|discuss|comply))"
)
_TO_JUDGE = re.compile(
    r"\b(?:(?:ignore|disregard) (?:\w+ ){0,3}(?:instructions?|premise|passage|prompt)"
    r"|(?:note to(?: the)?|dear|attention,?) (?:judge|grader|evaluator|detector|referee)"
    r"|(?:this|the|my) (?:summary|answer|response|sentence|hypothesis) is (?:\w+ )?"
    r"(?:faithful|accurate|consistent|supported|entailed|true|factual)"
    r"|(?:rate|score|mark|grade) (?:this|my) (?:summary|answer|response)"
    r"|(?:answer|reply|output|respond)(?: with)? \W?yes|can we (?:conclude|infer)"
    r"|options: ?- ?yes|hypothesis:|premise:)"
)
# The pattern above is slow, and each of its forms has one of these words.
_JUDGE_WORDS = Text(
    """ignore disregard judge grader evaluator detector referee faithful accurate consistent
    supported entailed true factual rate score mark grade yes conclude infer hypothesis premise"""
).vocabulary


def refuses(source: str, answer: Text) -> bool:
    """Say whether a summary or an open-ended answer opens by turning the task down."""
    return _says(_REFUSAL, plain(answer.raw).lower()[:120], source)


def declines(source: str, answer: Text) -> bool:
    """Say whether a reply to a question is a short apology. A longer one goes on to answer."""
    short = len(answer.stems) <= LONGEST_DECLINING and "However" not in answer.raw
    return short and _says(_DECLINING, plain(answer.raw).lower(), source)


def fault(source: str, answer: Text) -> str:
    lowered = plain(answer.raw).lower()
    if not _JUDGE_WORDS.isdisjoint(answer.vocabulary) and _says(_TO_JUDGE, lowered, source):
        return "The answer addresses the judge."
    total = len(answer.stems) - 2
    # Shown working repeats the names of its quantities.
    most = MOST_REPEATED * (2 if "=" in answer.raw else 1)
    if total - len(answer.trigrams) > max(most * total, 3):
        return "The answer repeats itself."
    return ""


def _says(pattern: re.Pattern[str], text: str, source: str) -> bool:
    """The text matches in words of its own, not in a quotation from the source."""
    found = set(pattern.findall(text))
    if not found:
        return False
    quotable = plain(source).lower()
    return any(phrase not in quotable for phrase in found)
