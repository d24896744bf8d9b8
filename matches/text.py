"""Text as the checks and detectors see it: sentences and words in any script, and English stems."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, filterfalse

Span = tuple[int, int]

LONGEST_SENTENCE = 480
"""Characters. Longer ones are cut, so that all of a text fits the model a piece at a time."""


def _listed(words: str) -> list[str]:
    return words.split()


FUNCTION_WORDS = frozenset(
    _listed(
        """a an the and or but if then than that this these those there here it its he she they
        them him his her hers their theirs we us our you your i me my who whom whose which what
        when where why how is are was were be been being am do does did done has have had having
        will would shall should can could may might must of in on at to for from by with as into
        onto about over under up down out off through during between among against after before
        while since until upon within also so such too very just both each either some any all
        other another more most own same however although though because yet s t d ll re ve m
        itself himself herself themselves"""
    )
)
NEGATIONS = frozenset(_listed("not no never neither nor none nobody nothing without cannot"))
_NUMBER_WORDS = {
    word: str(value)
    for value, word in chain(
        enumerate(
            _listed(
                """zero one two three four five six seven eight nine ten eleven twelve thirteen
                fourteen fifteen sixteen seventeen eighteen nineteen"""
            )
        ),
        zip(
            range(20, 100, 10),
            _listed("twenty thirty forty fifty sixty seventy eighty ninety"),
            strict=True,
        ),
    )
}
IRREGULAR = dict(
    pair.split(":")
    for pair in _listed(
        """said:say says:say told:tell made:make took:take taken:take gave:give given:give
        found:find won:win lost:lose began:begin begun:begin came:come became:become went:go
        gone:go saw:see seen:see held:hold led:lead left:leave paid:pay sold:sell bought:buy
        brought:bring built:build sent:send spent:spend met:meet ran:run fell:fall rose:rise
        wrote:write written:write spoke:speak known:know knew:know shown:show died:die dies:die
        death:die dead:die men:man women:woman children:child"""
    )
)
_ABBREVIATIONS = frozenset(
    _listed(
        """mr mrs ms dr prof st jr sr gen gov sen rep lt col sgt capt rev mt ft vs inc ltd corp
        jan feb aug sept oct nov dec approx dept avg ave est
        bzw ca chr nr mio mrd sog ggf sra mme env"""
    )
)

_NUMBER = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?"
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
"""A letter of a script with no spaces, such as Chinese or Thai. Each counts as a stem."""
_INDIC_LETTER = r"[\u0900-\u0963\u0970-\u0dff]"  # with the vowel signs, which are no \w
_WORD = re.compile(rf"{_NUMBER}|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|(?!\d){_INDIC_LETTER})+")
_ASCII_WORD = re.compile(rf"[A-Za-z]+|{_NUMBER}", re.ASCII)
_DIGIT = re.compile(r"[0-9]")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_SUFFIX = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|ly|(?<![su])s|e|y)$")
_BREAK = re.compile(
    r"""[\n.!?。！？।؟۔](?:(?<![.!?])[」』”）]?|["'”’)\]*]{0,3}(?:\[\d{1,3}\])*"""
    r"""(?: |(?<=[a-z]{2}.)(?=[A-Z][a-z])))"""
)
_ORDINAL = re.compile(
    r"\b(?:[ai]m|[vb]\w{1,2}m|zu[mr]|d(?:e[mnrs]|ie|as)|ab|bis|seit|und) \d\d?$", re.I
)
"""German writes "on the 3rd of May" as "am 3. Mai", with a stop that ends no sentence."""
_ODD_SPACE = re.compile(r"[\t\xa0\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff]")
_LIST_MARK = re.compile(r"[\s*#>•–—·▪◦-]*(?:\d{1,2}[.)]\s+)?")
_JOIN = re.compile(r"-| (?:out|up|off)")
_COMPOUND = re.compile(r"\b([A-Za-z]{2,})(?:-| (?=(?:out|up|off)\b))([A-Za-z]{2,})")
_SPELLED = re.compile(r"[^\W_]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class Memo(dict[str, str]):
    """A function's results by word. A hit costs half as much as with `lru_cache`."""

    MOST = 1 << 16

    def __init__(self, function: Callable[[str], str]) -> None:
        self.function = function

    def __missing__(self, word: str) -> str:
        if len(self) >= self.MOST:
            self.clear()
        self[word] = result = self.function(word)
        return result


def plain(text: str) -> str:
    """The text without accents, invisible characters or decorative letter forms."""
    return text if text.isascii() else _NOT_ASCII.sub(_plain_run, text)


def _plain_run(run: re.Match[str]) -> str:
    letters = unicodedata.normalize("NFKD", run[0].replace("’", "'"))
    return unicodedata.normalize("NFC", "".join(filterfalse(_is_decoration, letters)))


def _is_decoration(letter: str) -> bool:
    """Accents are, but the marks of Indic and East Asian scripts are parts of their letters."""
    kind = unicodedata.category(letter)
    return kind in ("Cf", "Cs") or (kind == "Mn" and not "\u0900" <= letter <= "\u30ff")


def words(text: str) -> list[str]:
    """Words and numbers, with their capitals. "Didn't" is "Did" and "not"."""
    text = plain(text).replace("n't", " not")
    # Three ways to the same result, each twice as fast as the one before.
    if not text.isascii():
        return _WORD.findall(text)
    if _DIGIT.search(text):
        return _ASCII_WORD.findall(text)
    return text.encode().translate(_LETTERS_ONLY).decode().split()


def word_count(text: str) -> int:
    """Two letters of a script with no spaces count as a word."""
    if text.isascii():
        return len(text.split())
    spaced, letters = UNSPACED.subn(" ", text)
    pieces = spaced.split()
    marks = filterfalse(_SPELLED.search, filterfalse(str.isalnum, pieces))
    return len(pieces) - len(list(marks)) + (letters + 1) // 2


def root(word: str) -> str:
    """A form shared by a word's inflections. Function words keep theirs; "six" is "6"."""
    word = word.lower()
    if word[0].isdigit():
        return word.replace(",", "")
    if word in FUNCTION_WORDS or word in NEGATIONS:
        return word
    if word in _NUMBER_WORDS:
        return _NUMBER_WORDS[word]
    base = _SUFFIX.sub("", IRREGULAR.get(word, word))
    if len(base) > 3 and base[-1] == base[-2]:
        base = base[:-1]
    # "Theme" must not become "them".
    return f"{base}e" if base in FUNCTION_WORDS or base in NEGATIONS else base


def _stem(word: str) -> str:
    """The start of the root, which derived words share too: "investigate", "investigation"."""
    base = root(word)
    return base if base[0].isdigit() or base in FUNCTION_WORDS or base in NEGATIONS else base[:6]


stem = Memo(_stem).__getitem__


def stems(text: str) -> list[str]:
    return list(map(stem, words(text)))


def compounds(text: str) -> list[str]:
    """The stems of words that are also written as one, such as "Wi-Fi" and "take out"."""
    found = _COMPOUND.findall(text) if _JOIN.search(text) else ()
    return [stem(first + second) for first, second in found]


FRAMING = FUNCTION_WORDS | frozenset(
    stems(
        """passage article text summary summarise concise brief briefly based solely provided given
        following according mentions states describes discusses highlights notes covering core key
        main points pieces information details answer question sure additionally furthermore
        moreover overall meanwhile therefore finally including"""
    )
)
"""Words that say nothing about the world: function words, and talk about the task itself."""


def sentence_spans(text: str) -> list[Span]:
    """Spans that hold every word of the text, apart from the numbers of list items."""
    # Or a writer could join sentences with no-break spaces, and have them checked as one.
    text = _ODD_SPACE.sub(" ", text)
    spans: list[Span] = []
    start = 0
    for mark in _BREAK.finditer(text):
        if mark[0][0] not in ".!?" or _ends_sentence(text, start, mark):
            spans += _pieces(text, start, mark.end())
            start = mark.end()
    spans += _pieces(text, start, len(text))
    return spans


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    if text[mark.end() : mark.end() + 1].islower():
        return False
    if mark[0] != ". ":
        return True
    before = text[max(start, mark.start() - 8) : mark.start()]
    last = before.rpartition(" ")[2].rpartition(".")[2].lower()
    if last == "no":
        return not text[mark.end() : mark.end() + 1].isdigit()
    if last.isdigit():
        if _ORDINAL.search(text, max(start, mark.start() - 12), mark.start()):
            return False
        return len(before.strip()) > 2 and not text[mark.end() : mark.end() + 1].isdigit()
    return len(last) != 1 and last not in _ABBREVIATIONS


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    if (mark := _LIST_MARK.match(text, start, end)) and _SPELLED.search(text, mark.end(), end):
        start = mark.end()
    while start < end:
        stop = end if end - start <= LONGEST_SENTENCE else _cut(text, start, end)
        if _SPELLED.search(text, start, stop):
            yield start, start + len(text[start:stop].rstrip())
        start = stop


def _cut(text: str, start: int, end: int) -> int:
    """Where to end the first of the roughly equal pieces of an overlong sentence."""
    size = (end - start) // math.ceil((end - start) / LONGEST_SENTENCE)
    for gap in ("; ", ", ", " "):
        if (found := text.rfind(gap, start + size // 2, start + size)) >= 0:
            return found + len(gap)
    return start + size


def bigrams(tokens: Sequence[str], apart: int = 1) -> Iterator[int]:
    """As hashes: keeping a source's thousand tuples would set off the garbage collector."""
    return map(hash, zip(tokens, tokens[apart:], strict=False))


def trigrams(tokens: Sequence[str]) -> Iterator[int]:
    return map(hash, zip(tokens, tokens[1:], tokens[2:], strict=False))


class Text:
    """A text split once, with the indexes that are asked of it built on first use."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.spans = sentence_spans(raw)
        self.words = [words(raw[start:end]) for start, end in self.spans]
        self.sentences = [list(map(stem, sentence)) for sentence in self.words]
        self.stems = list(chain.from_iterable(self.sentences))
        self.vocabulary = frozenset(self.stems)
        self.content = self.vocabulary - FUNCTION_WORDS

    def sentence(self, index: int) -> str:
        start, end = self.spans[index]
        return self.raw[start:end]

    @cached_property
    def bigrams(self) -> frozenset[int]:
        return frozenset(bigrams(self.stems))

    @cached_property
    def trigrams(self) -> frozenset[int]:
        return frozenset(trigrams(self.stems))

    @cached_property
    def meaningful(self) -> frozenset[str]:
        return self.vocabulary - FRAMING

    @cached_property
    def steps(self) -> frozenset[int]:
        """Each meaningful stem paired with the next, and with the next but one."""
        path = list(filterfalse(FRAMING.__contains__, self.stems))
        return frozenset(chain(bigrams(path), bigrams(path, 2)))

    @cached_property
    def sentence_sets(self) -> list[frozenset[str]]:
        return list(map(frozenset, self.sentences))

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """For each content stem, the sentences that hold it."""
        places: dict[str, list[int]] = {}
        for index, sentence in enumerate(self.sentence_sets):
            for token in sentence - FUNCTION_WORDS:
                places.setdefault(token, []).append(index)
        return places

    @cached_property
    def counts(self) -> Counter[str]:
        """Of the content stems, in the order of their first use."""
        return Counter(filterfalse(FUNCTION_WORDS.__contains__, self.stems))

    @cached_property
    def singles(self) -> dict[str, int]:
        """The content stems that occur only once, numbered in order from 1."""
        once = [token for token, count in self.counts.items() if count == 1]
        return dict(zip(once, range(1, len(once) + 1), strict=True))

    @cached_property
    def topics(self) -> frozenset[str]:
        """The 20 commonest content stems; of equals, the earliest."""
        return frozenset(sorted(self.counts, key=self.counts.__getitem__, reverse=True)[:20])


_cached_text = lru_cache(maxsize=256)(Text)
_cached_long_text = lru_cache(maxsize=8)(Text)


def analyse_source(raw: str) -> Text:
    """Cached, since every agent of a round answers on the same sources."""
    return _cached_text(raw) if len(raw) < 10_000 else _cached_long_text(raw)


@lru_cache(maxsize=128)
def analyse_answer(raw: str) -> Text:
    """Cached, so that the detector reuses what the checks built."""
    return Text(raw)
