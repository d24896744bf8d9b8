"""A board's table at one setting of the weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from django.utils import timezone

from leaderboard.ratings import elo
from leaderboard.ratings.certainty import Certainty, certainty, error_in_q
from leaderboard.ratings.eligibility import Field
from leaderboard.ratings.online import Skills
from leaderboard.ratings.pairings import BY_QUALITY
from leaderboard.ratings.results import Bools, Ints
from leaderboard.standings import cache, past, pricing, skill
from leaderboard.standings.detector import DetectorFacts
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.snapshot import BoardSnapshot
from matches import scoring
from matches.models import Board
from matches.scoring import Cost, Floats
from roster.errors import Refused
from tournaments.models import Tournament

NO_PRICES = (
    "No two agents with known prices have met, so there are no standings in dollars. State "
    "their input_price and output_price and play the file again, which calls nobody."
)


@dataclass(frozen=True)
class Row:
    """One agent's line. None means unknown: no match yet, no finished run, or no price."""

    agent: str  # unique on the board
    group: int  # from 1, largest first; only agents of one group can be compared
    rank: int | None
    rank_best: int | None
    rank_worst: int | None
    certainty: Certainty | None  # of its place, against every other ranked agent of its group
    provisional: bool  # stays true when the query ranks the agent anyway
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    mu: float | None  # these two only in an OpenSkill table
    sigma: float | None
    wins: int  # a match of three or more counts once for each rival
    draws: int
    losses: int
    mean_q: float | None
    mean_p: float | None
    mean_h: float | None  # evened out for the rounds that it did not play
    h_low: float | None
    h_high: float | None
    answer_rate: float | None
    unsupported_rate: float | None  # of valid answers, the share with an unsupported statement
    words: float | None  # these two are means over valid answers
    copied: float | None
    bluff_rate: float | None  # of unanswerable questions, the share that it answered
    dodge_rate: float | None  # of other questions, the share on which it abstained
    calls: float | None  # these five are means per task
    tokens: float | None
    reviews: float | None
    seconds: float | None
    usd: float | None
    p95_seconds: float | None
    places_gained: int | None  # against the ranking at β = 0
    completion_rate: float
    tasks: int
    corrections: int  # its answers whose H is that of an admin's ruling
    reason: str  # why it is provisional
    agent_id: int
    version: int
    model: str
    strategy: str
    metered: bool
    verified: bool
    estimated: bool
    retired: bool


@dataclass(frozen=True, slots=True)
class Standings:
    board: str
    query: StandingsQuery
    cost: Cost
    detector: DetectorFacts
    rows: tuple[Row, ...]  # group by group, best first, with unranked agents after the ranked
    # False while OpenSkill is still being worked out. The rows are then those of Elo.
    ready: bool = True
    # The first and last day of the prices behind its dollars, if they are known.
    priced: pricing.Dates | None = None
    as_of: int | None = None  # the id of the tournament at whose end it stands
    corrections: Sequence[past.Correction] = ()  # made since then

    @property
    def columns(self) -> list[str]:
        return [each.name for each in fields(Row) if each.name not in self._unused]

    @property
    def _unused(self) -> tuple[str, ...]:
        return () if self.query.system == "openskill" else ("mu", "sigma")

    @property
    def all_forfeit(self) -> bool:
        """Whether agents are ranked, but none has the half of valid answers that a match needs."""
        rates = [row.answer_rate or 0 for row in self.rows if row.rank]
        return bool(rates) and max(rates) < 0.5

    @property
    def lacks_prices(self) -> bool:
        """Whether it has no matches because it is in dollars, and agents have no price."""
        unpriced = any(row.usd is None and row.tasks for row in self.rows)
        return self.cost == "usd" and unpriced and all(row.elo is None for row in self.rows)

    def records(self) -> list[dict[str, Any]]:
        rows = [vars(row).copy() for row in self.rows]
        for name in self._unused:
            for row in rows:
                del row[name]
        return rows

    def as_json(self) -> dict[str, Any]:
        return {
            "board": self.board,
            "alpha": self.query.weights.alpha,
            "beta": self.query.weights.beta,
            "cost": self.cost,
            "detector": asdict(self.detector),
            "system": self.query.system,
            "prices": self.query.prices,
            "priced": self.priced and [day.isoformat() for day in self.priced],
            "as_of": self.as_of,
            "corrections": [{"at": c.at.isoformat(), "what": c.what} for c in self.corrections],
            "standings": self.records(),
        }


def standings(
    board: Board, query: StandingsQuery, *, wait: float | None = 0, as_of: Tournament | None = None
) -> Standings:
    """The table as of now, or of the end of a tournament that `past.milestone` gave.

    On a large board OpenSkill is worked out in the background: `wait` is how many seconds to
    give it, or None for as long as it takes.
    """
    if as_of and query.prices != "stored":
        raise Refused("prices must be stored for the standings of the past")
    snapshot = (
        past.snapshot(board, as_of, query.cost) if as_of else cache.snapshot(board, query.cost)
    )
    skills = None
    if query.system == "openskill":
        field_ = snapshot.field(query.unverified, query.retired)
        skills = skill.skills(snapshot, field_, [query.weights, BY_QUALITY], wait)
    rows, ready = _remembered_rows(snapshot, query, skills), query.system == "elo" or bool(skills)
    table = Standings(board.slug, query, snapshot.results.cost, snapshot.detector, rows, ready)
    if as_of:
        return replace(table, as_of=as_of.id, corrections=past.corrections(snapshot, as_of))
    if query.prices == "stored":
        return replace(table, priced=pricing.stored_dates(snapshot))
    dollars, today = pricing.todays_dollars(snapshot), timezone.now().date()
    rows = tuple(replace(row, usd=dollars.get(row.agent_id)) for row in rows)
    return replace(table, rows=rows, priced=(today, today))


def _remembered_rows(
    snapshot: BoardSnapshot, query: StandingsQuery, skills: list[Skills] | None
) -> tuple[Row, ...]:
    key = (query.weights, query.unverified, query.retired, bool(skills))
    return snapshot.recent.get(key, lambda: _rows(snapshot, query, skills))


def _rows(
    snapshot: BoardSnapshot, query: StandingsQuery, skills: list[Skills] | None
) -> tuple[Row, ...]:
    field_ = snapshot.field(query.unverified, query.retired)
    with snapshot.fitting:
        rating = elo.rate(snapshot.noise, field_, query.weights)
    if skills:
        now, static = skills
        order, static_order = now.mu[-1], static.mu[-1]
        best, worst = now.rank_range(field_)
        sigma = now.sigma[-1]
    else:
        order, static_order = rating.elo, _static_order(snapshot, field_)
        best, worst = rating.rank_best, rating.rank_worst
        sigma = np.full_like(order, np.nan)
    rank = field_.ranks(order)
    mean_p = snapshot.mean_p(field_)
    mean_q = scoring.q_score(snapshot.column("mean_h", float), mean_p, query.weights)
    # OpenSkill's own ranges are too narrow to call a place settled.
    settled = (rating.rank_best == rank) & (rating.rank_worst == rank)
    error = error_in_q(snapshot.detector.error, query.weights.alpha)
    margins = _margins(field_, rank, mean_q, snapshot.column("answer_rate", float), settled)
    places = [certainty(*place, error) for place in zip(settled, margins, strict=True)]
    columns = {
        "rank": _known(rank, field_.ranked),
        "rank_best": _known(best, field_.ranked),
        "rank_worst": _known(worst, field_.ranked),
        "certainty": _known(np.array(places), field_.ranked),
        "places_gained": _known(field_.ranks(static_order) - rank, field_.ranked),
        "elo": _known(rating.elo, field_.rated),
        "elo_low": _known(rating.low, field_.rated),
        "elo_high": _known(rating.high, field_.rated),
        "mu": _known(order, field_.rated & bool(skills)),
        "sigma": _known(sigma, field_.rated & bool(skills)),
        "mean_q": _known(mean_q, field_.rated),
        "mean_p": _known(mean_p, field_.rated),
        "wins": rating.wins.tolist(),
        "draws": rating.draws.tolist(),
        "losses": rating.losses.tolist(),
        "group": field_.group.tolist(),
        "reason": field_.reasons,
        "provisional": [bool(reason) for reason in field_.reasons],
    }
    keys = (snapshot.alphabetical, -mean_q.round(12), -order, ~field_.ranked, field_.group)
    best_first = np.lexsort(keys)
    return tuple(
        Row(**snapshot.profiles[i], **{name: column[i] for name, column in columns.items()})
        for i in best_first[field_.listed[best_first]].tolist()
    )


def _margins(field_: Field, rank: Ints, q: Floats, answer_rate: Floats, wanted: Bools) -> Floats:
    """For the `wanted` agents, the least gap in Q that supports a place beside any other.

    An agent that fails most tasks is behind whatever the detector says.
    """
    margins, rows = np.zeros(len(q)), np.flatnonzero(wanted)
    ahead, failing = np.sign(rank - rank[rows, None]), answer_rate < 0.5
    counted = field_.peers[rows] & (ahead != 0) & ~np.where(ahead > 0, failing, failing[rows, None])
    margins[rows] = (ahead * (q[rows, None] - q)).min(axis=1, where=counted, initial=np.inf)
    return margins


def _static_order(snapshot: BoardSnapshot, field_: Field) -> Floats:
    def find() -> Floats:
        return elo.order(field_, elo.points_at(snapshot.pairings, field_, BY_QUALITY))

    return snapshot.kept.get(("static", field_), find)


def _known(values: np.ndarray, known: np.ndarray) -> list[Any]:
    return [value if ok else None for value, ok in zip(values.tolist(), known, strict=True)]
