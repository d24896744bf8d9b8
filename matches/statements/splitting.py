"""Splits an answer into the statements to check, without its formatting and its small talk."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import filterfalse, groupby
from typing import NamedTuple

from matches.cases import Case, Claim
from matches.questions.citations import uncited
from matches.statements.evidence import find_evidence
from matches.statements.sources import Source, find_tables, read_source, table_facts, tidy
from matches.text import (
    FRAMING,
    FUNCTION_WORDS,
    LONGEST_SENTENCE,
    NEGATIONS,
    Span,
    analyse_answer,
    compounds,
    stems,
    word_count,
    words,
)
from matches.values import respell

SHORT_ANSWER = 8
"""Words. An answer this short, such as "In 1998", says something only beside its question."""
_SHORT_ITEM = 6
"""Words. A list item this short says something only after the line that leads to it."""

_TOPIC_WORDS = 4
"""Content words. A heading with no more than this is not checked by itself."""

_TEXT_NOUNS = (
    *("passage", "article", "text", "summary", "document", "source", "context", "chunk"),
    *("data", "information"),
)
_TEXT = (
    r"(?:(?:the|this|these) )?(?:given |provided |structured |JSON )*"
    rf"(?:{'|'.join(_TEXT_NOUNS)})s?"
    r"(?: \d{1,2}(?:(?:,|,? and| &) (?:passage )?\d{1,2})*)?(?: provided| given)?"
)
_MAY_BE_DECORATED = re.compile(r"[\[【(*#`_<]|ount")
_DECORATION = re.compile(
    r"""\[\^?\d{1,3}(?:[,–-]\ ?\d{1,3})*\]|【[^】]{0,30}】|(?<=\])\(https?://[^)\s]*\)|[*\#`]+
    |\b__?|__?\b|</?(?:b|i|p|em|strong|br|li|ul|ol)\ ?/?>
    |\(?\b(?:word\ count:?\ \d+(?:\ words)?)\)?|\(\d+\ words\)""",
    re.IGNORECASE | re.VERBOSE,
)
_ATTRIBUTION = re.compile(
    rf"[(\[](?:see |from |source: )?{_TEXT}[)\]]"
    rf"|,? ?\b(?:according to|based (?:solely )?on|(?:as )?\w+ed in|^from) {_TEXT}(?:[,:]|(?=\.$))"
    r"|\b(?:(?:the|this) (?:provided )?(?:passage|article|text)|passage \d) "
    r"(?:also |then |further )?\w+s(?: that| how| on)? "
    r"|^it (?:also |then |further )?(?:state|mention|note|explain|describe|discusse|highlight"
    r"|outline|detail|emphasize|add|conclude)s(?: that| how)? "
    r"|^(?:additionally|furthermore|moreover|overall|meanwhile|however|finally|in summary"
    r"|alternatively|conversely|lastly|notably|first|next|for example), "
    r"|^(?:but|then,?|step \d+[:.]|[a-h][.)]) ",
    re.IGNORECASE,
)
_SILENCE = re.compile(
    rf"{_TEXT} do(?:es)?(?: not|n't) |\bno (?:\w+ )?(?:information|details|mention)\b"
    r"|(?:\bnot|n't) (?:\w+ly )?(?:specified|mentioned|stated|detailed|provided in)\b",
    re.IGNORECASE,
)
"""A remark that the passage leaves something out, which no inference model can confirm."""
_CLAUSE_END = re.compile(r"(?<=[,;]) (?!(?:\w+ )?\w+,|or )| (?=but |although |though )")
_LABEL = re.compile(r"(?P<label>(?:[^\s:\d]+ ){0,3}[^\s:\d]+): (?=(?:\S+ ){6})")
"""The topic before a whole sentence, as in "Cause: The pipe froze during the night of 4 May"."""
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,;:](?:\s|$))")
_STOPS = ".!?\"'।。"
_LIST_ITEM = re.compile(r"(?P<indent>[ \t]*)(?:[-•–*+]|(?P<number>\d{1,2})[.)]|[a-h][.)]) ")
_LINE_END = re.compile(r"[ \t\r]*+\n(?:[ \t\r]*+\n)?")
_WORD_LIMIT = re.compile(r"\d+[ -](?:words?|sentences?)(?: or less)?")
_SMALL_TALK = FRAMING | frozenset(
    stems(
        """hello hi hey greetings dear thanks thank please welcome glad happy pleased certainly
        course absolutely okay ok great good hope help helpful useful assist assistance let know
        like want wish prefer need feel free ask asking request requested anything else further
        additional shorter longer short long version expand elaborate clarify clarification adjust
        rewrite revise tweak change format bullet list paragraph overview recap takeaways conclusion
        introduction background context facts essential important relevant content news story
        source document data structured json objective captures below above only regards best wishes
        cheers enjoy day nice reading read tl dr note step steps response questions follow hesitate
        reach tell look quick morning afternoon evening wonderful
        kind sincerely yours trust clear"""
    )
)


@dataclass
class Statement:
    source: Source
    question: str
    span: Span
    """Where it stands in the answer."""
    text: str
    stems: list[str]
    lead: str = ""
    """The heading or question without which it would say nothing."""
    is_short_answer: bool = False

    def __post_init__(self) -> None:
        self.content = frozenset(self.stems) - FRAMING
        """The stems that carry its meaning."""
        self._closest: list[int] = []

    @property
    def hypothesis(self) -> str:
        return f"{self.lead} {self.text}".lstrip()

    @property
    def asked(self) -> frozenset[str]:
        return analyse_answer(self.question).vocabulary

    @property
    def is_title_case(self) -> bool:
        long_words = [word for word in words(self.text) if len(word) > 4]
        return bool(long_words) and not any(map(str.islower, long_words))

    @property
    def is_quoted(self) -> bool:
        """Whether it is a whole sentence of the passage, unchanged."""
        said = self.hypothesis.rstrip(".").lower()
        return any(self.source.facts[i].text.rstrip(".").lower() == said for i in self.evidence())

    def evidence(self, least_words: int = 0) -> list[int]:
        """The numbers of the facts that hold its words, and of more up to `least_words`."""
        if least_words:
            return self._find(least_words)
        self._closest = self._closest or self._find(1)
        return self._closest

    def _find(self, least_words: int) -> list[int]:
        sought = [*stems(self.lead), *self.stems, *compounds(self.hypothesis)]
        return find_evidence(self.source, sought, least_words)

    def claim(self, support: float, evidence: list[int] | None = None) -> Claim:
        spans = {self.source.facts[index].span for index in evidence or self.evidence()}
        return Claim(self.span, support, tuple(sorted(spans)))


@lru_cache(maxsize=128)
def split_statements(case: Case) -> Sequence[Statement]:
    """Every sentence that says something about the world, fragments and long headings included.

    The result is cached, so that the detector reuses what the checks built.
    """
    source, question = read_source(case.brief.source), case.brief.question
    make = partial(Statement, source, question)
    sentences = sorted(_sentences(case.answer, source))
    if case.brief.kind != "summary" and (short := _short_answer(sentences, source)):
        lead = f'The answer to "{tidy(question[-LONGEST_SENTENCE:])}" is:'
        return [make(short.span, short.text, short.stems, lead, is_short_answer=True)]
    statements, lead = [], ""
    for index, sentence in enumerate(sentences):
        span, text, said, is_heading = sentence
        if _is_small_talk(sentence, source):
            lead = ""
        elif is_heading and not all(after.is_heading for after in sentences[index + 1 : index + 4]):
            if _asserts(heading := make(span, text.rstrip(":"), said)):
                statements.append(heading)
            lead = "" if text.startswith("Here") else f"{heading.text}:"
        else:
            is_fragment = text[-1] != "." and ":" not in text and word_count(text) <= _SHORT_ITEM
            statements.append(make(span, text, said, lead if is_fragment else ""))
    return statements


class _Sentence(NamedTuple):
    span: Span
    text: str
    stems: list[str]
    is_heading: bool = False


def _sentences(answer: str, source: Source) -> Iterator[_Sentence]:
    """A row of a table counts as a sentence."""
    bare = uncited(answer)
    tables = list(find_tables(answer))
    for table in tables:
        for span, cells in groupby(table_facts(table), lambda fact: fact.span):
            text = _cleaned(" ".join(cell.text for cell in cells), source)
            yield _Sentence(span, text, stems(text))
    for start, end in analyse_answer(answer).spans:
        text = _cleaned(bare[start:end], source)
        said = stems(text)
        if said and not any(table.start() <= start < table.end() for table in tables):
            line = answer[answer.rfind("\n", 0, start) + 1 : end]
            is_open = text[-1] not in _STOPS and not _is_plain_item(line, answer, end)
            is_title = line.startswith("#") or (":" not in text and (is_open or line[-2:] == "**"))
            yield _Sentence((start, end), text, said, is_title or text.endswith(":"))


def _is_plain_item(line: str, answer: str, end: int) -> bool:
    """Whether the line is a list item with no list under it. One that has a list is its heading."""
    if not (item := _LIST_ITEM.match(line)):
        return False
    after = (gap := _LINE_END.match(answer, end)) and _LIST_ITEM.match(answer, gap.end())
    if not after:
        return True
    bullet_under_number = item["number"] and not after["number"]
    return len(after["indent"]) + bool(bullet_under_number) <= len(item["indent"])


def _cleaned(sentence: str, source: Source) -> str:
    """What the sentence says about the world, without marks or talk about the passage."""
    text = tidy(_DECORATION.sub("", sentence) if _MAY_BE_DECORATED.search(sentence) else sentence)
    label = ":" in text and _LABEL.match(text)
    if label and not source.vocabulary.issuperset(stems(label["label"])):
        text = text[label.end() :]
    lowered = text.lower()
    if ("no " in lowered or "not " in lowered or "n't" in lowered) and _SILENCE.search(text):
        text = " ".join(filterfalse(_SILENCE.search, _CLAUSE_END.split(text)))
    if any(map(lowered.__contains__, _TEXT_NOUNS)):
        text = _ATTRIBUTION.sub("", text)
    elif opening := _ATTRIBUTION.match(text):
        text = text[opening.end() :]
    text = _SPACE_BEFORE_STOP.sub("", respell(text, source.spellings)).strip()
    return text[:1].upper() + text[1:]


def _asserts(heading: Statement) -> bool:
    """Whether a heading does more than name a topic, as "Sides of the dispute" does."""
    own = heading.content - _SMALL_TALK - heading.asked
    new = own - heading.source.vocabulary
    if heading.is_title_case or heading.text.startswith("Here"):
        says_more = len(own) > 2 * _TOPIC_WORDS or (len(own) > _TOPIC_WORDS and len(new) > 2)
    else:
        says_more = len(own) > _TOPIC_WORDS
    return says_more or any(stem[0].isdigit() for stem in new)


def _short_answer(sentences: list[_Sentence], source: Source) -> _Sentence | None:
    said = [each for each in sentences if not _is_small_talk(each, source)] or sentences[:1]
    return said[0] if len(said) == 1 and word_count(said[0].text) <= SHORT_ANSWER else None


def _is_small_talk(sentence: _Sentence, source: Source) -> bool:
    """Whether it only greets, signs off or announces the answer."""
    _, text, said, _ = sentence
    if "word" in text or "sentence" in text:
        said = stems(_WORD_LIMIT.sub("", text))
    content = [stem for stem in said if stem not in FUNCTION_WORDS and stem not in NEGATIONS]
    other = [stem for stem in content if stem not in _SMALL_TALK]
    if not other:
        return bool(content) or NEGATIONS.isdisjoint(said)
    to_reader = text[-1] in "!?" or not {"i", "me", "you", "here"}.isdisjoint(said)
    if not to_reader or 2 * len(other) > len(content):
        return False
    return sum(stem in source.places for stem in other) <= 1 and "".join(other).isalpha()
