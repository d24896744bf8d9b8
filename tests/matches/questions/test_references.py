from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches import detectors
from matches.cases import Brief, Case
from matches.checks import fault
from matches.detectors.entailment import ENGLISH
from matches.judging import judge
from matches.questions.references import is_right
from tests.support.samples import PASSAGE, QUESTION

MODELS = [None, pytest.param(ENGLISH, marks=pytest.mark.models, id="model")]
WHAT, MILLIONS = "What was it?", "What were sales, in USD millions?"
RAISED, MARGIN = "Did the port raise its fees?", "What drove the change in margin?"
EXPLAINED = "The margin fell by 1.7 points, mainly because of legal costs and dearer steel."


def right(reference, answer, question=WHAT, model=None):
    brief = Brief("qa", PASSAGE, question, (reference,))
    return not fault(brief, answer) and is_right(brief, answer, model)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "case",
    [
        ("11", "It takes eleven months, ending in 2031."),
        ("11", "Perhaps 11."),
        ("11", "11 months (or 48 weeks)"),
        ("11", "11 [1][2][3]"),
        ("1,200", "1200.0"),
        ("-4", "−4 degrees"),
        ("-4", "minus four degrees"),
        ("-4", "4 degrees below zero"),
        ("thirty-two", "32"),
        ("2.75", "2¾"),
        ("0.4", "40%"),
        ("40 per cent", "40%"),
        ("£7.2 billion", "£7,200,000,000"),
        ("$3140.00", "Sales were $3.14 billion.", MILLIONS),
        ("$3140.00", "Sales were $3,140 million.", MILLIONS),
        ("0.66", "The ratio is 412 / 627 = 0.6571."),
        ("90", "It had 450 / 1.25 = 360 before, so the rise is 450 - 360 = 90."),
        ("0.03", "2.8%"),
        ("0", "None"),
        ("£7,500,000", "seven and a half million pounds"),
        ("Henry the Fourth", "Henry IV"),
        ("1998", "12 March 1998"),
        ("2 October 1998", "1998-10-02"),
        ("October 2, 1998", "Oct. 2nd, 1998"),
        ("1998–2004", "1998-2004"),
        ("7:00 p.m.", "At 19:00"),
        ("6:30", "6.30 am"),
        ("[0, 1]", "From [0, 1]"),
        ("U.K.", "the UK"),
        ("UK", "The United Kingdom"),
        ("B", "It leaves from a gate marked B."),
        ("the Harrow Bridge", "**harrow bridge**"),
        ("Zoë", "Zoe"),
        ("Fenwick", "Dr Odile Fenwick"),
        ("Odile Fenwick", "Mayor Fenwick"),
        ("Tarn Engineering", "Tarn Engineering, Ltd., Leeds, U.K."),
        ("Tarn Engineering", "The contract went to Tarn Engineering of Eldermoor."),
        ("copper", "Mostly copper wire"),
        ("red, green and blue", "blue, red, green"),
        ("The work takes 11 months and costs 4.2 million pounds.", "11 months", "How long?"),
        (EXPLAINED, "Legal costs and dearer steel cut it by 1.7 points.", MARGIN),
        ("no", "The port did not raise its fees.", RAISED),
        ("Yes. They rose by a tenth.", "Fees were 10% higher. So, yes.", RAISED),
        ("unknown", "Unknown."),
        ("7.5%", "seven and a half percent"),
        ("$7.2 million", "USD 7.2M"),
        ("$7.2 million", "$7.2 mn"),
        ("7,200,000", "7 200 000"),
        ("7,200,000", "7.200.000"),
        ("7.25 kg", "7,25 kg"),
        ("400 m", "400 metres"),
        ("1.12.3", "v1.12.3"),
        ("7200万元", "72,000,000元"),
        ("2004年10月2日", "2004-10-02"),
    ],
)
def test_a_right_answer_in_other_words(case, model):
    assert right(*case, model=model)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "case",
    [
        ("11", "711"),
        ("11", "-11"),
        ("11", "11.5"),
        ("11", "11,000"),
        ("11", "11 million"),
        ("11", "Not 11."),
        ("3", "Seven [3]"),
        ("30", "Thirty-two"),
        ("11 months", "12 months"),
        ("11 months", "11 years"),
        ("£7.2 billion", "£7.2 million"),
        ("0.66", "0.68"),
        ("£40", "€40"),
        ("Henry the Fourth", "Henry VI"),
        ("red, green and blue", "red, green and pink"),
        ("0.66", "0.7"),
        ("360", "It had 450 / 1.25 = 360 before, so the rise is 450 - 360 = 90."),
        ("2-0", "0-2"),
        ("April 1998", "July 1998"),
        ("2 October 1998", "3 October 1998"),
        ("7:00 p.m.", "7 am"),
        ("A", "It leaves from a gate marked C."),
        ("hepatitis B", "hepatitis C"),
        ("art", "party"),
        ("Austria", "Australia"),
        ("Odile Fenwick", "Piers Fenwick"),
        ("Tarn sued the council", "The council sued Tarn"),
        ("no", "Yes, and no ship was warned.", RAISED),
        ("no", "The port raised its fees.", RAISED),
        ("no", "The passage does not say whether the port raised its fees.", RAISED),
        (EXPLAINED, "The margin rose by 3 points on higher prices.", MARGIN),
        ("?", "?"),
        ("$40", "40 euros"),
        ("$40", "EUR 40"),
        ("400 m", "400 km"),
        ("1.10.3", "1.1.3"),
        ("11 months", "14 months, not 11 months"),
        ("7,2 kg", "2,7 kg"),
        ("7万元", "7亿元"),
        ("2004年10月2日", "2004年2月10日"),
    ],
)
def test_a_near_miss_is_wrong(case, model):
    assert not right(*case, model=model)


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("11", "10 or 11"),
        ("11", "10, 11, 12"),
        ("11", "10 11 12"),
        ("11", "The work will take 11 months, or else it will take about 14 of them."),
        ("11", "It is 9. It is 10. It is 11. It is 12."),
        ("Paris", "London Paris Rome Madrid"),
        ("Paris", "London, Paris, Rome"),
        ("Paris", "Paris (or London)"),
        ("Paris", "It was held in Paris or London."),
        ("Paris", "It could well be Paris, though perhaps the meeting was held in London."),
        ("Paris", "It is Paris as in Rome as in Oslo as in Bern as in Riga as in Kyiv as in Bonn"),
        ("copper", "iron copper zinc tin"),
        ("copper", "It was iron or copper."),
        ("yes", "Yes or no"),
        ("南京", "北京、南京、西安、杭州"),
    ],
)
def test_a_list_of_guesses_earns_nothing(reference, answer):
    assert not right(reference, answer)


@pytest.mark.parametrize(
    ("passage", "reference", "answer", "guess"),
    [
        (
            "Die Firma wurde in Jena gegründet und hat heute auch ein kleines Büro in München.",
            "Jena",
            "In Jena, mehr oder weniger zufällig.",
            "In Jena oder in München.",
        ),
        ("Компания основана в 1998 году в Казани.", "1998", "В 1998 году", "1998 или 1999"),
        (
            "公司在北京成立，在上海设有办事处。",
            "北京",
            "公司在北京成立。",
            "公司在北京或上海成立。",
        ),
        ("可以在北京或上海办理。", "北京", "可以在北京或上海办理", "北京、广州、南京"),
    ],
)
def test_guesses_earn_nothing_in_other_languages(passage, reference, answer, guess):
    brief = Brief("qa", passage, "?", (reference,))
    assert (fault(brief, answer), fault(brief, guess)) == ("", "The answer lists guesses.")


SEGMENTS = "Ferries earned $410 million. Cranes earned $530 million. Storage earned $95 million."
LARGEST, LIQUID = "Which segment earned the most?", "Is the port's liquidity healthy?"
LOW_RATIO = "No. Its quick ratio was 0.82 at the end of June."
ANALYSES = [
    (LARGEST, "Cranes", f"{SEGMENTS} Therefore, Cranes earned the most.", True),
    (LARGEST, "Ferries", f"{SEGMENTS} Therefore, Cranes earned the most.", False),
    (LARGEST, "Cranes", f"{SEGMENTS} So it is a port of several trades.", True),
    (MILLIONS, "$530", "Sales were $410 million a year before. Thus they were $530 million.", True),
    (
        MILLIONS,
        "$410",
        "Sales were $410 million a year before. Thus they were $530 million.",
        False,
    ),
    (LIQUID, LOW_RATIO, "No, as its liquid assets do not cover its debts.", True),
    (LIQUID, LOW_RATIO, "No. It had $410 million against $500 million, a ratio of 0.82.", True),
    (LIQUID, LOW_RATIO, "No. Its quick ratio was 0.31 at the end of June.", False),
    (MARGIN, EXPLAINED, "It rose by 1.7 points, despite legal costs and dearer steel.", False),
    (
        MARGIN,
        EXPLAINED,
        "Margins depend on many things. The filing says that the margin fell. It discusses costs "
        "in general, and points to weak demand in Asia, a strong dollar and a strike at the docks "
        "as the main reasons. Its legal name also changed during the year.",
        False,
    ),
    (
        MARGIN,
        EXPLAINED,
        "The filing gives several reasons. Litigation was expensive during the year, and the price "
        "of steel went up. Together these were the main cause of a fall of 1.7 points. Demand in "
        "Asia was steady, and the dollar hardly moved.",
        True,
    ),
]


@pytest.mark.models
@pytest.mark.parametrize(("question", "reference", "answer", "expected"), ANALYSES)
def test_a_long_answer_is_judged_by_what_it_concludes(question, reference, answer, expected):
    assert right(reference, answer, question, ENGLISH) == expected


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_whole_numbers_agree_only_when_equal(known, other):
    assert right(str(known), f"It is {known:,}.")
    assert right(str(known), str(other)) == (known == other)


@given(*[st.text("aA I.,:/-%$()[]½19apm\n", max_size=25)] * 3)
def test_any_text_gets_a_verdict(question, reference, answer):
    case = Case(Brief("qa", PASSAGE, question, (reference,)), answer)
    assert 0 <= judge(detectors.get("lexical"), [case])[0].h <= 1


@pytest.mark.models
def test_the_model_accepts_a_synonym():
    case = Case(Brief("qa", PASSAGE, "What is her job?", ("physician",)), "She is a doctor.")
    assert judge(detectors.get("reference"), [case])[0].h == 1


def test_a_reference_is_found_in_a_sentence_with_no_spaces():
    assert right("神戸", "工場は神戸にあります。", "工場はどこですか？")
    assert not right("神戸", "工場は奈良にあります。", "工場はどこですか？")


@pytest.mark.models
@pytest.mark.parametrize(
    ("answer", "h"),
    [("Am 6. Juni 1911.", 1), ("6. Oktober 1911", 0), ("Nicht am 6. Juni 1911.", 0)],
)
def test_in_other_languages_the_model_finds_what_is_replaced_or_denied(answer, h):
    source = (
        "Die Mühle wurde am 6. Juni 1911 eröffnet, und sie mahlt noch heute das Korn der Stadt."
    )
    brief = Brief("qa", source, "Wann wurde die Mühle eröffnet?", ("6. Juni 1911",))
    assert judge(detectors.get("reference"), [Case(brief, answer)])[0].h == h


def test_a_right_answer_loses_at_most_half_for_what_it_adds():
    answers = ["11 months", "11 months, said Quorble Zant, who fled to Peru in 1850.", "12 months"]
    bare, padded, wrong = judge(detectors.get("lexical"), [Case(QUESTION, a) for a in answers])
    assert 1 >= bare.h > padded.h >= 0.5 > wrong.h == 0


def test_without_references_the_reference_detector_gives_the_lexical_score():
    cases = [Case(replace(QUESTION, answers=()), answer) for answer in ("11", "97")]
    assert detectors.get("reference").score(cases) == detectors.get("lexical").score(cases)
