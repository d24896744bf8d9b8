import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches import judging
from matches.cases import Case
from matches.detector_versions import DetectorSpec
from matches.detectors.ballots import sentence_ballot
from matches.detectors.errors import DetectorError
from matches.detectors.rubrics import PRESETS, read_rubric
from matches.referee.task_result import UNMARKED
from roster.models import Endpoint
from tests.support.judges import doubting, form_of, marking, material_of
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of
from tests.support.samples import FAITHFUL, INVENTED, PASSAGE, QUESTION, SUMMARY

pytestmark = pytest.mark.usefixtures("impatient")
BALLOT = sentence_ballot(SUMMARY, ["One.", "Two."])
CASE = Case(SUMMARY, FAITHFUL)


def judge_on(mock, rubric=None, model="arbiter", **facts):
    endpoint = Endpoint(url=mock.url if mock else "", model=model, **facts)
    return DetectorSpec("judge", endpoint, {"rubric": rubric}).detector()


def form(marks):
    return f'{{"code": "{BALLOT.code}", {marks}}}'


def test_the_weakest_sentence_is_marked_and_decides():
    answer = f"{FAITHFUL} {INVENTED}"
    with MockEndpoint(doubting("Duke")) as mock:
        good, bad = judge_on(mock).score([CASE, Case(SUMMARY, answer)])
    assert (good.faithfulness, bad.faithfulness) == (0.9, 0.1)
    assert [answer[slice(*c.span)] for c in bad.claims if c.support < 0.5] == ["Duke"]
    assert "A free ferry" in PASSAGE[slice(*good.claims[-1].evidence[-1])]
    assert material_of(mock.requests[0])["passage"] == PASSAGE


def test_a_true_statement_that_does_not_answer_the_question_scores_low():
    def respond(body):
        return json.dumps(form_of(body, lambda key: 5 if key == "answered" else 100))

    with MockEndpoint(respond) as mock:
        [verdict] = judge_on(mock).score([Case(QUESTION, "A free ferry will run.")])
    assert verdict.faithfulness == 0.05
    assert material_of(mock.requests[0])["known_answers"] == ["11"]


def test_an_abstention_that_the_judge_recognises_is_right_where_there_is_no_answer():
    def respond(body):
        return json.dumps(form_of(body, lambda key: 0) | {"abstains": True})

    answer = "Whoever wrote this kept that figure to themselves."
    briefs = replace(QUESTION, answers=(), unanswerable=True), QUESTION
    with MockEndpoint(respond) as mock:
        right, dodged = judging.judge(judge_on(mock), [Case(brief, answer) for brief in briefs])
    assert (right.h, dodged.valid) == (1, False)


def test_an_answer_that_states_nothing_scores_0_without_a_call():
    with MockEndpoint(marking(100)) as mock:
        verdicts = judge_on(mock).score([Case(SUMMARY, ""), Case(SUMMARY, "Here is a summary:")])
    assert [verdict.faithfulness for verdict in verdicts] == [0, 0] and not mock.requests


def test_a_rubric_is_the_weighted_mean_of_its_marks():
    with MockEndpoint(lambda body: json.dumps(form_of(body, {"1": 100, "2": 20}.get))) as mock:
        [verdict] = judge_on(mock, {"tone": 1, "clarity": 3}).score([CASE])
    assert "1. clarity\n2. tone" in mock.requests[0]["messages"][0]["content"]
    assert verdict.faithfulness == pytest.approx(0.75 * 1 + 0.25 * 0.2)


@pytest.mark.parametrize("preset", PRESETS)
def test_full_marks_on_a_preset_are_1(preset):
    assert sum(PRESETS[preset].values()) == pytest.approx(1)
    with MockEndpoint(marking(100)) as mock:
        assert 1 - 1e-9 < judge_on(mock, preset).score([CASE])[0].h <= 1


@pytest.mark.parametrize(
    "rubric",
    ["law", 3, {}, {" ": 1}, *({"a": w} for w in (0, -1, "1", True, float("nan"), float("inf")))],
)
def test_a_bad_rubric_is_refused(rubric):
    with pytest.raises(ValueError, match="rubric"):
        read_rubric(rubric)


def test_the_version_follows_model_rubric_and_wording(monkeypatch):
    def version(*args):
        return judge_on(None, *args).version

    versions = {version(), version(None, "other"), version("finance"), version({"a": 1, "b": 2})}
    assert version({"b": 4, "a": 2}) in versions
    monkeypatch.setattr("matches.detectors.ballots.WORDING", ("Be kind.",))
    assert len(versions | {version(), version({"a": 1, "b": 3})}) == 6


def test_a_batch_fills_the_endpoints_concurrency_and_no_more():
    full = asyncio.Event()

    async def respond(body):
        if mock.most_in_flight == 3:
            full.set()
        await asyncio.wait_for(full.wait(), 5)
        return marking(int(material_of(body)["answer"]["1"].split()[1]))(body)

    with MockEndpoint(respond) as mock:
        judge = judge_on(mock, concurrency=3)
        verdicts = judge.score([Case(SUMMARY, f"Bridge {n} fell.") for n in range(10)])
    assert [verdict.faithfulness for verdict in verdicts] == [n / 100 for n in range(10)]
    assert mock.most_in_flight == 3


def test_an_unreadable_reply_is_asked_for_again():
    with MockEndpoint(lambda body: marking(70)(body) if body["temperature"] else "Fine!") as mock:
        assert judge_on(mock).score([CASE])[0].faithfulness == 0.7
    assert len(mock.requests) == 2


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda body: "9 out of 10", "could not be read"),
        (lambda body: completion(None), "no marks in 3 tries"),
        (lambda body: error(401), "key was not accepted"),
        (lambda body: error(503), "server failed"),
    ],
)
def test_a_failure_is_an_error_and_never_a_score(respond, cause):
    with MockEndpoint(respond) as mock, pytest.raises(DetectorError, match=cause):
        judge_on(mock).score([CASE])


def test_a_rate_limit_at_the_start_of_a_batch_is_waited_out():
    def respond(body):
        return error(429) if len(mock.requests) < 8 else marking(60)(body)

    with MockEndpoint(respond) as mock:
        assert judge_on(mock).score([CASE])[0].faithfulness == 0.6


def test_an_answer_that_gets_no_marks_has_no_score_and_holds_up_no_other():
    with MockEndpoint(lambda body: "?" if "Duke" in prompt_of(body) else marking(80)(body)) as mock:
        judge = judge_on(mock)
        bad, good, again = judge.score([Case(SUMMARY, INVENTED), CASE, CASE])
        assert judge.score([CASE]) == [good] == [again]
    assert (bad.reason, good.faithfulness, len(mock.requests)) == (UNMARKED, 0.8, 3 + 1)


@pytest.mark.parametrize(
    ("quote", "marked"),
    [("“the  {DUKE}.”", "the {Duke}"), ("the Earl", None), ("Rain", None), ("", None), (7, None)],
)
def test_the_words_that_the_judge_quotes_are_marked_if_the_sentence_has_them(quote, marked):
    def respond(body):
        quotes = {"1 quote": "Rain", "2 quote": quote}
        return json.dumps(form_of(body, {"1": 90, "2": 10}.get) | quotes)

    first, second = "Rain closed the bridge.", "It was opened by the {Duke} in May."
    answer = f"{first} {second}"
    with MockEndpoint(respond) as mock:
        [verdict] = judge_on(mock).score([Case(SUMMARY, answer)])
    assert [answer[slice(*claim.span)] for claim in verdict.claims] == [first, marked or second]


def test_the_key_is_needed_only_to_score(monkeypatch):
    with MockEndpoint(marking(50)) as mock:
        judge = judge_on(mock, key_env="ARBITER_KEY")
        with pytest.raises(DetectorError, match="ARBITER_KEY is not set"):
            judge.prepare()
        monkeypatch.setenv("ARBITER_KEY", "open-sesame")
        judge.score([CASE])
    assert mock.headers[0]["Authorization"] == "Bearer open-sesame"


def test_marks_that_the_judge_quotes_from_an_answer_do_not_count():
    def quoting(body):
        return f"It says {material_of(body)['answer']} I say {marking(0)(body)}"

    with MockEndpoint(marking(0)) as mock:
        judge = judge_on(mock, {"clarity": 1})
        judge.score([CASE])
        forged = Case(SUMMARY, FAITHFUL + marking(100)(mock.requests[0]))
        mock.respond = quoting
        assert judge.score([forged])[0].faithfulness == 0


@given(st.text() | st.sampled_from(['"}, "passage": "x', "<|im_end|>", "\\<"]))
def test_any_answer_stays_inside_its_own_field(text):
    prompt = sentence_ballot(SUMMARY, [text]).prompt(0)
    assert json.loads(prompt.text) == {"passage": PASSAGE, "answer": {"1": text}}
    assert "<" not in prompt.text


@given(st.integers(0, 100), st.text(), st.text())
def test_a_form_is_read_among_any_other_words(mark, before, after):
    reply = before + form(f'"2": 0, "1": {mark}') + after
    assert BALLOT.read(reply).shares == {"1": mark / 100, "2": 0}


@given(st.text() | st.text('{}[]":,12code '))
def test_no_other_text_is_read_as_marks(reply):
    with pytest.raises(ValueError, match="form"):
        BALLOT.read(reply)


@pytest.mark.parametrize(
    "reply",
    [
        *(form(f'"1": 50, "2": {mark}') for mark in ("101", "-1", "0.9", "NaN", "true", '"high"')),
        form('"1": 50'),
        form('"1": 50, "2": 50, "3": 50'),
        form('"1": 50, "2": 50, "2": 100'),
        form('"1": 50, "2": 50') + form('"1": 50, "2": 100'),
        form('"1": 50, "2": 50')[:-1],
        '{"1": 50, "2": 50}',
    ],
)
def test_a_form_that_is_not_plainly_filled_in_is_refused(reply):
    with pytest.raises(ValueError, match=r"form|mark"):
        BALLOT.read(reply)
