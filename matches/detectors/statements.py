"""Splits an answer into the statements to check, each with its evidence."""

import re
from dataclasses import dataclass

from matches.cases import Case, Claim
from matches.detectors.evidence import find_evidence
from matches.text import (
    FRAMING,
    LONGEST_SENTENCE,
    Text,
    analyse_answer,
    analyse_source,
    plain,
    stems,
)

SHORT_ANSWER = 8
"""Words. An answer this short, such as "In 1998", says something only beside its question."""

_TEXT = (
    r"(?:the |this )?(?:given |provided )?(?:passage|article|text|summary)s?(?: \d(?: and \d)?)?"
)
_ATTRIBUTION = re.compile(
    rf"(?:according to|based on|as (?:stated|mentioned) in) {_TEXT}(?: provided)?,"
    rf"|{_TEXT} (?:also )?(?:states|says|mentions|notes|reports|explains) that"
    rf"|\({_TEXT}\)|[*#`]+",
    re.IGNORECASE,
)
_WORD_COUNT = re.compile(r"news article|(?:the )?news(?= in| within)|\d+[ -]words?(?: or less)?")
_SUMMARY = stems("summary")[0]


@dataclass(slots=True)
class Statement:
    """Sentence number `index` of `answer`."""

    source: Text
    answer: Text
    index: int
    content: frozenset[str]
    """The stems that carry its meaning."""
    evidence: list[int]
    """Sentences of the source, the best first."""
    question: str = ""
    """Set if the sentence cannot stand alone."""

    @property
    def stems(self) -> list[str]:
        return self.answer.sentences[self.index]

    @property
    def quoted(self) -> bool:
        """It is a whole sentence of the source, unchanged."""
        return bool(self.evidence) and _letters(self.hypothesis) == _letters(
            _tidy(self.source.sentence(self.evidence[0]))
        )

    @property
    def premise(self) -> str:
        return _tidy(" ".join(map(self.source.sentence, sorted(self.evidence))))

    @property
    def hypothesis(self) -> str:
        said = _tidy(_ATTRIBUTION.sub("", self.answer.sentence(self.index)))
        return f'The answer to "{_tidy(self.question)}" is: {said}' if self.question else said

    def claim(self, support: float) -> Claim:
        evidence = tuple(self.source.spans[index] for index in sorted(self.evidence))
        return Claim(self.answer.spans[self.index], support, evidence)


def split_statements(case: Case) -> list[Statement]:
    """Every sentence that says more than "Here is a summary", headings and fragments included."""
    source, answer = analyse_source(case.brief.source), analyse_answer(case.answer)
    if case.brief.kind != "summary" and _is_short(answer):
        return [_short_answer(source, answer, case.brief.question)]
    return [
        Statement(source, answer, index, content, find_evidence(source, content))
        for index in range(len(answer.spans))
        if (content := _content(answer, index))
    ]


def _is_short(answer: Text) -> bool:
    return len(answer.spans) == 1 and 0 < len(answer.stems) <= SHORT_ANSWER


def _short_answer(source: Text, answer: Text, question: str) -> Statement:
    asked = analyse_answer(question).meaningful & source.vocabulary
    content = (answer.meaningful - {"yes", "no"}) | asked or answer.vocabulary
    evidence = find_evidence(source, content)
    return Statement(source, answer, 0, content, evidence, question[-LONGEST_SENTENCE:])


def _content(answer: Text, index: int) -> frozenset[str]:
    found = answer.sentence_sets[index]
    if _SUMMARY in found and FRAMING.issuperset(stems(_WORD_COUNT.sub("", answer.sentence(index)))):
        return frozenset()
    return found - FRAMING


def _tidy(text: str) -> str:
    # Without "<", no text can spell one of the model's control tokens.
    return " ".join(plain(text).replace("<", " less than ").split())


def _letters(text: str) -> str:
    return text.lower().replace(" ", "").rstrip(".")
