"""The matches of one setting as one detector scores them, and the figures that follow."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from leaderboard.experiments.rows import AgentRow, ChangeRow, PairRow
from leaderboard.experiments.trials import TrialRun, Trials
from leaderboard.ratings.certainty import error_in_q
from leaderboard.ratings.measuring import Played, measure, task_gaps
from leaderboard.ratings.paired import paired_test
from leaderboard.ratings.results import Ints, Pairs
from leaderboard.standings.detector import DetectorFacts
from matches import scoring
from matches.scoring import Floats, Weights
from tournaments.experiments.design import Condition, Design, Place


class ScoredSetting:
    """A setting's finished matches. An agent's number is its place in the experiment's file."""

    def __init__(
        self, design: Design, condition: Condition, facts: DetectorFacts, trials: Trials
    ) -> None:
        self.names = design.agents
        self.condition = condition
        self.facts, self.detector = facts, facts.name
        self.weights = Weights(design.alpha, condition.setting.beta)
        lineups: dict[int, list[list[int]]] = {}
        seated: dict[tuple[int, int, int], TrialRun] = {}
        for match in condition.matches:
            for trial in set.intersection(*(set(trials.get(place, ())) for place in match)):
                runs = {self.names.index(place.agent): trials[place][trial] for place in match}
                lineups.setdefault(trial, []).append([run.id for run in runs.values()])
                seated |= {(trial, agent, run.id): run for agent, run in runs.items()}
        self.matches = sum(map(len, lineups.values()))
        self._runs = [seated[seat] for seat in sorted(seated)]
        self._played = _played(sorted(seated), self._runs)
        self._results = measure(self._played, lineups, design.cost)
        pairs = self._results.pairs
        # Each side of each pair, first sides first: its row among the runs, and its agent.
        self._sides = np.concatenate([pairs.first, pairs.second])
        self._side_agents = self._played.agent[self._sides]
        self.present: list[int] = np.unique(self._side_agents).tolist()
        unpriced = np.isnan(self._results.runs.charged).any(axis=1)
        self.unpriced = [self.names[a] for a in np.unique(self._played.agent[unpriced])]

    @cached_property
    def agents(self) -> list[AgentRow]:
        """A row for each agent, the highest mean Q first."""
        return sorted(map(self._agent_row, self.present), key=lambda row: -row.mean_q)

    @cached_property
    def pairs(self) -> list[PairRow]:
        """A row for each pair that met, with tests Bonferroni-corrected for the number of rows."""
        first, second = self._side_agents.reshape(2, -1)
        met = {(a, b): (first == a) & (second == b) for a, b in combinations(self.present, 2)}
        found = {two: self._results.pairs.take(rows) for two, rows in met.items() if rows.any()}
        return [self._pair_row(*two, pairs, len(found)) for two, pairs in found.items()]

    @cached_property
    def repeats(self) -> tuple[int, int]:
        """How many tasks the trials drew in all, and how many different ones."""
        hands = dict(zip(self._played.round.tolist(), self._runs, strict=True)).values()
        drawn = [task for run in hands for task in run.tasks.tolist()]
        return len(drawn), len(set(drawn))

    def win_shares(self, weights: Weights) -> dict[int, float]:
        """Each agent's share of the points in its pairings, a draw being half a win."""
        first = self._results.outcomes(self._results.pairs, weights)
        points = np.concatenate([first, 1 - first])
        return {agent: float(points[self._side_agents == agent].mean()) for agent in self.present}

    def changes_from(self, baseline: "ScoredSetting") -> list[ChangeRow]:
        """A row for each agent that this setting made play again, Bonferroni-corrected."""
        both = [agent for agent in self.present if agent in baseline.present]
        replayed = [agent for agent in both if self._places(agent) != baseline._places(agent)]
        rows = (self._change_row(agent, baseline, len(replayed)) for agent in replayed)
        return [row for row in rows if row]

    def _agent_row(self, agent: int) -> AgentRow:
        runs, own = self._results.runs, self._side_agents == agent
        rows = self._sides[own]
        h, p = self._results.h[rows], self._results.pairs.p.T.ravel()[own]
        trial_h = _means_by(runs.round[rows], h)
        trial_q = _means_by(runs.round[rows], scoring.q_score(h, p, self.weights))
        _, valid, calls, tokens, reviews, seconds, usd = (
            runs.sums[rows].sum(axis=0) / runs.tasks[rows].sum()
        ).tolist()
        return AgentRow(
            self.names[agent],
            len(trial_q),
            *_mean_and_spread(trial_q),
            *_mean_and_spread(trial_h),
            win_share=self.win_shares(self.weights)[agent],
            answer_rate=valid,
            forfeit_rate=float(runs.forfeit[rows].mean()),
            calls=calls,
            tokens=tokens,
            reviews=reviews,
            seconds=seconds,
            usd=scoring.known(usd),
            estimated=bool(runs.estimated[rows].any()),
        )

    def _pair_row(self, earlier: int, later: int, pairs: Pairs, shown: int) -> PairRow:
        """The row is the later agent's view of the pair, since a file names its baselines first."""
        agent, rival = self.names[later], self.names[earlier]
        halves = (2 * self._results.outcomes(pairs, self.weights)).astype(int)
        wins, draws, losses = np.bincount(halves, minlength=3).tolist()
        rows, positions, gaps = task_gaps(self._results, pairs)
        tasks = np.array([self._runs[r].tasks[at] for r, at in zip(rows, positions, strict=True)])
        h, p = (by_task(tasks, -each) for each in gaps)
        h_gap, p_gap = (float(gaps.mean().round(12)) + 0.0 for gaps in (h, p))
        ratio = scoring.break_even(h_gap, p_gap) if self.weights.alpha else None
        earned = self.weights.alpha * h_gap
        q_error = error_in_q(self.facts.error, self.weights.alpha)
        ahead = {1: agent, 0: "", -1: rival}
        return PairRow(
            agent,
            rival,
            wins,
            draws,
            losses,
            distinct_tasks=len(h),
            h_gap=paired_test(h, shown, self.facts.error),
            q_gap=paired_test(scoring.q_score(h, p, self.weights), shown, q_error),
            p_gap=p_gap,
            reverses_at_beta=ratio and ratio * self.weights.alpha,
            ahead_below=ahead[np.sign(earned or -p_gap)],
            ahead_above=ahead[np.sign(-p_gap or earned)],
        )

    def _places(self, agent: int) -> set[Place]:
        places = (place for match in self.condition.matches for place in match)
        return {place for place in places if place.agent == self.names[agent]}

    def _by_trial(self, agent: int) -> dict[int, list[TrialRun]]:
        found: dict[int, list[TrialRun]] = {}
        for row in self._sides[self._side_agents == agent].tolist():
            found.setdefault(int(self._played.round[row]), []).append(self._runs[row])
        return found

    def _change_row(self, agent: int, baseline: "ScoredSetting", shown: int) -> ChangeRow | None:
        after, before = self._by_trial(agent), baseline._by_trial(agent)
        if not (trials := sorted(after.keys() & before.keys())):
            return None
        gaps = np.concatenate([_mean_run(after[t]) - _mean_run(before[t]) for t in trials])
        h = by_task(np.concatenate([after[t][0].tasks for t in trials]), gaps[:, scoring.H])
        _, _, calls, tokens, reviews, seconds, usd = gaps.mean(axis=0).tolist()
        test = paired_test(h, shown, self.facts.error)
        return ChangeRow(
            self.names[agent], len(h), test, calls, tokens, reviews, seconds, scoring.known(usd)
        )


def by_task(tasks: Ints, gaps: Floats) -> Floats:
    """One value for each distinct task, so that a repeat is not taken for new evidence.

    Their mean is that of `gaps`, and their standard error is its error clustered by task.
    If every task comes equally often, each value is that task's mean.
    """
    pulls = np.bincount(np.unique(tasks, return_inverse=True)[1], gaps - gaps.mean())
    return np.asarray(gaps.mean() + pulls * len(pulls) / len(gaps))


def _played(seats: Sequence[tuple[int, int, int]], runs: Sequence[TrialRun]) -> Played:
    trial, agent, run_id = np.array(seats, int).reshape(-1, 3).T
    sizes = np.array([len(run.tasks) for run in runs], int)
    estimated = np.array([run.estimated for run in runs], bool)
    measures = np.concatenate([scoring.unpack(b""), *(run.measures for run in runs)])
    return Played(run_id, trial, agent, sizes, estimated, measures)


def _mean_run(runs: Sequence[TrialRun]) -> Floats:
    return np.asarray(np.mean([run.measures for run in runs], axis=0))


def _means_by(keys: Ints, values: Floats) -> Floats:
    group = np.unique(keys, return_inverse=True)[1]
    return np.asarray(np.bincount(group, values) / np.bincount(group))


def _mean_and_spread(values: Floats) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else None
