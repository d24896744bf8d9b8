import pytest
from django.core.management import CommandError

from matches.models import Answer, Board, Run
from tests.support.playing import run, standings

pytestmark = pytest.mark.django_db
HEADER = "round,agent,task,h,calls,tokens,reviews,seconds"


@pytest.fixture
def load(tmp_path):
    def load(text, board="b", encoding="utf-8"):
        (tmp_path / "r.csv").write_text(text, encoding)
        return run("import_results", tmp_path / "r.csv", "--board", board)

    return load


def test_the_source_texts_reversal(load):
    rows = [
        f"1,{agent},t{task},{numbers}"
        for task in range(5)
        for agent, numbers in (("best-of-4", "0.9169,4,4000,3,8"), ("lean", "0.9103,2,1000,1,2"))
    ]
    load("\n".join([HEADER, *rows]))
    break_even = (0.9169 - 0.9103) / (4 - (2 / 4 + 1 / 4 + 1 / 3 + 1 / 4))

    def at(beta):
        return standings("b", "--beta", repr(beta))

    assert at(0.1)["best-of-4"]["mean_q"] == pytest.approx(0.5169, abs=1e-12)
    assert at(0)["best-of-4"]["wins"] == 1
    assert at(break_even * (1 - 1e-6))["best-of-4"]["wins"] == 1
    assert at(break_even)["lean"]["draws"] == 1
    assert at(break_even * (1 + 1e-6))["lean"]["wins"] == 1
    assert Board.objects.get().imported


def test_a_german_spreadsheet_reads_as_the_clean_file(load):
    load(f"{HEADER}\n1,Zoë,t,0.5,1,1234,0,1.234\n1,b,t,0.25,1,20,0,2.5", "clean")
    title = "Ergebnisse;;\n\n" + HEADER.upper().replace(",", ";")
    load(f"{title}\n1;Zoë;t;0,5;1;1.234;0;1,234\n;;;\n1;b ;t;25%;1;20;0;2,5\n", "de", "utf-16")
    clean, german = (
        {name: row | {"agent_id": 0} for name, row in standings(b).items()} for b in ("clean", "de")
    )
    assert german == clean


def test_parts_and_repeats_add_up_to_the_whole(load):
    rows = [f"{r},{a},t,0.{i + r},1,9,0,1" for r in (1, 2) for i, a in enumerate("abc")]
    load("\n".join([HEADER, *rows]), "whole")
    for part in (rows[4:], rows[:2], rows):
        load("\n".join([HEADER, *part]), "parts")
    whole, parts = ({n: r["elo"] for n, r in standings(b).items()} for b in ("whole", "parts"))
    assert parts == pytest.approx(whole)
    assert Answer.objects.filter(run__round__board__slug="parts").count() == 6


def test_the_match_column_says_who_met(load):
    rows = ["1,a,t,0.9,1,9,0,1,x", "1,b,t,0.5,1,9,0,1,x", "1,c,t,0.1,1,9,0,1,x"]
    rows += ["1,a,u,0.1,1,9,0,1,y", "1,b,u,0.5,1,9,0,1,y"]
    for _ in range(2):
        load("\n".join([f"{HEADER},match", *rows]))
    records = {name: (r["wins"], r["losses"]) for name, r in standings("b").items()}
    assert records == {"a": (2, 1), "b": (2, 1), "c": (0, 2)}
    assert Run.objects.count() == 5


def test_an_invalid_answer_scores_nothing_and_a_blank_price_is_unknown(load):
    load(f"{HEADER},valid,usd\n1,a,t,0.9,1,9,0,1,FALSE,\n1,b,t,0.5,1,9,0,1,yes,$0.02")
    rows = standings("b")
    assert (rows["a"]["mean_h"], rows["a"]["usd"], rows["b"]["usd"]) == (0, None, 0.02)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("1,b,t,1.5,1,9,0,1", "Row 3: h must be from 0 to 1"),
        ("1,b,t,high,1,9,0,1", "Row 3: h must be a number"),
        ("1,b,t,nan,1,9,0,1", "Row 3: h is missing"),
        ("1,b,t,0.5,1,-9,0,1", "Row 3: tokens must be from 0"),
        ("1,b,t,0.5,1,9,0,1e999", "Row 3: seconds must be from 0"),
        ("1,,t,0.5,1,9,0,1", "Row 3: agent is empty"),
        ("1,b,t,0,5,1,9,0,1", "Row 3 has 9 cells"),
        ("1,a,t,0.4,1,9,0,1", "Row 3: an earlier row has other numbers"),
        ("1,b,u,0.5,1,9,0,1", "b has no row for task t"),
        ('1,b,t,0.5,1,9,0,"1,234"', "Row 3: seconds is 1,234, which could be"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(load, bad, message):
    with pytest.raises(CommandError, match=message):
        load(f"{HEADER}\n1,a,t,0.5,1,9,0,1\n{bad}")
    assert not Board.objects.exists()


def test_results_that_contradict_the_board_are_refused(load):
    load(f"{HEADER}\n1,a,t,0.5,1,9,0,1\n1,b,t,0.4,1,9,0,1")
    with pytest.raises(CommandError, match="other results for a in round 1"):
        load(f"{HEADER}\n2,a,t,0.5,1,9,0,1\n1,a,t,0.6,1,9,0,1")
    assert Run.objects.count() == 2
