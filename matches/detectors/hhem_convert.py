"""Turns HHEM's weights into a CTranslate2 T5 encoder and a head for NumPy, without torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerEncoderModelSpec, TransformerEncoderSpec
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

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

    spec = TransformerEncoderModelSpec(_encoder(model, config))
    spec.encoder.embeddings[0].weight = _weight(model, embeddings)[: len(ids)]
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.validate()
    spec.save(str(out))
    save_file(head, out / "head.safetensors")
    shutil.copyfile(tokenizer, out / "tokenizer.json")


def _encoder(model: Path, config: dict[str, Any]) -> Any:
    encoder = TransformerEncoderSpec(
        config["num_layers"],
        config["num_heads"],
        pre_norm=True,
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    encoder.scale_embeddings = False
    encoder.layer_norm.gamma = _weight(model, f"{ENCODER}.final_layer_norm")
    bias = _weight(model, f"{ENCODER}.block.0.layer.0.SelfAttention.relative_attention_bias")
    for index, layer in enumerate(encoder.layer):
        block = f"{ENCODER}.block.{index}.layer"
        attention = layer.self_attention
        attention.queries_scale = 1.0
        attention.relative_attention_bias = bias
        reach = np.int32(config["relative_attention_max_distance"])
        attention.relative_attention_max_distance = reach
        attention.layer_norm.gamma = _weight(model, f"{block}.0.layer_norm")
        for linear, names in zip(attention.linear, ("qkv", "o"), strict=True):
            parts = [_weight(model, f"{block}.0.SelfAttention.{name}") for name in names]
            linear.weight = np.concatenate(parts)
        layer.ffn.layer_norm.gamma = _weight(model, f"{block}.1.layer_norm")
        layer.ffn.linear_0.weight = _weight(model, f"{block}.1.DenseReluDense.wi_0")
        layer.ffn.linear_0_noact.weight = _weight(model, f"{block}.1.DenseReluDense.wi_1")
        layer.ffn.linear_1.weight = _weight(model, f"{block}.1.DenseReluDense.wo")
    return encoder


def _weight(model: Path, name: str) -> NDArray[np.float32]:
    # Opened anew each time: the pages of a mapped file count as our memory until it is closed.
    with safe_open(model, "np") as file:
        return np.asarray(file.get_tensor(f"{name}.weight"), dtype=np.float32)
