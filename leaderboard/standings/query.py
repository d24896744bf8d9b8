"""What a visitor, a command or a program asks of a board."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast, get_args

from matches.models import Board
from matches.scoring import COST_COLUMNS, Cost, Weights
from roster.errors import Refused

System = Literal["elo", "openskill"]
SYSTEMS: tuple[System, ...] = get_args(System)
Prices = Literal["stored", "today"]
PRICES: tuple[Prices, ...] = get_args(Prices)
_SWITCH = dict.fromkeys(["1", "on", "true", "yes"], True)
_SWITCH |= dict.fromkeys(["", "0", "off", "false", "no"], False)


@dataclass(frozen=True, slots=True)
class StandingsQuery:
    weights: Weights = field(default_factory=Weights)
    system: System = "elo"
    unverified: bool = False  # rank provisional agents too
    retired: bool = False  # list retired agents too
    prices: Prices = "stored"
    cost: Cost | None = None  # what P is made of; None means the board's own choice

    @classmethod
    def from_params(cls, board: Board, params: Mapping[str, Any]) -> "StandingsQuery":
        """Read `alpha`, `beta` and the other fields by their names, or raise `Refused`."""
        system, prices = _one_of(params, "system", SYSTEMS), _one_of(params, "prices", PRICES)
        weights = board.weights.replaced(params.get("alpha"), params.get("beta"))
        switches = _switch(params, "unverified"), _switch(params, "retired")
        cost = _one_of(params, "cost", tuple(COST_COLUMNS)) if params.get("cost") else None
        return cls(weights, system, *switches, prices, cost)

    def cost_on(self, board: Board) -> Cost:
        return self.cost or cast(Cost, board.cost)


def _one_of(params: Mapping[str, Any], name: str, allowed: tuple[str, ...]) -> Any:
    value = params.get(name) or allowed[0]
    if value not in allowed:
        raise Refused(f"{name} must be {' or '.join(allowed)}, not {value[:30]!r}")
    return value


def _switch(params: Mapping[str, Any], name: str) -> bool:
    text = str(params.get(name) or "").strip().lower()
    if text not in _SWITCH:
        raise Refused(f"{name} must be true or false, not {text[:30]!r}")
    return _SWITCH[text]
