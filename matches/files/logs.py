"""Turns the logs of Inspect, promptfoo and OpenAI's Batch API into records of answers."""

import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from matches.files.columns import Columns
from matches.files.content import check_size
from matches.files.rows import Record
from matches.files.tasks import PASSAGE_NAMES, QUESTION_NAMES, RETRIEVED_NAMES
from roster.errors import Refused

Json = Mapping[str, Any]

LONGEST_REQUEST = 5_000_000

_PASSAGES = {"source", "text", *PASSAGE_NAMES, *RETRIEVED_NAMES}
_REFERENCE_CHECKS = ("equals", "factuality", "similar")
_PASSAGE_LABEL = re.compile(r"^(?:passage|context|document|article|text)s?:\s*", re.I | re.M)
_QUESTION_LINE = re.compile(r"^(?:question|query|q):\s*(.+)|^(.+\?)\s*\Z", re.I | re.M)


def records_in_log(found: Json) -> Iterator[Record] | None:
    """Read a JSON document if it is Inspect's or promptfoo's."""
    match found:
        case {"eval": {"model": str(model)}, "samples": list(samples)}:
            return _inspect(model, samples)
        case {"results": {"results": list(results), "timestamp": _}}:
            return _promptfoo(results)
    return None


def read_inspect(data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
    """Read an .eval file, which is a ZIP archive that holds a JSON file for each sample."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, _expected("Inspect"):
            check_size(sum(each.file_size for each in archive.filelist), "Unpacked, the file")
            names = dict.fromkeys(archive.namelist())
            # A run that was cut short has no header yet.
            head = "header.json" if "header.json" in names else "_journal/start.json"
            samples = (json.loads(archive.read(n)) for n in names if n.startswith("samples/"))
            yield from _inspect(json.loads(archive.read(head))["eval"]["model"], samples)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise Refused(f"The file is not an Inspect log: {error}.") from None


def _inspect(model: str, samples: Iterable[Json]) -> Iterator[Record]:
    with _expected("Inspect"):
        for sample in samples:
            choice: Json = next(iter(sample.get("output", {}).get("choices", [])), {})
            # A model that grades the answer is no cost of the agent's.
            usage = sample.get("model_usage", {}).get(model, {})
            events = sample.get("events", [])
            calls = [e for e in events if e["event"] == "model" and e["model"] == model]
            times = [call.get("working_time") for call in calls]
            target = sample.get("target")
            task = _task(_text(sample["input"]), sample.get("metadata") or {}, bool(target))
            cells = {
                "id": sample["id"],
                "agent": model,
                "answer": _text(choice.get("message", {}).get("content")),
                "answers": [target] if isinstance(target, str) else target,
                "finish_reason": choice.get("stop_reason"),
                "error": (sample.get("error") or {}).get("message"),
                "calls": len(calls) or None,
                "tokens": usage.get("total_tokens"),
                "seconds": sum(times) if times and None not in times else None,
                "usd": usage.get("total_cost"),
            }
            yield Record(f"Sample {sample['id']}", task | cells)


def _promptfoo(results: list[Json]) -> Iterator[Record]:
    """Each pair of a provider and a prompt is an agent."""
    with _expected("promptfoo"):
        prompts = list(dict.fromkeys(result["prompt"]["label"] for result in results))
        for number, result in enumerate(results, 1):
            agent = result["provider"].get("label") or result["provider"]["id"]
            if len(prompts) > 1:
                label = result["prompt"]["label"]
                named = len(label) <= 40 and "{{" not in label
                agent += f" / {label if named else f'prompt {prompts.index(label) + 1}'}"
            reply, given = result.get("response") or {}, dict(result.get("vars") or {})
            checks = result.get("testCase", {}).get("assert") or []
            expected = [c["value"] for c in checks if c.get("type") in _REFERENCE_CHECKS]
            if expected := expected or given.pop("answer", None):
                given.setdefault("answers", expected)
            output, fresh = reply.get("output"), not reply.get("cached")
            cells = {
                "agent": agent,
                "answer": output if isinstance(output, str | None) else json.dumps(output),
                "finish_reason": reply.get("finishReason"),
                # It also writes an error for a failed assertion.
                "error": result.get("error") if output is None else None,
                "tokens": (reply.get("tokenUsage") or {}).get("total") or None,
                "seconds": result["latencyMs"] / 1000 if fresh and "latencyMs" in result else None,
                "usd": (fresh and reply.get("cost")) or None,
            }
            task = _task(result["prompt"]["raw"], given, bool(expected))
            yield Record(f"Result {number}", task | cells)


def is_batch_request(record: Record) -> bool:
    return "custom_id" in record.cells and "body" in record.cells


def is_batch_output(record: Record) -> bool:
    cells = record.cells
    return "custom_id" in cells and "error" in cells and not isinstance(cells.get("response"), str)


def batch_line(data: bytes, key: str) -> str | None:
    """Give the `custom_id` of a file's first line, if that line also has the key."""
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        cells = json.loads(io.BytesIO(data).readline(LONGEST_REQUEST))
        return str(cells["custom_id"]) if key in cells else None
    return None


def input_beside(output: Path, data: bytes) -> Path | None:
    """Find the one file in a batch output's folder that holds the request of its first line."""
    if not (key := batch_line(data, "response")):
        return None
    found = []
    for path in output.parent.glob("*.jsonl"):
        with suppress(OSError), path.open("rb") as file:
            if batch_line(file.readline(LONGEST_REQUEST), "body"):
                file.seek(0)
                found += [path] * any(batch_line(line, "body") == key for line in file)
    return found[0] if len(found) == 1 else None


def add_requests(requests: dict[str, Json], lines: Iterable[Record]) -> None:
    """Batches for two models may share ids, but only if each id has one prompt."""
    for where, cells in lines:
        with _expected("OpenAI's Batch API"):
            body = cells["body"]
            if _prompt(requests.setdefault(str(cells["custom_id"]), body)) != _prompt(body):
                raise Refused(
                    f"{where}: another request has this custom_id. Import one batch at a time."
                )


def _prompt(request: Json) -> str:
    """The passage is sometimes in the system message, and the question in the user's."""
    messages = request.get("messages") or request["input"]
    system, user = _text(messages, "system") if isinstance(messages, list) else "", _text(messages)
    return f"{system}\n\n{user}" if len(system) > len(user) and "?" in user else user


def batch_answer(output: Record, requests: Mapping[str, Json]) -> Record:
    """Join a line of a batch's output with its request, for Chat Completions or Responses."""
    key = str(output.cells["custom_id"])
    if key not in requests:
        raise Refused(
            f"{output.where}: the request {key!r} is missing. This is the output of an OpenAI "
            f"batch, so give its input file too."
        )
    with _expected("OpenAI's Batch API"):
        request, body = requests[key], (output.cells.get("response") or {}).get("body") or {}
        choice: Json = next(iter(body.get("choices") or []), {})
        said = [choice.get("message") or {}]
        said += [item for item in body.get("output") or [] if item["type"] == "message"]
        error = output.cells["error"] or body.get("error") or {}
        cells = {
            "id": key,
            "agent": body.get("model") or request.get("model"),
            "answer": _text(said, "assistant"),
            "finish_reason": choice.get("finish_reason")
            or (body.get("incomplete_details") or {}).get("reason"),
            "error": error.get("message"),
            "calls": 1,
            "tokens": (body.get("usage") or {}).get("total_tokens"),
        }
        return Record(output.where, _task(_prompt(request), {}, has_references=False) | cells)


def _text(content: Any, role: str = "user") -> str:
    """Join the text in a string, in a list of parts, or in one role's messages."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, (_text(part, role) for part in content)))
    if isinstance(content, dict):
        is_text = content.get("role", role) == role and content.get("type") != "reasoning"
        return _text(content.get("content") or content.get("text"), role) if is_text else ""
    return str(content or "")


def _task(prompt: str, given: Json, has_references: bool) -> dict[str, Any]:
    """Find the passage and the question among a sample's own fields, or else in its prompt."""
    cells, asked = dict(given), not given.keys().isdisjoint(QUESTION_NAMES)
    *_, line = None, *_QUESTION_LINE.finditer(prompt)
    question = (line[1] or line[2]) if line else prompt if has_references else ""
    if _PASSAGES.isdisjoint(given):
        longest = max((v for v in given.values() if isinstance(v, str)), key=len, default="")
        rest = prompt.replace(line[0], "") if line else prompt
        # Whatever stands before a label such as "Passage:" is an instruction.
        rest = _PASSAGE_LABEL.split(rest, maxsplit=1)[-1].strip()
        cells["source"] = longest if len(longest.split()) >= 50 else rest or question
    if question and not asked:
        cells["question"] = question
    return cells


@contextmanager
def _expected(tool: str) -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise Refused(f"The file is not laid out as {tool} writes it ({error!r}).") from None
