"""Convert a Llama-family checkpoint to CTranslate2 int8 with NumPy, so that torch is not needed."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

TensorReader = Callable[[str], NDArray[np.float32]]


def convert(snapshot: Path, out: Path) -> None:
    config = json.loads((snapshot / "config.json").read_text(encoding="utf-8"))
    spec = _empty_spec(config)
    with safe_open(snapshot / "model.safetensors", framework="numpy") as file:

        def weights(name: str) -> NDArray[np.float32]:
            return np.array(file.get_tensor(f"{name}.weight"), dtype=np.float32)

        _fill_decoder(spec.decoder, weights, tied=config["tie_word_embeddings"])
    _add_vocabulary(spec, config, snapshot / "tokenizer.json")
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(out))
    shutil.copyfile(snapshot / "tokenizer.json", out / "tokenizer.json")


def _empty_spec(config: dict[str, Any]) -> Any:
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    return spec


def _fill_decoder(decoder: Any, weights: TensorReader, tied: bool) -> None:
    decoder.scale_embeddings = False
    decoder.embeddings.weight = weights("model.embed_tokens")
    decoder.projection.weight = decoder.embeddings.weight if tied else weights("lm_head")
    decoder.layer_norm.gamma = weights("model.norm")
    for number, layer in enumerate(decoder.layer):
        _fill_layer(layer, weights, f"model.layers.{number}")


def _fill_layer(layer: Any, weights: TensorReader, name: str) -> None:
    attention, ffn = layer.self_attention, layer.ffn
    attention.layer_norm.gamma = weights(f"{name}.input_layernorm")
    attention.linear[0].weight = np.vstack([weights(f"{name}.self_attn.{x}_proj") for x in "qkv"])
    attention.linear[1].weight = weights(f"{name}.self_attn.o_proj")
    ffn.layer_norm.gamma = weights(f"{name}.post_attention_layernorm")
    ffn.linear_0.weight = weights(f"{name}.mlp.gate_proj")
    ffn.linear_0_noact.weight = weights(f"{name}.mlp.up_proj")
    ffn.linear_1.weight = weights(f"{name}.mlp.down_proj")


def _add_vocabulary(spec: Any, config: dict[str, Any], path: Path) -> None:
    tokenizer = Tokenizer.from_file(path).compile()
    tokens = [tokenizer.id_to_token(number) for number in range(config["vocab_size"])]
    spec.register_vocabulary(tokens)
    spec.config.bos_token = tokens[config["bos_token_id"]]
    spec.config.eos_token = tokens[config["eos_token_id"]]
    spec.config.unk_token = tokens[0]
