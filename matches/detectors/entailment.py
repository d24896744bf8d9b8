"""Asks a natural language inference model whether a hypothesis follows from a premise."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from matches.detectors.base import Progress
from matches.detectors.runtime import load_session, load_tokenizer
from roster.local import hub

MOST_TOKENS = 512
"""The length that the models were trained on."""
_START, _END, _UNKNOWN = 1, 2, 3
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Inference(NamedTuple):
    """Three probabilities that add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailment:
    """A model that loads on first use, and remembers its latest inferences."""

    def __init__(self, repo: str, revision: str) -> None:
        self.repo, self.revision = repo, revision
        self._loading = threading.Lock()
        self._network: Network | None = None
        self.infer: Callable[[str, str], Inference] = lru_cache(maxsize=8192)(self._infer)
        """Takes the premise, then the hypothesis."""

    def prepare(self, progress: Progress | None = None) -> "Network":
        with self._loading:
            if self._network is None:
                folder = hub.converted(self.repo, self.revision, _FILES, _convert, progress)
                with hub.explained(f"Could not load {self.repo}: in {folder}"):
                    self._network = Network(folder)
            return self._network

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        network = self.prepare()
        [logits] = network.run(network.tokens(premise, hypothesis))[0]
        odds = np.exp(logits.astype(np.float64) - logits.max())
        return Inference(*(odds / odds.sum()).tolist())


class Network:
    """A converted DeBERTa-v3 classifier in ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer, self._session = load_tokenizer(folder), load_session(folder)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._heads = self._session.get_inputs()[1].shape[0]
        self._buckets = _buckets(MOST_TOKENS)

    def tokens(self, premise: str, hypothesis: str) -> list[int]:
        """The premise is cut to leave room for the hypothesis."""
        claimed = self._spelled(hypothesis)[: MOST_TOKENS // 2]
        given = self._spelled(premise)[: MOST_TOKENS - len(claimed) - 3]
        return [_START, *given, _END, *claimed, _END]

    def _spelled(self, text: str) -> list[int]:
        """Text that spells out a control token, such as "[SEP]", cannot act as one."""
        text = text.encode(errors="replace").decode()
        ids = self._tokenizer.encode(text, add_special_tokens=False, truncation=None).ids
        return [max(token, _UNKNOWN) for token in ids]

    def run(self, tokens: list[int]) -> list[NDArray[Any]]:
        buckets = self._buckets[: len(tokens), : len(tokens)]
        first, last = buckets[0, -1], buckets[-1, 0]
        inputs = {
            "embeddings": self._embeddings[tokens].astype(np.float32),
            "buckets": np.tile(buckets - first, (self._heads, 1, 1)),
            "first_bucket": np.array([first], np.int64),
            "end_bucket": np.array([last + 1], np.int64),
        }
        return list(self._session.run(None, inputs))


def _buckets(length: int) -> NDArray[np.int32]:
    """The bucket of the distance between each two tokens: exact up to 128, then logarithmic."""
    distance = np.subtract.outer(np.arange(length), np.arange(length))
    size = np.maximum(np.abs(distance), 128)
    far = np.sign(distance) * (128 + np.ceil(127 * np.log(size / 128) / np.log(511 / 128)))
    return (256 + np.where(size > 128, far, distance)).astype(np.int32)


def _convert(snapshot: Path, out: Path) -> None:
    from matches.detectors.deberta import convert  # it imports onnx, which is slow

    convert(snapshot, out)


ENGLISH = Entailment(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
ENGLISH_LARGE = Entailment(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
)
MULTILINGUAL = Entailment(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
)
