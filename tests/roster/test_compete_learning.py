"""The small learners behind a team."""

import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.tasks.prompts import task_for
from roster.calibration import calibration_error
from roster.strategies.compete.fitted import chance
from roster.strategies.compete.fitting import Example, fit, held_out
from roster.strategies.compete.learning import (
    Duel,
    ModeScore,
    Probed,
    learn_members,
    learn_modes,
    record_of,
)
from roster.strategies.compete.probing import Probe
from tests.support import playing
from tests.support.teams import accounts, backend, briefs, is_hard, team

shares = st.floats(0, 1)


@given(bias=st.floats(-2, 2), slope=st.floats(-2, 2))
def test_a_fit_recovers_the_weights_behind_its_targets(bias, slope):
    truth, xs = {"bias": bias, "x": slope}, [{"x": n / 100 - 2} for n in range(400)]
    found = fit([Example(n, x, chance(truth, x)) for n, x in enumerate(xs)], {})
    assert found == pytest.approx(truth, abs=0.06)


def test_noise_is_not_learnt_as_words_and_held_out_predictions_do_not_see_it():
    rng = random.Random(0)
    examples = [
        Example(n, {f"#{w}": 1 for w in rng.sample(range(200), 60)} | {f"id {n}": 9}, n % 2)
        for n in range(40)
    ]
    assert not any(name.startswith("#") for name in fit(examples, {}))
    assert held_out(examples, {}) == pytest.approx([0.5] * 40, abs=0.01)


def test_calibration_error_is_the_weighted_gap_by_bin():
    assert calibration_error([0.25, 0.25, 0.95, 1], [0, 0.5, 0.5, 0.45]) == pytest.approx(0.25)


@given(st.lists(shares, min_size=1, max_size=20))
def test_a_record_keeps_the_mean_and_counts_from_n_to_n_squared_flips(scores):
    record, count = record_of(scores), len(scores)
    flips = record.good + record.bad
    assert record.good / flips == pytest.approx(fmean(scores), abs=1e-3)
    assert count - 1e-3 <= flips <= count**2 + 1e-3


@pytest.mark.parametrize("competes_on_hard", [True, False])
def test_the_selector_learns_a_planted_pattern_either_way_round(competes_on_hard):
    duels = [
        Duel(task_for(brief), ModeScore(0.5 + 0.3 * wins, 1), ModeScore(0.65, 1))
        for n, brief in enumerate(briefs(range(40)))
        for wins in [is_hard(n) == competes_on_hard]
    ]
    fitted, played, unseen = learn_modes(duels, team()), backend(), range(100, 130)
    played.play(team(fitted=fitted.model_dump()), briefs(unseen))
    competed = [account.mode == "competitive" for account in accounts(played)]
    assert competed == [is_hard(n) == competes_on_hard for n in unseen]
    assert fitted.report.mode_accuracy == 1 > fitted.report.mode_majority


def test_a_tie_between_modes_goes_to_the_cheaper():
    task = task_for(briefs([0])[0])
    assert Duel(task, ModeScore(0.8, 1), ModeScore(0.81, 2)).competing_won
    assert not Duel(task, ModeScore(0.81, 2), ModeScore(0.8, 1)).competing_won


def probed(n, good, bad):
    def draft(member, sloppy):
        text = playing.summary(n, sloppy)
        return Probe(role="candidate", member=member, text=text, shown=0.9), bad if sloppy else good

    return Probed(task_for(briefs([n])[0]), [draft(0, is_hard(n)), draft(1, False)])


def test_training_calibrates_the_own_predictor_on_unseen_tasks():
    def error(**options):
        played = backend(rate=lambda case: 0.05 if "invoices" in case.answer else 0.5)
        strategy = team(mode="single", predictor="own", routing="random", escalate=False, **options)
        hs = [outcome.verdict.h for outcome in played.play(strategy, briefs(range(100, 130)))]
        return calibration_error([account.confidence for account in accounts(played)], hs)

    fitted = learn_members([probed(n, 0.5, 0.05) for n in range(40)], team(), 2)
    assert error(fitted=fitted.model_dump()) < min(0.03, error() / 3)


def test_a_detector_that_flatters_is_calibrated_down():
    fitted = learn_members([probed(n, 0.5, 0.5) for n in range(40)], team(), 2)
    played = backend(rate=lambda case: 0.9)
    played.play(team(mode="single", fitted=fitted.model_dump()), 1)
    assert accounts(played)[0].confidence == pytest.approx(0.5, abs=0.02)
