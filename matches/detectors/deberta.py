"""Turns a DeBERTa-v3 classifier's safetensors into an int8 ONNX graph, without torch.

The graph reads one unpadded text pair, so no result depends on what else is being scored.

Plain int8 moves DeBERTa's log-odds by 2.6 on average, since a few channels hold values a thousand
times the usual size. A float pass over a sample text finds those channels. The graph then keeps
the largest neurons in float and shrinks the other large channels, which leaves an error near 0.15.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import safe_open

from matches.detectors.entailment import Network

Array = NDArray[Any]

FLOAT_NEURONS = 32
SAMPLE = (
    "The Tarn bridge reopened on 4 May 2021, after repairs that cost $3.2 million. Mayor Odile "
    'Fenwick said: "We waited 11 months for this day." About 900 cars cross it daily, 15% fewer '
    "than before. The council did not bring back the toll, and a free ferry will run until June.",
    "The bridge was closed for good, and the mayor resigned.",
)
"""A model-written premise and hypothesis. The large channels are the same for any text."""
_MICROSOFT = "com.microsoft"
_PAGE = 4096


def convert(snapshot: Path, out: Path) -> None:
    """Write the files that `Network` loads."""
    shutil.copyfile(snapshot / "tokenizer.json", out / "tokenizer.json")
    with safe_open(snapshot / "model.safetensors", "np") as file:
        np.save(
            out / "embeddings.npy", file.get_tensor("deberta.embeddings.word_embeddings.weight")
        )
    names = _write_graph(snapshot, out, peaks={})
    network = Network(out)
    _, *inputs = network.run(network.tokens(*SAMPLE))
    peaks = {name: np.abs(rows).max(axis=0) for name, rows in zip(names, inputs, strict=True)}
    del network  # Windows cannot overwrite a mapped file.
    _write_graph(snapshot, out, peaks)


def _write_graph(snapshot: Path, out: Path, peaks: Mapping[str, Array]) -> list[str]:
    """Without `peaks` the graph is float, and also puts out the inputs of the layers it returns."""
    with (out / "weights.bin").open("wb") as store:
        graph = _Graph(snapshot, store, peaks)
        outputs = [graph.logits(), *graph.watched.values()]
    typed = helper.make_tensor_value_info
    inputs = [
        typed("embeddings", TensorProto.FLOAT, ["tokens", graph.width]),
        typed("buckets", TensorProto.INT32, [graph.heads, "tokens", "tokens"]),
        typed("first_bucket", TensorProto.INT64, [1]),
        typed("end_bucket", TensorProto.INT64, [1]),
    ]
    results = [typed(name, TensorProto.FLOAT, None) for name in outputs]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "deberta", inputs, results, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)],
        ir_version=10,
    )
    (out / "model.onnx").write_bytes(model.SerializeToString())
    return list(graph.watched)


class _Graph:
    def __init__(self, snapshot: Path, store: BinaryIO, peaks: Mapping[str, Array]) -> None:
        self.config = json.loads((snapshot / "config.json").read_bytes())
        self.heads, self.width = self.config["num_attention_heads"], self.config["hidden_size"]
        self.path, self.store, self.peaks = snapshot / "model.safetensors", store, peaks
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.watched: dict[str, str] = {}

    def logits(self) -> str:
        x = self.normalised("embeddings", "deberta.embeddings.LayerNorm")
        positions, layers = self.positions(), self.config["num_hidden_layers"]
        for number in range(layers):
            layer = f"deberta.encoder.layer.{number}"
            x = self.attention(x, f"{layer}.attention", positions, number == layers - 1)
            x = self.feed_forward(x, layer)
        pooled = self.gelu(self.float_linear(x, *self.parameters("pooler.dense")))
        return self.float_linear(pooled, *self.parameters("classifier"))

    def positions(self) -> Array:
        """The embedding of each bucket of distances between two tokens."""
        table = self.tensor("deberta.encoder.rel_embeddings.weight")
        gain, bias = self.parameters("deberta.encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        return np.asarray((table - table.mean(axis=1, keepdims=True)) / spread * gain + bias)

    def attention(self, x: str, name: str, positions: Array, only_first: bool) -> str:
        """With `only_first` it works out the first token alone, which the classifier reads."""
        size = self.width // self.heads
        parts = [self.parameters(f"{name}.self.{part}_proj") for part in ("query", "key", "value")]
        scale = np.float32(3 * size) ** -0.5
        parts[0] = (parts[0][0] * scale, parts[0][1] * scale)
        position_queries, position_keys = (
            (positions @ weight + bias).reshape(-1, self.heads, size) for weight, bias in parts[:2]
        )
        weight, bias = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        joined = self.linear(self.watch(x, name), weight, bias, self.peaks.get(name))
        joined = self.op("Reshape", joined, np.array([-1, 3, self.heads, size]))
        joined = self.op("Transpose", joined, perm=[1, 2, 0, 3])
        queries, keys, values = (self.op("Gather", joined, np.array(i)) for i in range(3))
        keys, buckets = self.op("Transpose", keys, perm=[0, 2, 1]), "buckets"
        if only_first:
            x, queries, buckets = self.first(x, 0), self.first(queries, 1), self.first(buckets, 1)

        by_key = self.op("MatMul", queries, self.in_reach(position_keys.transpose(1, 2, 0), 2))
        by_query = self.op("MatMul", self.in_reach(position_queries.transpose(1, 0, 2), 1), keys)
        scores = self.op("MatMul", queries, keys)
        for table, axis in ((by_key, 2), (by_query, 1)):
            scores = self.op("Add", scores, self.op("GatherElements", table, buckets, axis=axis))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), values)
        mixed = self.op("Transpose", mixed, perm=[1, 0, 2])
        mixed = self.op("Reshape", mixed, np.array([-1, self.width]))
        change = self.linear(mixed, *self.parameters(f"{name}.output.dense"))
        return self.normalised(self.op("Add", x, change), f"{name}.output.LayerNorm")

    def feed_forward(self, x: str, layer: str) -> str:
        up, down = f"{layer}.intermediate.dense", f"{layer}.output.dense"
        (rise, rise_bias), (fall, fall_bias) = self.parameters(up), self.parameters(down)
        order = np.argsort(-self.peaks[down]) if self.peaks else np.arange(len(rise_bias))
        large, usual = np.split(order, [FLOAT_NEURONS if self.peaks else 0])
        neurons = self.linear(
            self.watch(x, up), rise[:, usual], rise_bias[usual], self.peaks.get(up)
        )
        neurons = self.watch(self.gelu(neurons), down)
        # Each token gets a scale of its own, as some tokens are far larger than the rest.
        scales = self.op("ReduceMax", neurons, np.array([-1]))
        scales = self.op("Max", scales, np.array(1, np.float32))
        change = self.linear(self.op("Div", neurons, scales), fall[usual], 0 * fall_bias)
        exact = self.gelu(self.float_linear(x, rise[:, large], rise_bias[large]))
        exact = self.float_linear(exact, fall[large], fall_bias)
        change = self.op("Add", self.op("Mul", change, scales), exact)
        return self.normalised(self.op("Add", x, change), f"{layer}.output.LayerNorm")

    def linear(self, x: str, weight: Array, bias: Array, peaks: Array | None = None) -> str:
        """Multiply in int8. Channels with high `peaks` hand part of their size to the weights."""
        if not self.peaks:
            return self.float_linear(x, weight, bias)
        if peaks is not None:
            shrink = np.sqrt(np.maximum(peaks / np.median(peaks), 1))
            x, weight = self.op("Mul", x, 1 / shrink), weight * shrink[:, None]
        # AVX2 adds two neighbouring products in 16 bits, which this scale keeps from overflowing.
        steps = (np.abs(weight[0::2]) + np.abs(weight[1::2])).max(axis=0) / 127
        whole = np.rint(weight / steps).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, whole, steps, "", bias, domain=_MICROSOFT)

    def float_linear(self, x: str, weight: Array, bias: Array) -> str:
        return self.op("Add", self.op("MatMul", x, weight), bias)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=_MICROSOFT)

    def normalised(self, x: str, name: str) -> str:
        epsilon = self.config["layer_norm_eps"]
        return self.op("LayerNormalization", x, *self.parameters(name), epsilon=epsilon)

    def first(self, x: str, axis: int) -> str:
        return self.op("Slice", x, np.array([0]), np.array([1]), np.array([axis]))

    def in_reach(self, table: Array, axis: int) -> str:
        """The part of a table of buckets that a text of this length uses."""
        return self.op("Slice", table, "first_bucket", "end_bucket", np.array([axis]))

    def watch(self, x: str, name: str) -> str:
        if not self.peaks:
            self.watched[name] = x
        return x

    def parameters(self, name: str) -> tuple[Array, Array]:
        """A layer's weight, with a row for each input, and its bias."""
        return self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias")

    def tensor(self, name: str) -> Array:
        # Opened anew each time: the pages of a mapped file count as our memory until it is closed.
        with safe_open(self.path, "np") as file:
            return np.asarray(file.get_tensor(name), dtype=np.float32)

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, array: Array) -> str:
        """Large constants go straight to disk, so that converting takes little memory."""
        tensor = onnx.numpy_helper.from_array(array, f"constant{len(self.constants)}")
        if array.nbytes > _PAGE:
            offset = self.store.seek(-self.store.tell() % _PAGE, 1)
            length = self.store.write(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, "weights.bin", offset, length)
            tensor.ClearField("raw_data")
            tensor = TensorProto.FromString(tensor.SerializeToString())  # frees the cleared bytes
        self.constants.append(tensor)
        return tensor.name
