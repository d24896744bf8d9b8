"""What is known of the detector behind a board's scores."""

from dataclasses import dataclass

from matches.accuracy import Accuracy, measured
from matches.models import Task

_SAMPLE = 100


@dataclass(frozen=True, slots=True)
class DetectorFacts:
    name: str  # empty where the scores were imported
    version: str
    accuracy: Accuracy | None

    @classmethod
    def of(cls, name: str, version: str, kind: str, task_set: int | None = None) -> "DetectorFacts":
        """The figures for questions say nothing of those that references decide."""
        accuracy = measured(name, version, kind)
        if accuracy and kind == "qa" and task_set and _has_answer_key(task_set):
            accuracy = None
        return cls(name, version, accuracy)

    @property
    def error(self) -> float | None:
        return self.accuracy.error if self.accuracy else None

    @property
    def summary(self) -> str:
        """The sentences that pages and commands print beside a table."""
        if not self.name:
            return "The scores were imported, so their error is unknown."
        text = f"Scored by the {self.name} detector"
        if self.name == "lexical":
            text += ", which only compares words: use it to try things out, not to rank"
        if not (found := self.accuracy):
            return f"{text}. Its error between systems on such tasks has not been measured."
        return (
            f"{text}. Its order of {found.systems} systems on {found.documents} documents has a "
            f"Spearman correlation of {found.spearman:.2f} with a strong judge's. Gaps in H under "
            f"{found.error:.3f} are within its error."
        )


def _has_answer_key(task_set: int) -> bool:
    tasks = Task.objects.filter(task_set=task_set).order_by("id")[:_SAMPLE]
    return all(map(any, tasks.values_list("answers", "unanswerable")))
