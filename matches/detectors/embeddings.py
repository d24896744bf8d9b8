"""Finds the texts that are closest in meaning to a statement, even with no word in common."""

import shutil
import threading
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matches.detectors.base import Progress
from matches.detectors.runtime import load_session, load_tokenizer
from roster.local import hub

_MOST_TOKENS = 128
_START, _END = 101, 102
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")


class Embedder:
    """A sentence-embedding model that loads on first use, and remembers its latest texts."""

    def __init__(self, repo: str, revision: str) -> None:
        self.repo, self.revision = repo, revision
        self._loading = threading.Lock()
        self._tokenizer: Any = None
        self._session: Any = None
        self._embed = lru_cache(maxsize=16_384)(self._embedding)

    def prepare(self, progress: Progress | None = None) -> None:
        with self._loading:
            if self._session is None:
                folder = hub.converted(self.repo, self.revision, _FILES, _copy, progress)
                with hub.explained(f"Could not load {self.repo}: in {folder}"):
                    self._tokenizer = load_tokenizer(folder)
                    self._session = load_session(folder)

    def closest(self, text: str, others: Iterable[str]) -> list[int]:
        """The places of the other texts, the closest in meaning first."""
        self.prepare()
        similarities = np.array(list(map(self._embed, others))) @ self._embed(text)
        return list(map(int, np.argsort(-similarities, kind="stable")))

    def _embedding(self, text: str) -> NDArray[np.float32]:
        text = text.encode(errors="replace").decode()
        found = self._tokenizer.encode(
            text, add_special_tokens=False, truncation=None, padding=None
        )
        tokens = np.array([[_START, *found.ids[: _MOST_TOKENS - 2], _END]])
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


def _copy(snapshot: Path, out: Path) -> None:
    for name, kept in zip(_FILES, ("tokenizer.json", "model.onnx"), strict=True):
        shutil.copyfile(snapshot / name, out / kept)


MEANINGS = Embedder("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
