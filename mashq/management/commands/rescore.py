import math
from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from leaderboard.analysis.detectors import leaders
from leaderboard.templatetags.figures import dollars
from mashq.management.base import ArenaCommand, board_named
from mashq.management.detector_flags import add_detector_flags, choice_of
from mashq.management.progress import showing_play, stop_on_terminate
from matches.boards import set_hidden
from matches.detector_versions import DetectorSpec
from matches.models import Board
from roster.errors import Refused
from roster.keys import from_environment
from tournaments.models import Tournament
from tournaments.scheduling import rescoring
from tournaments.scheduling.board_copy import copy_board
from tournaments.scheduling.estimates import to_rescore
from tournaments.scheduling.progress import progress_of
from tournaments.worker.foreground import play_to_end, require_finished


class Command(ArenaCommand):
    help = "Score a board's stored answers again. No agent is called. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        add_detector_flags(parser)
        parser.set_defaults(detector=None)
        parser.epilog = (
            "Without --detector, the board moves to today's version of its own detector. "
            "With it, the board holds that detector's scores as a second opinion."
        )
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--adopt", action="store_true", help="then rank the board by them")
        what.add_argument("--leaders", type=int, metavar="N", help="score only the best N agents")
        what.add_argument("--into", metavar="SLUG", help="put them on a closed copy of the board")
        parser.add_argument(
            "--budget", type=float, metavar="USD", help="the most a judge may spend"
        )
        parser.add_argument(
            "--estimate", action="store_true", help="print what is left to score, and start nothing"
        )

    def handle(self, *, board: str, into: str | None, **options: Any) -> None:
        old = board_named(board)
        if options["budget"] is not None and not 0 < options["budget"] < math.inf:
            raise Refused("--budget must be a number of dollars above 0.")
        own = options["detector"] is None
        spec = DetectorSpec.of(old.version) if own else choice_of(options)
        if spec.judge and not options["estimate"]:
            from_environment(spec.judge.key_env, "The judge's key")
        chosen = None if options["leaders"] is None else leaders(old, options["leaders"])
        adopt = bool(options["adopt"] or into or (own and chosen is None))
        with transaction.atomic():
            target = _copy_of(old, into, spec) if into else old
            work = rescoring.start(
                target, spec, adopt=adopt, agent_ids=chosen, budget=options["budget"]
            )
            (self.stdout if options["estimate"] else self.stderr).write(_left_to_score(work))
            if options["estimate"]:
                transaction.set_rollback(True)
                return
        stop_on_terminate()
        with showing_play() as show:
            play_to_end(work, show)
        require_finished(work)
        if into:
            set_hidden(target, old.hidden)
        held = f"{target} holds scores by {work.scored_by} for {progress_of(work).total:,} answers"
        page = f"See them with: mashq standings --board {target} --scores {work.scored_by_id}"
        self.stdout.write(
            f"The board {held}, and ranks by them." if adopt else f"The board {held}. {page}"
        )


def _left_to_score(work: Tournament) -> str:
    now = progress_of(work)
    left = f"{now.total - now.answered:,} of {now.total:,} answers are left to score."
    if judge := to_rescore(work):
        usd = "an unknown price" if judge.usd is None else dollars(judge.usd)
        return f"{left} The judge needs up to {judge.calls:,.0f} calls, at {usd}."
    return left


def _copy_of(old: Board, slug: str, spec: DetectorSpec) -> Board:
    begun = Board.objects.filter(slug=slug, previous=old, closed=True, hidden=True).first()
    return begun or copy_board(old, slug, spec)
