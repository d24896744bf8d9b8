"""Reads a folder of labelled answers and splits it by source document."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from matches.cases import Brief, Case
from matches.text import Text

HELD_OUT_PERCENT = 40


@dataclass(frozen=True)
class Row:
    dataset: str
    document: str
    system: str
    case: Case
    label: int

    @property
    def held_out(self) -> bool:
        return int(self.document, 16) % 100 < HELD_OUT_PERCENT

    @property
    def spare(self) -> bool:
        """In the half of the fitting documents that a quicker fit leaves out."""
        return not self.held_out and int(self.document, 16) // 1000 % 2 == 1


def read_labelled(folder: Path) -> list[Row]:
    """Each JSON Lines file is a set, with `source`, `answer`, `label`, `question`, `system`."""
    records = [
        (path.stem, json.loads(line))
        for path in sorted(folder.glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
        if line.strip()
    ]
    documents = _documents({record["source"] for _, record in records})
    return [
        Row(name, documents[r["source"]], r.get("system") or "", _case(r), int(r["label"]))
        for name, r in records
    ]


def _case(record: dict[str, str]) -> Case:
    question = record.get("question") or ""
    brief = Brief("qa" if question else "summary", record["source"], question)
    return Case(brief, record["answer"])


def _documents(sources: set[str]) -> dict[str, str]:
    """One name for all copies of a document, though the sets cut and case it differently."""
    names: dict[str, str] = {}
    seen: list[tuple[frozenset[int], str]] = []
    for source in sorted(sources):
        grams = Text(source).trigrams
        twins = (n for other, n in seen if len(grams & other) > min(len(grams), len(other)) / 2)
        names[source] = next(twins, hashlib.sha256(source.encode()).hexdigest()[:12])
        seen.append((grams, names[source]))
    return names
