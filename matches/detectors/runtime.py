"""Loads a model's folder. The libraries are slow to import, and most processes never score."""

from pathlib import Path
from typing import Any

from roster.local import cpu


def load_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(folder / "tokenizer.json").compile()


def load_session(folder: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cpu.threads()
    options.enable_mem_pattern = False  # it would keep a plan for each length of text
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(folder / "model.onnx", options)
