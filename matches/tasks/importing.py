"""Adds the rows of a file to a task set: all of them, or none if one is bad."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from django.core.exceptions import ValidationError
from django.core.validators import validate_slug
from django.db import transaction

from matches.bulk import as_json, insert
from matches.cases import Brief
from matches.checks import unfit
from matches.files import Row
from matches.files.tasks import brief_of, doubts_about
from matches.models import Task, TaskSet
from matches.tasks.sets import keep_practice_tasks, recount_boards
from roster.errors import Refused

Content = tuple[str, str]
"""The digests of a passage and of a question. Tasks with the same are one task."""

_STORED = (
    *("task_set_id", "key", "text", "chunks", "question", "answers", "unanswerable", "domain"),
    *("difficulty", "text_digest", "question_digest", "summarisable", "practice", "withdrawn"),
)


@dataclass(frozen=True, slots=True)
class NewTask:
    where: str
    key: str
    brief: Brief
    domain: str
    difficulty: str
    text_digest: str
    question_digest: str
    summarisable: bool

    @property
    def content(self) -> Content:
        return self.text_digest, self.question_digest


@dataclass(slots=True)
class ImportReport:
    added: list[NewTask] = field(default_factory=list)
    # These hold the place in the file of each row that is left out.
    repeated: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    too_short: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The column that each field was read from."""
    doubts: dict[str, str] = field(default_factory=dict)
    """What was read in one way, but could be meant in another, and the first place of each."""

    def notes(self) -> list[str]:
        kinds = {
            "with no passage": self.empty,
            "repeating an earlier row": self.repeated,
            "already in the set": self.present,
            "too short to judge (under 100 words, and no question)": self.too_short,
        }
        doubts = [f"{where}: {doubt}" for doubt, where in self.doubts.items()]
        return doubts + [listed(why, places) for why, places in kinds.items() if places]

    def contents(self) -> str:
        """Count the added tasks of each sort, so that a misread file shows at a glance."""
        briefs = [task.brief for task in self.added]
        counts = {
            "to summarise": sum(task.summarisable for task in self.added),
            "with a question": sum(bool(brief.question) for brief in briefs),
            "with references": sum(bool(brief.answers) for brief in briefs),
            "unanswerable": sum(bool(brief.unanswerable) for brief in briefs),
            "in chunks": sum(bool(brief.chunks) for brief in briefs),
        }
        return ", ".join(f"{count:,} {sort}" for sort, count in counts.items() if count)


def listed(what: str, places: list[str]) -> str:
    return f"Left out {len(places):,} {what}: {', '.join(places[:5])}{', …' * (len(places) > 5)}."


def preview(rows: Iterable[Row], slug: str) -> ImportReport:
    """Say what `import_tasks` would do with these rows, and change nothing."""
    check_slug(slug, "The task set's name")
    report = ImportReport()
    _sort_out(_read(rows, report), slug, report)
    return report


def import_tasks(rows: Iterable[Row], slug: str, **details: object) -> tuple[TaskSet, ImportReport]:
    """Add to the set of that name. `details` are a TaskSet's fields, and replace those it has."""
    check_slug(slug, "The task set's name")
    report = ImportReport()
    # Rows are read and hashed before the transaction, which on SQLite holds up every other writer.
    tasks = list(_read(rows, report))
    with transaction.atomic():
        task_set, _ = TaskSet.objects.update_or_create(slug=slug, defaults=details)
        _sort_out(tasks, slug, report)
        if report.added:
            _store(task_set, report.added)
            keep_practice_tasks(task_set)
    if report.added:
        recount_boards(task_set)
    return task_set, report


def stored_tasks(task_set: TaskSet, tasks: Mapping[Content, NewTask]) -> dict[Content, int]:
    """Add the tasks that the set lacks, and give the id of each. A name in use is replaced."""
    stored = task_set.tasks.values_list("text_digest", "question_digest", "key", "id")
    present, keys, new = {row[:2] for row in stored}, {row[2] for row in stored}, []
    for task in (task for content, task in tasks.items() if content not in present):
        new.append(replace(task, key=_digest("".join(task.content))) if task.key in keys else task)
        keys.add(task.key)
    _store(task_set, new)
    return {(text, question): task_id for text, question, _, task_id in stored.all()}


def _sort_out(tasks: Iterable[NewTask], slug: str, report: ImportReport) -> None:
    if TaskSet.objects.filter(slug=slug, boards__imported=True).exists():
        raise Refused(f"The task set {slug} belongs to imported results. Choose another name.")
    in_set = Task.objects.filter(task_set__slug=slug)
    stored = in_set.values_list("key", "text_digest", "question_digest")
    keys = {key: "the set" for key, _, _ in stored}
    present = {(text, question) for _, text, question in stored}
    seen = set()
    for task in tasks:
        content = task.content
        if content in present:
            report.present.append(task.where)
        elif content in seen:
            report.repeated.append(task.where)
        elif not task.summarisable and not task.brief.question:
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


def check_slug(slug: str, what: str) -> None:
    try:
        validate_slug(slug if len(slug) <= 60 else "")
    except ValidationError:
        raise Refused(f"{what} must be 1 to 60 letters, digits, - or _, not {slug!r}.") from None


def free_slug(wanted: str) -> str:
    """Find a name that no task set has yet."""
    taken = set(TaskSet.objects.values_list("slug", flat=True))
    names = (wanted[:54] if n == 1 else f"{wanted[:54]}-{n}" for n in itertools.count(1))
    return next(name for name in names if name not in taken)


def _store(task_set: TaskSet, tasks: list[NewTask]) -> None:
    def values(task: NewTask) -> tuple[object, ...]:
        brief = task.brief
        return (
            *(task_set.id, task.key, brief.source, as_json(brief.chunks), brief.question),
            *(as_json(brief.answers), brief.unanswerable, task.domain, task.difficulty),
            *(task.text_digest, task.question_digest, task.summarisable, False, False),
        )

    insert(Task, _STORED, map(values, tasks))


def _read(rows: Iterable[Row], report: ImportReport) -> Iterator[NewTask]:
    for row in rows:
        brief = brief_of(row, "text")
        for doubt in (*doubts_about(row, brief), *_changed_columns(row, report.columns)):
            report.doubts.setdefault(doubt, row.where)
        if brief.source:
            yield new_task(row, brief)
        else:
            report.empty.append(row.where)


def _changed_columns(row: Row, first: dict[str, str]) -> Iterator[str]:
    """Note each field's first column. A record that lacks it is read by the next best name."""
    for name, column in row.columns.items():
        if first.setdefault(name, column) != column:
            yield (
                f"{name} was read from the column {column}, but earlier from {first[name]}. "
                f"If only one of them holds it, choose that one."
            )


def new_task(row: Row, brief: Brief) -> NewTask:
    text_digest, question_digest = _digest(brief.source), _digest(brief.question)
    return NewTask(
        where=row.where,
        key=row.label("id", most=200) or _digest(text_digest + question_digest)[:12],
        brief=brief,
        domain=row.label("domain", most=60).lower(),
        difficulty=row.label("difficulty", most=60).lower(),
        text_digest=text_digest,
        question_digest=question_digest,
        summarisable=not unfit(Brief("summary", brief.source)),
    )


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:32]
