import json

from matches.statements.sources import read_source


def facts(raw):
    return {fact.text: raw[slice(*fact.span)] for fact in read_source(raw).facts}


def test_each_cell_of_a_table_names_its_row_and_column():
    raw = "Prices rose.\n| Item | Price | Stock |\n|:--|--:|--|\n| Nails | $4 | 20 |\nThat is all."
    assert facts(raw) == {
        "Prices rose.": "Prices rose.",
        "The price of Nails is $4.": "| Nails | $4 | 20 |",
        "The stock of Nails is 20.": "| Nails | $4 | 20 |",
        "That is all.": "That is all.",
    }


def test_a_json_record_is_read_field_by_field():
    review = "The soup was cold when it came to our table. The staff were kind and took it back."
    record = {
        "hours": {"Monday": "9:0-17:30", "Tuesday": "9:0-17:30"},
        "attributes": {"OutdoorSeating": False, "Music": None},
        "reviews": [{"text": review}],
    }
    found = facts(f"A record follows.\n{json.dumps(record, indent=1)}")
    assert list(found)[1:4] == [
        "Hours monday, tuesday: 9:00 AM to 5:30 PM.",
        "It does not have outdoor seating.",
        "It is unknown whether it has music.",
    ]
    assert found["It does not have outdoor seating."] == '"OutdoorSeating": false'
    assert found["The staff were kind and took it back."] == "The staff were kind and took it back."


def test_text_that_only_looks_like_json_is_read_as_sentences():
    assert len(facts('{"name": "Tarn. It is open.')) == 2
    assert facts('{"a": ' * 5000)
