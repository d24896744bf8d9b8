"""An owner disputes an answer's score, and an admin rules on it."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from matches.models import Answer, Board, Dispute, Ruling, restamp
from matches.referee.task_result import UNMARKED
from matches.runs import repack
from roster.errors import Refused
from tournaments.scheduling.controls import log
from tournaments.site import notices

PERIOD = timedelta(days=30)
LONGEST_TEXT = 1000


def waiting() -> QuerySet[Dispute]:
    """Return the disputes that no admin has ruled on, oldest first."""
    disputes = Dispute.objects.filter(rulings=None)
    related = ("by", "board", "answer__run__agent")
    return disputes.select_related(*related).order_by("id")


def disputes_left(board: Board, owner: User) -> int:
    """Count the disputes that the owner may still raise on the board, over all their agents."""
    raised = board.disputes.filter(by=owner, at__gt=timezone.now() - PERIOD)
    return max(settings.DISPUTES_PER_OWNER - raised.count(), 0)


def obstacle(answer: Answer) -> str:
    """Say why the answer's score can be neither disputed nor corrected, if that is so."""
    if not answer.run.rated or answer.task_id in answer.run.round.board.withdrawn_tasks():
        return "This answer counts towards no standings, so there is nothing to correct."
    if answer.run.round.board.answers().filter(id=answer.id, reason=UNMARKED, corrected=False):
        return "The judge gave this answer no marks, so it has no score to correct."
    if answer.failure or not answer.text:
        return "No answer was recorded for this task, so there is none to judge again."
    return ""


@transaction.atomic
def raise_dispute(answer: Answer, owner: User, grounds: str) -> Dispute:
    board = Board.objects.select_for_update().get(id=answer.run.round.board_id)
    if answer.run.agent.owner_id != owner.id:
        raise Refused("Only the owner of an agent can dispute its scores.")
    if problem := obstacle(answer):
        raise Refused(problem)
    if Dispute.objects.filter(answer=answer).exists():
        raise Refused("This score has been disputed already.")
    if not disputes_left(board, owner):
        raise Refused(
            f"An owner may dispute {settings.DISPUTES_PER_OWNER} of a board's scores in "
            f"{PERIOD.days} days, and you have none left on {board}."
        )
    made = board.disputes.create(answer=answer, by=owner, grounds=_text(grounds, "your grounds"))
    log(owner, f"Disputed a score of {answer.run.agent} on {board}.")
    notices.tell_admins(f"{owner} disputes a score on {board}", _page(answer))
    return made


@transaction.atomic
def rule(answer: Answer, admin: User, kind: str, reason: str, h: float | None = None) -> Ruling:
    """Correct the answer's H, dismiss the dispute of it, or undo a correction.

    A correction needs no dispute, and stands in place of every detector version's H.
    """
    reason, run = _text(reason, "a reason"), answer.run
    if kind != Ruling.Kind.CORRECTED:
        h = None
    elif h is None or not 0 <= h <= 1:
        raise Refused("A correction needs the right H, as a number from 0 to 1.")
    elif problem := obstacle(answer):
        raise Refused(problem)
    # First, because its lock on the board keeps a rescoring from packing this run meanwhile.
    restamp(run.round.board_id, [run.round_id])
    board = Board.objects.get(id=run.round.board_id)
    dispute, unasked = board.disputes.get_or_create(answer=answer)
    if kind == Ruling.Kind.DISMISSED and (unasked or dispute.rulings.exists()):
        raise Refused("No dispute of this score is waiting for a ruling.")
    if kind == Ruling.Kind.UNDONE and dispute.h is None:
        raise Refused("This score is the detector's own, so there is nothing to undo.")
    if kind == Ruling.Kind.CORRECTED and dispute.h == h:
        raise Refused(f"This score is already corrected to {h:g}.")
    in_force = board.answers().filter(id=answer.id).values_list("h", flat=True)
    before = in_force.get()
    if dispute.h != h:
        Dispute.objects.filter(id=dispute.id).update(h=h)
        repack(answer)
    ruling = dispute.rulings.create(
        kind=kind, before=before, after=in_force.get(), reason=reason, by=admin
    )
    text = f"{ruling.summary} for an answer of {run.agent} on {board}"
    log(admin, f"{text}.")
    if run.agent.owner and not board.hidden:
        notices.tell(run.agent.owner, text, _page(answer))
    return ruling


def _text(typed: str, what: str) -> str:
    if not (text := typed.strip()):
        raise Refused(f"Give {what}.")
    if len(text) > LONGEST_TEXT or "\0" in text:
        raise Refused(f"Give {what} as plain text of at most {LONGEST_TEXT:,} characters.")
    return text


def _page(answer: Answer) -> str:
    return reverse("answer", args=[answer.id])
