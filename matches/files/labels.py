"""Files of the labels that reviewers gave to a board's sampled answers."""

from matches.files import Columns, Row
from matches.files.formulas import unescape_formula
from roster.errors import Refused

WORDS = {"faithful": True, "unfaithful": False, "unsure": None}
"""How a label is written in forms and in the API. Files may also have 1 and 0."""

# No other name for `label`: under "hallucinated", a 1 would mean the opposite.
LABEL_COLUMNS = Columns(
    {"id": ["id"], "label": ["label"], "reviewer": ["reviewer", ("annotator", "rater")]},
    required=["id", "label"],
)


def word_for(faithful: bool | None) -> str:
    return next(word for word, value in WORDS.items() if value is faithful)


def label_of(row: Row) -> bool | None:
    """Read whether the answer is faithful, or None for a reviewer who could not tell."""
    word = row.label("label").casefold()
    if word in WORDS:
        return WORDS[word]
    try:
        return row.flag("label", default=False)
    except Refused:
        raise row.fault(
            f"label must be faithful (1), unfaithful (0) or unsure, not {word[:30]!r}."
        ) from None


def reviewer_of(row: Row) -> str:
    return unescape_formula(row.label("reviewer", most=150))
