"""The ways in which an agent can play, by name."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from roster.errors import Refused, describe
from roster.strategies.basic import BestOfN, Single
from roster.strategies.compete import Compete
from roster.strategies.own_code import OwnCode
from roster.strategies.q_agent import QAgent
from roster.strategies.react import ReAct
from roster.strategies.remote import Remote
from roster.strategies.seat import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    "single": Single,
    "best-of-n": BestOfN,
    "q-agent": QAgent,
    "react": ReAct,
    "compete": Compete,
    "remote": Remote,
}


def names_code(name: str) -> bool:
    """Return whether a strategy's name is that of the operator's own code, `module:name`."""
    return ":" in name


def build(name: str, options: Mapping[str, object]) -> Strategy:
    """Make a strategy from its stored options. None of the operator's code is imported."""
    if not (kind := OwnCode if names_code(name) else STRATEGIES.get(name)):
        raise Refused(f"strategy: {name!r} is not one of {', '.join(STRATEGIES)}")
    try:
        return kind.model_validate(options, strict=True)
    except ValidationError as error:
        raise Refused(describe(error, "options")) from None


def default_for(protocol: str) -> str:
    return "remote" if protocol == "mashq" else "single"


def check_fit(strategy: str, protocols: Sequence[str]) -> None:
    """Refuse a strategy that cannot be played with endpoints of these protocols."""
    if strategy == "remote" and list(protocols) != ["mashq"]:
        raise Refused("The remote strategy needs one endpoint, with the mashq protocol.")
    if strategy != "remote" and "mashq" in protocols:
        raise Refused("A mashq endpoint decides for itself, so its strategy must be remote.")
    if names_code(strategy):  # its sizes were checked when it was found
        return
    if len(protocols) not in (sizes := STRATEGIES[strategy].team_sizes):
        wanted = f"{sizes[0]} to {sizes[-1]} endpoints" if len(sizes) > 1 else "one endpoint"
        raise Refused(f"The {strategy} strategy takes {wanted}, not {len(protocols)}.")
