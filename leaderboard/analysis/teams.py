"""What a team did on a board, from the account that it gave of each answer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from leaderboard.standings.memo import Memo
from matches import scoring
from matches.models import Board, Step
from matches.referee.steps import Noted
from roster.calibration import calibration_error
from roster.models import Agent
from roster.strategies.compete.aggregator import ACCOUNT_KEY, Account, MemberCost

MOST_TASKS = 5000
_summaries = Memo(32)


@dataclass(frozen=True, slots=True)
class TeamTask:
    """One task."""

    run_id: int
    position: int
    task_id: int
    h: float
    seconds: float
    account: Account


@dataclass(frozen=True, slots=True)
class Slice:
    """Some of a team's tasks. Costs are per task."""

    name: str
    tasks: int
    share: float
    h: float
    calls: float
    tokens: float
    usd: float | None

    @property
    def h_per_dollar(self) -> float | None:
        return self.h / self.usd if self.usd else None


@dataclass(frozen=True, slots=True)
class MemberUse:
    name: str
    calls: int
    share: float
    failures: int
    usd: float | None
    """Its dollars for each task that the team answered."""


@dataclass(frozen=True, slots=True)
class Summary:
    whole: Slice
    domains: list[Slice]
    modes: list[Slice]
    members: list[MemberUse]
    escalation_rate: float
    calibration_error: float
    median_seconds: float
    p95_seconds: float
    flagged: list[TeamTask]
    """The answers on which specialists disagreed, the latest first."""

    @property
    def flag_rate(self) -> float:
        return len(self.flagged) / self.whole.tasks


def summary(board: Board, team: Agent) -> Summary | None:
    """A summary of the team's latest `MOST_TASKS` or so rated tasks, or None if it has none."""
    return _summaries.get(
        (board.stamp, board.ranked_by_id, team.id), lambda: _summarise(_work(board, team), team)
    )


def _work(board: Board, team: Agent) -> list[TeamTask]:
    finished = board.runs().filter(agent=team, rated=True)
    latest = finished.order_by("-id")[: max(MOST_TASKS // board.tasks_per_match, 1)]
    rows = latest.values_list("id", "round__task_ids", "measures")
    runs = {id_: (task_ids, scoring.unpack(measures)) for id_, task_ids, measures in rows}
    notes = Step.objects.filter(
        run__in=list(runs), kind=Noted.kind, data__details__has_key=ACCOUNT_KEY
    )
    withdrawn, work = board.withdrawn_tasks(), []
    for run_id, at, data in notes.order_by("-run", "position").values_list(
        "run", "position", "data"
    ):
        task_ids, measures = runs[run_id]
        h, seconds = measures[at, [scoring.H, scoring.SECONDS]].tolist()
        if task_ids[at] not in withdrawn and not np.isnan(h):
            work.append(TeamTask(run_id, at, task_ids[at], h, seconds, Account(**data["details"])))
    return work


def _summarise(work: Sequence[TeamTask], team: Agent) -> Summary | None:
    if not work:
        return None
    median, p95 = np.percentile([each.seconds for each in work], [50, 95]).tolist()
    confidences = [each.account.confidence for each in work]
    return Summary(
        whole=_slice("All", work, len(work)),
        domains=_slices(work, lambda account: account.domain),
        modes=_slices(work, lambda account: account.mode),
        members=[_use(name, n, work) for n, name in enumerate(_members(team))],
        escalation_rate=fmean(each.account.escalated for each in work),
        calibration_error=calibration_error(confidences, [each.h for each in work]),
        median_seconds=median,
        p95_seconds=p95,
        flagged=[each for each in work if each.account.disagreement],
    )


def _members(team: Agent) -> list[str]:
    """An endpoint's address is not public, so one without a model's name has none."""
    return [endpoint.model or "Not named" for endpoint in team.team]


def _slices(work: Sequence[TeamTask], key: Callable[[Account], str]) -> list[Slice]:
    groups = defaultdict(list)
    for each in work:
        groups[key(each.account)].append(each)
    return [_slice(name, group, len(work)) for name, group in sorted(groups.items())]


def _slice(name: str, work: Sequence[TeamTask], of: int) -> Slice:
    costs, tasks = [cost for each in work for cost in each.account.costs], len(work)
    calls, tokens = sum(cost.calls for cost in costs), sum(cost.tokens for cost in costs)
    h = fmean(each.h for each in work)
    return Slice(name, tasks, tasks / of, h, calls / tasks, tokens / tasks, _usd(costs, tasks))


def _use(name: str, member: int, work: Sequence[TeamTask]) -> MemberUse:
    costs = [each.account.costs[member] for each in work]
    calls, failures = sum(cost.calls for cost in costs), sum(cost.failures for cost in costs)
    everyone = sum(cost.calls for each in work for cost in each.account.costs)
    return MemberUse(name, calls, calls / max(everyone, 1), failures, _usd(costs, len(work)))


def _usd(costs: Sequence[MemberCost], tasks: int) -> float | None:
    known = [cost.usd for cost in costs if cost.usd is not None]
    return sum(known) / tasks if len(known) == len(costs) else None
