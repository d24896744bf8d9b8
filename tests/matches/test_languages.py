import json

import pytest

from matches import detectors
from matches.boards import create_board
from matches.cases import Brief, Case
from matches.checks import fault, unfit
from matches.detectors.errors import DetectorError
from matches.languages import is_english
from matches.models import Task, TaskSet
from matches.tasks.prompts import prompt_for
from matches.text import sentence_spans, words
from roster.errors import Refused
from tests.support.samples import GERMAN, PASSAGE

# These texts are model-written.
CHINESE = (
    "埃尔德穆尔镇议会星期二投票决定重建哈罗大桥。去年十一月的洪水冲坏了两个桥墩，大桥从那时起一直封闭。"
    "这项工程将耗资四百二十万英镑，预计需要十一个月。镇长芬威克说，封桥使三千名通勤者的行程多了半个小时。"
    "地区拨款将支付大部分费用，其余部分由镇政府借款。合同交给了塔恩工程公司，该公司去年修复了港口的堤墙。"
    "东岸的店主们说，他们的收入下降了三分之一。在大桥重新开放之前，免费渡轮将每二十分钟开行一班。"
    "议员奥尔丹投了反对票，因为他希望建一座带自行车道的更宽的桥。工程师将于三月开始勘测河床。"
)
SUMMARIES = {
    GERMAN: "Eldermoor baut die vom Hochwasser beschädigte Harrow-Brücke neu. Tarn Engineering "
    "soll die Arbeiten für 4,2 Millionen Pfund in elf Monaten erledigen; solange fährt eine Fähre.",
    CHINESE: "被洪水损坏的哈罗大桥将由塔恩工程公司重建，工期约十一个月，费用大多来自地区拨款。"
    "施工期间有免费渡轮，但东岸店主的收入已经下降。",
}


@pytest.mark.parametrize(
    ("text", "english"),
    [
        (PASSAGE, True),
        (json.dumps({"name": "La Salsa", "city": "Santa Barbara", "stars": 4.5}), True),
        ("| Year | Revenue |\n|---|---|\n| 2023 | 530 |", True),
        (GERMAN, False),
        (CHINESE, False),
        ("El puente estará cerrado durante once meses, según dijo ayer la alcaldesa.", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) == english


def test_words_and_sentences_are_found_in_other_scripts():
    hindi = "पुल बंद है। काम ग्यारह महीने चलेगा।"
    assert words(hindi)[:3] == ["पुल", "बंद", "है"]
    assert (len(sentence_spans(hindi)), len(sentence_spans(CHINESE))) == (2, 10)


@pytest.mark.parametrize("source", SUMMARIES)
def test_a_summary_is_valid_and_a_copy_is_not_in_any_language(source):
    brief = Brief("summary", source)
    assert unfit(brief) == fault(brief, SUMMARIES[source]) == ""
    assert "copied" in fault(brief, source[: len(source) // 2])
    assert "language of the passage" in prompt_for(brief)


@pytest.mark.django_db
def test_a_new_board_picks_the_detector_that_fits_its_tasks():
    for slug, text, expected in (("de", GERMAN, "multilingual"), ("en", PASSAGE, "default")):
        task_set = TaskSet.objects.create(slug=slug)
        Task.objects.create(task_set=task_set, key="1", text=text)
        assert create_board(slug, task_set, tasks_per_match=1).detector == expected
    with pytest.raises(Refused, match="only English"):
        create_board("other", TaskSet.objects.get(slug="de"), "hhem")


def test_an_english_only_detector_refuses_another_language():
    with pytest.raises(DetectorError, match="multilingual"):
        detectors.get("hhem").score([Case(Brief("summary", GERMAN), SUMMARIES[GERMAN])])
