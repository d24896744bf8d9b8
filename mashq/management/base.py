"""What every `mashq` command has in common."""

import errno
import sys
from argparse import SUPPRESS, ArgumentParser
from contextlib import redirect_stdout
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser, OutputWrapper
from django.db import OperationalError

from mashq import database
from matches.scoring import COST_COLUMNS
from roster.errors import Refused


class ArenaCommand(BaseCommand):
    """Starts without Django's checks, and turns bad input into one line and a failing exit."""

    requires_system_checks: list[str] = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if self.suppressed_base_arguments.intersection(action.option_strings):
                action.help = SUPPRESS
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.stderr.style_func = None
        try:
            # Results go to `self.stdout`. What an agent's own code prints must not get among them.
            with redirect_stdout(sys.stderr):
                return super().execute(*args, **options)
        except Refused as error:
            raise CommandError(error) from error
        except MemoryError:
            raise CommandError("There is not enough memory. Give it more, or less input.") from None
        except OperationalError as error:
            raise CommandError(database.failure(error)) from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise CommandError("The disk is full. Free some space, and run it again.") from error


def add_access_flags(parser: ArgumentParser) -> None:
    """Add --public and --private, which set the option `public`. Without either it is None."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--public",
        action="store_true",
        default=None,
        help="publish the set: once played, anyone may read its tasks and the answers to them",
    )
    group.add_argument(
        "--private",
        dest="public",
        action="store_false",
        default=None,
        help="show its tasks and the answers to admins alone, as a new set does by default",
    )


def add_weight_flags(parser: ArgumentParser) -> None:
    """Add the flags that say how Q is worked out, and from whose scores."""
    parser.add_argument("--alpha", help="weight of factuality (default: the board's)")
    parser.add_argument("--beta", help="weight of cost (default: the board's)")
    parser.add_argument(
        "--cost", choices=list(COST_COLUMNS), help="what P is made of (default: the board's)"
    )
    parser.add_argument(
        "--scores", default="", metavar="ID|NAME", help="by a second detector that it holds"
    )


def raw(wrapper: OutputWrapper) -> IO[str]:
    """Return the stream inside Django's wrapper, which would end every piece with a newline."""
    file: IO[str] = wrapper._out
    return file
