"""Turns HHEM's weights into an int8 CTranslate2 encoder and a head for NumPy."""

import json
import shutil
from pathlib import Path

from ctranslate2.specs import TransformerEncoderModelSpec
from safetensors import safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from matches.detectors import t5_convert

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

    weights = t5_convert.Weights(model)
    spec = TransformerEncoderModelSpec(t5_convert._empty_spec(config).encoder)
    t5_convert._fill_stack(spec.encoder, weights, ENCODER, config)
    t5_convert._quantise(spec.encoder.embeddings[0], weights[embeddings][: len(ids)])
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.validate()
    spec.save(str(out))
    save_file(head, out / "head.safetensors")
    shutil.copyfile(tokenizer, out / "tokenizer.json")
