"""Reads a folder of labelled answers, and says which may be used for fitting and choosing.

The folder has `judged.jsonl.gz`, with a strong judge's verdicts on many LLMs' answers, and
`labelled/`, with a JSON Lines file for each set that people labelled. docs/accuracy.md has both
formats. Documents and model families are split, and accuracy is reported only on those held out.
"""

import gzip
import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from matches.cases import Brief, Case

JUDGED = ("summary", "qa", "data")
"""The judge's sets: summaries, answers to questions, and descriptions of JSON records."""
REPORT_ONLY = "faithbench"
"""Its licence is non-commercial, so nothing is fitted on its documents."""
_FITTING_FAMILIES = re.compile("gpt|o[34]|llama|mi(ni)?stral|claude|phi", re.IGNORECASE)
"""The families whose older models wrote RAGTruth's answers, and two that write at more length."""


@dataclass(frozen=True)
class Row:
    dataset: str
    document: str
    system: str
    case: Case
    label: int
    fitting_document: bool

    @property
    def fitting_family(self) -> bool:
        return self.dataset not in JUDGED or bool(_FITTING_FAMILIES.match(self.system))

    @property
    def for_fitting(self) -> bool:
        return self.fitting_document and self.fitting_family


def read_labelled(folder: Path) -> list[Row]:
    rows = []
    for record in read_records(folder / "judged.jsonl.gz"):
        one_in = 2 if record["kind"] == "summary" else 4
        fitting = record["set"] != REPORT_ONLY and _drawn(record["source"], one_in)
        for system, said in record["answers_by_model"].items():
            rows.append(_row(record["kind"], record | said | {"system": system}, fitting))
    sides = {row.document: row.fitting_document for row in rows}
    for path in sorted((folder / "labelled").glob("*.jsonl")):
        for record in read_records(path):
            document = _document(record["source"])
            fitting = path.stem != REPORT_ONLY and sides.get(document, _drawn(document, 2))
            rows.append(_row(path.stem, record, fitting))
    return rows


def held_out(rows: list[Row]) -> list[Row]:
    """The rows on documents that were not fitted on, even as another set's cut or recased copy."""
    seen = [_shingles(s) for s in {row.case.brief.source for row in rows if row.fitting_document}]
    others = {row.case.brief.source for row in rows if not row.fitting_document}
    fresh = {
        source
        for source in others
        for own in [_shingles(source)]
        if not any(len(own & other) > min(len(own), len(other)) / 2 for other in seen)
    }
    return [row for row in rows if not row.fitting_document and row.case.brief.source in fresh]


def read_records(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file if line.strip()]


def _row(dataset: str, record: dict, fitting: bool) -> Row:
    question = record.get("question") or ""
    case = Case(
        Brief("qa" if question else "summary", record["source"], question), record["answer"]
    )
    system = record.get("system") or ""
    return Row(dataset, _document(record["source"]), system, case, int(record["label"]), fitting)


def _document(source: str) -> str:
    return re.sub("[^a-z]", "", source.lower())[:200]


def _drawn(text: str, one_in: int) -> bool:
    return zlib.crc32(text.encode()) % one_in == 0


def _shingles(source: str) -> set[tuple[str, ...]]:
    words = re.findall("[a-z]+", source.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
