"""What a team's owner may set, and the specialists that `roles.toml` offers."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from roster.strategies.compete.fitted import PRIORS, Fitted
from roster.strategies.seat import Strategy

CANDIDATE = "candidate"
SYNTHESISER = "synthesiser"


@dataclass(frozen=True, slots=True)
class Domain:
    cues: frozenset[str]
    roles: dict[str, str]
    """What each specialist attends to, the most needed first."""


@cache
def domains() -> dict[str, Domain]:
    data = tomllib.loads(Path(__file__).with_name("roles.toml").read_text(encoding="utf-8"))
    return {name: Domain(frozenset(d["cues"].split()), d["roles"]) for name, d in data.items()}


Mode = Literal["competitive", "collaborative", "single"]
Style = Literal["zero-shot", "role-play", "chain-of-thought", "few-shot"]
RoleName = Annotated[str, Field(pattern=r"^[\w -]{1,40}$")]
Focus = Annotated[str, Field(min_length=1, max_length=500)]


class TeamOptions(Strategy):
    mode: Literal["auto", Mode] = Field(
        default="auto",
        description="auto chooses for each task. single makes one routed call.",
    )
    routing: Literal["thompson", "largest", "random"] = Field(
        default="thompson", description="How a member is chosen for each call."
    )
    cost_weight: float = Field(
        default=0.2,
        ge=0,
        le=100,
        description="λ: the H that the router would give up to save a call to the dearest member.",
    )
    budget: float | None = Field(
        default=None,
        gt=0,
        le=1e6,
        description="Dollars per task, on average over a round. It needs every member's price.",
    )
    max_tokens: int = Field(
        default=1024, ge=16, le=65_536, description="The most that one call may write."
    )
    predictor: Literal["detector", "own"] = Field(
        default="detector",
        description="detector uses reviews while they last. own is the team's model, and is free.",
    )
    confidence: float = Field(
        default=0.7, ge=0, le=1, description="Below this, candidates vote and answers escalate."
    )
    escalate: bool = Field(default=True, description="Ask a dearer member when confidence is low.")
    margin: float = Field(
        default=0.05, ge=0, le=1, description="How much better an escalated answer must be."
    )
    candidates: int = Field(default=3, ge=2, le=8, description="In competitive mode.")
    style: Literal["varied", Style] = Field(
        default="varied", description="How candidates are prompted."
    )
    pick: Literal["best", "vote", "random"] = Field(
        default="best", description="How one candidate is chosen."
    )
    specialists: int = Field(default=3, ge=2, le=8, description="The most in collaborative mode.")
    max_rounds: int = Field(
        default=5, ge=3, le=5, description="Rounds after the third are for disagreements."
    )
    convergence: float = Field(
        default=0.5, ge=0, le=1, description="The overlap in words at which specialists agree."
    )
    merge: Literal["synthesis", "vote"] = Field(
        default="synthesis", description="How the specialists' answers become one."
    )
    domain: str = Field(
        default="auto",
        description="Whose specialists to use.",
        json_schema_extra=lambda schema: schema.update(enum=["auto", *domains()]),
    )
    roles: dict[RoleName, Focus] | None = Field(
        default=None,
        min_length=2,
        max_length=8,
        description='Your own specialists, as {"name": "what to attend to", …}.',
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="For the router's draws.")

    # Both are set by training.
    fitted: SkipJsonSchema[Fitted | None] = None
    probing: SkipJsonSchema[bool] = False

    @field_validator("domain")
    @classmethod
    def _known_domain(cls, domain: str) -> str:
        if domain != "auto" and domain not in domains():
            raise ValueError(f"{domain!r} is not one of auto, {', '.join(domains())}")
        return domain

    @field_validator("roles")
    @classmethod
    def _free_names(cls, roles: dict[str, str] | None) -> dict[str, str] | None:
        if {CANDIDATE, SYNTHESISER} & set(roles or ()):
            raise ValueError(f"the names {CANDIDATE} and {SYNTHESISER} are taken")
        return roles

    @property
    def knowledge(self) -> Fitted:
        return self.fitted or PRIORS

    @property
    def collaborates(self) -> bool:
        return self.mode in ("auto", "collaborative")

    def specialists_for(self, domain: str) -> dict[str, str]:
        # Sorted, because PostgreSQL keeps no order of keys.
        roles = sorted(self.roles.items()) if self.roles else list(domains()[domain].roles.items())
        return dict(roles[: self.specialists])
