from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.db import transaction

from leaderboard.analysis.agreement import Agreement, Share, agreement
from leaderboard.export.formats import printable
from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand
from matches.bulk import as_json
from tournaments.review import samples


class Command(ArenaCommand):
    help = (
        "Print how far a board's detector agrees with the people who labelled its sample. "
        "The flags first add answers to that sample, or name its reviewers."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("--draw", type=int, metavar="N", help="add N random answers")
        parser.add_argument("--seed", type=int, default=0, help="of that draw")
        for verb in ("add", "remove"):
            parser.add_argument(f"--{verb}-reviewer", action="append", default=[], metavar="USER")
        parser.add_argument("--format", choices=["table", "json"], default="table")

    def handle(self, *, draw: int | None, seed: int, format: str, **options: Any) -> None:
        board = board_named(options["board"])
        with transaction.atomic():
            samples.change_reviewers(board, options["add_reviewer"], options["remove_reviewer"])
            if draw is not None:
                made = samples.draw(board, draw, seed, None)
                self.stderr.write(f"Drew {made.size:,} of {made.population:,} answers.")
        found = agreement(board)
        self.stdout.write(as_json(found) if format == "json" else "\n".join(_lines(found)))
        if names := sorted(board.reviewers.values_list("user__username", flat=True)):
            self.stderr.write(f"Named reviewers: {', '.join(names)}.")
        if not found.sampled:
            self.stderr.write(f"Draw a sample with --draw {samples.USUAL_SIZE}.")
        elif found.unlabelled:
            self.stderr.write(
                f"Label the sample at /review/{board}/ on the site, or fill in the file that "
                f"`mashq export_labels --board {board} --blank` prints."
            )


def _lines(found: Agreement) -> Iterator[str]:
    yield (
        f"Sampled answers: {found.sampled:,}. Counted: {found.counted:,}. "
        f"Not yet labelled: {found.unlabelled:,}. Undecided: {found.undecided:,}. "
        f"Disputed: {found.disputed:,}.\n"
        f"Reviewers: {found.reviewers:,}. Labels: {found.labels:,}, "
        f"of which {found.imported_labels:,} imported."
    )
    for each in found.detectors:
        role = ", which ranks the board" if each.ranks_board else ""
        yield f"\n{printable(each.detector)} {each.version}{role} (95% intervals in brackets)"
        yield f"  Agrees with the label  {_share(each.figures.agreement)}"
        yield f"  Unfaithful, caught     {_share(each.figures.caught)}"
        yield f"  Faithful, passed       {_share(each.figures.passed)}"
        area = each.figures.auroc
        shown = area and f"{area.value:.2f} ({area.low:.2f} to {area.high:.2f})"
        yield f"  AUROC                  {shown or 'too few labels of one kind'}"


def _share(share: Share | None) -> str:
    if share is None:
        return "no such label"
    return (
        f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%}), {share.count} of {share.total}"
    )
