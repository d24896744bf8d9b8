"""Run a converted SmolLM2 model."""

import atexit
import threading
from pathlib import Path
from time import perf_counter

import ctranslate2
from tokenizers import Tokenizer

from roster.calls import Prompt, Reply, Usage
from roster.local import cpu
from roster.protocols.chat import choice
from roster.protocols.failures import Failure, cut_off_failure

MAX_OUTPUT = 300
"""This many tokens hold a summary, and keep a model that rambles to a few seconds."""
CONTEXT = 8192

_START, _END = "<|im_start|>", "<|im_end|>"
_TOP_K = 50
# The model's chat template supplies this when a chat has no system message.
_DEFAULT_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


class ChatModel:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._generator = ctranslate2.Generator(
            str(folder), compute_type="int8", intra_threads=cpu.threads()
        )
        # Its thread takes the GIL to drop our callback, which aborts the process if Python is
        # already shutting down. Destroying the generator first joins that thread.
        atexit.register(delattr, self, "_generator")

    def answer(self, prompt: Prompt, timeout: float, stop: threading.Event) -> Reply:
        """Generate a reply. Only time holding the CPU counts towards its seconds and timeout."""
        tokens = self._chat(prompt)
        most = prompt.parameters.get("max_tokens") or min(prompt.max_tokens, MAX_OUTPUT)
        if len(tokens) + most > CONTEXT:
            failure = f"{Failure.LONG_PROMPT} {len(tokens)} tokens, and only {CONTEXT - most} fit."
            return Reply("", Usage(len(tokens)), 0.0, failure=failure)
        with cpu.turn():
            start = perf_counter()
            ids = self._generate(tokens, prompt, most, start + timeout, stop)
            seconds = perf_counter() - start
        usage = Usage(len(tokens), len(ids))
        if seconds > timeout:
            return Reply("", usage, seconds, failure=f"{Failure.TOO_SLOW} {timeout:g} s.")
        text = self._tokenizer.decode(ids)
        if len(ids) >= most and self._tokenizer.id_to_token(ids[-1]) != _END:
            choices = (choice(text, cut_off=True),) if prompt.chat else ()
            return Reply("", usage, seconds, failure=cut_off_failure(text, most), choices=choices)
        return Reply(text, usage, seconds)

    def _chat(self, prompt: Prompt) -> list[str]:
        system = self._plain(f"system\n{prompt.system or _DEFAULT_SYSTEM}")
        user = self._plain(f"user\n{prompt.text}")
        end = [_END, *self._plain("\n")]
        return [_START, *system, *end, _START, *user, *end, _START, *self._plain("assistant\n")]

    def _plain(self, text: str) -> list[str]:
        """Tokenize text so that a control token spelt out in it cannot end the turn."""
        text = text.encode(errors="replace").decode()
        return self._tokenizer.tokenize(text, add_special_tokens=False, encode_special_tokens=True)

    def _generate(
        self, tokens: list[str], prompt: Prompt, most: int, deadline: float, stop: threading.Event
    ) -> list[int]:
        if stop.is_set():
            return []
        top_p = prompt.parameters.get("top_p", 1.0)
        temperature = prompt.parameters.get("temperature", prompt.temperature or float(top_p < 1))
        ctranslate2.set_random_seed(prompt.seed % 2**31)
        [result] = self._generator.generate_batch(
            [tokens],
            max_length=most,
            include_prompt_in_result=False,
            return_end_token=True,
            sampling_topk=_TOP_K if temperature else 1,
            sampling_topp=top_p,
            sampling_temperature=temperature or 1.0,
            callback=lambda _: stop.is_set() or perf_counter() > deadline,
        )
        return list(result.sequences_ids[0])
