"""The commands with which Inspect AI and lm-eval answer a task file and store every answer.

Each marks an answer by comparing strings: with its reference, or for a summary with its passage.
"""

import json
from pathlib import Path

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import exact

@task
def summaries():
    def sample(row):
        prompt = row["text"] + "\\n\\n" + row.get("question", "Summarise this.")
        return Sample(input=prompt, target=row.get("answers", row["text"]))
    return Task(dataset=json_dataset("tasks.jsonl", sample), scorer=exact())
"""


def inspect_ai(program: str, folder: Path, url: str, model: str, in_flight: int) -> list[str]:
    (folder / "summaries.py").write_text(INSPECT_TASK)
    return [
        *(program, "eval", "summaries.py", "--model", f"openai-api/mock/{model}"),
        *("--model-base-url", url, "--env", "MOCK_API_KEY=none", "--display", "none"),
        *("--max-connections", str(in_flight)),
    ]


def lm_eval(program: str, folder: Path, url: str, model: str, in_flight: int) -> list[str]:
    # It is given finished prompts, because filling in a template would triple its time.
    with (folder / "tasks.jsonl").open() as rows, (folder / "prompts.jsonl").open("w") as prompts:
        for row in map(json.loads, rows):
            prompt = f"{row['text']}\n\n{row.get('question', 'Summarise this.')}"
            target = row.get("answers", [row["text"]])[0]
            print(json.dumps({"prompt": prompt, "target": target}), file=prompts)
    task = {
        "task": "summaries",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "prompts.jsonl"}, "cache_dir": "cache"},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "prompt",
        "doc_to_target": "target",
        "metric_list": [{"metric": "exact_match"}],
    }
    (folder / "summaries.yaml").write_text(json.dumps(task))
    settings = f"model={model},base_url={url}/chat/completions,num_concurrent={in_flight}"
    return [
        *(program, "--model", "local-chat-completions", "--model_args", settings),
        *("--tasks", "summaries", "--include_path", ".", "--apply_chat_template"),
        *("--log_samples", "--output_path", "out"),
    ]
