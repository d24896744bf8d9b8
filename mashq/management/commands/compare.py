from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

import mashq
from leaderboard.export.gate_report import FORMATS
from mashq.management.base import ArenaCommand, add_weight_flags

WORSE = 3


class Command(ArenaCommand):
    help = "Compare an agent with a baseline on the tasks that both finished. No agent is called."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("--agent", required=True, metavar="NAME")
        parser.add_argument(
            "--against",
            required=True,
            metavar="NAME",
            help="the baseline; the agent's own name means its version before",
        )
        add_weight_flags(parser)
        parser.add_argument(
            "--drop",
            type=float,
            metavar="Q",
            help="say if the sample is too small to see this drop (default: 0.05 × alpha)",
        )
        parser.add_argument("--format", choices=list(FORMATS), default="text")
        parser.add_argument(
            "--fail-if-worse",
            action="store_true",
            help=f"exit with {WORSE} if the agent is worse beyond the chance of the draw",
        )

    def handle(self, *, board: str, agent: str, against: str, **options: Any) -> None:
        asked = {name: options[name] for name in ("alpha", "beta", "cost", "scores", "drop")}
        gate = mashq.compare(board, agent, against, **asked)
        self.stdout.write(FORMATS[options["format"]](gate))
        if gate.worse and options["fail_if_worse"]:
            raise CommandError("The agent is worse than its baseline.", returncode=WORSE)
