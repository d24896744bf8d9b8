"""Drawing a board's sample of answers, and naming those who label it."""

import random
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from matches.models import Answer, Board, Purpose, Round
from matches.rounds import note_read
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Draw, Label, SampledAnswer
from tournaments.scheduling.controls import log
from tournaments.site import notices
from tournaments.site.administration import user_named

USUAL_SIZE = 100
LARGEST_DRAW = 2000
LARGEST_SEED = 2**31


def sample_of(board: Board) -> QuerySet[SampledAnswer]:
    """Return the sampled answers that still count, in the order in which they are labelled."""
    sample = SampledAnswer.objects.filter(draw__board=board, answer__run__rated=True)
    return sample.exclude(answer__task__in=board.withdrawn_tasks()).order_by("id")


def undrawn(board: Board) -> QuerySet[Any]:
    """Return the rated, valid answers that have a passage to be read against, less the sample."""
    answers = Answer.objects.scored(board.ranked_by_id).filter(
        run__round__board=board,
        run__round__purpose=Purpose.RATED,
        run__round__over=True,
        run__rated=True,
        valid=True,
        sampled=None,
    )
    return answers.exclude(text="").exclude(task__text="").exclude(task__in=board.withdrawn_tasks())


@transaction.atomic
def draw(board: Board, size: int, seed: int, actor: User | None) -> Draw:
    """Add up to `size` answers to the sample. The same seed and answers give the same draw."""
    if not 1 <= size <= LARGEST_DRAW:
        raise Refused(f"Draw from 1 to {LARGEST_DRAW:,} answers at a time, not {size:,}.")
    if not 0 <= seed <= LARGEST_SEED:
        raise Refused(f"The seed must be a whole number from 0 to {LARGEST_SEED}.")
    board = Board.objects.select_for_update().get(id=board.id)
    ids = sorted(undrawn(board).values_list("id", flat=True))
    if not ids:
        raise Refused(
            f"The board {board} has no answer left to draw. A sample takes valid answers of "
            f"rounds that are over, and needs their texts and passages."
        )
    chosen = random.Random(seed).sample(ids, min(size, len(ids)))
    texts = dict(Answer.objects.filter(id__in=chosen).values_list("id", "text"))
    made = board.draws.create(seed=seed, size=len(chosen), population=len(ids))
    SampledAnswer.objects.bulk_create(
        SampledAnswer(draw=made, answer_id=id_, key=_key(id_, texts[id_])) for id_ in chosen
    )
    for reviewer in User.objects.filter(reviewing__board=board):
        note_reader(board, reviewer)
    log(actor, f"Drew {made.size:,} of the answers of {board} for review, with the seed {seed}.")
    return made


def _key(answer_id: int, text: str) -> str:
    """A key starts with a letter, so that no spreadsheet takes it for a number."""
    return "a" + blake2b(f"{answer_id} {text}".encode(), digest_size=6).hexdigest()


@transaction.atomic
def discard(drawn: Draw, actor: User) -> None:
    """Take a draw back. One with labels stays, so that nobody can draw until the figure pleases."""
    if Label.objects.filter(sampled__draw=drawn).exists():
        raise Refused("Some answers of that draw are labelled, so it stays in the sample.")
    log(actor, f"Discarded the draw with the seed {drawn.seed} from the sample of {drawn.board}.")
    drawn.delete()


def may_review(board: Board, user: User) -> bool:
    """A named reviewer's access ends once an agent of theirs is entered on the board."""
    return user.is_staff or (board.reviewers.filter(user=user).exists() and not plays(board, user))


def plays(board: Board, user: User) -> bool:
    return Agent.objects.filter(owner=user, runs__round__board=board, runs__rated=True).exists()


def note_reader(board: Board, user: User) -> None:
    """Record that the user can read the sample, so that no server of theirs catches up on it."""
    note_read(user, Round.objects.filter(runs__answers__sampled__draw__board=board))


@transaction.atomic
def add_reviewer(board: Board, user: User, actor: User | None) -> None:
    if user.is_staff:
        raise Refused(f"{user} is an admin, and can already label.")
    board = Board.objects.select_for_update().get(id=board.id)
    if plays(board, user):
        raise Refused(f"{user} owns an agent on {board}, and would know its answers.")
    note_reader(board, user)
    if board.reviewers.get_or_create(user=user)[1]:
        log(actor, f"Named {user} a reviewer of {board}.")
        subject = f"You are asked to review answers of {board}"
        notices.tell(user, subject, reverse("label-next", args=[board.slug]))


@transaction.atomic
def remove_reviewer(board: Board, user: User, actor: User | None) -> None:
    """End a reviewer's access. The labels that they gave stay."""
    if not board.reviewers.filter(user=user).delete()[0]:
        raise Refused(f"{user} is not a reviewer of {board}.")
    log(actor, f"Removed {user} from the reviewers of {board}.")


@transaction.atomic
def change_reviewers(
    board: Board, added: Iterable[str], removed: Iterable[str], actor: User | None = None
) -> None:
    """Add and remove reviewers by their usernames: all of them, or none."""
    for name in added:
        add_reviewer(board, user_named(name), actor)
    for name in removed:
        remove_reviewer(board, user_named(name), actor)
