import json
import math
import sys

import numpy as np
import pytest
from django.core.management import CommandError

from matches import detectors
from matches.cases import Case, Claim, Verdict
from matches.detectors import plugins
from matches.detectors.errors import DetectorError
from tests.support.playing import run
from tests.support.samples import FAITHFUL, PASSAGE, SUMMARY

POINTS = f"""[mashq.detectors]
brevity = {__name__}:Brevity
lexical = {__name__}:Brevity
absent = no_such_package:Detector
unversioned = builtins:object
"""


class Brevity:
    version = "7"

    def score(self, cases):
        return [Verdict(np.float32(1 / len(case.answer))) for case in cases]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    folder = tmp_path / "brevity-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text("Name: brevity\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    plugins.installed.cache_clear()
    yield
    plugins.installed.cache_clear()


@pytest.fixture
def answers(tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text(json.dumps({"source": PASSAGE, "answer": FAITHFUL}))
    return path


def test_an_installed_detector_is_listed_and_used(answers):
    assert detectors.names().count("brevity") == detectors.names().count("lexical") == 1
    assert detectors.get("brevity").version.endswith("-7")
    scored = json.loads(run("score", answers, "--detector", "brevity"))
    assert scored["h"] == pytest.approx(1 / len(FAITHFUL))


def test_it_cannot_take_a_shipped_name():
    assert not isinstance(detectors.get("lexical"), plugins.Plugin)


@pytest.mark.parametrize(("name", "cause"), [("absent", "no_such"), ("unversioned", "version")])
def test_a_broken_one_is_named_with_the_cause(answers, name, cause):
    with pytest.raises(CommandError, match=f"'{name}' could not be loaded.*{cause}"):
        run("score", answers, "--detector", name)


@pytest.mark.parametrize(
    ("verdicts", "cause"),
    [
        *(([Verdict(score)], "from 0 to 1") for score in (math.nan, 1.01, -0.1, "1", None)),
        ([Verdict(1, claims=(Claim((0, 5), math.nan, ()),))], "from 0 to 1"),
        ([Verdict(1, claims=(Claim((0, 9999), 1, ()),))], "outside its text"),
        ([0.5], "not a Verdict"),
        ([], "0 verdicts for 1"),
        (None, "TypeError"),
    ],
)
def test_bad_output_is_never_a_score(monkeypatch, verdicts, cause):
    monkeypatch.setattr(Brevity, "score", lambda self, cases: verdicts)
    with pytest.raises(DetectorError, match=f"'brevity' failed.*{cause}"):
        detectors.get("brevity").score([Case(SUMMARY, FAITHFUL)])


def test_one_that_exits_is_an_error_too(monkeypatch, answers):
    monkeypatch.setattr(Brevity, "prepare", lambda *_: sys.exit("no licence"), raising=False)
    with pytest.raises(CommandError, match=r"could not be prepared.*no licence"):
        run("score", answers, "--detector", "brevity")
