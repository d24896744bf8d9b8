"""A board's measurements as the rows of a results file, from which its standings can be rebuilt."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from django.db.models import OuterRef, Subquery

from leaderboard.access import why_withheld
from leaderboard.export.blocks import Block, Column
from leaderboard.ratings.results import Bools, Ints
from leaderboard.standings.profiles import Profile, identities
from matches import scoring
from matches.models import Answer, Board, Purpose, Round, Ruling, Run, Scorecard, Task
from matches.scoring import Floats
from roster.models import Agent

_OF_AGENT = ("version", "model", "strategy", "metered", "verified", "retired")
COLUMNS = (
    *("tournament", "round", "match", "run", "agent", "task", *scoring.FIELDS),
    *(*_OF_AGENT, "estimated", "state", "reason", "text", *scoring.TRAITS),
    *("detector_h", "ruling"),
)
_OPTIONAL = frozenset(COLUMNS) - {"tournament", "round", "agent", "task", *scoring.FIELDS}
ROWS_AT_ONCE = 5_000
DONE = Run.State.DONE

_Corrections = dict[int, list[tuple[int, int, float, str]]]
"""By run, each corrected answer's run, task, H by the detector, and latest ruling's reason."""


class _Seat(NamedTuple):
    """A run in one of its matches. Where all meet it has a single seat, with no `match`."""

    run: int
    agent: int
    state: str
    estimated: bool
    match: str | None


def records(board: Board, *, private: bool = False) -> Iterator[Block]:
    """A record of each answer that counts, round by round, without holding them all in memory.

    A run that did not finish has a `state` and no numbers. The tasks of a round that is not over,
    or of a private set unless `private`, are only numbered, and their answers have no text.
    """
    agents = {profile["agent_id"]: profile for profile in identities(board)}
    withdrawn, corrections = board.withdrawn_tasks(), _corrections(board)
    rounds = board.rounds.filter(purpose=Purpose.RATED).order_by("id", "-tournaments")
    # A round goes by the name of the tournament that drew it, not of one that caught up on it.
    for round_id, tournament in dict(rounds.values_list("id", "tournaments__name")).items():
        round_ = board.rounds.get(id=round_id)
        shown = round_.over and not why_withheld(round_, admin=private)
        seats, rows = _seats(round_), _RoundRows(round_, tournament, withdrawn, shown)
        # One with no standing yet is still needed, as the rival in an unfinished match.
        for agent in Agent.objects.filter(id__in={seat.agent for seat in seats} - agents.keys()):
            agents[agent.id] = {"agent": f"{agent} [{agent.id}]"}
        step = max(1, ROWS_AT_ONCE // max(len(round_.task_ids), 10))
        for start in range(0, len(seats) if rows.keys else 0, step):
            yield rows.block(seats[start : start + step], agents, corrections)


def _seats(round_: Round) -> list[_Seat]:
    """Where all meet, an agent that caught up has several runs, of which one is written."""
    runs = round_.runs.filter(rated=True).order_by("id")
    rows = runs.values_list("id", "agent", "state", "estimated", "label")
    if round_.lineups is None:
        best_last = sorted(rows, key=lambda r: (r[2] == DONE, r[2] == Run.State.MISSED))
        return sorted({(row[1], row[4]): _Seat(*row[:4], None) for row in best_last}.values())
    matches = defaultdict(list)
    for number, lineup in enumerate(round_.lineups, 1):
        for run_id in lineup:
            matches[run_id].append(f"{round_.id}-{number}")
    return [_Seat(*row[:4], match) for row in rows for match in matches[row[0]]]


def _corrections(board: Board) -> _Corrections:
    latest = Ruling.objects.filter(dispute=OuterRef("dispute")).order_by("-id").values("reason")
    ruled = board.answers().filter(id__in=board.disputes.filter(h__isnull=False).values("answer"))
    found = defaultdict(list)
    for row in ruled.values_list("run", "task", "detector_h", Subquery(latest[:1])):
        found[row[0]].append(row)
    return found


def _of_seat(seat: _Seat, agent: Profile, scored: bool) -> dict[str, Any]:
    state = Run.State.OPEN.value if seat.state == DONE else seat.state
    return {
        "match": seat.match,
        "run": seat.run if seat.match else None,
        **{name: agent.get(name) for name in ("agent", *_OF_AGENT)},
        "estimated": seat.estimated if scored else None,
        "state": None if scored else state,
    }


class _RoundRows:
    def __init__(self, round_: Round, tournament: str, withdrawn: set[int], shown: bool) -> None:
        self._round, self._tournament, self._shown = round_, tournament, shown
        cards = Scorecard.objects.filter(version=round_.board.ranked_by_id)
        self._cards = cards.values_list("run", "measures", "traits")
        self._texts = Answer.objects.order_by("run", "task").values_list("text")
        self._positions = {id_: position for position, id_ in enumerate(round_.task_ids)}
        self._by_id = np.argsort(round_.task_ids)
        counted = {id_: n for id_, n in self._positions.items() if id_ not in withdrawn}
        self._counted = np.array(list(counted.values()), int)
        self.keys = [f"{round_.name}.{position + 1}" for position in counted.values()]
        if shown or round_.board.imported:
            keys = dict(Task.objects.filter(id__in=round_.task_ids).values_list("id", "key"))
            self.keys = [keys[id_] for id_ in counted]

    def block(
        self, seats: list[_Seat], agents: dict[int, Profile], corrections: _Corrections
    ) -> Block:
        """Its values are read as (runs, tasks), and `cell` picks each row's from among those."""
        run_ids, run = np.unique([seat.run for seat in seats], return_inverse=True)
        scored, numbers = self._numbers(run_ids, [s.run for s in seats if s.state == DONE])
        seat, task = np.indices((len(seats), len(self.keys))).reshape(2, -1)
        cell = run[seat] * len(self._positions) + self._counted[task]
        of_seats = [
            _of_seat(each, agents[each.agent], has_scores)
            for each, has_scores in zip(seats, scored[run].tolist(), strict=True)
        ]
        others = self._words(run_ids, scored, numbers["valid"]) if self._shown else {}
        if (unmarked := np.isnan(numbers["h"]) & scored[:, None]).any():
            from matches.referee.task_result import UNMARKED  # slow to import

            others["reason"] = np.where(unmarked, UNMARKED, others.get("reason", np.array(None)))
        if ruled := [each for id_ in run_ids[scored].tolist() for each in corrections.get(id_, ())]:
            others["detector_h"] = self._laid_out(run_ids, [(r, t, h) for r, t, h, _ in ruled])
            if self._shown:
                others["ruling"] = self._laid_out(run_ids, [(r, t, why) for r, t, _, why in ruled])
        columns = {
            "tournament": Column([self._tournament]),
            "round": Column([self._round.name]),
            **{name: Column([each[name] for each in of_seats], seat) for name in of_seats[0]},
            "task": Column(self.keys, task),
            **{name: Column.of_numbers(values.take(cell)) for name, values in numbers.items()},
            "valid": Column.of_flags(numbers["valid"].take(cell)),
            **{name: Column.of(values.take(cell).tolist()) for name, values in others.items()},
        }
        return Block(len(cell), columns, _OPTIONAL)

    def _numbers(self, run_ids: Ints, done: list[int]) -> tuple[Bools, dict[str, Floats]]:
        """Which runs have scores, and each measure and trait for every task of every run."""
        names, width = (*scoring.FIELDS, *scoring.TRAITS), len(scoring.FIELDS)
        numbers = np.full((len(names), len(run_ids), len(self._positions)), np.nan)
        scored = np.zeros(len(run_ids), bool)
        for run_id, measures, traits in self._cards.filter(run__in=done):
            run = run_ids.searchsorted(run_id)
            scored[run], numbers[:width, run] = True, scoring.unpack(measures).T
            if traits:
                numbers[width:, run] = scoring.unpack(traits, scoring.TRAITS).T
        return scored, dict(zip(names, numbers, strict=True))

    def _words(self, run_ids: Ints, scored: Bools, valid: Floats) -> dict[str, np.ndarray]:
        """The texts, and the reason beside each. Only an invalid answer's score is read for it."""
        # A scored run has an answer to every task, so their order says which is which.
        rows = self._texts.filter(run__in=run_ids[scored].tolist()).iterator(ROWS_AT_ONCE)
        texts = self._laid_out(run_ids, ())
        if found := [text or None for (text,) in rows]:
            texts[np.ix_(scored, self._by_id)] = np.array(found, object).reshape(scored.sum(), -1)
        invalid: Iterable[tuple[int, int, str]] = ()
        if faulty := run_ids[(valid == 0).any(axis=1)].tolist():
            answers = self._round.board.answers().filter(run__in=faulty, valid=False)
            invalid = answers.values_list("run", "task", "reason")
        reasons = self._laid_out(run_ids, invalid, blank="")
        reasons[~texts.astype(bool)] = None
        return {"reason": reasons, "text": texts}

    def _laid_out(
        self, run_ids: Ints, rows: Iterable[tuple[int, int, object]], blank: object = None
    ) -> np.ndarray:
        """Lay out rows of a run, a task and a value as (runs, tasks)."""
        values = np.full((len(run_ids), len(self._positions)), blank, object)
        for run_id, task_id, value in rows:
            values[run_ids.searchsorted(run_id), self._positions[task_id]] = value
        return values
