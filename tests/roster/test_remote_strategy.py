from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.referee.steps import Noted
from roster import strategies
from roster.calls import Decision, Reply, Usage
from roster.errors import Refused
from roster.strategies.remote import MOST_TURNS, Remote
from roster.strategies.seat import Snapshot
from tests.support.scripted import ScriptedBackend

UNREADABLE = Reply("", Usage(100, 10), 1, failure="The move could not be read.")


def move(action="answer", text="", **details):
    """Its text is the H that it will score."""
    failure = "" if text else "The answer was empty."
    return Reply(text, Usage(100, 10), 1, failure=failure, decision=Decision(action, **details))


def backend_for(moves, **options):
    script = iter(moves)
    return ScriptedBackend(lambda *_: next(script), lambda case: float(case.answer), **options)


def play(*moves, tasks=1, **rules):
    backend = backend_for(moves)
    outcomes = backend.play(Remote(), tasks, **rules)
    notes = [step for step in backend.steps.values() if isinstance(step, Noted)]
    return outcomes, [prompt.turn for prompt, _ in backend.asked], notes


def test_scores_are_shown_and_paid_for_and_the_best_draft_stands():
    [outcome], turns, notes = play(
        move("score", "0.7", reason="Unsure."), move("score", "0.2"), move()
    )
    assert (outcome.text, outcome.calls, outcome.tokens, outcome.reviews) == ("0.7", 3, 330, 1)
    assert turns[2]["drafts"][1] == {"text": "0.2", "h": 0.2, "reason": "", "unsupported": ["0.2"]}
    costs = {"calls": 2, "tokens": 220, "reviews": 1, "seconds": 2}
    assert turns[2]["own"] == {"answered": 0, "mean_h": 0.7, "costs": costs}
    assert [(n.decision, n.reason) for n in notes] == [
        ("score", "Unsure."),
        ("score", ""),
        ("answer", ""),
    ]


def test_a_draft_that_is_good_enough_needs_no_further_turn():
    [outcome], _, _ = play(move("score", "0.5", accept=0.8), move("score", "0.8", accept=0.8))
    assert (outcome.text, outcome.calls) == ("0.8", 2)


def test_an_earlier_task_can_be_revised_even_from_the_last():
    moves = move("score", "0.3", accept=0), move("revise", "0.6", task=1), move("answer", "0.9")
    outcomes, turns, _ = play(*moves, tasks=2)
    assert [(o.text, o.calls) for o in outcomes] == [("0.9", 2), ("0.6", 1)]
    assert turns[1]["earlier"] == [{"number": 1, "h": 0.3, "scores_left": 3}]
    assert (turns[2]["number"], turns[2]["answer"]) == (1, "0.3")


def test_a_task_left_without_text_comes_back_and_a_failed_revision_loses_nothing():
    moves = move(text="0.3"), move("revise", task=1), UNREADABLE, move(text="0.6")
    outcomes, turns, _ = play(*moves, tasks=2)
    assert [turn["number"] for turn in turns] == [1, 2, 1, 2]
    assert [outcome.text for outcome in outcomes] == ["0.3", "0.6"]


def test_after_the_end_each_task_owed_is_answered_once():
    outcomes, turns, _ = play(move("end", "0.4"), move("score", "0.5"), tasks=2)
    assert [(o.text, o.calls) for o in outcomes] == [("0.4", 1), ("0.5", 1)]
    assert (turns[1]["actions"], turns[1]["earlier"]) == (["answer"], [])


@pytest.mark.parametrize(
    ("second", "why", "text"),
    [
        (move("score", "0.9"), "does not allow score", "0.9"),
        (move("revise", task=1), "does not allow revise", "0.5"),
    ],
)
def test_a_move_that_is_not_allowed_is_taken_as_an_answer(second, why, text):
    [outcome], _, notes = play(move("score", "0.5"), second, review_budget=0)
    assert (outcome.text, outcome.reviews, notes[-1].decision) == (text, 0, "overruled")
    assert why in notes[-1].reason


def test_an_unreadable_move_is_a_non_answer():
    outcomes, _, _ = play(UNREADABLE, move(text="0.5"), tasks=2)
    assert [outcome.verdict.reason for outcome in outcomes] == [UNREADABLE.failure, ""]


@pytest.mark.parametrize(
    ("vision", "seen"), [("off", []), ("score", [{"answered": 1, "mean_h": 0.9, "costs": None}])]
)
def test_rivals_are_seen_only_with_vision(vision, seen):
    backend = backend_for([move(text="0.5")], rival_snapshots=(Snapshot(1, 0.9, None),))
    backend.play(Remote(), 1, vision=vision)
    assert backend.asked[0][0].turn["rivals"] == seen


def test_no_review_budget_is_large_enough_for_a_foul():
    [outcome] = backend_for(cycle([move("score", "0.5")])).play(Remote(), 1, review_budget=9999)
    assert (outcome.text, outcome.calls) == ("0.5", MOST_TURNS)


MOVES = st.just(UNREADABLE) | st.builds(
    move,
    st.sampled_from(["score", "revise", "revise", "answer", "end"]),
    st.sampled_from(["", "0.2", "0.8"]),
    task=st.none() | st.integers(0, 4),
    accept=st.none() | st.just(0.5),
)


@given(st.lists(MOVES, min_size=1, max_size=8), st.integers(0, 3), st.integers(0, 40))
def test_any_agent_finishes_within_its_budget_and_resumes_alike(moves, budget, saved):
    rules = {"review_budget": budget, "vision": "full"}
    backend = backend_for(cycle(moves))
    outcomes = backend.play(Remote(), 3, **rules)
    assert all(o.reviews <= budget and 1 <= o.calls <= 2 * budget + 3 for o in outcomes)

    steps = list(backend.steps.items())
    unsaved = [step.reply for _, step in steps[saved:] if step.kind == "reply"]
    resumed = backend_for(unsaved, steps=dict(steps[:saved]))
    assert resumed.play(Remote(), 3, **rules) == outcomes
    assert resumed.asked == backend.asked[len(backend.asked) - len(unsaved) :]


@pytest.mark.parametrize(
    ("strategy", "protocols"),
    [("remote", ["openai"]), ("remote", ["mashq", "mashq"]), ("single", ["a2a", "mashq"])],
)
def test_remote_and_mashq_go_only_with_each_other(strategy, protocols):
    with pytest.raises(Refused, match="mashq"):
        strategies.check_fit(strategy, protocols)
