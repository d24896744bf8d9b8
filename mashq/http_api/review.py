"""Review by people: the published agreement, blind labelling, disputes and rulings."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Query, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import BaseModel

from leaderboard.access import answer_or_404, is_admin
from leaderboard.analysis.agreement import Agreement, DrawFacts, agreement
from leaderboard.analysis.rulings import LoggedRuling, logged, rulings_of
from leaderboard.export.formats import download
from mashq.http_api import limits
from mashq.http_api.common import Bearer, Pages, PathId, caller, find_board, replies
from mashq.http_api.manage import AdminBearer
from matches.files import Row
from matches.files.labels import WORDS, word_for
from matches.models import Board, Dispute, Ruling
from tournaments.review import blind, disputes, labels, samples

Word = Literal["faithful", "unfaithful", "unsure"]
Name = Annotated[str, Path(pattern=r"^[\w.@+-]{1,150}$")]

router = Router(tags=["Review by people"])
WITH_TOKEN: dict[str, Any] = {"auth": Bearer(), "throttle": limits.WITH_TOKEN}
FOR_ADMINS: dict[str, Any] = WITH_TOKEN | {"auth": AdminBearer()}


class RulingsPage(Schema):
    items: list[LoggedRuling]
    count: int


@router.get("/boards/{slug}/agreement", response=replies(Agreement))
def board_agreement(request: HttpRequest, slug: str) -> Agreement:
    """How far the board's detectors agree with the labels of its sample, with 95% intervals."""
    return agreement(find_board(request, slug))


@router.get("/boards/{slug}/rulings", response=replies(RulingsPage))
def board_rulings(request: HttpRequest, slug: str, page: Query[Pages.Input]) -> dict[str, Any]:
    """The log of rulings on scores, newest first. A reason is null while its task is withheld."""
    found, admin = rulings_of(find_board(request, slug)), is_admin(request)
    shown = found[page.offset : page.offset + page.limit]
    return {"items": [logged(each, admin=admin) for each in shown], "count": found.count()}


class BlindAnswer(BaseModel):
    id: str
    label: Word | None = Field(description="The one that you gave.")
    source: str
    question: str
    answers: list[str] = Field(description="The task's references.")
    unanswerable: bool
    answer: str
    statements: list[blind.BlindStatement]


class SamplePage(Schema):
    items: list[BlindAnswer]
    count: int


class NewLabel(BaseModel, extra="forbid"):
    label: Word


@router.get("/review/{slug}/sample", response=replies(SamplePage), **WITH_TOKEN)
def blind_sample(request: HttpRequest, slug: str, page: Query[Pages.Input]) -> dict[str, Any]:
    """The answers to label, without their agents or scores. For admins and named reviewers."""
    board = _reviewed(request, slug)
    sample = samples.sample_of(board).select_related("answer__task")
    own = labels.labels_of(board).filter(reviewer=caller(request).username)
    given = {label.sampled_id: word_for(label.faithful) for label in own}
    items = [
        labels.blank_record(each)
        | {
            "label": given.get(each.id),
            "answers": each.answer.task.answers,
            "statements": blind.statements(each.answer.text, each.answer.task),
        }
        for each in sample[page.offset : page.offset + page.limit]
    ]
    return {"items": items, "count": sample.count()}


@router.post("/review/{slug}/sample/{key}", response=replies(NewLabel), **WITH_TOKEN)
def give_label(request: HttpRequest, slug: str, key: Name, given: NewLabel) -> NewLabel:
    """Label one answer, in place of any label that you gave it before."""
    sampled = get_object_or_404(samples.sample_of(_reviewed(request, slug)), key=key)
    labels.give(sampled, caller(request), WORDS[given.label])
    return given


def _reviewed(request: HttpRequest, slug: str) -> Board:
    """A reviewer reaches the sample of a hidden board too."""
    board = Board.objects.filter(slug=slug).first() if slug.isprintable() else None
    if not (board and samples.may_review(board, caller(request))):
        raise Http404
    return board


class NewDraw(BaseModel, extra="forbid"):
    size: int = samples.USUAL_SIZE
    seed: int = 0


@router.post("/manage/boards/{slug}/sample", response=replies(DrawFacts, 201), **FOR_ADMINS)
def draw_sample(request: HttpRequest, slug: str, plan: NewDraw) -> Status[Any]:
    """Add randomly drawn answers to the board's sample."""
    made = samples.draw(find_board(request, slug), plan.size, plan.seed, caller(request))
    return Status(201, DrawFacts(made.seed, made.size, made.population, made.at))


class ReviewerChanges(BaseModel, extra="forbid"):
    add: list[str] = Field([], max_length=100, fail_fast=True, description="Usernames.")
    remove: list[str] = Field([], max_length=100, fail_fast=True)


@router.patch("/manage/boards/{slug}/reviewers", response=replies(list[str]), **FOR_ADMINS)
def change_reviewers(request: HttpRequest, slug: str, changes: ReviewerChanges) -> list[str]:
    """Name reviewers or remove them, and list those that the board then has."""
    board = find_board(request, slug)
    samples.change_reviewers(board, changes.add, changes.remove, caller(request))
    return sorted(board.reviewers.values_list("user__username", flat=True))


class LabelRow(BaseModel):
    id: str
    label: Word | Literal[0, 1] | bool | None
    reviewer: str = ""


class NewLabels(BaseModel, extra="forbid"):
    labels: list[LabelRow] = Field(max_length=20_000, fail_fast=True)
    reviewer: str = Field("", pattern=r"^\P{Cc}*$", description="For labels that name nobody.")


@router.post("/manage/boards/{slug}/labels", response=replies(labels.ImportedLabels), **FOR_ADMINS)
def import_labels(request: HttpRequest, slug: str, given: NewLabels) -> labels.ImportedLabels:
    """Store labels that were given elsewhere: all of them, or none."""
    rows = [Row(f"labels.{i}", row.model_dump()) for i, row in enumerate(given.labels)]
    return labels.import_labels(find_board(request, slug), rows, given.reviewer, caller(request))


@router.get("/manage/boards/{slug}/labels", **FOR_ADMINS)
def export_labels(
    request: HttpRequest, slug: str, format: Literal["json", "jsonl", "csv"] = "json"
) -> HttpResponseBase:
    """Every label, with its answer, its agent and the detector's H."""
    board = find_board(request, slug)
    return download(f"{board.slug}-labels", format, *labels.table(board, blank=False))


class NewDispute(BaseModel, extra="forbid"):
    grounds: str = Field(description="Why the score is wrong. Only admins read it.")


class RaisedDispute(Schema):
    answer_id: int
    board: str = Field(alias="board.slug")
    agent_id: int = Field(alias="answer.run.agent_id")
    grounds: str
    at: datetime


@router.post("/answers/{answer_id}/dispute", response=replies(RaisedDispute, 201), **WITH_TOKEN)
def dispute_score(request: HttpRequest, answer_id: PathId, dispute: NewDispute) -> Status[Dispute]:
    """Dispute the score of an answer of your own agent. A match's answers give their ids."""
    answer = answer_or_404(request, answer_id, own=caller(request))
    return Status(201, disputes.raise_dispute(answer, caller(request), dispute.grounds))


@router.get("/manage/disputes", response=replies(list[RaisedDispute]), **FOR_ADMINS)
@paginate(Pages)
def waiting_disputes(request: HttpRequest) -> QuerySet[Dispute]:
    """The disputes that wait for a ruling, oldest first."""
    return disputes.waiting()


class NewRuling(BaseModel, extra="forbid"):
    kind: Ruling.Kind = Ruling.Kind.CORRECTED
    h: float | None = Field(None, description="From 0 to 1, for a correction.")
    reason: str


@router.post("/answers/{answer_id}/rulings", response=replies(LoggedRuling, 201), **FOR_ADMINS)
def rule_on_score(request: HttpRequest, answer_id: PathId, new: NewRuling) -> Status[LoggedRuling]:
    """Correct an answer's H, dismiss the dispute of it, or undo a correction."""
    answer = answer_or_404(request, answer_id)
    ruling = disputes.rule(answer, caller(request), **new.model_dump())
    return Status(201, logged(ruling, admin=True))
