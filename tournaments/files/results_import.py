"""Storing results that were recorded elsewhere, all or nothing.

A round that the board has under the same name, with the same tasks, takes in the new runs. So a
file may be imported twice, or in parts in any order, and give the same board.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from django.db import transaction
from django.utils import timezone

from matches import scoring
from matches.boards import set_hidden
from matches.bulk import as_json, insert, update
from matches.cases import Verdict
from matches.models import Board, Round, Run, Task, TaskSet, restamp
from matches.referee.task_result import UNMARKED
from matches.runs import NewAnswer, store_answers, store_scores
from matches.tasks.importing import check_slug, free_slug
from matches.tasks.sets import set_public
from roster.errors import Refused
from roster.models import Agent
from tournaments.files.results_file import ImportedAgent, ResultsFile, RoundKey, RunRows
from tournaments.models import Job, Tournament

UNNAMED = "Imported results"
INVALID = "The file marks it as invalid."


@dataclass(slots=True)
class Imported:
    board: Board
    answers: int = 0
    present: int = 0


@dataclass(slots=True)
class _Sitting:
    """A round, stored or about to be, with what the file adds to it."""

    round: Round
    tournament: Tournament
    runs: dict[tuple[int, str], Run] = field(default_factory=dict)
    lineups: list[list[Run]] = field(default_factory=list)
    changed: bool = False


@transaction.atomic
def import_results(
    results: ResultsFile, slug: str, *, public: bool | None = None, hide: bool = False
) -> Imported:
    """Add the results to a board. `public` says whether visitors may read the answers."""
    board = _board(slug, results)
    if public is not None:
        set_public(board.task_set, public)
    if hide:
        set_hidden(board, True)
    return _Import(board, results).run()


def _board(slug: str, results: ResultsFile) -> Board:
    check_slug(slug, "The board's name")
    board = Board.objects.select_for_update().filter(slug=slug).first()
    if board and not board.imported:
        raise Refused(f"The board {slug} is played here, and takes no imported results.")
    if board and board.closed:
        raise Refused(f"The board {slug} is closed.")
    sizes = Counter(len(runs[0].rows) for m in results.matches.values() for runs in m.values())
    if board is None:
        board = Board.objects.create(
            slug=slug,
            task_set=TaskSet.objects.create(slug=free_slug(f"{slug}-results")),
            tasks_per_match=sizes.most_common(1)[0][0],
            imported=True,
        )
        board.rank_by(board.versions.create())
    return board


class _Import:
    def __init__(self, board: Board, results: ResultsFile) -> None:
        self.board = board
        self.results = results
        self.done = Imported(board)
        every_run = [run for m in results.matches.values() for runs in m.values() for run in runs]
        self.agents = {e: self._agent(e) for e in dict.fromkeys(run.entrant for run in every_run)}
        self.task_ids = self._tasks({task for run in every_run for task in run.rows})
        self.task_keys = {task_id: key for key, task_id in self.task_ids.items()}
        self.tournaments = {t.name: t for t in board.tournaments.all()}
        jobs = Job.objects.filter(tournament__board=board)
        self.jobs = {(job.tournament_id, job.agent_id): job for job in jobs}
        self.sittings = self._stored_rounds()
        self.new_runs: list[tuple[Run, list[int]]] = []

    def run(self) -> Imported:
        for key, matches in self.results.matches.items():
            for match, runs in matches.items():
                self._add_match(key, match, runs)
        changed = [s for group in self.sittings.values() for s in group.values() if s.changed]
        self._store(changed)
        return self.done

    def _agent(self, entrant: ImportedAgent) -> Agent:
        facts = entrant._asdict()
        name, version, retired = facts.pop("name"), facts.pop("version"), facts.pop("retired")
        state = Agent.State.RETIRED if retired else Agent.State.APPROVED
        defaults = facts | {"state": state, "played": True}
        return Agent.objects.get_or_create(
            defaults, scope=self.board.slug, name=name, version=version
        )[0]

    def _tasks(self, keys: set[str]) -> dict[str, int]:
        tasks = self.board.task_set.tasks
        new = sorted(keys.difference(tasks.values_list("key", flat=True)))
        Task.objects.bulk_create(Task(task_set=self.board.task_set, key=key) for key in new)
        return dict(tasks.values_list("key", "id"))

    def _stored_rounds(self) -> dict[RoundKey, dict[frozenset[int], _Sitting]]:
        sittings: dict[RoundKey, dict[frozenset[int], _Sitting]] = {}
        by_id = {}
        for tournament in self.tournaments.values():
            for round_ in tournament.rounds.all():
                by_id[round_.id] = sitting = _Sitting(round_, tournament)
                key = RoundKey(tournament.name, round_.name)
                sittings.setdefault(key, {})[frozenset(round_.task_ids)] = sitting
        stored = dict(self.board.runs().values_list("id", "measures"))
        for run in Run.objects.filter(round__board=self.board):
            run.measures = stored.get(run.id, b"")
            by_id[run.round_id].runs[run.agent_id, run.label] = run
        return sittings

    def _add_match(self, key: RoundKey, match: str, players: list[RunRows]) -> None:
        sitting = self._sitting(key, match, players[0])
        runs = [self._run(sitting, player) for player in players]
        if match:
            sitting.lineups.append(runs)
        sitting.changed = True

    def _sitting(self, key: RoundKey, match: str, player: RunRows) -> _Sitting:
        """Find the round on these tasks. Named matches of one round may differ in their tasks."""
        key = RoundKey(key.tournament or UNNAMED, key.name)
        task_ids = [self.task_ids[task] for task in sorted(player.rows)]
        group, tasks = self.sittings.setdefault(key, {}), frozenset(task_ids)
        other = group.get(tasks) or next(iter(group.values()), None)
        if other and (
            (other.round.lineups is None) == bool(match) or not (match or tasks in group)
        ):
            raise Refused(
                f"{player.where}: the board has a round {key.name} with other tasks or matches. "
                f"Give this round another name, or add a tournament column."
            )
        if tasks not in group:
            round_ = Round(
                board=self.board,
                name=key.name,
                task_ids=task_ids,
                lineups=[] if match else None,
                over=True,
            )
            group[tasks] = _Sitting(round_, self._tournament(key.tournament))
        return group[tasks]

    def _tournament(self, name: str) -> Tournament:
        if name not in self.tournaments:
            now = timezone.now()
            self.tournaments[name] = self.board.tournaments.create(
                name=name, state=Tournament.State.FINISHED, deadline=now, finished=now
            )
        return self.tournaments[name]

    def _job(self, tournament: Tournament, agent: Agent) -> Job:
        if (key := (tournament.id, agent.id)) not in self.jobs:
            self.jobs[key] = Job(tournament=tournament, agent=agent, state=Job.State.DONE)
        return self.jobs[key]

    def _run(self, sitting: _Sitting, player: RunRows) -> Run:
        agent = self.agents[player.entrant]
        answered = sitting.round.task_ids if player.state == Run.State.DONE else []
        rows = [player.rows[self.task_keys[task_id]] for task_id in answered]
        measures = self.results.measures[rows]
        run = sitting.runs.get((agent.id, player.label))
        if run is None:
            run = sitting.runs[agent.id, player.label] = Run(
                round=sitting.round,
                agent=agent,
                job=self._job(sitting.tournament, agent),
                label=player.label,
                state=player.state,
                estimated=player.estimated,
                answered=len(rows),
            )
            run.measures = scoring.pack(measures)
            self.new_runs.append((run, rows))
            self.done.answers += len(rows)
        elif not np.array_equal(scoring.unpack(run.measures), measures, equal_nan=True):
            raise Refused(
                f"{player.where}: the board has other results for {agent} in round "
                f"{sitting.round.name}. Give this round another name, or add a tournament column."
            )
        elif run.id:
            self.done.present += len(rows)
        return run

    def _store(self, sittings: list[_Sitting]) -> None:
        stored = [s.round.id for s in sittings if s.round.id]
        new = [s for s in sittings if not s.round.id]
        Round.objects.bulk_create(s.round for s in new)
        links = [(s.tournament.id, s.round.id) for s in new]
        insert(Tournament.rounds.through, ("tournament_id", "round_id"), links)
        Job.objects.bulk_create(job for job in self.jobs.values() if not job.id)
        Run.objects.bulk_create((run for run, _ in self.new_runs), batch_size=5000)
        self._store_answers()
        update(Round, "lineups", [(_lineups(s), s.round.id) for s in sittings if s.lineups])
        restamp(self.board.id, stored)

    def _store_answers(self) -> None:
        answers, verdicts = [], dict[int, dict[int, Verdict]]()
        for run, rows in self.new_runs:
            numbers = self.results.measures[rows].tolist()
            for task_id, row, found in zip(run.round.task_ids, rows, numbers, strict=False):
                h, valid, *costs = found
                calls, tokens, reviews, seconds, usd = map(scoring.known, costs)
                text, reason = self.results.words.get(row, ("", ""))
                answers.append(
                    NewAnswer(run.id, task_id, text, "", calls, tokens, reviews or 0, seconds, usd)
                )
                verdicts.setdefault(run.id, {})[task_id] = (
                    Verdict(0.0, UNMARKED)
                    if math.isnan(h)
                    else Verdict(h, "" if valid else reason or INVALID)
                )
        store_answers(answers)
        store_scores(
            self.board.version,
            verdicts,
            {run.id: self.results.traits[rows] for run, rows in self.new_runs},
        )


def _lineups(sitting: _Sitting) -> str:
    lineups = [*(sitting.round.lineups or []), *([r.id for r in runs] for runs in sitting.lineups)]
    return as_json(list({frozenset(lineup): lineup for lineup in lineups}.values()))
