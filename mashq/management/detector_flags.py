"""The flags with which a command is told its detector."""

import re
from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from matches import detectors
from matches.detector_versions import JUDGE_PROTOCOLS, DetectorSpec
from matches.detectors.rubrics import PRESETS
from roster.errors import Refused, describe
from roster.models import Endpoint
from roster.specs import EndpointSpec

_JUDGE_FIELDS = (
    "url",
    "model",
    "protocol",
    "key_env",
    "concurrency",
    "input_price",
    "output_price",
)


def add_detector_flags(parser: ArgumentParser, *, estimates: bool = True) -> None:
    parser.add_argument(
        "--detector",
        default="default",
        metavar="NAME",
        help=f"one of {', '.join(detectors.names())}".replace("%", "%%"),
    )
    group = parser.add_argument_group("with --detector judge")
    group.add_argument("--judge-url", metavar="URL")
    group.add_argument("--judge-model", metavar="NAME")
    group.add_argument("--judge-protocol", choices=JUDGE_PROTOCOLS, help="default: openai")
    group.add_argument("--judge-key-env", metavar="NAME", help="the variable that holds its key")
    group.add_argument("--judge-concurrency", type=int, metavar="N", help="most calls in flight")
    for side in ("input", "output"):
        group.add_argument(
            f"--judge-{side}-price", type=float, metavar="USD", help="per million tokens"
        )
    group.add_argument("--budget", type=float, metavar="USD", help="the most a judge may spend")
    if estimates:
        group.add_argument(
            "--estimate", action="store_true", help="print what it would cost, and stop"
        )
    group.add_argument(
        "--rubric",
        action="append",
        metavar="PRESET|CRITERION=WEIGHT",
        help=f"judge by a rubric: {', '.join(PRESETS)}, or repeat the flag for each criterion",
    )


def detector_from(flags: Mapping[str, Any]) -> DetectorSpec:
    options = {"rubric": _rubric(flags["rubric"])} if flags["rubric"] else {}
    return DetectorSpec(flags["detector"], _judge(flags), options)


def _judge(flags: Mapping[str, Any]) -> Endpoint | None:
    given = {f: flags[f"judge_{f}"] for f in _JUDGE_FIELDS if flags[f"judge_{f}"] is not None}
    if not given and flags["detector"] != "judge":
        return None
    try:
        return EndpointSpec(**given).endpoint()
    except ValidationError as error:
        faults = describe(error, "--judge").replace("--judge.", "--judge-")
        raise Refused(re.sub(r"_(?=env|price)", "-", faults)) from None


def _rubric(values: list[str]) -> object:
    if len(values) == 1 and "=" not in values[0]:
        return values[0]
    weights = {}
    for value in values:
        criterion, _, weight = map(str.strip, value.rpartition("="))
        if criterion in weights:
            raise Refused(f"--rubric names {criterion!r} twice.")
        try:
            weights[criterion] = float(weight)
        except ValueError:
            raise Refused(f"--rubric must be like clarity=0.4, not {value!r}.") from None
    return weights
