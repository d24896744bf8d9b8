"""What the routes share: ids, pages, errors, tokens and the reading of a setting."""

from typing import Annotated, Any

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Field, Path, Schema
from ninja.errors import HttpError
from ninja.pagination import LimitOffsetPagination
from ninja.security import HttpBearer

from leaderboard.access import boards_for
from leaderboard.analysis.detectors import with_scores
from leaderboard.standings.query import StandingsQuery
from matches.models import Board
from tournaments.web import tokens

LARGEST_ID = 2**53
PathId = Annotated[int, Path(ge=1, le=LARGEST_ID)]


class Problem(Schema):
    detail: str


def replies(schema: Any, status: int = 200) -> dict[Any, Any]:
    return {status: schema, frozenset({400, 401, 403, 404, 429}): Problem}


class Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1000)
        offset: int = Field(0, ge=0, le=LARGEST_ID)


class WeightsParams(Schema):
    """The fields are text, because `StandingsQuery` reads them for pages and commands too."""

    alpha: str = Field("", description="The weight of factuality. By default, the board's.")
    beta: str = Field("", description="The price of compute. By default, the board's.")
    cost: str = Field(
        "", description="What P is made of: `mashq` or `usd`. By default, the board's."
    )

    def query(self, board: Board) -> StandingsQuery:
        return StandingsQuery.from_params(board, vars(self))


class FieldParams(WeightsParams):
    unverified: str = Field("false", description="`true` ranks provisional agents too.")
    retired: str = Field("false", description="`true` lists retired agents too.")
    scores: str = Field("", description="The id or name of one of the board's `versions`.")
    prices: str = Field("stored", description="`stored` or `today`, for dollars.")


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return tokens.owner_of(token)


def caller(request: HttpRequest) -> User:
    """The owner of the token, in a route behind `Bearer`."""
    user: User = request.auth  # type: ignore[attr-defined]
    return user


def find_board(request: HttpRequest, slug: str) -> Board:
    if slug.isprintable() and (board := boards_for(request).filter(slug=slug).first()):
        return with_scores(board, request.GET.get("scores", "") if request.method == "GET" else "")
    raise HttpError(404, f"There is no board {slug[:60]!r}.")
