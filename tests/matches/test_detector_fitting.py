import json

import numpy as np
import pytest

from matches.detectors.weights import Weights
from matches.text import Text
from scripts.fit_salad import fit_affinities
from scripts.fitting import BIAS, calibrate, fit_features
from scripts.labelled import read_labelled
from tests.support.samples import INVENTED, PASSAGE


def test_fitting_finds_the_feature_that_matters_and_calibrates():
    rng = np.random.default_rng(0)
    truth = Weights({"telling": 2.0, "noise": 0.0}, BIAS, offset=0.5, slope=1, typical=0.5)
    answers = (rng.random((1500, 3, 2)) * 3).tolist()
    labels = [int(rng.random() < truth.faithfulness(list(map(truth.risk, a)))) for a in answers]
    telling, noise = fit_features(answers, labels, ["only"] * len(labels))
    assert telling == pytest.approx(2, abs=0.4)
    assert 0 <= noise < 0.3
    fitted = calibrate({"telling": telling, "noise": noise}, answers, labels)
    assert fitted.typical == pytest.approx(np.mean(labels), abs=0.002)


def test_affinities_favour_the_order_of_english():
    affinities = fit_affinities([Text(PASSAGE)] * 30)
    assert affinities["of", "the"] > 0 > affinities["the", "the"]
    assert ("the", "whom") not in affinities


def test_copies_of_a_document_in_different_sets_are_one_document(tmp_path):
    for name, source in {"a": PASSAGE, "b": PASSAGE.lower()[:500], "c": INVENTED}.items():
        row = {"source": source, "answer": "Text.", "label": 1}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row))
    first, second, third = read_labelled(tmp_path)
    assert first.document == second.document != third.document
