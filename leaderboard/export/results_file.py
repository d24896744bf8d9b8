"""A board's measurements as the rows of a results file, from which its standings can be rebuilt."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import OuterRef, Subquery

from leaderboard.access import why_withheld
from leaderboard.standings import cache
from matches import scoring
from matches.models import Board, Purpose, Round, Ruling, Run, Task
from matches.referee.task_result import UNMARKED

Record = dict[str, Any]
_OF_AGENT = ("version", "model", "strategy", "metered", "verified", "retired")
COLUMNS = (
    *("tournament", "round", "match", "run", "agent", "task", *scoring.FIELDS),
    *(*_OF_AGENT, "estimated", "state", "reason", "text", *scoring.TRAITS),
    *("detector_h", "ruling"),
)
RUNS_AT_ONCE = 50


def records(board: Board, *, private: bool = False) -> Iterator[Record]:
    """A record of each answer that counts, round by round, without holding them all in memory.

    A run that did not finish has a `state` and no numbers. The tasks of a round that is not over,
    or of a private set unless `private`, are only numbered, and their answers have no text.
    """
    profiles = cache.snapshot(board).profiles
    agents = {p["agent_id"]: {name: p[name] for name in ("agent", *_OF_AGENT)} for p in profiles}
    withdrawn = board.withdrawn_tasks()
    rounds = board.rounds.filter(purpose=Purpose.RATED).order_by("id", "-tournaments")
    # A round goes by the name of the tournament that drew it, not of one that caught up on it.
    tournaments = dict(rounds.order_by("id", "-tournaments").values_list("id", "tournaments__name"))
    for round_id, tournament in tournaments.items():
        round_ = board.rounds.get(id=round_id)
        shown = round_.over and not why_withheld(round_, admin=private)
        rows = _RoundRows(round_, withdrawn, shown, numbered=not (shown or board.imported))
        yield from ({"tournament": tournament, **record} for record in rows.records(agents))


class _RoundRows:
    def __init__(self, round_: Round, withdrawn: set[int], shown: bool, *, numbered: bool) -> None:
        self._round = round_
        self._shown = shown
        keys = dict(Task.objects.filter(id__in=round_.task_ids).values_list("id", "key"))
        self._tasks = [
            (position, task_id, f"{round_.name}.{position + 1}" if numbered else keys[task_id])
            for position, task_id in enumerate(round_.task_ids)
            if task_id not in withdrawn
        ]
        self._matches: dict[int, list[Record]] = defaultdict(list)
        for number, lineup in enumerate(round_.lineups or [], 1):
            for run_id in lineup:
                self._matches[run_id].append({"match": f"{round_.id}-{number}", "run": run_id})

    def records(self, agents: dict[int, Record]) -> Iterator[Record]:
        run_ids = self._run_ids()
        for start in range(0, len(run_ids), RUNS_AT_ONCE):
            some = run_ids[start : start + RUNS_AT_ONCE]
            words = self._words(some)
            for place, correction in self._corrections(some):
                words.setdefault(place, {}).update(correction)
            cards = self._round.board.runs().filter(id__in=some)
            stored = {id_: card for id_, *card in cards.values_list("id", "measures", "traits")}
            for run in Run.objects.filter(id__in=some).select_related("agent").order_by("id"):
                # One with no standing yet is still needed, as the rival in an unfinished match.
                agent = agents.get(run.agent_id) or {"agent": f"{run.agent} [{run.agent_id}]"}
                answers = list(self._answers(run, stored.get(run.id), words))
                for match in self._matches[run.id] if self._round.lineups is not None else [{}]:
                    start_of_row = {"round": self._round.name, **match, **agent}
                    yield from (start_of_row | answer for answer in answers)

    def _run_ids(self) -> list[int]:
        """Where all meet, an agent that caught up has several runs, of which one is written."""
        runs = self._round.runs.filter(rated=True).order_by("id")
        if self._round.lineups is not None:
            return list(runs.values_list("id", flat=True))
        rows = runs.values_list("state", "agent", "label", "id")
        best_last = sorted(
            rows, key=lambda row: (row[0] == Run.State.DONE, row[0] == Run.State.MISSED)
        )
        return sorted({(agent, label): id_ for _, agent, label, id_ in best_last}.values())

    def _words(self, run_ids: list[int]) -> dict[tuple[int, int], Record]:
        if not self._shown:
            return {}
        answers = self._round.board.answers().filter(run__in=run_ids).exclude(text="")
        rows = answers.values_list("run_id", "task_id", "text", "reason")
        return {(run, task): {"reason": reason, "text": text} for run, task, text, reason in rows}

    def _corrections(self, run_ids: list[int]) -> Iterator[tuple[tuple[int, int], Record]]:
        """For each corrected answer, the detector's own H and the latest ruling's reason."""
        latest = Ruling.objects.filter(dispute=OuterRef("dispute")).order_by("-id")
        board = self._round.board
        ruled = board.disputes.filter(h__isnull=False).values_list("answer", "answer__run")
        answers = board.answers().filter(id__in=[id_ for id_, run in ruled if run in run_ids])
        rows = answers.values_list(
            "run", "task", "detector_h", Subquery(latest.values("reason")[:1])
        )
        for run, task, h, reason in rows:
            yield (run, task), {"detector_h": h} | ({"ruling": reason} if self._shown else {})

    def _answers(
        self, run: Run, stored: list[bytes] | None, words: dict[tuple[int, int], Record]
    ) -> Iterator[Record]:
        if run.state != Run.State.DONE or not stored:
            state = Run.State.OPEN.value if run.state == Run.State.DONE else run.state
            blank = dict.fromkeys(scoring.FIELDS)
            yield from ({"task": key, **blank, "state": state} for *_, key in self._tasks)
            return
        measures = scoring.unpack(stored[0]).tolist()
        traits = scoring.unpack(stored[1], scoring.TRAITS).tolist() or [()] * len(measures)
        for position, task_id, key in self._tasks:
            numbers = dict(zip(scoring.FIELDS, measures[position], strict=True))
            numbers["valid"] = bool(numbers["valid"])
            numbers |= {name: None for name, value in numbers.items() if math.isnan(value)}
            yield {
                "task": key,
                **numbers,
                "estimated": run.estimated,
                **words.get((run.id, task_id), {}),
                **({"reason": UNMARKED} if numbers["h"] is None else {}),
                **{
                    k: v
                    for k, v in zip(scoring.TRAITS, traits[position], strict=False)
                    if not math.isnan(v)
                },
            }
