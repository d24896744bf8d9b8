"""The baseline of `detector_speed`. It reads a job as JSON, and prints the seconds that it took."""

import json
import sys
import time

import torch
from transformers import AutoTokenizer, T5EncoderModel


def main() -> None:
    job = json.load(sys.stdin)
    torch.set_num_threads(job["threads"])
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(job["repo"], revision=job["revision"])
    model = T5EncoderModel.from_pretrained(
        job["repo"], revision=job["revision"], dtype=torch.float32
    )
    model(**tokenizer("Warm up.", return_tensors="pt"))
    started = time.perf_counter()
    for text in job["texts"]:  # one at a time, since padding a batch only slows a CPU
        model(**tokenizer(text, return_tensors="pt"))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main()
