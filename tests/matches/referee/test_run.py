import itertools

import orjson
import pytest

from matches.cases import Brief
from matches.referee.steps import Revealed, read_step
from roster.calls import Prompt, Reply, Usage
from roster.strategies.basic import BestOfN
from roster.strategies.seat import Costs, Foul, Snapshot, Strategy
from tests.support.scripted import ScriptedBackend


def numbered():
    counter = itertools.count()
    return lambda prompt, member: f"Draft {next(counter)}."


def strategy(answer):
    return type("Scripted", (Strategy,), {"answer": lambda self, seat, desk: answer(desk)})()


def test_parallel_calls_cost_the_longest_and_serial_calls_their_sum():
    async def answer(desk):
        await desk.ask_together([(Prompt("3"), 0), (Prompt("5"), 0)])
        await desk.hand_in(await desk.ask(Prompt("2")))

    backend = ScriptedBackend(lambda prompt, _: Reply("x", Usage(7, 1), seconds=int(prompt.text)))
    [outcome] = backend.play(strategy(answer), 1)
    assert (outcome.calls, outcome.tokens, outcome.seconds, outcome.usd) == (3, 24, 7, None)


def test_no_strategy_can_exceed_the_review_budget():
    with pytest.raises(Foul, match="reviewed 2 times"):
        ScriptedBackend(numbered()).play(BestOfN(n=4), review_budget=2)


def test_no_strategy_can_loop_for_ever():
    async def answer(desk):
        while True:
            await desk.note("wait", "For nothing.")

    with pytest.raises(Foul, match="steps"):
        ScriptedBackend(numbered()).play(strategy(answer), 1)


def test_a_shown_score_never_draws_on_reference_answers():
    backend = ScriptedBackend(numbered(), rate=lambda case: float(bool(case.brief.answers)))
    [outcome] = backend.play(BestOfN(n=2), [Brief("qa", "Passage.", "Why?", ("Because",))])
    assert [step.verdict.h for step in backend.steps.values() if step.kind == "review"] == [0, 0]
    assert outcome.verdict.h == 1


def test_a_run_resumed_from_stored_steps_pays_only_for_the_missing_ones():
    backend = ScriptedBackend(lambda prompt, _: f"Draft {prompt.seed}.")
    whole = backend.play(BestOfN(n=3), vision="full")
    kept = list(backend.steps.items())[:-4]
    backend.steps = {place: read_step(s.kind, orjson.loads(orjson.dumps(s))) for place, s in kept}
    assert backend.play(BestOfN(n=3), vision="full") == whole
    assert len(backend.asked) == 6 + 1


@pytest.mark.parametrize(
    ("vision", "revealed"),
    [
        ("off", []),
        ("progress", [Snapshot(0, None, None)]),
        ("score", [Snapshot(0, 0.5, None)]),
        ("full", [Snapshot(0, 0.5, Costs(2, 220, 1, 2))]),
    ],
)
def test_a_review_reveals_what_the_boards_vision_allows(vision, revealed):
    backend = ScriptedBackend(numbered())
    backend.play(BestOfN(n=2), 1, vision=vision)
    assert [s.snapshot for s in backend.steps.values() if isinstance(s, Revealed)] == revealed


def test_with_vision_off_nothing_of_a_rival_is_seen():
    seen = []

    async def answer(desk):
        seen.extend(await desk.look())

    ScriptedBackend(numbered(), rival_snapshots=(Snapshot(1, 0.9, None),)).play(strategy(answer))
    assert seen == []
