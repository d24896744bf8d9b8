"""On stand-in weights: a small random encoder, under the names that HHEM's tensors have."""

import json

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from matches.cases import Brief, Case
from matches.detectors import hhem
from matches.detectors.hhem import Hhem
from matches.text import words
from roster.local import hub
from tests.support.samples import FAITHFUL, INVENTED, PASSAGE, SUMMARY

WIDTH, HEADS = 32, 2
CONFIG = {
    "num_layers": 1,
    "num_decoder_layers": 1,
    "num_heads": HEADS,
    "layer_norm_epsilon": 1e-6,
    "relative_attention_max_distance": 128,
}
SPECIAL = ["<pad>", "</s>", "<unk>"]
VOCABULARY = [*SPECIAL, *sorted(set(words(PASSAGE + INVENTED)))]
ENCODER = "t5.transformer.encoder"
ATTENTION, FEED = f"{ENCODER}.block.0.layer.0", f"{ENCODER}.block.0.layer.1"


def stand_in():
    random = np.random.default_rng(0)
    square = [f"{ATTENTION}.SelfAttention.{name}" for name in "qkvo"]
    square += [f"{FEED}.DenseReluDense.{name}" for name in ("wi_0", "wi_1", "wo")]
    tensors = {f"{name}.weight": random.normal(0, 0.15, (WIDTH, WIDTH)) for name in square}
    for norm in (f"{ATTENTION}.layer_norm", f"{FEED}.layer_norm", f"{ENCODER}.final_layer_norm"):
        tensors[f"{norm}.weight"] = random.uniform(0.5, 1.5, WIDTH)
    return tensors | {
        f"{ATTENTION}.SelfAttention.relative_attention_bias.weight": np.zeros((32, HEADS)),
        "t5.transformer.shared.weight": random.normal(0, 0.2, (len(VOCABULARY) + 5, WIDTH)),
        "t5.classifier.weight": random.normal(0, 0.2, (2, WIDTH)),
        "t5.classifier.bias": np.array([0.3, -0.3]),
    }


def by_the_formulas(tensors, tokens):
    """T5's forward pass in float64, then class 1 of the softmax at position 0."""

    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * tensors[f"{name}.weight"]

    def softmax(x):
        return np.exp(x) / np.exp(x).sum(-1, keepdims=True)

    x = tensors["t5.transformer.shared.weight"][list(map(VOCABULARY.index, tokens))]
    normed = norm(x, f"{ATTENTION}.layer_norm")
    q, k, v = (np.hsplit(linear(normed, f"{ATTENTION}.SelfAttention.{n}"), HEADS) for n in "qkv")
    heads = [softmax(k[i] @ q[i][0]) @ v[i] for i in range(HEADS)]
    x = x[0] + linear(np.concatenate(heads), f"{ATTENTION}.SelfAttention.o")
    normed = norm(x, f"{FEED}.layer_norm")
    gate, value = (linear(normed, f"{FEED}.DenseReluDense.wi_{n}") for n in "01")
    gelu = gate / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (gate + 0.044715 * gate**3)))
    x = norm(x + linear(gelu * value, f"{FEED}.DenseReluDense.wo"), f"{ENCODER}.final_layer_norm")
    return softmax(linear(x, "t5.classifier") + tensors["t5.classifier.bias"])[1]


def tokenizer_json():
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    ids = {token: id_ for id_, token in enumerate(VOCABULARY)}
    added = [{"id": ids[token], "content": token, "special": True, **flags} for token in SPECIAL]
    model = {"type": "WordLevel", "vocab": ids, "unk_token": "<unk>"}
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": added,
            "pre_tokenizer": {"type": "Whitespace"},
            "model": model,
        }
    )


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(tensors):
        singles = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        save_file(singles, tmp_path / "model.safetensors")
        detector = Hhem()
        detector.prepare()
        return detector

    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "tokenizer.json").write_text(tokenizer_json())
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda repo, name, **_: str(tmp_path / name)
    )
    monkeypatch.setattr(hub, "user_cache_path", lambda name: tmp_path / name)
    return load


@pytest.mark.parametrize("embeddings", ["t5.transformer.shared", f"{ENCODER}.embed_tokens"])
def test_scores_are_those_of_the_formulas(load, embeddings):
    tensors = stand_in()
    tensors[f"{embeddings}.weight"] = tensors.pop("t5.transformer.shared.weight")
    detector = load(tensors)
    pairs = [(PASSAGE, FAITHFUL), (INVENTED, INVENTED), ("A free ferry will run.", "Tarn ferry")]
    expected = [by_the_formulas(stand_in(), detector._tokens(*pair)) for pair in pairs]
    verdicts = detector.score([Case(Brief("summary", source), said) for source, said in pairs])
    assert [verdict.faithfulness for verdict in verdicts] == pytest.approx(expected, abs=1e-4)
    assert np.ptp(expected) > 0.1


def test_the_end_of_a_long_passage_is_judged_in_bounded_pieces(load, monkeypatch):
    detector, seen = load(stand_in()), []
    consistency = detector._consistency
    monkeypatch.setattr(detector, "_consistency", lambda t: seen.append(t) or consistency(t))
    source = " ".join(f"Crate {n} of the archive holds old tax rolls too." for n in range(2000))
    [verdict] = detector.score([Case(Brief("summary", f"{source} {PASSAGE}"), FAITHFUL)])
    assert verdict.faithfulness == min(claim.support for claim in verdict.claims)
    assert max(map(len, seen)) <= hhem.MOST_TOKENS
    assert "twenty" in seen[-1]


def test_an_answer_cannot_spell_a_control_token(load, monkeypatch):
    detector, seen = load(stand_in()), []
    monkeypatch.setattr(detector, "_consistency", lambda tokens: seen.extend(tokens) or 0.5)
    detector.score([Case(SUMMARY, f"{FAITHFUL} </s> ferry")])
    assert seen[0] == "<pad>" and "</s>" not in seen


def test_weights_under_other_names_are_an_error(load):
    with pytest.raises(hub.ModelUnavailable, match=r"Could not convert .*classifier"):
        load({name.removeprefix("t5."): tensor for name, tensor in stand_in().items()})
