import csv
import io
import json

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from matches.files import Columns, Row, read_bytes, read_rows
from matches.files.numbers import NumberColumn, settle
from roster.errors import Refused

COLUMNS = Columns({"id": ["id"], "text": ["text", ("passage", "source")]}, ["text"])
TEXT = "Zoë’s café, “open”; costs €5"


def texts(name, data, columns=COLUMNS):
    data = data.encode() if isinstance(data, str) else data
    return [row.text("text") for row in read_rows(name, data, columns)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", ["", "sep=;\r\n", "My passages, March\r\n\r\n"])
def test_a_table_as_spreadsheets_save_it(encoding, delimiter, above):
    out = io.StringIO(above, newline="")
    out.seek(0, io.SEEK_END)
    csv.writer(out, delimiter=delimiter).writerows([[" ID", "Passage "], [1, TEXT], ["", ""], []])
    assert texts("f.CSV", out.getvalue().encode(encoding)) == [TEXT]


words = st.text(st.sampled_from('ab ,;"\t\n|é😀\u2028'), min_size=1).map(lambda s: f"x{s}y")


@given(st.lists(words, min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_both_formats(cells, delimiter):
    out = io.StringIO(newline="")
    csv.writer(out, delimiter=delimiter).writerows([["id", "text"], *enumerate(cells)])
    lines = "\n".join(json.dumps({"text": cell}, ensure_ascii=False) for cell in cells)
    assert texts("f.csv", out.getvalue()) == texts("f.jsonl", lines) == cells


@given(st.binary(max_size=60), st.sampled_from(["f.csv", "f.jsonl"]))
def test_any_bytes_are_read_or_refused(data, name):
    try:
        assert texts(name, b"id,text\n" + data)
    except Refused as refusal:
        assert str(refusal)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda rows: {"version": 1, "data": rows}])
def test_a_json_document(wrap, indent):
    assert texts("f.json", json.dumps(wrap([{"Text": TEXT}] * 2), indent=indent)) == [TEXT] * 2


def test_a_table_copied_with_its_code_fence():
    assert texts("f.csv", "```csv\nid,text\n1,Some text\n```\n") == ["Some text"]


def test_a_workbook_with_a_cover_sheet_and_a_title():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = "About this file"
    sheet = book.create_sheet()
    for row in ([], ["My passages"], [None, "id", "Source"], [None, 7, TEXT], [], [None, 8, "x"]):
        sheet.append(row)
    book.save(data)
    rows = read_rows("f.xlsx", data.getvalue(), COLUMNS)
    found = [(row.where, row.text("id"), row.text("text")) for row in rows]
    assert found == [("Row 4", "7", TEXT), ("Row 6", "8", "x")]


def test_parquet():
    data = io.BytesIO()
    parquet.write_table(pyarrow.table({"passage": [TEXT], "other": [b"\0"]}), data)
    assert texts("f.parquet", data.getvalue()) == [TEXT]


def test_an_export_is_read_whatever_it_was_saved_as():
    assert texts("export.csv", '{"text": "x"}') == texts("export", '{"text": "x"}') == ["x"]


def test_one_column_needs_no_quotes():
    assert texts("f.csv", 'text\nOne, two\n"Three, four"') == ["One, two", "Three, four"]


def test_the_usual_name_wins_and_the_user_can_choose_another():
    data = "source,text,body\nwire,Usual,Chosen"
    assert texts("f.csv", data) == ["Usual"]
    assert texts("f.csv", data, COLUMNS.renamed({"text": "BODY"})) == ["Chosen"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("f.csv", "", "has no rows"),
        ("f.csv", "id,body\n1,x", "no column is named text or passage or source.*id, body"),
        ("f.csv", "passage,source\nx,y", "'passage' and 'source' could each be the text"),
        ("f.csv", 'id,text\n1,x\n2,"open', "Row 3: a quotation mark"),
        ("f.csv", "id,text\n1,x, y", "Row 2 has 3 cells"),
        ("f.jsonl", '{"text": "x"}\n\n{"text": ', "Line 3 is not valid JSON"),
        ("f.jsonl", '{"text": "x"}\n7', "Line 2 must be an object"),
        ("f.jsonl", '{"text": {"a": 1}}', "Line 1: text must be text"),
        ("f.jsonl", '{"text": "a\\u0000"}', "NUL"),
        ("f.jsonl", '{"text": "a\\ud800"}', "half of a Unicode character"),
        ("f.csv", "text,text\nx,y", "'text' and 'text' could each be"),
        ("f.json", '[{"text": "x"}] [', "not valid JSON"),
        ("f.csv", ("text\n" + "x\n" * 9000 + "café").encode("cp1252"), "Line 9002 .*--encoding"),
        ("f.json", '[\n{"text": "x"},\n]', "not valid JSON.*line 3"),
        ("f.json", "[" * 9999, "not valid JSON"),
        ("f.xlsx", "text", "not an .xlsx workbook"),
        ("f.parquet", "text", "not valid Parquet"),
        ("f.doc", "text", "must end with"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, data, message):
    with pytest.raises(Refused, match=message):
        texts(name, data)


@pytest.mark.parametrize("named", ["utf-8", "cp1252"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(("name", "text"), [("f.csv", "text\nZoë"), ("f.jsonl", '{"text": "Zoë"}')])
def test_utf8_is_read_as_such_whatever_is_named(name, text, saved, named):
    (row,) = read_rows(name, text.encode(saved), COLUMNS, named)
    assert row.text("text") == "Zoë"


def test_a_code_page_is_read_once_it_is_named():
    data = f"id;text\n1;{TEXT[:10]}".encode("cp1252")
    assert [row.text("text") for row in read_rows("f.csv", data, COLUMNS, "cp1252")] == [TEXT[:10]]
    with pytest.raises(Refused, match="cannot be read as 'klingon'"):
        list(read_rows("f.csv", data, COLUMNS, "klingon"))


def test_a_list_of_wrong_objects_is_refused_before_its_end_is_read():
    with pytest.raises(Refused, match="no column is named"):
        texts("f.json", "[" + "{}," * 100 + "not even JSON")


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with (tmp_path / "big.csv").open("wb") as big:
        big.truncate(2 * 10**9)
    with pytest.raises(Refused, match="over the limit"):
        read_bytes(tmp_path / "big.csv")


def numbers(cells, **kind):
    column = NumberColumn("x", most=1e12, **kind)
    for cell in cells:
        column.add(Row("Row 1", {"x": cell}))
    settle([column])
    return list(column.values)


@given(st.lists(st.integers(0, 10**9), min_size=1), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_numbers_read_alike_in_any_convention(cents, marks):
    written = [f"{c / 100:,.2f}".translate(str.maketrans(".,", marks)) for c in cents]
    assert numbers(written) == [c / 100 for c in cents]


@given(st.floats(0, 1e12))
def test_a_float_is_read_back_exactly(value):
    assert numbers([repr(value)]) == numbers([value]) == [value]


def test_the_rest_of_a_column_settles_a_lone_separator():
    assert numbers(["1,234", "0,5"]) == [1.234, 0.5]
    assert numbers(["1,234", "0.5"]) == [1234, 0.5]
    assert numbers(["1,234"], whole=True) == [1234]
    with pytest.raises(Refused, match="could be a decimal or thousands"):
        numbers(["1,234"])
