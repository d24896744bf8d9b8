"""The peer of `detector_speed`: the same model through transformers in fp32. JSON in, JSON out."""

import json
import sys
import time

import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration

BATCH = 8


def main() -> None:
    job = json.load(sys.stdin)
    torch.set_num_threads(job["threads"])
    tokenizer = AutoTokenizer.from_pretrained(job["repo"], revision=job["revision"])
    model = T5ForConditionalGeneration.from_pretrained(
        job["repo"], revision=job["revision"], dtype=torch.float32
    )
    replies = tokenizer.convert_tokens_to_ids(job["replies"])

    @torch.inference_mode()
    def logits(batch: list[str]) -> list[list[float]]:
        inputs = tokenizer(batch, padding=True, return_tensors="pt")
        start = torch.zeros((len(batch), 1), dtype=torch.long)
        return model(**inputs, decoder_input_ids=start).logits[:, 0, replies].tolist()

    logits(["Warm up."])
    questions = sorted(job["questions"], key=len)
    started = time.process_time()
    found = [row for i in range(0, len(questions), BATCH) for row in logits(questions[i:][:BATCH])]
    seconds = time.process_time() - started
    json.dump({"seconds": seconds, "logits": dict(zip(questions, found, strict=True))}, sys.stdout)


if __name__ == "__main__":
    main()
