"""A block of rows is written as its rows would be, one at a time."""

import csv
import io
import json
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from leaderboard.export.blocks import Block, Column
from leaderboard.export.formats import csv_lines, json_array, json_lines

TEXTS = st.sampled_from([None, "", "null", "=1", 'a,\n  "b"\r', "é\n{", " "]) | st.text(max_size=3)
# Between 1e-4 and 1e16 a number has one shortest spelling.
NUMBERS = st.sampled_from([math.nan, 0.0, -0.0, 1.0]) | st.floats(1e-4, 1e15)
OPTIONAL = {"b", "d", "f"}


@st.composite
def blocks(draw):
    """A block, and its rows."""
    length = draw(st.integers(1, 9))

    def listed(values):
        return draw(st.lists(values, min_size=length, max_size=length))

    shared, columns, cells = np.array(listed(st.integers(0, length - 1))), {}, {}
    for name in "abcdef":
        kind = draw(st.sampled_from(["texts", "repeated", "one", "numbers", "flags"]))
        if kind == "numbers":
            numbers = listed(st.just(draw(NUMBERS)) | NUMBERS)
            columns[name] = Column.of_numbers(np.array(numbers))
            cells[name] = [None if math.isnan(number) else number for number in numbers]
        elif kind == "flags":
            cells[name] = listed(st.sampled_from([True, False, None]))
            columns[name] = Column.of_flags(np.array(cells[name], float))
        else:
            texts = listed(TEXTS)
            columns[name], cells[name] = {
                "texts": (Column.of(texts), texts),
                "repeated": (Column(texts, shared), [texts[i] for i in shared]),
                "one": (Column(texts[:1]), texts[:1] * length),
            }[kind]
    rows = [
        {k: v for k, v in zip(cells, row, strict=True) if v is not None or k not in OPTIONAL}
        for row in zip(*cells.values(), strict=True)
    ]
    return Block(length, columns, OPTIONAL), rows


@given(blocks())
def test_a_block_gives_the_text_of_its_rows(made):
    block, rows = made
    assert "".join(json_lines([block])) == "".join(json_lines(rows))
    assert "".join(json_array([block, block])) == "".join(json_array(rows + rows))
    names, more = [*"fabz", "beta"], {"beta": 0.5}
    assert "".join(csv_lines(names, [block | more])) == "".join(
        csv_lines(names, [row | more for row in rows])
    )


def test_an_empty_block_leaves_a_file_without_rows():
    block = Block(0, {"a": Column([], np.array([], int))})
    assert json.loads("".join(json_array([block]))) == []
    assert list(csv.reader(io.StringIO("".join(csv_lines(["a"], [block]))))) == [["a"]]
