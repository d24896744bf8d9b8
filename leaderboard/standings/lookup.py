"""Finds a board or an agent by the name that a person has typed."""

from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Board, Purpose
from roster.errors import Refused
from roster.models import Agent

NAMES_LISTED = 30


def board_named(slug: str) -> Board:
    """Return any board, hidden or not. A page uses `access.boards_for` instead."""
    board = Board.objects.filter(slug=slug).first()
    if board is None:
        rated = Board.objects.filter(purpose=Purpose.RATED).order_by("slug")
        known = ", ".join(rated.values_list("slug", flat=True))
        raise Refused(f"There is no board {slug!r}. Boards: {known or 'none yet'}.")
    return board


def agent_named(snapshot: BoardSnapshot, name: str) -> int:
    """Return the id of the agent that the standings call so. A bare name is its latest version."""
    shown: dict[str, int] = {p["agent"]: p["agent_id"] for p in snapshot.profiles}
    played = Agent.objects.filter(id__in=snapshot.index).order_by("version")
    if found := played.filter(name=name).last():
        # An edited agent that has not finished a run must not pass on its forerunner's results.
        if Agent.objects.filter(scope=found.scope, name=name, version__gt=found.version).exists():
            raise Refused(f"The latest version of {name} has not finished a run on this board.")
        return found.id
    if name in shown:
        return shown[name]
    if name.endswith(" (v1)") and (found := played.filter(name=name[:-5], version=1).last()):
        return found.id
    known = ", ".join([*shown][:NAMES_LISTED]) + ", …" * (len(shown) > NAMES_LISTED)
    raise Refused(f"No agent {name[:100]!r} has played here. Agents: {known or 'none yet'}.")


def version_before(snapshot: BoardSnapshot, agent_id: int) -> int:
    agent = Agent.objects.get(id=agent_id)
    earlier = Agent.objects.filter(
        id__in=snapshot.index, name=agent.name, version__lt=agent.version
    )
    if found := earlier.order_by("version").last():
        return found.id
    raise Refused(f"{agent} has no earlier version on this board. Name another agent.")
