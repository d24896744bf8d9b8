"""What holds for every strategy, whatever its endpoint says."""

from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.referee.task_result import UNANSWERED
from roster.calls import Decision, Reply, Usage
from roster.strategies import STRATEGIES, build
from roster.strategies.seat import Costs, Snapshot
from tests.support.scripted import ScriptedBackend

PLAYERS = [(name, {}) for name in STRATEGIES] + [
    ("q-agent", {"policy": "rule"}),
    ("react", {"turns": 32}),
]
GREEDY = ["review", "Action: check\nAction Input: {more}", "Action: check[", "{0} {task}", "end"]
RIVAL = Snapshot(0, 0.987, Costs(424_242, 0, 1, 0))

replies = st.builds(
    Reply,
    text=st.sampled_from(GREEDY) | st.text(min_size=1, max_size=20),
    usage=st.builds(Usage, st.integers(0, 10**6)),
    seconds=st.floats(0, 100),
    decision=st.builds(
        Decision, st.sampled_from(["answer", "score", "revise", "end"]), st.integers(-1, 5)
    ),
) | st.just(Reply("", Usage(), 0.0, calls=0, failure="The server failed."))


def backend_of(replies, scores, most_calls=1000, **options):
    replies, scores = cycle(replies), cycle(scores)

    def respond(prompt, member):
        assert len(backend.asked) <= most_calls, "it does not stop"
        return next(replies)

    backend = ScriptedBackend(respond, lambda case: next(scores), prices=(None, None), **options)
    return backend


@pytest.mark.parametrize(("name", "options"), PLAYERS)
@given(
    replies=st.lists(replies, min_size=1, max_size=5),
    scores=st.lists(st.floats(0, 1), min_size=1, max_size=5),
    tasks=st.integers(1, 4),
    spare=st.integers(0, 3),
    beta=st.sampled_from([0, 0.01, 10]),
    vision=st.sampled_from(["off", "progress", "full"]),
)
def test_it_ends_within_budget_and_resumes_without_a_call(
    name, options, replies, scores, tasks, spare, beta, vision
):
    strategy = build(name, options)
    budget = strategy.reviews_needed + spare
    rules = {"review_budget": budget, "beta": beta, "vision": vision}
    backend = backend_of(replies, scores, tasks * (2 * budget + 12), rival_snapshots=(RIVAL,))
    outcomes = backend.play(strategy, tasks, **rules)
    assert all(o.reviews <= budget and o.verdict is not UNANSWERED for o in outcomes)
    assert sum(len(o.paid) for o in outcomes) == len(backend.asked)
    backend.asked.clear()
    assert backend.play(strategy, tasks, **rules) == outcomes
    assert backend.asked == []


@pytest.mark.parametrize(("name", "options"), PLAYERS)
def test_with_vision_off_a_rival_changes_nothing(name, options):
    said = [Reply(text, Usage(9, 9), 1, decision=Decision("score")) for text in GREEDY[:2]]
    alone, watched = (backend_of(said, [0.3], rival_snapshots=seen) for seen in [(), (RIVAL,)])
    for backend in (alone, watched):
        backend.play(build(name, options))
    assert alone.asked == watched.asked and alone.steps == watched.steps
    assert not {"look", "reveal"} & {step.kind for step in watched.steps.values()}
