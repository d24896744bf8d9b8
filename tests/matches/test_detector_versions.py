import pytest

from matches.detector_versions import DetectorSpec, needs_answers, outdated, version_for
from roster.errors import Refused
from roster.models import Endpoint
from tests.support.boards import make_board

pytestmark = pytest.mark.django_db
JUDGE = Endpoint(model="arbiter", key_env="UNSET_KEY")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (DetectorSpec("oracle"), "no detector 'oracle'.*hhem"),
        (DetectorSpec("judge"), "needs an endpoint"),
        (DetectorSpec("judge", Endpoint(protocol="mashq")), "protocol is one of"),
        (DetectorSpec("judge", JUDGE, {"tone": 1}), "no tone"),
        (DetectorSpec("judge", JUDGE, {"rubric": "law"}), "finance"),
        (DetectorSpec("lexical", JUDGE), "takes no judge"),
        (DetectorSpec("lexical", None, {"rubric": "finance"}), "takes no rubric"),
        (DetectorSpec("reference"), "not summaries"),
    ],
)
def test_rules_that_do_not_fit_are_named(spec, cause):
    with pytest.raises(Refused, match=cause):
        version_for(make_board(), spec)


def test_a_judges_version_goes_by_its_rubric_and_needs_no_key():
    board = make_board()
    board.rank_by(version_for(board, DetectorSpec("judge", JUDGE, {"rubric": "finance"})))
    assert not outdated(board)
    board.version.options = {"rubric": "healthcare"}
    assert outdated(board)


def test_a_judge_has_a_row_of_its_own_on_each_board():
    given = Endpoint.objects.create(model="arbiter", url="https://a.example/v1")
    one, two = (version_for(make_board(slug), DetectorSpec("judge", given)) for slug in "ab")
    moved = Endpoint(model="arbiter", url="https://b.example/v1")
    assert version_for(two.board, DetectorSpec("judge", moved)) == two
    urls = dict(Endpoint.objects.values_list("id", "url"))
    assert urls == {given.id: given.url, one.judge_id: given.url, two.judge_id: moved.url}


def test_only_the_reference_detector_needs_answers():
    assert needs_answers(make_board("a", detector="reference", kind="qa"))
    assert not needs_answers(make_board("b", detector="lexical", kind="qa"))
