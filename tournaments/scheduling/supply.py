"""Which boards are running out of fresh tasks."""

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from matches.models import Board, Purpose, Run
from roster.models import RECORDED
from tournaments.models import Tournament

TOURNAMENTS_AHEAD = 2


def with_supply(boards: QuerySet[Board]) -> QuerySet[Board]:
    """Mark each open board as `running_out` if it cannot play its last tournament twice more."""
    played = Tournament.objects.filter(board=OuterRef("id"), catch_up=False, purpose=Purpose.RATED)
    sizes = played.annotate(size=Count("rounds")).filter(size__gt=0).order_by("-id")
    rounds = Coalesce(Subquery(sizes.values("size")[:1]), 1)
    short = Q(tasks_left__lt=TOURNAMENTS_AHEAD * rounds * F("tasks_per_match"))
    # A board of recorded answers alone has used every task that it came with, and needs no more.
    runs = Run.objects.filter(round__board=OuterRef("id"), rated=True)
    short &= ~Exists(runs) | Exists(runs.exclude(agent__strategy=RECORDED))
    return boards.annotate(
        running_out=short & Q(closed=False, imported=False, purpose=Purpose.RATED)
    )


def running_out() -> QuerySet[Board]:
    return with_supply(Board.objects.all()).filter(Q(running_out=True))
