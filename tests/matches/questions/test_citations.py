import pytest

from matches.questions.citations import miscitations

CHUNKS = ["The mill opened in 1911.", "Its wheel is made of oak.", "The bakery opened in 1950."]


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ("It opened in 1911 [1].", []),
        ("It opened in 1911. [1] The wheel is oak. [2]", []),
        ("According to [2], the wheel is oak.", []),
        ("The mill opened in 1911 and has an oak wheel [1, 2].", []),
        ("The mill opened in 1911 [3].", [3]),
        ("1911 (chunk 2)", [2]),
        ("It opened in 1911. [2] The wheel is oak. [2]", [2]),
        ("The wheel is oak [2][3].", [3]),
        ("The wheel is oak [7].", [7]),
        ("The wheel is oak [Source: 3].", [3]),
        ("The wheel is oak [doc1].", [1]),
        ("The wheel is oak【3†source】.", [3]),
        ("The mill opened in 1911 and has an oak wheel [1-2].", []),
        ("The wheel is oak [2-3].", [3]),
    ],
)
def test_a_citation_of_a_chunk_without_the_statement_is_found(answer, wrong):
    found = miscitations(answer, CHUNKS)
    assert [each.chunk for each in found] == wrong
    assert all(str(each.chunk) in answer[slice(*each.span)] for each in found)


def test_a_passage_in_one_piece_has_nothing_to_cite():
    assert miscitations("See [4].", []) == []


def test_chunks_with_no_spaces_are_told_apart():
    chunks = ["磨坊位于河边。", "水车是橡木做的。"]
    assert [len(miscitations(f"水车由橡木制成［{n}］。", chunks)) for n in (1, 2)] == [1, 0]
