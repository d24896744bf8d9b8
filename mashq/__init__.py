"""MAS-HQ Arena ranks LLM agents by factuality, at your own price of compute.

    import mashq

    mashq.play("tournament.toml")
    mashq.standings("news", beta=0.1)

These functions are what the `mashq` commands call, and they share the commands' boards, which are
kept under MASHQ_HOME. Bad input raises `Refused`. docs/python.md is the guide.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from roster.errors import Refused

if TYPE_CHECKING:
    from mashq.python_api.answers import answers
    from mashq.python_api.comparing import Compared, compare
    from mashq.python_api.importing import import_answers
    from mashq.python_api.playing import Unfinished, estimate, play
    from mashq.python_api.publishing import publish
    from mashq.python_api.results import Ranking, Table
    from mashq.python_api.scoring import rescore, score
    from mashq.python_api.standings import standings

__all__ = [
    "Compared",
    "Ranking",
    "Refused",
    "Table",
    "Unfinished",
    "answers",
    "compare",
    "estimate",
    "import_answers",
    "play",
    "publish",
    "rescore",
    "score",
    "standings",
]

_MODULES = {
    "answers": ("answers",),
    "comparing": ("Compared", "compare"),
    "importing": ("import_answers",),
    "playing": ("Unfinished", "estimate", "play"),
    "publishing": ("publish",),
    "results": ("Ranking", "Table"),
    "scoring": ("rescore", "score"),
    "standings": ("standings",),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

    def __getattr__(name: str) -> object:
        """Load Django and a name's module at its first use, which keeps `import mashq` quick."""
        for module, names in _MODULES.items():
            if name in names:
                import_module("mashq.python_api.session").start()
                return getattr(import_module(f"mashq.python_api.{module}"), name)
        raise AttributeError(f"module 'mashq' has no attribute {name!r}")
