import pytest

from roster.strategies.react import ReAct, ReActTurn, read_turn
from tests.support.scripted import ScriptedBackend


def turn(action, text):
    return f"Thought: I will {action}.\nAction: {action}\nAction Input: {text}"


def play(replies, strategy=None, **rules):
    """One task. A draft's text is its score."""
    replies = iter(replies)
    backend = ScriptedBackend(lambda *_: next(replies), lambda case: float(case.answer or 0))
    [outcome] = backend.play(strategy or ReAct(), 1, **rules)
    return outcome, backend


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        (turn("check", "Two\nlines."), ReActTurn("I will check.", "check", "Two\nlines.")),
        (
            "**Thought:** Hm.\n**Action:** Finish\n**Action Input:** A.",
            ReActTurn("Hm.", "finish", "A."),
        ),
        ("Action: Finish[Oslo [1]]", ReActTurn("", "finish", "Oslo [1]")),
        ("Thought: Easy.\nFinal Answer: Oslo", ReActTurn("Easy.", "finish", "Oslo")),
        ('Action: check\nAction Input: "A \\"B\\"."', ReActTurn("", "check", 'A "B".')),
        ('Action: check\nAction Input: "A" met "B"', ReActTurn("", "check", '"A" met "B"')),
        (
            f"{turn('check', 'A.')}\nObservation: 1.0\n{turn('finish', 'B.')}",
            ReActTurn("I will check.", "check", "A."),
        ),
        ("Thought: The pier fell.", ReActTurn("", "", "The pier fell.")),
        ("The pier fell.", ReActTurn("", "", "The pier fell.")),
    ],
)
def test_a_move_is_read(reply, move):
    assert read_turn(reply) == move


def test_checks_are_observed_and_metered():
    outcome, backend = play([turn("check", 0.3), turn("check", 0.6), turn("finish", 0.5)])
    assert (outcome.text, outcome.calls, outcome.tokens, outcome.reviews) == ("0.5", 3, 330, 1)
    assert "Observation: It scored 0.30" in backend.asked[1][0].text
    notes = [(s.decision, s.reason) for s in backend.steps.values() if s.kind == "note"]
    assert notes == [("check", "I will check.")] * 2 + [("finish", "I will finish.")]


@pytest.mark.parametrize(("turns", "budget", "calls"), [(9, 1, 3), (3, 9, 3), (1, 3, 1)])
def test_out_of_checks_or_turns_the_best_checked_draft_stands(turns, budget, calls):
    replies = [turn("check", h) for h in (0.6, 0.3, 0.9)]
    outcome, _ = play(replies, ReAct(turns=turns), review_budget=budget)
    assert (outcome.text, outcome.calls, outcome.reviews) == ("0.6", calls, max(calls - 2, 0))


def test_a_model_that_ignores_the_format_has_answered_once():
    outcome, _ = play(["0.7"])
    assert (outcome.text, outcome.calls, outcome.reviews) == ("0.7", 1, 0)


@pytest.mark.parametrize("lapse", ["", "Thanks!", "Action: finish", "Action: check"])
def test_a_lapse_after_a_check_keeps_the_checked_draft(lapse):
    assert play([turn("check", 0.4), lapse])[0].text == "0.4"
