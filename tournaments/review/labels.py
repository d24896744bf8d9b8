"""Giving labels to a board's sampled answers, one at a time or by file, and writing them out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from matches.files import Row
from matches.files.labels import label_of, reviewer_of
from matches.models import Answer, Board
from roster.errors import Refused
from tournaments.models import Label, SampledAnswer
from tournaments.review.samples import note_reader, sample_of
from tournaments.scheduling.controls import log

BLANK_COLUMNS = ("id", "label", "answer", "question", "answers", "unanswerable", "source")
FULL_COLUMNS = (*BLANK_COLUMNS, "reviewer", "imported", "agent", "h", "disputed")
Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ImportedLabels:
    new: int
    changed: int
    unchanged: int
    blank: int
    """Rows without a label, which are skipped."""

    def __str__(self) -> str:
        skipped = f" Rows without a label, skipped: {self.blank:,}." if self.blank else ""
        counts = f"{self.new:,} new, {self.changed:,} changed, {self.unchanged:,} already there"
        return f"Labels: {counts}.{skipped}"


def labels_of(board: Board) -> QuerySet[Label]:
    return Label.objects.filter(sampled__in=sample_of(board))


def give(sampled: SampledAnswer, user: User, faithful: bool | None) -> None:
    """Record the user's label, in place of any that they gave before."""
    _save([Label(sampled=sampled, reviewer=user.username, faithful=faithful)])


@transaction.atomic
def import_labels(
    board: Board, rows: Iterable[Row], reviewer: str, actor: User | None
) -> ImportedLabels:
    """Store all of a file's labels or none. `reviewer` stands for rows that name nobody."""
    given, blank = _read(board, rows, " ".join(reviewer.split()))
    if not given:
        raise Refused("No row has a label. Fill the label column with 1, 0 or unsure.")
    stored = Label.objects.filter(sampled__draw__board=board)
    before = {(s, r): f for s, r, f in stored.values_list("sampled", "reviewer", "faithful")}
    differing = given.items() - before.items()
    _save(Label(sampled_id=s, reviewer=r, faithful=f, imported=True) for (s, r), f in differing)
    for reader in User.objects.filter(username__in={name for _, name in given}):
        note_reader(board, reader)
    new = len(given.keys() - before.keys())
    report = ImportedLabels(new, len(differing) - new, len(given) - len(differing), blank)
    log(actor, f"Imported labels for {board}. {report}")
    return report


def _read(
    board: Board, rows: Iterable[Row], reviewer: str
) -> tuple[dict[tuple[int, str], bool | None], int]:
    """Return the labels by sampled answer and reviewer, and the number of blank rows."""
    if len(reviewer) > 150:
        raise Refused("A reviewer's name has at most 150 characters.")
    ids = dict(SampledAnswer.objects.filter(draw__board=board).values_list("key", "id"))
    given: dict[tuple[int, str], bool | None] = {}
    blank = 0
    for row in rows:
        if not row.text("label"):
            blank += 1
            continue
        key, faithful = row.label("id", required=True), label_of(row)
        if key.lower() not in ids:
            raise row.fault(f"{key!r} is not the id of an answer in the sample of {board}.")
        if not (name := reviewer_of(row) or reviewer):
            raise row.fault("it names no reviewer. Add a reviewer column, or name one for all.")
        if given.setdefault((ids[key.lower()], name), faithful) != faithful:
            raise row.fault(f"{name} gave {key} another label in an earlier row.")
    return given, blank


def _save(labels: Iterable[Label]) -> None:
    Label.objects.bulk_create(
        labels,
        update_conflicts=True,
        unique_fields=["sampled", "reviewer"],
        update_fields=["faithful", "imported", "at"],
    )


def table(board: Board, *, blank: bool) -> tuple[Sequence[str], Iterator[Record]]:
    """Return the columns and records of the labels given, or of a blank sheet to fill in."""
    if blank:
        sample = sample_of(board).select_related("answer__task")
        return BLANK_COLUMNS, map(blank_record, sample.iterator())
    return FULL_COLUMNS, _label_records(board)


def blank_record(sampled: SampledAnswer) -> Record:
    """Describe a sampled answer without its agent or its score."""
    task = sampled.answer.task
    return {
        "id": sampled.key,
        "label": None,
        "answer": sampled.answer.text,
        "question": task.question,
        "answers": " | ".join(task.answers),
        "unanswerable": task.unanswerable,
        "source": task.text,
    }


def _label_records(board: Board) -> Iterator[Record]:
    """Yield a record for each label, with the answer's agent and the detector's own H."""
    answers = Answer.objects.scored(board.ranked_by_id).filter(sampled__draw__board=board)
    scores = {id_: rest for id_, *rest in answers.values_list("id", "h", "dispute")}
    labels = labels_of(board).select_related("sampled__answer__task", "sampled__answer__run__agent")
    for label in labels.order_by("sampled", "reviewer").iterator():
        answer = label.sampled.answer
        h, dispute = scores.get(answer.id, (None, None))
        yield blank_record(label.sampled) | {
            "label": "unsure" if label.faithful is None else int(label.faithful),
            "reviewer": label.reviewer,
            "imported": label.imported,
            "agent": str(answer.run.agent),
            "h": h,
            "disputed": dispute is not None,
        }
