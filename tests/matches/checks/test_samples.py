"""The answer checks accept the good sample answers."""

import pytest

from matches.checks import fault
from tests.support.samples import FAITHFUL, INVENTED, SUMMARY


@pytest.mark.parametrize(
    "answer",
    [
        FAITHFUL,
        f"Here is a concise summary:\n\n{FAITHFUL}",
        "**Key points**\n- " + FAITHFUL.replace(". ", ".\n- "),
        f"{FAITHFUL} {INVENTED}",
    ],
)
def test_a_retelling_is_valid_in_any_layout_and_even_if_false(answer):
    assert fault(SUMMARY, answer) == ""
