import pytest

from matches.detector_versions import detector_of, detector_shipped, needs_answers
from matches.models import Board
from roster.models import Endpoint

JUDGE = Endpoint(model="arbiter", key_env="UNSET_KEY")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"detector": "oracle"}, "no detector 'oracle'.*hhem"),
        ({"detector": "judge"}, "needs an endpoint"),
        ({"detector": "judge", "judge": Endpoint(protocol="mashq")}, "protocol is one of"),
        ({"detector": "judge", "judge": JUDGE, "detector_options": {"tone": 1}}, "no tone"),
        ({"detector": "judge", "judge": JUDGE, "detector_options": {"rubric": "law"}}, "finance"),
        ({"detector": "lexical", "judge": JUDGE}, "takes no judge"),
        ({"detector": "lexical", "detector_options": {"rubric": "finance"}}, "takes no rubric"),
        ({"detector": "reference", "kind": "summary"}, "not summaries"),
    ],
)
def test_rules_that_do_not_fit_are_named(rules, cause):
    with pytest.raises(ValueError, match=cause):
        detector_of(Board(**rules))
    assert not detector_shipped(Board(**rules))


def test_a_judges_board_stays_open_without_its_key_but_not_with_another_rubric():
    board = Board(detector="judge", judge=JUDGE, detector_options={"rubric": "finance"})
    board.detector_version = detector_of(board).version
    assert detector_shipped(board)
    board.detector_options = {"rubric": "healthcare"}
    assert not detector_shipped(board)


def test_only_the_reference_detector_needs_answers():
    assert needs_answers(Board(detector="reference", kind="qa"))
    assert not needs_answers(Board(detector="lexical", kind="qa"))
