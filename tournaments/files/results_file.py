"""Reading a results file, one row per answer, into runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from matches import scoring
from matches.files import Columns, Row
from matches.files.formulas import unescape_formula
from matches.files.numbers import NumberColumn, settle
from matches.referee.task_result import UNMARKED
from matches.scoring import Floats
from roster.errors import Refused
from roster.models import RECORDED

LARGEST_COST = 1e12
STATES = ("done", "missed", "dropped", "open")
_NOTHING = Row("", dict.fromkeys(scoring.FIELDS, 0))
_REQUIRED = ["round", "agent", "task", "h", *scoring.COST_NAMES]
_OPTIONAL = ["valid", "usd", "text", "reason", "match", "run", "tournament", "estimated", "state"]
_OF_AGENT = ["version", "model", "strategy", "metered", "verified", "retired"]
_OF_RUN = ["tournament", "round", "match", "run", "agent", "state", *_OF_AGENT]
RESULT_COLUMNS = Columns(
    {name: [name] for name in (*_REQUIRED, *_OPTIONAL, *_OF_AGENT, *scoring.TRAITS)}
    | {"h": ["h", "h_score"]},
    _REQUIRED,
)


class ImportedAgent(NamedTuple):
    name: str
    version: int
    model: str
    strategy: str
    metered: bool
    verified: bool
    retired: bool


class RoundKey(NamedTuple):
    tournament: str
    name: str


@dataclass(eq=False, slots=True)
class RunRows:
    """One run. `label` tells it from the same agent's other runs in the round."""

    entrant: ImportedAgent
    label: str
    where: str
    state: str
    estimated: bool = False
    rows: dict[str, int] = field(default_factory=dict)
    """Each task's row number in `ResultsFile.measures`."""


@dataclass(slots=True)
class ResultsFile:
    measures: Floats
    traits: Floats
    words: dict[int, tuple[str, str]]
    """The text and reason of those rows that have either."""
    matches: dict[RoundKey, dict[str, list[RunRows]]]
    """The runs of each match. Those of a round with no `match` are all under ""."""


def read_results(rows: Iterable[Row]) -> ResultsFile:
    reader = _Reader()
    for row in rows:
        reader.add(row)
    return reader.results()


class _Reader:
    def __init__(self) -> None:
        self._numbers = [
            NumberColumn("h", most=1),
            *(NumberColumn(c, most=LARGEST_COST, whole=c != "seconds") for c in scoring.COST_NAMES),
            NumberColumn("usd", most=LARGEST_COST, optional=True),
            *(
                NumberColumn(c, most=LARGEST_COST if c == "words" else 1, optional=True)
                for c in scoring.TRAITS
            ),
        ]
        self._valid = bytearray()
        self._words: dict[int, tuple[str, str]] = {}
        self._entrants: dict[tuple[str, int], ImportedAgent] = {}
        self._runs: dict[tuple[RoundKey, ImportedAgent, str], RunRows] = {}
        self._matches: dict[RoundKey, dict[str, list[RunRows]]] = defaultdict(dict)
        self._seats: dict[tuple[object, ...], RunRows] = {}
        self._repeats: list[tuple[int, int, str]] = []

    def add(self, row: Row) -> None:
        index = len(self._valid)
        run = self._run_of(row)
        recorded, unmarked = run.entrant.strategy == RECORDED, row.text("reason") == UNMARKED
        for column in self._numbers:
            unknown = unmarked if column.field == "h" else recorded
            column.add(row if run.state == "done" else _NOTHING, optional=unknown)
        run.estimated = run.estimated or row.flag("estimated", False)
        self._valid.append(row.flag("valid", True))
        if any(words := (unescape_formula(row.text("text")), unescape_formula(row.text("reason")))):
            self._words[index] = words
        earlier = run.rows.setdefault(row.label("task", required=True, most=200), index)
        if earlier != index:
            self._repeats.append((earlier, index, row.where))

    def results(self) -> ResultsFile:
        settle(self._numbers)
        h, *costs = (np.asarray(column.values) for column in self._numbers)
        valid = np.frombuffer(self._valid, np.uint8)
        numbers = np.column_stack([h * valid, valid, *costs])
        measures, traits = np.split(numbers, [len(scoring.FIELDS)], axis=1)
        for earlier, index, where in self._repeats:
            if not np.array_equal(measures[earlier], measures[index], equal_nan=True):
                raise Refused(
                    f"{where}: an earlier row has other numbers for this round, agent and task."
                )
        for key, matches in self._matches.items():
            for match, runs in matches.items():
                _check_match(key, match, runs)
        return ResultsFile(measures, traits, self._words, self._matches)

    def _run_of(self, row: Row) -> RunRows:
        # All the rows of a run say the same in these cells, so they are read once.
        cells = tuple(str(row.cells.get(name)) for name in _OF_RUN)
        if cells not in self._seats:
            self._seats[cells] = self._seat(row)
        return self._seats[cells]

    def _seat(self, row: Row) -> RunRows:
        # A table library writes a column of whole numbers as 1.0 once a cell is empty.
        key = RoundKey(
            row.label("tournament"), row.label("round", required=True).removesuffix(".0")
        )
        entrant, match = self._entrant(row), row.label("match")
        matches = self._matches[key]
        if matches and ("" in matches) == bool(match):
            raise row.fault(f"some rows of round {key.name} name a match, and others do not.")
        label = (row.label("run") or match) if match else ""
        state = row.label("state").lower() or "done"
        if state not in STATES:
            raise row.fault(f"state must be {', '.join(STATES)} or empty, not {state!r}.")
        state = state.replace("open", "dropped")  # an imported run will never be played on
        run = self._runs.setdefault(
            (key, entrant, label), RunRows(entrant, label, row.where, state)
        )
        if run.state != state:
            raise row.fault(f"state is {state} here, but {run.state} in {run.where.lower()}.")
        players = matches.setdefault(match, [])
        if run not in players:
            if any(other.entrant == entrant for other in players):
                raise row.fault(f"{entrant.name} has two runs in match {match}.")
            players.append(run)
        return run

    def _entrant(self, row: Row) -> ImportedAgent:
        version = row.label("version", most=6).removesuffix(".0") or "1"
        if not version.isdecimal() or not int(version):
            raise row.fault(f"version must be a whole number from 1, not {version!r}.")
        entrant = ImportedAgent(
            unescape_formula(row.label("agent", required=True)),
            int(version),
            unescape_formula(row.label("model", most=200)),
            row.label("strategy", most=30),
            row.flag("metered", True),
            row.flag("verified", False),
            row.flag("retired", False),
        )
        first = self._entrants.setdefault(entrant[:2], entrant)
        for name, was, now in zip(ImportedAgent._fields, first, entrant, strict=True):
            if was != now:
                raise row.fault(f"{name} of {entrant.name} is {now!r} here, but {was!r} earlier.")
        return entrant


def _check_match(key: RoundKey, match: str, runs: list[RunRows]) -> None:
    place = f"match {match} of round {key.name}" if match else f"round {key.name}"
    if match and len(runs) < 2:
        raise Refused(f"{runs[0].where}: {place} has only one agent.")
    fullest = max(runs, key=lambda run: len(run.rows))
    for run in runs:
        if lacking := fullest.rows.keys() - run.rows.keys():
            raise Refused(
                f"{run.where}: in {place}, {run.entrant.name} has no row for task "
                f"{min(lacking)}, which {fullest.entrant.name} has. Agents that meet answer the "
                f"same tasks; give a missing answer a row with valid = false."
            )
