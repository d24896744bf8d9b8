"""From a detector's name to the detector, and to the version of it by which a board scores."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import User
from pydantic import ValidationError

from matches import detectors
from matches.detectors import Detector, plugins
from matches.detectors.hhem import ENGLISH_ONLY, Hhem
from matches.detectors.llm_judge import JudgeEndpoint
from matches.detectors.reference import Reference
from matches.languages import is_english
from matches.models import Board, DetectorVersion, TaskSet
from roster.errors import Refused, describe
from roster.keys import seal
from roster.models import Endpoint
from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.guard import check_url
from roster.specs import EndpointSpec
from roster.targets import target_of

LANGUAGE_SAMPLE = 100
JUDGE_PROTOCOLS = tuple(filter(needs_model, PROTOCOLS))
"""A board pins its judge by the model's name, and an agent's endpoint names none."""


@dataclass(frozen=True, slots=True)
class DetectorSpec:
    """A detector as a board or a command names it. `judge` need not be saved."""

    name: str
    judge: Endpoint | None = None
    options: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, version: DetectorVersion) -> Self:
        return cls(version.name, version.judge, version.options)

    @property
    def needs_answers(self) -> bool:
        return self.name == Reference.name

    def detector(self) -> Detector:
        """Loads no model and reads no key. Raises Refused if the parts do not fit."""
        try:
            judge = _reachable(self.judge) if self.judge else None
            return detectors.get(self.name, judge, self.options)
        except ValueError as error:
            raise Refused(str(error)) from error


def submitted_judge(admin: User, key: str, **given: Any) -> Endpoint:
    """Return a judge that was given on the site. It may not be local, or at a private address."""
    try:
        spec = EndpointSpec(**{name: value for name, value in given.items() if value is not None})
        check_url(spec.url, settings.ENDPOINT_HOSTS)
    except ValidationError as error:
        raise Refused(describe(error, "judge")) from None
    except ValueError as error:
        raise Refused(f"judge.url: {error}") from None
    return Endpoint(owner=admin, sealed_key=seal(key), **spec.model_dump())


def _reachable(judge: Endpoint) -> JudgeEndpoint:
    if judge.protocol not in JUDGE_PROTOCOLS:
        choices = ", ".join(JUDGE_PROTOCOLS)
        raise ValueError(f"A judge's protocol is one of {choices}, not {judge.protocol!r}.")
    # Local calls take turns on the CPU anyway.
    concurrency = 1 if judge.protocol == "local" else judge.concurrency
    return JudgeEndpoint(judge.model, partial(target_of, judge), concurrency)


def detector_of(board: Board) -> Detector:
    """Return today's version of the board's detector, which may be newer than its scores."""
    return DetectorSpec.of(board.version).detector()


def outdated(board: Board) -> bool:
    """Say whether its stored answers must be scored again before the board plays on."""
    return superseded(board.version)


def superseded(version: DetectorVersion) -> bool:
    try:
        return DetectorSpec.of(version).detector().version != version.version
    except Refused:  # its scores were imported, or its plug-in is gone
        return False


def version_for(board: Board, spec: DetectorSpec) -> DetectorVersion:
    """Return the board's row for today's version of that detector, which is stored if it is new."""
    if spec.needs_answers and board.kind == "summary":
        raise Refused("The detector 'reference' judges answers to questions, not summaries.")
    if spec.name == Hhem.name and foreign_share(board.task_set):
        raise Refused(ENGLISH_ONLY)
    by_rubric = spec.options.get("rubric") or spec.name in plugins.installed()
    if board.kind == "open" and not by_rubric:
        raise Refused("Open-ended answers go beyond the passage: use 'judge', with a rubric.")
    version, _ = board.versions.get_or_create(
        name=spec.name, version=spec.detector().version, defaults={"options": dict(spec.options)}
    )
    if (judge := spec.judge) and not (judge.pk and board.versions.filter(judge=judge).exists()):
        judge = copy.copy(judge)
        judge.pk = version.judge_id  # a judge that the board has already keeps its row
        judge.save()
    if judge and judge.pk != version.judge_id:
        version.judge = judge
        version.save(update_fields=["judge"])
    return version


def foreign_share(task_set: TaskSet) -> float:
    """Estimate the share of a set's passages that are not in English, from an even sample."""
    ids = list(task_set.tasks.exclude(text="").values_list("id", flat=True))
    sample = task_set.tasks.filter(id__in=ids[:: len(ids) // LANGUAGE_SAMPLE + 1])
    return fmean([not is_english(text) for text in sample.values_list("text", flat=True)] or [0])


def needs_answers(board: Board) -> bool:
    """Say whether it can rate only the tasks that have reference answers."""
    return DetectorSpec(board.detector).needs_answers
