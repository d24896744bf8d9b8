"""All of an experiment's results, worked out when first asked for and kept until they change."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from functools import cached_property

from leaderboard.experiments.rows import AgentRow, ChangeRow, PairRow
from leaderboard.experiments.scored_setting import ScoredSetting
from leaderboard.experiments.trials import load_trials
from leaderboard.export.formats import csv_lines
from leaderboard.ratings.paired import PairedTest
from leaderboard.standings.detector import DetectorFacts
from leaderboard.standings.memo import Memo
from matches.models import Board
from tournaments.experiments.design import Design, Setting
from tournaments.models import Experiment

TABLES = {"agents": AgentRow, "pairs": PairRow, "changes": ChangeRow}
_SETTING_COLUMNS = {name: f"setting_{name}" for name in Setting.model_fields}
_recent = Memo(4)


@dataclass(frozen=True)
class Findings:
    """One setting's scored by one detector, beside that of the first setting of its task kind."""

    scored: ScoredSetting
    baseline: ScoredSetting

    @property
    def agents(self) -> list[AgentRow]:
        return self.scored.agents

    @property
    def pairs(self) -> list[PairRow]:
        return self.scored.pairs

    @cached_property
    def changes(self) -> list[ChangeRow]:
        return self.scored.changes_from(self.baseline)


@dataclass(frozen=True)
class ExperimentReport:
    design: Design
    settings: list[list[Findings]]
    """For each setting, one findings for each detector."""

    def rows(self, table: str) -> Iterator[dict[str, object]]:
        for by_detector in self.settings:
            for findings in by_detector:
                setting = findings.scored.condition.setting
                shared = {column: getattr(setting, k) for k, column in _SETTING_COLUMNS.items()}
                shared |= {"alpha": self.design.alpha, "detector": findings.scored.detector}
                yield from (shared | _flat(asdict(row)) for row in getattr(findings, table))

    def csv(self, table: str) -> Iterator[str]:
        return csv_lines(self.columns(table), self.rows(table))

    def columns(self, table: str) -> list[str]:
        columns = [*_SETTING_COLUMNS.values(), "alpha", "detector"]
        for field in fields(TABLES[table]):
            parts = [f"{field.name}_{part.name}" for part in fields(PairedTest)]
            columns += parts if field.type is PairedTest else [field.name]
        return columns


def report_of(experiment: Experiment) -> ExperimentReport:
    boards = experiment.design.boards
    stamps = Board.objects.filter(slug__in=boards).values_list("stamp", flat=True)
    key = (experiment.id, experiment.updated, frozenset(stamps))
    return _recent.get(key, lambda: _report(experiment))


def _report(experiment: Experiment) -> ExperimentReport:
    design = experiment.design
    settings: list[list[Findings]] = [[] for _ in design.conditions]
    board = Board.objects.filter(slug__in=design.boards).earliest("id")
    versions = [board.detector_version, design.second_version.partition(" ")[2]]
    for detector, version in zip(design.detectors, versions, strict=False):
        trials = load_trials(experiment, detector)
        baselines: dict[str, ScoredSetting] = {}
        for by_detector, condition in zip(settings, design.conditions, strict=True):
            facts = DetectorFacts.of(detector, version, condition.setting.kind, board.task_set_id)
            scored = ScoredSetting(design, condition, facts, trials)
            by_detector.append(
                Findings(scored, baselines.setdefault(condition.setting.kind, scored))
            )
    return ExperimentReport(design, settings)


def _flat(row: dict[str, object]) -> dict[str, object]:
    tests = {name: value for name, value in row.items() if isinstance(value, dict)}
    return {name: value for name, value in row.items() if name not in tests} | {
        f"{name}_{part}": value for name, test in tests.items() for part, value in test.items()
    }
