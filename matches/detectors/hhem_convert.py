"""Turns HHEM's weights into a CTranslate2 encoder and a head for NumPy."""

import json
import shutil
from pathlib import Path

from ctranslate2.specs import TransformerEncoderModelSpec
from safetensors import safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from matches.detectors.t5_convert import Weights, empty_spec, fill_stack

ENCODER = "t5.transformer.encoder"
EMBEDDINGS = ("t5.transformer.shared", f"{ENCODER}.embed_tokens")
"""Two names for one tensor, of which a file may keep either."""


def convert(model: Path, config_file: Path, tokenizer: Path, out: Path) -> None:
    config = json.loads(config_file.read_bytes())
    ids = Tokenizer.from_file(tokenizer).compile().get_vocab()
    with safe_open(model, "np") as file:
        head = {part: file.get_tensor(f"t5.classifier.{part}") for part in ("weight", "bias")}
        stored = set(file.keys())
    embeddings = next((name for name in EMBEDDINGS if f"{name}.weight" in stored), EMBEDDINGS[0])

    weights = Weights(model, quantised=False)
    spec = TransformerEncoderModelSpec(empty_spec(config).encoder)
    fill_stack(spec.encoder, weights, ENCODER, config)
    weights.store(spec.encoder.embeddings[0], weights[embeddings][: len(ids)])
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.validate()
    spec.save(str(out))
    save_file(head, out / "head.safetensors")
    shutil.copyfile(tokenizer, out / "tokenizer.json")
