"""The domains and their specialists, read from `roles.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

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
