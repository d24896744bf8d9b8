"""Writes a board as a static site."""

from os import PathLike
from pathlib import Path

from leaderboard.publishing import files
from leaderboard.standings.lookup import board_named
from mashq.python_api.session import workflow


@workflow
def publish(board: str, to: str | PathLike[str], *, single_file: bool = False) -> Path:
    """Write a board as a site that needs no server and no network, and return its page's path.

    It holds only what a visitor of the live site may see, so a hidden board is refused.

    Args:
        board: The board's name.
        to: A folder, which is made if it is new. For a single file, it may be an .html name.
        single_file: Whether to put everything into one page, to be mailed.
    """
    return files.write(board_named(board), Path(to).expanduser(), single_file=single_file)
