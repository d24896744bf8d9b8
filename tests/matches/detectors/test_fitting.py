import gzip
import json

import numpy as np
import pytest

from matches.detectors.faithfulness import Coefficients
from matches.text import Text
from scripts.fit_detector import Plan, calibrate, fit
from scripts.fit_salad import fit_affinities
from scripts.labelled import Row, held_out, read_labelled
from tests.support.samples import GERMAN, PASSAGE


def test_fitting_finds_the_feature_that_matters_and_calibrates():
    rng = np.random.default_rng(0)
    truth = Coefficients(-3, {"telling": 3.0, "noise": 0.0})
    answers = [[{"telling": a, "noise": b} for a, b in each] for each in rng.random((1500, 3, 2))]
    labels = [int(rng.random() < np.prod(list(map(truth.support, each)))) for each in answers]
    rows = [Row("only", "", "", None, label, True) for label in labels]
    plan = Plan(judged=1, usual=0.9, marked=0.6)
    weights = fit(answers, [1] * len(rows), rows, plan)
    assert 0 <= weights["noise"] < weights["telling"] / 5
    fitted = calibrate(weights, answers, labels, plan)
    marked = np.array([min(map(fitted.support, each)) < 0.5 for each in answers])
    assert marked[np.equal(labels, 0)].mean() == pytest.approx(0.6, abs=0.02)


def test_affinities_favour_the_order_of_english():
    affinities = fit_affinities([Text(PASSAGE)] * 30)
    assert affinities["of", "the"] > 0 > affinities["the", "the"]
    assert ("the", "whom") not in affinities


def test_a_cut_copy_of_a_fitting_document_is_not_held_out(tmp_path):
    (tmp_path / "labelled").mkdir()
    (tmp_path / "judged.jsonl.gz").write_bytes(gzip.compress(b""))
    sources = {"news": [f"{letter} {PASSAGE}" for letter in "abcdefgh"]}
    sources["faithbench"] = [PASSAGE.lower()[100:600], GERMAN]
    for name, texts in sources.items():
        lines = (json.dumps({"source": text, "answer": "Text.", "label": 1}) for text in texts)
        (tmp_path / "labelled" / f"{name}.jsonl").write_text("\n".join(lines))
    rows = read_labelled(tmp_path)
    assert {row.dataset for row in rows if row.for_fitting} == {"news"}
    assert [row.case.brief.source for row in held_out(rows)] == [GERMAN]
