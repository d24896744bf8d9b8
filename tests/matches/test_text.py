import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.text import LONGEST_SENTENCE, Text, plain, sentence_spans, stem, stems, words

PIECES = ["Dr. ", "Ames", " ", ". ", "! ", "\n", "word", "3.5", "* ", '"', "é", "x" * 300]


def split(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Ames paid $3.5 million.", "J. K. Rowe did not."],
        ["It opened in 1998.", "Nobody came!", "Why?"],
        ['She said "stop."', "He went on."],
        ["The U.S. Navy sailed at 9 a.m. on Monday."],
    ],
)
def test_sentences_end_only_where_a_reader_would_end_them(sentences):
    assert split(" ".join(sentences)) == sentences


def test_headings_and_list_items_are_sentences_without_their_marks():
    assert split("Points:\n1. Boats sail\n- Cars wait") == ["Points:", "Boats sail", "Cars wait"]


def test_a_missing_space_still_ends_a_sentence():
    assert split("The yard closed.Work stopped.") == ["The yard closed.", "Work stopped."]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_spans_are_ordered_bounded_and_lose_no_letter(text):
    spans = sentence_spans(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(0 < end - start <= LONGEST_SENTENCE for start, end in spans)
    assert sum(map(str.isalpha, "".join(split(text)))) == sum(map(str.isalpha, text))


@given(st.text())
def test_any_text_has_a_stem_for_each_word(text):
    analysed = Text(text)
    assert len(analysed.stems) == sum(map(len, analysed.words))
    assert all(analysed.stems)


@pytest.mark.parametrize(
    "forms", ["ferry Ferries", "stop stopped stopping", "six 6", "1,200 1200", "win won wins"]
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(stems(forms))) == 1


def test_different_words_keep_different_stems():
    assert stem("1234567") != stem("1234568")
    assert stem("theme") != stem("them")
    assert stem("note") != stem("not")


def test_disguised_letters_are_plain_again():
    assert plain("Ｃa\u200bfé") == "Cafe"
    assert words("didn’t") == ["did", "not"]


def test_a_german_ordinal_ends_no_sentence():
    text = "Sie kam am 3. Mai im 19. Jahrhundert an. The score was 21. Nobody cheered."
    assert [text[start:end][:7] for start, end in sentence_spans(text)] == [
        "Sie kam",
        "The sco",
        "Nobody ",
    ]
