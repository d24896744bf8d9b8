from itertools import count

import numpy as np
import pytest

from matches import scoring
from matches.cases import Brief, Claim, Verdict
from roster.calls import Reply, Usage
from roster.strategies.q_agent import QAgent
from roster.strategies.seat import Costs, Snapshot
from tests.support.scripted import ScriptedBackend

RULE = QAgent(policy="rule")


def is_decision(prompt):
    return "Which do you choose" in prompt.text


def backend_of(scores, choices=(), **options):
    """Drafts are "draft 0" and so on, scoring `scores` in turn; the last score repeats."""
    choices, numbers = iter(choices), count()

    def respond(prompt, member):
        if is_decision(prompt):
            return Reply(next(choices, "continue"), Usage(30, 2), seconds=0.25)
        return f"draft {next(numbers)}"

    def rate(case):
        return scores[min(int(case.answer.split()[1]), len(scores) - 1)]

    return ScriptedBackend(respond, rate, **options)


def steps(backend, kind):
    return [step for step in backend.steps.values() if step.kind == kind]


def decisions(backend):
    return [note.decision for note in steps(backend, "note")]


def costs(outcomes):
    return [(o.calls, o.tokens, o.reviews, o.seconds) for o in outcomes]


def test_each_action_is_metered_exactly():
    backend = backend_of([0.2, 0.6, 0.9, 0.5], ["continue", "review", "end"])
    outcomes = backend.play(QAgent(), 3)
    assert decisions(backend) == ["continue", "review", "end"]
    assert [o.text for o in outcomes] == ["draft 2", "draft 1", "draft 3"]
    assert costs(outcomes) == [(4, 284, 1, 2.5), (2, 142, 0, 1.25), (1, 110, 0, 1)]


def test_the_better_version_stands_and_the_budget_ends_the_reviews():
    backend = backend_of([0.5, 0.7, 0.7, 0.1], ["review"] * 9)
    [outcome] = backend.play(QAgent(), 1)
    assert (outcome.text, outcome.reviews, outcome.calls) == ("draft 1", 3, 7)
    assert steps(backend, "note")[-1].reason == "No answer has a review left."


def test_a_review_passes_over_a_weaker_answer_that_has_no_budget_left():
    backend = backend_of([0.1, 0.1, 0.8, 0.9], ["review"] * 9)
    outcomes = backend.play(QAgent(), 2, review_budget=1)
    assert [(o.text, o.reviews) for o in outcomes] == [("draft 0", 1), ("draft 3", 1)]


def test_a_valid_answer_replaces_a_non_answer_even_at_no_gain():
    backend = backend_of([Verdict(0.9, "It is a copy."), 0.0], ["review"])
    assert backend.play(QAgent(), 1)[0].text == "draft 1"
    assert "It is a copy." in backend.asked[2][0].text


@pytest.mark.parametrize(
    ("said", "taken"),
    [
        ("**Review**: it is weak.", "review"),
        ('{"action": "end", "reason": "too dear"}', "end"),
        ("It is weak.\nDecision: REVIEW", "review"),
        ("You choose to review, as it is weak.", "review"),
        ("I would not review.", "continue"),
        ("Endless reviews help nobody.", "continue"),
        ("", "continue"),
    ],
)
def test_the_models_choice_is_read_or_else_is_continue(said, taken):
    backend = backend_of([0.5], [said])
    backend.play(QAgent(), 1)
    assert decisions(backend)[0] == taken


@pytest.mark.parametrize("kind", ["summary", "qa", "qa-hidden"])
def test_each_part_is_told_only_what_it_needs(kind):
    doubted = Verdict(0.4, claims=(Claim((0, 5), 0.1, ()), Claim((6, 7), 0.9, ())))
    backend = backend_of([doubted], ["review"])
    backend.play(QAgent(), [Brief(kind, "A {pier} fell.", "What fell?", ("reference",))], beta=0.37)
    first, decision, review = (prompt.text for prompt, _ in backend.asked[:3])
    assert "0.37" in decision and "pier" not in decision and "draft 0" not in decision
    assert "0.37" not in first + review and "reference" not in first + review
    assert review.endswith(first) and ("pier" in first) == (kind != "qa-hidden")
    assert '"draft 0"' in review and "0.40" in review and 'unsupported: "draft"\n' in review


@pytest.mark.parametrize(("strategy", "budget"), [(QAgent(reviews=False), 3), (QAgent(), 0)])
def test_with_no_review_to_choose_the_model_is_not_asked(strategy, budget):
    outcomes = backend_of([0.1], ["review"]).play(strategy, review_budget=budget)
    assert costs(outcomes) == [(1, 110, 0, 1)] * 2


def test_each_review_reveals_once_and_a_first_draft_never():
    backend = backend_of([0.2, 0.6, 0.8], ["continue", "review"])
    backend.play(QAgent(), vision="full")
    [reveal] = steps(backend, "reveal")
    assert reveal.snapshot == Snapshot(2, pytest.approx(0.7), Costs(5, 394, 1, 3.5))


def test_the_rule_prices_a_review_as_the_match_would():
    backend = backend_of([0.6])
    backend.play(RULE, 4, alpha=2, beta=0.1)
    totals = np.array([[5, 550, 1, 5], [4, 440, 0, 4]])
    own, rival = scoring.cost_shares(totals).sum(axis=1)
    details = steps(backend, "note")[0].details
    assert details["expected_cost"] == pytest.approx(0.1 * (own - rival)) == pytest.approx(0.16)
    assert details["expected_gain"] == pytest.approx(2 * 0.25 * 0.4 / 4)
    assert decisions(backend) == ["continue"] * 3 + ["end"]


@pytest.mark.parametrize(("beta", "first"), [(0.0156, "review"), (0.0157, "continue")])
def test_the_rule_turns_where_gain_meets_cost(beta, first):
    backend = backend_of([0.6])
    outcomes = backend.play(RULE, 4, beta=beta)  # 0.025 against 1.6 β
    assert decisions(backend)[0] == first
    assert all(o.calls == 1 + o.reviews for o in outcomes)


def test_many_weak_answers_together_justify_the_first_review():
    backend = backend_of([0.5])
    backend.play(RULE, 100)
    first = next(note for note in steps(backend, "note") if note.decision == "review")
    assert first.details["reviews_weighed"] == 11  # 11 × 0.00125 > 0.01 × (1 + 3 × 11/111)


def test_the_rule_learns_whether_reviews_help():
    def reviews_when(revised):
        backend = ScriptedBackend(
            lambda prompt, _: "revised" if prompt.temperature else "first",
            lambda case: revised if case.answer == "revised" else 0.5,
        )
        return sum(o.reviews for o in backend.play(RULE, 30, beta=0.02, review_budget=1))

    assert 0 < reviews_when(0.4) < 10
    assert reviews_when(0.9) == 30


def test_the_rule_leaves_perfect_answers_alone_even_when_compute_is_free():
    assert costs(backend_of([1.0]).play(RULE, beta=0)) == [(1, 110, 0, 1)] * 2


@pytest.mark.parametrize(
    ("rivals", "rival_total"),
    [
        ([Snapshot(1, 0.5, Costs(4, 440, 3, 4))], [16, 1760, 12, 16]),
        ([Snapshot(1, None, None)], [5, 550, 1, 5]),
        ([Snapshot(1, 0.1, None), Snapshot(2, 0.9, Costs(4, 440, 2, 4))], [8, 880, 4, 8]),
    ],
)
def test_with_vision_the_rule_plays_against_the_best_rival_seen(rivals, rival_total):
    backend = backend_of([0.6], rival_snapshots=tuple(rivals))
    backend.play(RULE, 4, beta=0.1, vision="full")
    before, after = (
        np.subtract(*scoring.cost_shares(np.array([own, rival_total])).sum(axis=1))
        for own in ([4, 440, 0, 4], [5, 550, 1, 5])
    )
    assert steps(backend, "note")[0].details["expected_cost"] == pytest.approx(
        0.1 * (after - before)
    )
