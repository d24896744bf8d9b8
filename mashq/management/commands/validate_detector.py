from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from mashq.management.base import ArenaCommand
from mashq.management.detector_flags import add_detector_flags, detector_from
from mashq.management.file_flags import add_file_flags, rows_of
from mashq.python_api.judged import estimate, judged
from matches.bulk import as_json
from matches.cases import Case
from matches.detectors.validation import Figure, measure
from matches.files.answers import LABELLED_COLUMNS, case_of, is_faithful
from roster.errors import Refused

HEADING = (
    "{detector} (version {version}) on {answers:,} answers, {faithful:,} of them faithful. "
    "Documents: {documents:,}. Systems: {systems:,}.\n"
)
UNDEFINED = {
    "answer_correlation": "undefined: all scores are the same",
    "system_correlation": "undefined: needs three systems whose scores and labels differ",
}


class Command(ArenaCommand):
    help = (
        "Measure a detector against human labels. Each row has a source, an answer and a label "
        "(1 for faithful, 0 for not), and may have a question, answers and a system."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, LABELLED_COLUMNS)
        parser.add_argument("--format", choices=["table", "json"], default="table")
        add_detector_flags(parser)

    def handle(self, **options: Any) -> None:
        choice = detector_from(options)
        detector = choice.detector()
        rows = list(rows_of(options, LABELLED_COLUMNS))
        cases = [case_of(row, needs_answers=choice.needs_answers) for row in rows]
        labels, systems = list(map(is_faithful, rows)), [row.label("system") for row in rows]
        if len(set(labels)) == 1:
            raise Refused(
                f"Every label in {options['file'].name} is {labels[0]:d}. To measure a "
                f"detector, it needs both faithful (1) and unfaithful (0) answers."
            )
        if options["estimate"]:
            self.stdout.write(estimate(choice, cases))
            return
        verdicts = list(judged(choice, cases, self.stderr.write, options["budget"]))
        if None in verdicts:
            self.stderr.write(f"Left out {verdicts.count(None):,} answers that got no marks.")
        documents = list(compress(_documents(cases), verdicts))
        labels, systems = list(compress(labels, verdicts)), list(compress(systems, verdicts))
        scores = [verdict.faithfulness for verdict in verdicts if verdict]
        if len(set(labels)) < 2:
            raise Refused("The answers that got marks do not have both labels.")
        figures = measure(scores, labels, documents, systems)
        facts = {
            "detector": detector.name,
            "version": detector.version,
            "answers": len(scores),
            "faithful": sum(labels),
            "documents": len(set(documents)),
            "systems": len(set(systems)),
        }
        as_table = options["format"] == "table"
        self.stdout.write(_table(facts, figures) if as_table else as_json(facts | figures))
        if facts["documents"] == 1:
            self.stderr.write("All answers are on one document, so the intervals say nothing.")


def _documents(cases: Sequence[Case]) -> list[str]:
    """A short name for each case's source, the same whatever the order of the rows."""
    sources = sorted({case.brief.source for case in cases})
    names = {source: str(number) for number, source in enumerate(sources)}
    return [names[case.brief.source] for case in cases]


def _table(facts: Mapping[str, object], figures: Mapping[str, Figure | None]) -> str:
    lines = [HEADING.format_map(facts), f"{'':<20}{'Value':>6}  95% interval"]
    for name, figure in figures.items():
        title = "AUROC" if name == "auroc" else name.replace("_", " ").capitalize()
        shown = figure and f"{figure.value:6.3f}  {figure.low:.3f} to {figure.high:.3f}"
        lines.append(f"{title:<20}{shown or UNDEFINED.get(name, 'undefined')}")
    return "\n".join(lines)
