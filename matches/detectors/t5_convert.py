"""Turns T5 weights into an int8 CTranslate2 model, without torch and one tensor at a time."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

FILES = ("config.json", "tokenizer.json", "model.safetensors")
START, END, UNKNOWN = "<pad>", "</s>", "<unk>"


class Weights:
    def __init__(self, path: Path, *, quantised: bool = True) -> None:
        self.path = path
        self.quantised = quantised

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        # Opened anew each time: the pages of a mapped file count as our memory until it is closed.
        with safe_open(self.path, "np") as file:
            return np.asarray(file.get_tensor(f"{name}.weight"), dtype=np.float32)

    def stacked(self, prefix: str, names: str) -> NDArray[np.float32]:
        return np.concatenate([self[f"{prefix}.{name}"] for name in names])

    def store(self, spec: Any, matrix: NDArray[np.float32]) -> None:
        if not self.quantised:
            spec.weight = matrix
            return
        largest = np.abs(matrix).max(axis=1)
        spec.weight_scale = 127 / np.where(largest > 0, largest, np.float32(127))
        spec.weight = np.rint(matrix * spec.weight_scale[:, None]).astype(np.int8)


def convert(snapshot: Path, out: Path, replies: Sequence[str]) -> None:
    """Write a model that can reply only with `replies`; its first logits are theirs, in order."""
    config = json.loads((snapshot / "config.json").read_text(encoding="utf-8"))
    ids = Tokenizer.from_file(snapshot / "tokenizer.json").compile().get_vocab()
    weights = Weights(snapshot / "model.safetensors")
    spec = empty_spec(config)
    fill_stack(spec.encoder, weights, "encoder", config)
    fill_stack(spec.decoder, weights, "decoder", config)

    known = sorted(ids, key=ids.__getitem__)
    spoken = [*replies, START, END, UNKNOWN]
    rows = [ids[token] for token in spoken]
    weights.store(spec.encoder.embeddings[0], weights["shared"][: len(known)])
    weights.store(spec.decoder.embeddings, weights["shared"][rows])
    weights.store(spec.decoder.projection, weights["lm_head"][rows])
    spec.register_source_vocabulary(known)
    spec.register_target_vocabulary(spoken)
    spec.validate()
    spec.save(str(out))
    shutil.copyfile(snapshot / "tokenizer.json", out / "tokenizer.json")


def empty_spec(config: dict[str, Any]) -> Any:
    spec = TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        pre_norm=True,
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.config.bos_token = spec.config.decoder_start_token = START
    spec.config.eos_token = END
    spec.config.unk_token = UNKNOWN
    spec.config.layer_norm_epsilon = config["layer_norm_epsilon"]
    return spec


def fill_stack(stack: Any, weights: Weights, name: str, config: dict[str, Any]) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights[f"{name}.final_layer_norm"]
    bias = weights[f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias"]
    reach = np.int32(config["relative_attention_max_distance"])
    for index, layer in enumerate(stack.layer):
        block = f"{name}.block.{index}.layer"
        _fill_attention(layer.self_attention, weights, f"{block}.0", "SelfAttention", "qkv o")
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = reach
        if name == "decoder":
            _fill_attention(layer.attention, weights, f"{block}.1", "EncDecAttention", "q kv o")
        _fill_feed_forward(layer.ffn, weights, f"{block}.{2 if name == 'decoder' else 1}")


def _fill_attention(spec: Any, weights: Weights, layer: str, kind: str, fused: str) -> None:
    spec.queries_scale = 1.0
    spec.layer_norm.gamma = weights[f"{layer}.layer_norm"]
    for linear, names in zip(spec.linear, fused.split(), strict=True):
        weights.store(linear, weights.stacked(f"{layer}.{kind}", names))


def _fill_feed_forward(spec: Any, weights: Weights, layer: str) -> None:
    spec.layer_norm.gamma = weights[f"{layer}.layer_norm"]
    weights.store(spec.linear_0, weights[f"{layer}.DenseReluDense.wi_0"])
    weights.store(spec.linear_0_noact, weights[f"{layer}.DenseReluDense.wi_1"])
    weights.store(spec.linear_1, weights[f"{layer}.DenseReluDense.wo"])
