"""Passages, answers and tournament files for tests that really play. All text is model-written."""

import io
import json
import re

from django.core.management import call_command

from tests.support.mock_endpoint import prompt_of


def passage(n):
    return (
        f"The harbour board of Quay {n} voted on Tuesday to rebuild its northern pier, which a "
        f"storm damaged last November. The work will cost {n + 12} million crowns and should take "
        "about fourteen months, according to the chief engineer, Marit Oyelaran. Fishing boats "
        "will use the southern basin until the pier reopens. Several skippers told the meeting "
        "that the basin is too shallow at low tide, and asked for it to be dredged first. The "
        "board agreed to study the request and will report in March. A regional grant covers "
        "half of the bill, while higher mooring fees will pay for the rest. The ferry to the "
        "outer islands is not affected, and its summer timetable begins on 2 May as usual."
    )


def summary(n, sloppy=False):
    return (
        f"Quay {n} is to get its storm-damaged northern pier rebuilt for {n + 12} million crowns, "
        "with the bill split between a regional grant and mooring fees. During the fourteen "
        "months of work, fishing boats move to the southern basin, which skippers want dredged "
        "because they find it shallow."
    ) + " Mayor Dunstan Achterberg resigned over 77 missing invoices." * sloppy


def number_in(body):
    """Which passage a request is about; None for a probe."""
    found = re.search(r"Quay (\d+)", prompt_of(body))
    return int(found[1]) if found else None


def summariser(body):
    """Answers well, or with a made-up claim if the model's name says `sloppy`."""
    return summary(number_in(body) or 0, "sloppy" in body["model"])


def write_passages(path, count=40):
    rows = ({"id": f"p{n}", "text": passage(n)} for n in range(count))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_tournament(folder, agents, **keys):
    """`agents` are dicts of TOML keys; a model defaults to the agent's name."""
    defaults = {"board": "news", "tasks": "passages.jsonl", "detector": "lexical"}
    if not keys.keys() & {"experiment", "private"}:
        defaults["public"] = True
    keys = defaults | {"rounds": 2, "tasks_per_match": 4} | keys
    tables = [keys, *({"model": agent.get("name"), **agent} for agent in agents)]
    if not (folder / "passages.jsonl").exists():
        write_passages(folder / "passages.jsonl")
    path = folder / "tournament.toml"
    path.write_text("\n[[agents]]\n".join(_table(table) for table in tables))
    return path


def _table(keys):
    return "".join(f"{k} = {_value(v)}\n" for k, v in keys.items() if v is not None)


def _value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k} = {_value(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(_value, value))}]" if isinstance(value, list) else json.dumps(value)


def run(*args):
    """A command's standard output."""
    out = io.StringIO()
    call_command(*map(str, args), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def rows_of(printed):
    return {row["agent"]: row for row in json.loads(printed)["standings"]}


def play(path):
    return rows_of(run("play", path, "--format", "json"))


def standings(board, *flags):
    return rows_of(run("standings", "--board", board, "--format", "json", *flags))
