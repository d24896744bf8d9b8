"""Keeps the inference models' outputs in a file, since a full pass takes most of an hour."""

import hashlib
import json
import sqlite3
from functools import partial
from pathlib import Path

from matches.detectors.entailment import ENGLISH, ENGLISH_LARGE, MULTILINGUAL, Inference


def remember_inferences(path: Path) -> None:
    """Several processes may share the file."""
    store = sqlite3.connect(path, timeout=60, isolation_level=None)
    store.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS inferences (key BLOB PRIMARY KEY, result TEXT)"
    )

    def recall(revision, infer, premise, hypothesis):
        key = hashlib.sha256(json.dumps([revision, premise, hypothesis]).encode()).digest()
        if row := store.execute("SELECT result FROM inferences WHERE key = ?", [key]).fetchone():
            return Inference(*json.loads(row[0]))
        result = infer(premise, hypothesis)
        store.execute("INSERT OR IGNORE INTO inferences VALUES (?, ?)", [key, json.dumps(result)])
        return result

    for model in (ENGLISH, ENGLISH_LARGE, MULTILINGUAL):
        model.infer = partial(recall, model.revision, model.infer)
