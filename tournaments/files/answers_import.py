"""Stores answers that were recorded elsewhere as finished runs, which are then scored here.

Tasks that the same agents answered share rounds. So a task that an agent lacks is in none of its
runs, and does not count against it.
"""

import random
from collections import defaultdict
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from matches.boards import create_board, require_open, set_hidden
from matches.detector_versions import DetectorSpec, outdated
from matches.models import Board, Purpose, Round, Run, TaskSet, restamp
from matches.referee.task_result import WITHDRAWN
from matches.rounds import recount
from matches.runs import NewAnswer, store_answers
from matches.tasks.importing import check_slug, free_slug, listed, stored_tasks
from matches.tasks.sets import keep_practice_tasks, set_public
from roster.errors import Refused
from roster.models import RECORDED, Agent
from roster.submissions import names_taken
from tournaments.files.answers_file import Recorded, Recording
from tournaments.models import Job, Tournament
from tournaments.scheduling import catch_up, rescoring

TASKS_PER_MATCH = 20

ByTask = dict[int, Recorded]
"""One agent's answers, by the id of the task."""


@dataclass(frozen=True, slots=True)
class ImportedAnswers:
    board: Board
    added: int
    notes: list[str]
    scoring: Tournament | None
    """It scores whatever the board has not scored yet. A worker or `play_to_end` plays it."""


@transaction.atomic
def import_answers(
    recording: Recording,
    slug: str,
    detector: DetectorSpec | None = None,
    *,
    public: bool | None = None,
    hide: bool = False,
    budget: float | None = None,
    actor: User | None = None,
) -> ImportedAnswers:
    """Add the answers to a board, which is made if it is new. Importing twice adds nothing."""
    check_slug(slug, "The board's name")
    board = Board.objects.select_for_update().filter(slug=slug).first()
    if board:
        _check_board(board, recording, detector)
    task_set = board.task_set if board else TaskSet.objects.create(slug=free_slug(slug))
    task_ids = stored_tasks(task_set, recording.tasks)
    board = board or _new_board(slug, task_set, recording, detector)
    if public is not None:
        set_public(task_set, public)
    if hide:
        set_hidden(board, True)
    waiting = {
        agent: {task_ids[task]: answer for task, answer in recording.answers[agent.name].items()}
        for agent in _agents(board, list(recording.answers))
    }
    notes = recording.notes.copy()
    seats = _in_stored_rounds(board, waiting, notes) + _in_new_rounds(board, waiting)
    added = _store(board, seats, actor) if seats else 0
    keep_practice_tasks(task_set)
    recount([board])
    return ImportedAnswers(board, added, notes, _scoring(board, budget, actor))


def _check_board(board: Board, recording: Recording, detector: DetectorSpec | None) -> None:
    require_open(board)
    if board.purpose != Purpose.RATED or board.vision != "off":
        raise Refused(f"Only a rated board with vision off takes recorded answers, unlike {board}.")
    if (board.kind == "summary") != (recording.kind == "summary"):
        raise Refused(f"The board {board} is of the kind {board.kind}, and these answers are not.")
    if detector and detector.name != board.detector:
        raise Refused(
            f"The board {board} ranks by {board.detector}. Import without choosing a detector, "
            f"then score the board again with {detector.name}."
        )


def _new_board(
    slug: str, task_set: TaskSet, recording: Recording, detector: DetectorSpec | None
) -> Board:
    spec = detector or DetectorSpec("reference" if recording.kind == "qa-hidden" else "default")
    size = min(TASKS_PER_MATCH, len(recording.tasks))
    return create_board(
        slug,
        task_set,
        spec.name,
        spec.judge,
        spec.options,
        kind=recording.kind,
        tasks_per_match=size,
    )


def _agents(board: Board, names: list[str]) -> list[Agent]:
    live = Agent.objects.filter(scope__in=["", board.slug]).exclude(strategy=RECORDED)
    if taken := names_taken(names, live):
        raise Refused(f"The name {taken[0]!r} belongs to an agent that plays here. Choose another.")
    return [
        Agent.objects.get_or_create(
            {"strategy": RECORDED, "model": name, "played": True}, scope=board.slug, name=name
        )[0]
        for name in names
    ]


def _in_stored_rounds(
    board: Board, waiting: dict[Agent, ByTask], notes: list[str]
) -> list[tuple[Round, Agent, ByTask]]:
    """Take out of `waiting` each answer to a task that the board has drawn, or never rates."""
    seats, left_out = [], defaultdict[str, list[str]](list)
    held, withdrawn = catch_up.rounds_held(board, list(waiting)), board.withdrawn_tasks()
    for round_ in board.rounds.filter(purpose=Purpose.RATED).order_by("id"):
        for agent, answers in waiting.items():
            own = {task: answers.pop(task) for task in round_.task_ids if task in answers}
            if round_.id in held[agent.id]:
                why = "to tasks that their agent has already answered on this board"
            elif not round_.over:
                why = "to tasks of a round that is still being played"
            elif own and withdrawn.issuperset(set(round_.task_ids) - own.keys()):
                seats.append((round_, agent, own))
                continue
            else:
                why = "to only some of an earlier round's tasks, where a run needs all"
            left_out[why] += [answer.where for answer in own.values()]
    unrated = withdrawn | set(
        board.task_set.tasks.filter(practice=True).values_list("id", flat=True)
    )
    for answers in waiting.values():
        places = [answers.pop(task).where for task in sorted(unrated & answers.keys())]
        left_out["to practice or withdrawn tasks"] += places
    notes += [listed(f"answers {why}", places) for why, places in left_out.items() if places]
    return seats


def _in_new_rounds(board: Board, waiting: dict[Agent, ByTask]) -> list[tuple[Round, Agent, ByTask]]:
    groups = defaultdict(list)
    for task in sorted(set().union(*waiting.values())):
        groups[tuple(agent for agent in waiting if task in waiting[agent])].append(task)
    names = board.rounds.filter(purpose=Purpose.RATED).values_list("name", flat=True)
    before, rounds, seats = max(map(int, names), default=0), list[Round](), []
    for agents, tasks in groups.items():
        random.Random(0).shuffle(tasks)  # a file is often sorted by subject
        count = max(round(len(tasks) / board.tasks_per_match), 1)
        for some in (tasks[start::count] for start in range(count)):
            rounds.append(
                Round(board=board, name=before + len(rounds) + 1, task_ids=some, over=True)
            )
            seats += [(rounds[-1], a, {task: waiting[a][task] for task in some}) for a in agents]
    Round.objects.bulk_create(rounds)
    return seats


def _store(board: Board, seats: list[tuple[Round, Agent, ByTask]], actor: User | None) -> int:
    now = timezone.now()
    tournament = board.tournaments.create(
        name="Recorded answers", state=Tournament.State.FINISHED, deadline=now, finished=now
    )
    rounds = {round_.id: round_ for round_, _, _ in seats}
    tournament.rounds.add(*rounds)
    agents = dict.fromkeys(agent for _, agent, _ in seats)
    jobs = {a: tournament.jobs.create(agent=a, state=Job.State.DONE) for a in agents}
    runs = Run.objects.bulk_create(
        (
            Run(
                round=r,
                agent=a,
                job=jobs[a],
                state=Run.State.DONE,
                answered=len(r.task_ids),
                finished=now,
            )
            for r, a, _ in seats
        ),
        batch_size=5000,
    )
    store_answers(
        _answer(run.id, task, own.get(task))
        for run, (round_, _, own) in zip(runs, seats, strict=True)
        for task in round_.task_ids
    )
    for round_ in (each for each in rounds.values() if each.lineups is not None):
        new_ids = [run.id for run in runs if run.round_id == round_.id]
        catch_up.add_lineups(round_, new_ids, board.players_per_match)
    restamp(board.id, rounds)
    added = sum(len(own) for _, _, own in seats)
    tournament.events.create(actor=actor, text=f"Added {added:,} recorded answers to {board}.")
    return added


def _answer(run_id: int, task_id: int, given: Recorded | None) -> NewAnswer:
    if given is None:
        return NewAnswer(run_id, task_id, "", WITHDRAWN, 0, 0, 0, 0, 0)
    calls, tokens, seconds, usd = given.costs
    return NewAnswer(run_id, task_id, given.text, given.failure, calls, tokens, 0, seconds, usd)


def _scoring(board: Board, budget: float | None, actor: User | None) -> Tournament | None:
    finished = Run.objects.filter(round__board=board, state=Run.State.DONE, rated=True)
    if not finished.exclude(scorecards__version=board.version).exists():
        return None
    spec = DetectorSpec.of(board.version)
    return rescoring.start(board, spec, adopt=outdated(board), budget=budget, actor=actor)
