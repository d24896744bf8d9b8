"""What an experiment finds under one setting. The fields are the columns of its CSV files."""

from dataclasses import dataclass

from leaderboard.ratings.paired import PairedTest


@dataclass(frozen=True, slots=True)
class AgentRow:
    """One agent's results. Spreads are standard deviations over trials, and costs are per task."""

    agent: str
    trials: int
    mean_q: float
    sd_q: float | None
    mean_h: float
    sd_h: float | None
    win_share: float
    answer_rate: float
    forfeit_rate: float
    calls: float
    tokens: float
    reviews: float
    seconds: float
    usd: float | None
    estimated: bool


@dataclass(frozen=True, slots=True)
class PairRow:
    """Every gap is the agent's figure less the rival's."""

    agent: str
    rival: str
    wins: int
    draws: int
    losses: int
    distinct_tasks: int
    h_gap: PairedTest
    q_gap: PairedTest
    p_gap: float
    reverses_at_beta: float | None
    """Where their mean Q-Scores are equal, if the same play is scored at another β."""
    ahead_below: str
    ahead_above: str
    """Who leads by mean Q. Without a reversal both name one agent, or nobody in a tie."""


@dataclass(frozen=True, slots=True)
class ChangeRow:
    """An agent's figures under one setting, less those under the baseline, on the same tasks."""

    agent: str
    distinct_tasks: int
    h_change: PairedTest
    calls_change: float
    tokens_change: float
    reviews_change: float
    seconds_change: float
    usd_change: float | None
