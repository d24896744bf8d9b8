"""From the rows of a file to the tasks of a set, all or nothing."""

import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from operator import attrgetter

from django.core.exceptions import ValidationError
from django.core.validators import validate_slug
from django.db import transaction

from matches.bulk import as_json, insert
from matches.cases import Brief
from matches.checks import unfit
from matches.files import Row
from matches.files.tasks import answers_of
from matches.models import Task, TaskSet
from matches.tasks.sets import keep_practice_tasks, recount_boards
from roster.errors import Refused

MOST_CHARACTERS = 500_000


@dataclass(frozen=True, slots=True)
class NewTask:
    where: str
    key: str
    text: str
    question: str
    answers: list[str]
    domain: str
    difficulty: str
    text_digest: str
    question_digest: str
    summarisable: bool


@dataclass(slots=True)
class Report:
    added: list[NewTask] = field(default_factory=list)
    # Where in the file each task that is left out stands.
    repeated: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    too_short: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        kinds = {
            "repeating an earlier row": self.repeated,
            "already in the set": self.present,
            "too short to judge (under 100 words, and no question)": self.too_short,
        }
        return [
            f"Left out {len(rows):,} {why}: {', '.join(rows[:5])}{', …' * (len(rows) > 5)}."
            for why, rows in kinds.items()
            if rows
        ]


def preview(rows: Iterable[Row], slug: str) -> Report:
    """What `import_tasks` would do with these rows. Changes nothing."""
    check_slug(slug, "The task set's name")
    return _sort_out(map(_task_from, rows), slug)


def import_tasks(rows: Iterable[Row], slug: str, **details: object) -> tuple[TaskSet, Report]:
    """Add to the set of that name. `details` are a TaskSet's fields, and replace those it has."""
    check_slug(slug, "The task set's name")
    # Read, checked and hashed before the transaction, which on SQLite holds up every other writer.
    tasks = [_task_from(row) for row in rows]
    with transaction.atomic():
        task_set, _ = TaskSet.objects.update_or_create(slug=slug, defaults=details)
        report = _sort_out(tasks, slug)
        if report.added:
            _store(task_set, report.added)
            keep_practice_tasks(task_set)
    if report.added:
        recount_boards(task_set)
    return task_set, report


def _sort_out(tasks: Iterable[NewTask], slug: str) -> Report:
    if TaskSet.objects.filter(slug=slug, boards__imported=True).exists():
        raise Refused(f"The task set {slug} belongs to imported results. Choose another name.")
    in_set = Task.objects.filter(task_set__slug=slug)
    stored = in_set.values_list("key", "text_digest", "question_digest")
    keys = {key: "the set" for key, _, _ in stored}
    present = {(text, question) for _, text, question in stored}
    seen, report = set(), Report()
    for task in tasks:
        content = task.text_digest, task.question_digest
        if content in present:
            report.present.append(task.where)
        elif content in seen:
            report.repeated.append(task.where)
        elif not task.summarisable and not task.question:
            report.too_short.append(task.where)
        elif other := keys.get(task.key):
            raise Refused(
                f"{task.where}: the id {task.key!r} is that of a different task in {other.lower()}."
            )
        else:
            seen.add(content)
            keys[task.key] = task.where
            report.added.append(task)
    if not report.added and not report.present:
        raise Refused(" ".join(["The file has no task that can be judged.", *report.notes()]))
    return report


def check_slug(slug: str, what: str) -> None:
    try:
        validate_slug(slug if len(slug) <= 60 else "")
    except ValidationError:
        raise Refused(f"{what} must be 1 to 60 letters, digits, - or _, not {slug!r}.") from None


def free_slug(wanted: str) -> str:
    """A name that no task set has yet."""
    taken = set(TaskSet.objects.values_list("slug", flat=True))
    names = (wanted[:54] if n == 1 else f"{wanted[:54]}-{n}" for n in itertools.count(1))
    return next(name for name in names if name not in taken)


def _store(task_set: TaskSet, tasks: list[NewTask]) -> None:
    copied = [f.name for f in fields(NewTask) if f.name not in ("where", "answers")]
    values = attrgetter(*copied)
    rows = ((task_set.id, as_json(t.answers), False, False, *values(t)) for t in tasks)
    insert(Task, ("task_set_id", "answers", "practice", "withdrawn", *copied), rows)


def _task_from(row: Row) -> NewTask:
    text = row.text("text", required=True, most=MOST_CHARACTERS)
    question = row.text("question", most=10_000)
    text_digest, question_digest = _digest(text), _digest(question)
    return NewTask(
        where=row.where,
        key=row.label("id", most=200) or _digest(text_digest + question_digest)[:12],
        text=text,
        question=question,
        answers=answers_of(row),
        domain=row.label("domain", most=60).lower(),
        difficulty=row.label("difficulty", most=60).lower(),
        text_digest=text_digest,
        question_digest=question_digest,
        summarisable=not unfit(Brief("summary", text)),
    )


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:32]
