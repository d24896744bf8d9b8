"""Asks flan-t5-base whether a sentence follows from its evidence."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from matches.detectors.base import Progress
from roster.local import cpu, hub

REPO = "google/flan-t5-base"
REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
REPLIES = ("▁Yes", "▁No", "▁yes", "▁no")
QUESTION = "{} Can we infer the following? {}"


class Entailment:
    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._tokenizer: Any = None
        self._model: Any = None
        self.logits: Callable[[str], list[float]] = lru_cache(maxsize=8192)(self._logits)

    def prepare(self, progress: Progress | None = None) -> None:
        with self._loading:
            if self._model is None:
                self._load(progress)

    def _load(self, progress: Progress | None) -> None:
        # Slow to import, and most processes never score.
        from ctranslate2 import Translator
        from tokenizers import Tokenizer

        from matches.detectors import t5_convert

        def convert(snapshot: Path, out: Path) -> None:
            t5_convert.convert(snapshot, out, REPLIES)

        folder = hub.converted(REPO, REVISION, t5_convert.FILES, convert, progress)
        with hub.explained(f"Could not load {REPO}: in {folder}"):
            self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
            self._model = Translator(str(folder), compute_type="int8", intra_threads=cpu.threads())

    def log_odds(self, premise: str, hypothesis: str) -> float:
        """Of yes against no. The model learnt both spellings, from different tasks."""
        yes, no, small_yes, small_no = self.logits(QUESTION.format(premise, hypothesis))
        return (yes - no + small_yes - small_no) / 2

    def _logits(self, question: str) -> list[float]:
        """One at a time: in int8, padding to the length of batch mates moves log-odds by 0.5."""
        self.prepare()
        tokens = self._tokenizer.tokenize(question)
        [result] = self._model.translate_batch(
            [tokens], beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        return [float(logit) for logit in np.asarray(result.logits[0][0])[: len(REPLIES)]]
