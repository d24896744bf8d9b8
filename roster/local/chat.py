"""The chat models that can run on this machine. Model code is imported only when one is used."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from roster.local.hub import Progress, converted, explained

if TYPE_CHECKING:
    from roster.local.generator import ChatModel

REVISIONS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_loaded: dict[str, "ChatModel"] = {}
_loading = threading.Lock()


def resolve(model: str) -> str:
    """Return the repository that a full or short name, such as SmolLM2-135M, stands for."""
    name = model.strip().lower().removesuffix("-instruct")
    for repo in REVISIONS:
        if name in (repo.lower().removesuffix("-instruct"), _short(repo).lower()):
            return repo
    known = " or ".join(map(_short, REVISIONS))
    raise ValueError(f"There is no local model named {model!r}: choose {known}.")


def fetch(repo: str, progress: Progress | None = None) -> Path:
    """Return the folder of the converted model, which is downloaded on first use."""
    return converted(repo, REVISIONS[repo], _FILES, _convert, progress)


def load(repo: str, progress: Progress | None = None) -> "ChatModel":
    """Return the model, of which a process keeps one copy however many agents use it."""
    folder = fetch(repo, progress)
    with _loading, explained(f"Could not load {repo}: in {folder}"):
        if repo not in _loaded:
            from roster.local.generator import ChatModel

            _loaded[repo] = ChatModel(folder)
        return _loaded[repo]


def _short(repo: str) -> str:
    return repo.partition("/")[2].removesuffix("-Instruct")


def _convert(snapshot: Path, out: Path) -> None:
    from roster.local.llama import convert

    convert(snapshot, out)
