"""The `hhem` detector: Vectara's HHEM-2.1-Open, a T5 encoder with a two-class head."""

import threading
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from matches.cases import Case, Verdict
from matches.detectors.base import RECIPE, Progress
from matches.detectors.errors import DetectorError
from matches.detectors.runtime import load_tokenizer
from matches.languages import is_english
from matches.statements.splitting import Statement, split_statements
from roster.local import cpu, hub

REPO = "vectara/hallucination_evaluation_model"
REVISION = "8e4a2e6e96c708cc76c2344f7e4757df2515292c"
BASE_REPO, BASE_REVISION = "google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
# The model was trained on exactly these words.
PROMPT = (
    "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {}\n\nHypothesis: {}"
)
ENGLISH_ONLY = (
    "'hhem' reads only English, and a passage is in another language. Use 'multilingual'."
)
MOST_TOKENS = 1536
"""In one pass, whose memory grows with the square of its length."""


class Hhem:
    name = "hhem"
    version = f"{RECIPE}-{REVISION[:8]}-{MOST_TOKENS}"

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._tokenizer: Any = None
        self._head: dict[str, Any] = {}
        self._encoder: Any = None

    def prepare(self, progress: Progress | None = None) -> None:
        with self._loading:
            if self._encoder is None:
                self._load(hub.converted(REPO, REVISION, ["model.safetensors"], _convert, progress))

    def _load(self, folder: Path) -> None:
        # Slow to import, and most processes never score.
        from ctranslate2 import Encoder
        from safetensors.numpy import load_file

        with hub.explained(f"Could not load {REPO}: in {folder}"):
            self._tokenizer = load_tokenizer(folder)
            self._head = load_file(folder / "head.safetensors")
            # In int8, scores strayed by up to 0.09 from those of torch.
            self._encoder = Encoder(
                str(folder), compute_type="float32", intra_threads=cpu.threads()
            )

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        if not all(is_english(case.brief.source) for case in cases):
            raise DetectorError(ENGLISH_ONLY)
        self.prepare()
        return [self._verdict(case) for case in cases]

    def _verdict(self, case: Case) -> Verdict:
        statements = split_statements(case)
        if not statements:
            return Verdict(0.0)
        claims = tuple(statement.claim(self._support(statement)) for statement in statements)
        said = statements[0].hypothesis if statements[0].is_short_answer else case.answer
        whole = self._tokens(case.brief.source, said)
        if len(whole) <= MOST_TOKENS:
            return Verdict(self._consistency(whole), claims=claims)
        # Cutting the passage would drop evidence; each claim's was sought in all of it.
        return Verdict(min(claim.support for claim in claims), claims=claims)

    def _support(self, statement: Statement) -> float:
        premise = statement.source.premise(statement.evidence())
        return self._consistency(self._tokens(premise, statement.hypothesis))

    def _tokens(self, premise: str, hypothesis: str) -> list[str]:
        return list(self._tokenizer.tokenize(PROMPT.format(_inert(premise), _inert(hypothesis))))

    def _consistency(self, tokens: list[str]) -> float:
        with cpu.turn():
            states = self._encoder.forward_batch([tokens]).last_hidden_state
        against, in_favour = self._head["weight"] @ np.asarray(states)[0, 0] + self._head["bias"]
        return float(1 + np.tanh((in_favour - against) / 2)) / 2


def _inert(text: str) -> str:
    """The tokenizer knows "<" only as the start of a control token, which no text may spell."""
    return unicodedata.normalize("NFKC", text).replace("<", "<unk>")


def _convert(snapshot: Path, out: Path) -> None:
    """HHEM's repository leaves its shape and its tokenizer to the model that it was tuned from."""
    from huggingface_hub import hf_hub_download

    from matches.detectors.hhem_convert import convert

    config, tokenizer = (
        Path(hf_hub_download(BASE_REPO, name, revision=BASE_REVISION))
        for name in ("config.json", "tokenizer.json")
    )
    convert(snapshot / "model.safetensors", config, tokenizer, out)
