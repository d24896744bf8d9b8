"""How a team plays, against scripted members."""

import asyncio
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.cases import Brief
from matches.tasks.prompts import task_for
from roster.calls import Reply, Stalled, Usage
from roster.prices import Price
from roster.strategies.compete.analyser import analyse, select
from roster.strategies.compete.fitted import Fitted
from roster.strategies.compete.prompts import final_answer
from roster.strategies.compete.router import relative_costs
from tests.support.scripted import ScriptedBackend
from tests.support.teams import DOWN, PRICES, accounts, backend, briefs, members, notes, team

CHEAP = {"cost_weight": 100}
HARD = {"fitted": Fitted(difficulty={"bias": 3}).model_dump()}
EASY = {"fitted": Fitted(difficulty={"bias": -3}).model_dump()}
APART = ["Sell the shares now.", "Buy more bonds today.", "Hold cash until spring."]


def in_turn(texts):
    """A backend whose nth reply is the nth text, and H is a text's number or else 0.9."""
    script = iter(texts)
    return backend(
        lambda prompt, member: next(script),
        lambda case: float(case.answer[:3]) if case.answer[0].isdigit() else 0.9,
    )


def answer_of(played, **options):
    [outcome] = played.play(team(**options), briefs([1]))
    return outcome


def test_candidates_differ_in_model_prompt_and_sampling_and_wait_together():
    played = backend(rate=lambda case: 0.9)
    outcome = answer_of(played, mode="competitive", **CHEAP, **HARD)
    prompts = [prompt for prompt, _ in played.asked]
    assert members(played) == [0, 0, 1]
    assert len({(p.system, p.text) for p in prompts}) == len({p.temperature for p in prompts}) == 3
    assert (outcome.calls, outcome.seconds) == (3, 1)


def test_the_best_candidate_wins_and_the_others_are_listed():
    played = in_turn(["0.5 pier", "0.8 ferry", "0.6 pier"])
    outcome = answer_of(played, mode="competitive", **CHEAP, **EASY)
    [account] = accounts(played)
    assert (outcome.text, outcome.reviews, account.confidence) == ("0.8 ferry", 2, 0.8)
    assert [each.text for each in account.alternatives] == ["0.5 pier", "0.6 pier"]


def test_under_the_threshold_the_candidate_closest_to_the_others_wins():
    played = in_turn(["0.4 pier rebuilt", "0.6 ferry sold", "0.5 pier rebuilt"])
    assert answer_of(played, mode="competitive", escalate=False).text == "0.5 pier rebuilt"


@pytest.mark.parametrize("mode", ["competitive", "collaborative"])
def test_the_own_model_rates_when_reviews_are_too_few(mode):
    played = in_turn(f"Draft {n} of the pier." for n in range(99))
    [outcome] = played.play(team(mode=mode), briefs([1]), review_budget=0)
    assert outcome.reviews == 0
    assert "own model" in {note.details.get("rated_by") for note in notes(played)}


@pytest.mark.parametrize(("dear", "kept"), [("0.9", "0.9"), ("0.54", "0.5"), ("0.1", "0.5")])
def test_an_escalated_answer_is_kept_only_if_better_by_the_margin(dear, kept):
    played = backend(lambda prompt, member: ["0.5", dear][member], lambda case: float(case.answer))
    assert answer_of(played, mode="single", **CHEAP).text == kept
    assert members(played) == [0, 1] and accounts(played)[0].escalated


def test_a_confident_answer_is_not_escalated():
    played = in_turn(["0.8"])
    assert answer_of(played, mode="single", **CHEAP).calls == 1


def test_specialists_draft_alone_then_see_each_other_and_are_weighed():
    refined = [f"{h} the pier is to be rebuilt" for h in (0.9, 0.3, 0.3)]
    played = in_turn([*APART, *refined, "Merged."])
    [outcome] = played.play(team(mode="collaborative"), briefs([1]), review_budget=5)
    texts = [prompt.text for prompt, _ in played.asked]
    assert not any(draft in text for draft in APART for text in texts[:3])
    assert all(draft in text for draft in APART for text in texts[3:6])
    assert f'weight {0.81 / 0.99:.2f}: "{refined[0]}"' in texts[6]
    assert (outcome.text, outcome.calls, outcome.seconds) == ("Merged.", 7, 3)
    assert not accounts(played)[0].disagreement


@pytest.mark.parametrize(
    ("later", "calls", "flagged"),
    [
        (["Agreed at last."] * 4, 11, False),
        (APART, 10, True),
        ([*APART[::-1], "Merged.", *APART, "Merged."], 15, True),
    ],
)
def test_disagreement_brings_more_rounds_and_then_a_flag(later, calls, flagged):
    played = in_turn([*APART, *APART, "Merged.", *later])
    assert answer_of(played, mode="collaborative", escalate=False).calls == calls
    assert bool(accounts(played)[0].disagreement) == flagged


def test_an_owner_can_name_the_specialists():
    played = backend()
    answer_of(played, mode="collaborative", roles={"pilot": "Mind the tide.", "cook": "Count."})
    assert played.asked[1][0].system == "You are the team's pilot. Mind the tide."


def test_the_analyser_reads_domain_and_type():
    brief = Brief("open", "The patient has a fever and chest pain.", "What plan do you recommend?")
    found = analyse(task_for(brief), team())
    assert (found.domain, found.task_type) == ("healthcare", "strategic")
    assert analyse(task_for(replace(brief, kind="qa-hidden")), team()).domain == "news"


@pytest.mark.parametrize(
    ("log_odds", "mode"), [(0.41, "competitive"), (0.4, "collaborative"), (-2, "collaborative")]
)
def test_the_selector_competes_only_above_probability_0_6(log_odds, mode):
    strategy = team(fitted={"competitive": {"bias": log_odds}})
    assert select(analyse(task_for(briefs([1])[0]), strategy), strategy)[0] == mode


def test_without_mode_selection_every_task_gets_one_mode():
    def modes(**options):
        played = backend()
        played.play(team(**options), [*briefs([1]), Brief("open", "Case.", "What plan?")])
        return [account.mode for account in accounts(played)]

    assert modes() == ["competitive", "collaborative"]
    assert modes(mode="competitive") == ["competitive"] * 2
    assert modes(mode="collaborative") == ["collaborative"] * 2


def test_without_routing_only_the_largest_is_paid():
    routed, largest = backend(), backend()
    cheap = sum(o.usd for o in routed.play(team(), briefs(range(10))))
    dear = sum(o.usd for o in largest.play(team(routing="largest"), briefs(range(10))))
    assert set(members(largest)) == {1} and set(members(routed)) == {0, 1} and cheap < dear


def test_without_the_predictor_worse_candidates_are_picked():
    def hs(**options):
        played = backend(lambda p, member: str(p.temperature or 0.9), lambda c: float(c.answer))
        strategy = team(mode="competitive", escalate=False, **options)
        return {outcome.verdict.h for outcome in played.play(strategy, briefs(range(20)))}

    assert hs() == {0.9} and hs(pick="random") == {0.3, 0.7, 0.9}


def test_without_synthesis_a_specialist_is_voted_for():
    played = in_turn([*APART, "The pier is rebuilt.", "The pier is rebuilt soon.", "A pier, soon."])
    outcome = answer_of(played, mode="collaborative", merge="vote", escalate=False)
    assert (outcome.text, outcome.calls) == ("The pier is rebuilt soon.", 6)


@pytest.mark.parametrize("mode", ["single", "competitive", "collaborative"])
@pytest.mark.parametrize("failure", [DOWN, Reply("", Usage(50), 1, failure="It refused.")])
def test_a_failing_member_is_worked_around_and_all_calls_are_charged(mode, failure):
    played = backend(lambda prompt, member: "A pier." if member else failure, lambda case: 0.9)
    outcome = answer_of(played, mode=mode, **CHEAP)
    [account], failed = accounts(played), members(played).count(0)
    assert outcome.text == "A pier." and account.costs[0].failures == failed > 0
    assert outcome.calls == members(played).count(1) + failed * failure.calls
    assert outcome.tokens == sum(cost.tokens for cost in account.costs)
    assert outcome.usd == pytest.approx(sum(cost.usd for cost in account.costs))


def greedy(prompt, member):
    """Uses every token that a call can."""
    usage = Usage(len(prompt.system + prompt.text), prompt.max_tokens)
    return Reply(f"{len(prompt.text)} {member}", usage, 1)


@given(
    budget=st.floats(1e-5, 0.05),
    mode=st.sampled_from(["single", "competitive", "collaborative"]),
    routing=st.sampled_from(["thompson", "largest"]),
)
def test_no_task_passes_its_allowance_nor_a_round_its_budget(budget, mode, routing):
    played = backend(greedy, lambda case: 0.1)
    outcomes = played.play(team(budget=budget, mode=mode, routing=routing), briefs(range(6)))
    allowances = [note.details["allowance_usd"] for note in notes(played, "Play in")]
    assert all(o.usd <= most <= 2 * budget for o, most in zip(outcomes, allowances, strict=True))
    assert sum(outcome.usd for outcome in outcomes) <= 6 * budget


@pytest.mark.parametrize(("written", "looser"), [(10, True), (4000, False)])
def test_savings_loosen_the_allowance_and_an_overrun_tightens_it(written, looser):
    played = backend(lambda prompt, member: Reply("A pier.", Usage(100, written), 1))
    played.play(team(budget=0.001, mode="single"), briefs(range(8)))
    first, *_, last = (note.details["allowance_usd"] for note in notes(played, "Play in"))
    assert first == 0.001 and last != first and (last > first) == looser


def test_a_budget_too_small_for_any_call_gives_a_non_answer():
    played = backend()
    assert "cannot pay" in answer_of(played, budget=1e-9).verdict.reason and not played.asked


def test_an_unknown_price_is_never_free():
    assert relative_costs([None, PRICES[1], None]) == [1 / 3, 2 / 3, 1]
    played = backend(prices=(None, PRICES[1]))
    answer_of(played, mode="single", **CHEAP)
    assert accounts(played)[0].costs[0].usd is None
    with pytest.raises(Stalled, match="needs every member's price"):
        answer_of(backend(prices=(None, PRICES[1])), budget=1)


class JitteryBackend(ScriptedBackend):
    async def call(self, *args, **options):
        for _ in range(self.jitter.randrange(20)):
            await asyncio.sleep(0)
        return await super().call(*args, **options)


def test_play_depends_on_the_seed_but_not_on_timing():
    def steps(jitter, seed=0):
        played = JitteryBackend(backend().respond, backend().rate, PRICES)
        played.jitter = random.Random(jitter)
        played.play(team(budget=0.01, seed=seed), briefs(range(9)))
        return {place: step for place, step in played.steps.items() if step.kind != "answer"}

    assert steps(1) == steps(2) != steps(1, seed=1)


@pytest.mark.parametrize("saved", [1, 20, 60])
def test_a_run_resumes_alike_even_after_prices_change(saved):
    strategy, first = team(budget=0.02), backend()
    texts = [outcome.text for outcome in first.play(strategy, briefs(range(9)))]
    resumed = backend(prices=(Price(9, 9), Price(0.1, 0.1)))
    resumed.steps = dict(list(first.steps.items())[:saved])
    assert [outcome.text for outcome in resumed.play(strategy, briefs(range(9)))] == texts
    assert resumed.asked == first.asked[len(first.asked) - len(resumed.asked) :]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Hm. Final answer: No.", "No."),
        ("Hm.\n**Final Answer:**\nNo.", "No."),
        ("No.", "No."),
        ("No. Final answer:", "No."),
    ],
)
def test_working_is_left_out_of_an_answer(reply, answer):
    assert final_answer(reply) == answer
