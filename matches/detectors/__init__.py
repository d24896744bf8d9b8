"""Detectors score how faithful an answer is to its source."""

from collections.abc import Callable, Mapping
from functools import cache

from matches.detectors import plugins
from matches.detectors.base import Detector, Progress
from matches.detectors.embeddings import MEANINGS
from matches.detectors.entailment import ENGLISH, ENGLISH_LARGE, MULTILINGUAL
from matches.detectors.faithfulness import Faithfulness
from matches.detectors.hhem import Hhem
from matches.detectors.llm_judge import JudgeEndpoint, LlmJudge
from matches.detectors.reference import Reference
from matches.detectors.rubrics import read_rubric

__all__ = ["Detector", "Progress", "batch_size", "get", "names"]


def _default() -> Faithfulness:
    models = ENGLISH, ENGLISH_LARGE
    return Faithfulness("default", models, embedder=MEANINGS, other_languages=_multilingual())


def _multilingual() -> Faithfulness:
    """Its model is the weaker one, so the wording counts too."""
    return Faithfulness("multilingual", (MULTILINGUAL, MULTILINGUAL), weighs_words=True)


_MAKERS: dict[str, Callable[[], Detector]] = {
    "default": _default,
    "multilingual": _multilingual,
    "lexical": lambda: Faithfulness("lexical", weighs_words=True),
    "hhem": Hhem,
    "reference": lambda: Reference(ENGLISH, MULTILINGUAL, get("lexical")),
}


def names() -> list[str]:
    """The shipped detectors, then the plug-ins, which cannot take a shipped one's name."""
    return list(dict.fromkeys([*_MAKERS, LlmJudge.name, *plugins.installed()]))


def get(
    name: str, judge: JudgeEndpoint | None = None, options: Mapping[str, object] | None = None
) -> Detector:
    """The detector of that name, with no model loaded yet. Raises ValueError with the cause."""
    if name == LlmJudge.name:
        return _judge(judge, options or {})
    detector = _shared(name)
    if judge or options:
        unused = "judge endpoint" if judge else ", ".join(options or ())
        raise ValueError(f"The detector {name!r} takes no {unused}; only 'judge' does.")
    return detector


def batch_size(detector: Detector) -> int:
    """Say how many answers to score together.

    They are few enough for the detector to find their texts still in the cache where the checks
    left them, and enough to keep all of a judge's calls in flight.
    """
    return max(32, 8 * detector.concurrency) if isinstance(detector, LlmJudge) else 32


def _judge(endpoint: JudgeEndpoint | None, options: Mapping[str, object]) -> Detector:
    if endpoint is None:
        raise ValueError("The detector 'judge' needs an endpoint: the URL and model to ask.")
    if unknown := sorted(options.keys() - {"rubric"}):
        raise ValueError(f"The detector 'judge' takes a rubric, but no {', '.join(unknown)}.")
    rubric = options.get("rubric")
    return LlmJudge(endpoint, None if rubric is None else read_rubric(rubric))


@cache
def _shared(name: str) -> Detector:
    if name in _MAKERS:
        return _MAKERS[name]()
    if name in plugins.installed():
        return plugins.Plugin(plugins.installed()[name])
    raise ValueError(f"There is no detector {name!r}. Choose from: {', '.join(names())}.")
