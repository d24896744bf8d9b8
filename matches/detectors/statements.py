"""Splits an answer into the statements to check, each with its evidence."""

import re
from dataclasses import dataclass

from matches.detectors.evidence import find_evidence
from matches.text import FRAMING, Text, plain

_TEXT = (
    r"(?:the |this )?(?:given |provided )?(?:passage|article|text|summary)s?(?: \d(?: and \d)?)?"
)
_ATTRIBUTION = re.compile(
    rf"(?:according to|based on|as (?:stated|mentioned) in) {_TEXT}(?: provided)?,"
    rf"|{_TEXT} (?:also )?(?:states|says|mentions|notes|reports|explains) that"
    rf"|\({_TEXT}\)|[*#`]+",
    re.IGNORECASE,
)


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

    @property
    def stems(self) -> list[str]:
        return self.answer.sentences[self.index]

    @property
    def quoted(self) -> bool:
        """It is a whole sentence of the source, unchanged."""
        return bool(self.evidence) and _letters(self.hypothesis) == _letters(
            self.source.sentence(self.evidence[0])
        )

    @property
    def premise(self) -> str:
        return _tidy(" ".join(map(self.source.sentence, sorted(self.evidence))))

    @property
    def hypothesis(self) -> str:
        return _tidy(_ATTRIBUTION.sub("", self.answer.sentence(self.index)))


def split_statements(source: Text, answer: Text) -> list[Statement]:
    """Every sentence that says more than "Here is a summary", headings and fragments included."""
    statements = []
    for index, sentence in enumerate(answer.sentence_sets):
        if content := sentence - FRAMING:
            evidence = find_evidence(source, content)
            statements.append(Statement(source, answer, index, content, evidence))
    return statements


def _tidy(text: str) -> str:
    # Without "<", no text can spell one of the model's control tokens.
    return " ".join(plain(text).replace("<", " less than ").split())


def _letters(text: str) -> str:
    return text.lower().replace(" ", "").rstrip(".")
