"""Importing recorded answers with an admin's token."""

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from pydantic import Json

from mashq.http_api import limits
from mashq.http_api.common import caller, replies
from mashq.http_api.manage import AdminBearer
from matches.detector_versions import DetectorSpec
from matches.files import read_answers
from matches.files.answers import RECORDED_COLUMNS
from matches.files.content import check_size
from roster.errors import Refused
from tournaments.files.answers_file import read_recording
from tournaments.files.answers_import import import_answers
from tournaments.scheduling.rescoring import JUDGE_DOLLARS
from tournaments.web.uploads import MAX_BYTES

router = Router(tags=["Admins"], auth=AdminBearer(), throttle=limits.WITH_TOKEN)


class ImportOptions(Schema):
    agent: str = Field("", max_length=100, description="Who gave all the answers.")
    detector: str = Field("", description="For a new board.")
    encoding: str = ""
    columns: Json[dict[str, str]] | None = Field(None, description='As {"source": "hits.body"}.')
    public: bool | None = Field(None, description="Whether anyone may read tasks and answers.")
    hidden: bool = False


class AnswersAdded(Schema):
    board: str
    added: int
    notes: list[str]
    scoring: int | None = Field(description="The id of the tournament that is scoring them.")


@router.post("/manage/boards/{slug}/answers", response=replies(AnswersAdded, 201))
def add_answers(
    request: HttpRequest, slug: str, files: File[list[UploadedFile]], how: Form[ImportOptions]
) -> Status[AnswersAdded]:
    """Add recorded answers to a board, which is made if it is new. A worker then scores them."""
    check_size(sum(file.size or 0 for file in files), "The upload", MAX_BYTES)
    named = {str(file.name): file.read() for file in files}
    if len(named) < len(files):
        raise Refused("files: two have the same name.")
    if unknown := (how.columns or {}).keys() - RECORDED_COLUMNS.names.keys():
        raise Refused(f"columns: there is no field {min(unknown)!r}.")
    columns = RECORDED_COLUMNS.renamed(how.columns or {})
    done = import_answers(
        read_recording(read_answers(named, columns, how.encoding, how.agent)),
        slug,
        DetectorSpec(how.detector) if how.detector else None,
        public=how.public,
        hide=how.hidden,
        budget=JUDGE_DOLLARS,
        actor=caller(request),
    )
    scoring = done.scoring.id if done.scoring else None
    return Status(
        201, AnswersAdded(board=slug, added=done.added, notes=done.notes, scoring=scoring)
    )
