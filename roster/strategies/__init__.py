"""The ways in which an agent can play, by name."""

from collections.abc import Mapping

from pydantic import ValidationError

from roster.errors import Refused, describe
from roster.strategies.drafts import BestOfN, Single
from roster.strategies.seat import Strategy

STRATEGIES: dict[str, type[Strategy]] = {"single": Single, "best-of-n": BestOfN}


def build(name: str, options: Mapping[str, object]) -> Strategy:
    if name not in STRATEGIES:
        raise Refused(f"strategy: {name!r} is not one of {', '.join(STRATEGIES)}")
    try:
        return STRATEGIES[name].model_validate(options, strict=True)
    except ValidationError as error:
        raise Refused(describe(error, "options")) from None
