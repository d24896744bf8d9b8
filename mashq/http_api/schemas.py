"""What the API gives out. A field that is not named here cannot leak."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Any, TypeAlias, get_type_hints

from ninja import Field, Schema
from pydantic import BaseModel, create_model

from leaderboard.standings.detector import DetectorFacts
from leaderboard.standings.query import Prices, System
from leaderboard.standings.table import Row
from matches.scoring import Cost
from roster.models import Agent

_ROW: dict[str, Any] = {name: (kind, ...) for name, kind in get_type_hints(Row).items()}
_OPENSKILL: dict[str, Any] = dict.fromkeys(["mu", "sigma"], (float | None, None))
_OF_AGENT = """agent agent_id version model strategy metered verified retired estimated tasks
    completion_rate mean_h h_low h_high answer_rate calls tokens reviews seconds p95_seconds usd
    unsupported_rate words copied bluff_rate dodge_rate corrections"""

if TYPE_CHECKING:
    Standing: TypeAlias = Schema
    Profile: TypeAlias = Schema
else:
    Standing = create_model("Standing", __base__=Schema, **_ROW | _OPENSKILL)
    Profile = create_model("Profile", __base__=Schema, **{k: _ROW[k] for k in _OF_AGENT.split()})


class DetectorVersion(Schema, populate_by_name=True):
    id: int
    name: str
    version: str
    judge: str | None = Field(None, alias="judge.model")


class DescribedProfile(Profile):
    organisation: str
    link: str
    description: str
    settings: dict[str, Any]


class Board(Schema):
    slug: str
    kind: str
    task_set: str = Field(alias="task_set.slug")
    public_tasks: bool = Field(alias="task_set.public")
    detector: str
    detector_version: str
    versions: list[DetectorVersion] = Field(description="All whose scores it holds.")
    tasks_per_match: int
    review_budget: int
    vision: str
    players_per_match: int
    alpha: float
    beta: float
    cost: Cost
    imported: bool
    closed: bool
    hidden: bool
    created: datetime


class Correction(Schema):
    at: datetime
    what: str


class Standings(Schema):
    board: str
    alpha: float
    beta: float
    cost: Cost
    detector: DetectorFacts = Field(description="Its `accuracy` is null if it was not measured.")
    system: System
    prices: Prices
    priced: list[date] | None = Field(description="The first and last day of its prices.")
    as_of: int | None
    corrections: list[Correction] = Field(description="Made since the end of `as_of`.")
    standings: list[Standing]


class Point(Schema):
    agent: str
    agent_id: int
    rank: int | None
    cost: float
    mean_h: float
    h_low: float | None
    h_high: float | None
    frontier: bool


class CostQuality(Schema):
    axis: str = Field(description="What `cost` measures.")
    points: list[Point]


class Lead(Schema):
    low: float
    high: float | None = Field(description="Null for the last, which has no end.")
    agent_ids: list[int]


class Curve(Schema):
    agent: str
    agent_id: int
    elo: list[float]
    rank: list[int] | None


class Sensitivity(Schema):
    ratios: list[float] = Field(description="Values of β/α. A curve has one figure for each.")
    curves: list[Curve]
    leads: list[Lead]


class Tournament(Schema):
    id: int
    name: str
    board: str = Field(alias="board.slug")
    state: str
    starts: datetime
    deadline: datetime
    finished: datetime | None


# Not a `Schema`, whose lookups would be most of the time for hundreds of entrants.
class Entrant(BaseModel, from_attributes=True):
    id: int
    name: str
    version: int


class TournamentDetail(Tournament):
    entrants: list[Entrant]
    round_ids: list[int]
    catch_up: bool = Field(description="Whether some of its rounds are those of earlier ones.")
    outcome: str = Field(description="If it could stop early, whether its places were settled.")

    @staticmethod
    def resolve_entrants(tournament: Any) -> list[Any]:
        agents = Agent.objects.filter(jobs__tournament=tournament).order_by("id")
        return list(agents.values(*Entrant.model_fields))

    @staticmethod
    def resolve_round_ids(tournament: Any) -> list[int]:
        return list(tournament.rounds.order_by("id").values_list("id", flat=True))


class Side(Schema):
    run_id: int
    agent_id: int
    agent: str
    q: float | None = Field(description="Null, like `p`, if the cost is in dollars and unknown.")
    h: float
    p: float | None
    forfeit: bool


class ListedMatch(Schema):
    id: str = Field(description="The ids of its runs, joined by hyphens.")
    round_id: int
    round_name: str
    own: Side = Field(description="The agent asked for or, without one, the best side.")
    rivals: list[Side]
    result: str = Field(description="`win`, `draw` or `loss`, for `own`.")

    @staticmethod
    def resolve_id(match: Any) -> str:
        return "-".join(map(str, match.run_ids))


class SideScore(Side):
    winner: bool
    valid: int = Field(description="How many of its answers are valid.")
    calls: float | None = Field(description="As charged over all tasks, like the next three.")
    tokens: float | None
    reviews: float
    seconds: float | None
    usd: float | None


class Match(Schema):
    board: str
    round_id: int
    rated: bool
    alpha: float
    beta: float
    cost: Cost
    sides: list[SideScore]


class Answer(Schema):
    id: int
    run_id: int
    agent_id: int
    text: str
    valid: bool
    reason: str
    abstained: bool
    miscited_chunks: list[int]
    h: float | None = Field(description="Null where a judge gave no marks.")
    corrected: bool = Field(description="Whether `h` is that of a ruling, and not `detector_h`.")
    detector_h: float | None
    calls: float | None
    tokens: float | None
    reviews: float
    seconds: float | None
    usd: float | None


class AnsweredTask(Schema):
    task: str
    passage: str
    chunks: list[str]
    question: str
    unanswerable: bool
    answers: list[Answer]
