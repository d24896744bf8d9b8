"""Whether an agent is worse than a baseline, and which of its answers made it so."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from leaderboard.access import why_withheld
from leaderboard.analysis.answers import ScoredAnswer, scored_answers
from leaderboard.analysis.compare import Comparison, compare
from leaderboard.analysis.match import counted_tasks, task_address
from leaderboard.ratings.certainty import Certainty
from leaderboard.ratings.gate import is_worse, power
from leaderboard.ratings.noise import MIN_TASKS
from leaderboard.ratings.paired import paired_test
from leaderboard.standings import cache
from leaderboard.standings.lookup import agent_named, version_before
from leaderboard.standings.query import StandingsQuery
from matches import scoring
from matches.models import Board, Task
from matches.scoring import DRAW, Cost
from roster.errors import Refused

DROP = 0.05
"""The drop that a sample is expected to show, as a share of α, unless another is stated."""
CAUSES = 5


@dataclass(frozen=True)
class Cause:
    """A task on which the agent lost most. The texts are None where they are not shown."""

    round: str
    number: int  # of the task in its round
    address: str  # of the answers, on the site
    gap: float  # in Q
    h: float
    against_h: float
    task: str | None = None
    question: str | None = None
    answer: str | None = None
    against_answer: str | None = None
    reason: str | None = None  # why the agent's answer is invalid
    unsupported: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Gate:
    """Every gap is the agent's mean less the baseline's, over the tasks that both finished."""

    board: str
    agent: str
    against: str
    alpha: float
    beta: float
    cost: Cost
    worse: bool  # beyond the chance of the draw, so that the gate fails
    tasks: int
    gap: float  # in Q
    low: float | None  # its 95% interval and its p are None with under four tasks
    high: float | None
    p_value: float | None
    certainty: Certainty | None  # which weighs the detector's error too
    h_gap: float
    h_low: float | None
    h_high: float | None
    p_gap: float
    drop: float  # in Q, which the sample should be able to show
    too_small: bool  # to show that drop
    least_drop: float | None
    tasks_needed: int
    findings: tuple[str, ...]  # all this in sentences, the verdict first
    detector: str
    causes: tuple[Cause, ...]


def gate_by_name(
    board: Board, query: StandingsQuery, agent: str, against: str, drop: float | None, admin: bool
) -> Gate:
    """Compare two named agents. Against its own name, an agent meets its version before."""
    snapshot = cache.snapshot(board, query.cost)
    own, rival = agent_named(snapshot, agent), agent_named(snapshot, against)
    made = compare(board, query, own, [version_before(snapshot, own) if rival == own else rival])
    if not made:
        priced = " at a known price" * (query.cost_on(board) == "usd")
        raise Refused(f"{agent} and {against} have not finished the same round{priced}.")
    return gate(board, query, made[0], drop, admin=admin)


def gate(
    board: Board,
    query: StandingsQuery,
    made: Comparison,
    drop: float | None,
    *,
    admin: bool = False,
) -> Gate:
    """Judge a comparison by itself, with no correction for others that are shown beside it."""
    alpha, beta = query.weights.alpha, query.weights.beta
    drop = DROP * (alpha or beta) if drop is None else drop
    if not 0 < drop < math.inf:
        raise Refused(f"drop must be a number above 0, such as 0.05, not {drop}")
    snapshot, gaps = cache.snapshot(board, query.cost), made.tasks.q
    agent, against = (snapshot.profile(id_)["agent"] for id_ in (made.agent_id, made.rival_id))
    q = paired_test(gaps, error=made.q.detector_error)
    h = paired_test(made.tasks.h)
    worse, seen = is_worse(gaps, made.slower, beta), power(gaps, drop, alpha)
    too_small = len(gaps) < seen.tasks_needed

    if len(gaps) < MIN_TASKS:
        findings = [f"{agent} and {against} share too few tasks for a test."]
    elif worse:
        findings = [f"{agent} is worse than {against}, beyond the chance of the draw."]
        findings += ["The gap is within the detector's error."] * (q.certainty == "within-error")
    elif q.significant and q.mean < 0:
        findings = [f"{agent} is behind {against} only by seconds that an endpoint may drift by."]
    elif q.significant:
        findings = [f"{agent} is better than {against}, beyond the chance of the draw."]
    else:
        findings = [f"{agent} is not shown to be worse than {against}."]
    if too_small and not worse:
        least = f" It can show one of {seen.least_drop:.2g}." if seen.least_drop else ""
        findings.append(
            f"The sample is too small to see a drop of {drop:g} in Q, which takes about "
            f"{seen.tasks_needed:,} tasks.{least}"
        )
    elif not worse:
        findings.append(f"The sample is large enough to see a drop of {drop:g} in Q.")

    return Gate(
        board=board.slug,
        agent=agent,
        against=against,
        alpha=alpha,
        beta=beta,
        cost=query.cost_on(board),
        worse=worse,
        tasks=len(gaps),
        gap=q.mean,
        low=q.low,
        high=q.high,
        p_value=q.p_value,
        certainty=q.certainty,
        h_gap=h.mean,
        h_low=h.low,
        h_high=h.high,
        p_gap=made.p_gap,
        drop=drop,
        too_small=too_small,
        least_drop=seen.least_drop,
        tasks_needed=seen.tasks_needed,
        findings=tuple(findings),
        detector=snapshot.detector.summary,
        causes=_causes(board, made, gaps, admin),
    )


def _causes(
    board: Board, made: Comparison, gaps: NDArray[np.float64], admin: bool
) -> tuple[Cause, ...]:
    worst = [at for at in np.argsort(gaps, kind="stable")[:CAUSES].tolist() if gaps[at] < -DRAW]
    runs = board.runs().select_related("round").in_bulk(made.tasks.runs[worst].ravel().tolist())
    withdrawn = board.withdrawn_tasks()
    found, readable = [], []
    for at in worst:
        run_ids, place = made.tasks.runs[at].tolist(), int(made.tasks.places[at])
        round_ = runs[run_ids[0]].round
        round_.board = board
        position, task_id = counted_tasks(round_, withdrawn)[place]
        h, against_h = (scoring.unpack(runs[id_].measures)[position, scoring.H] for id_ in run_ids)
        address, gap = task_address(round_, run_ids, place, position), float(made.tasks.q[at])
        cause = Cause(round_.name, position + 1, address, gap, float(h), float(against_h))
        found.append((cause, run_ids, task_id))
        if not why_withheld(round_, admin=admin):
            readable.append(task_id)
    keys = dict(Task.objects.filter(id__in=readable).values_list("id", "key"))
    answers = scored_answers(board, run__in=list(runs), task__in=readable)
    texts = {(answer.run_id, answer.task): answer for answer in answers}
    return tuple(
        _with_texts(cause, *(texts.get((id_, keys.get(task_id, ""))) for id_ in run_ids))
        for cause, run_ids, task_id in found
    )


def _with_texts(cause: Cause, own: ScoredAnswer | None, rival: ScoredAnswer | None) -> Cause:
    if own is None or rival is None:
        return cause
    return replace(
        cause,
        task=own.task,
        question=own.question,
        answer=own.answer,
        against_answer=rival.answer,
        reason=own.reason,
        unsupported=own.unsupported,
    )
