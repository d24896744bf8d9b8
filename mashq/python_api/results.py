"""What the functions return: rows that pandas reads and a notebook shows."""

import io
from collections.abc import Iterable, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, Any, TypeVar, overload

from leaderboard.analysis.frontier import AXES, default_axis, tradeoff
from leaderboard.export import terminal
from leaderboard.export.formats import printable
from leaderboard.standings.table import Row, Standings
from mashq.python_api import notebook
from roster.errors import Refused

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

T = TypeVar("T")
ROWS_SHOWN = 20


class Table(Sequence[T]):
    """Rows, each a dataclass. `pandas.DataFrame(table)` has a column for each of their fields."""

    def __init__(self, rows: Iterable[T]) -> None:
        self._rows = tuple(rows)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, at: int) -> T: ...

    @overload
    def __getitem__(self, at: slice) -> "Table[T]": ...

    def __getitem__(self, at: int | slice) -> "T | Table[T]":
        return Table(self._rows[at]) if isinstance(at, slice) else self._rows[at]

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary."""
        return [dict(vars(row)) for row in self]

    def __repr__(self) -> str:
        rows = (", ".join(f"{name}={cell}" for name, cell in row.items()) for row in self._shown())
        return "\n".join([self._caption(), *map(printable, rows)])

    def _repr_html_(self) -> str:
        return notebook.html_table(self._shown(), self._caption())

    def _caption(self) -> str:
        rows = f"{len(self):,} row{'s' * (len(self) != 1)}"
        return f"The first {ROWS_SHOWN} of {rows}" if len(self) > ROWS_SHOWN else rows

    def _shown(self) -> list[dict[str, str]]:
        return [{k: _cell(v) for k, v in row.items()} for row in self[:ROWS_SHOWN].records()]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    text = " ".join(value) if isinstance(value, tuple) else str(value)
    return shorten(text, 120, placeholder="…")


class Ranking(Table[Row]):
    """A board's rows, best first. A notebook shows them as a table and a chart."""

    def __init__(
        self, standings: Standings, outcome: str = "", failures: Sequence[str] = ()
    ) -> None:
        super().__init__(standings.rows)
        self.standings = standings
        """The board, the weights and the detector that the rows go by."""
        self.outcome = outcome
        """What the work that led to it came to, such as why play stopped early."""
        self.failures = failures
        """A line for each way in which that work's calls failed, or its tasks got no answer."""

    def figure(self, axis: str | None = None) -> "Figure":
        """Draw factuality against `p`, `tokens`, `seconds`, `calls` or `usd`, as the site does."""
        from plotly.graph_objects import Figure  # slow to import

        from leaderboard.charts.cost_quality import cost_quality

        if (axis := axis or default_axis(self)) not in AXES:
            raise Refused(f"axis must be one of {', '.join(AXES)}, not {axis!r}")
        drawn = cost_quality(tradeoff(self, AXES[axis]), self.standings.query.weights, str)
        if drawn is None:
            raise Refused(f"No agent has a figure for {axis}.")
        names = [label | {"showarrow": False, "yshift": 18} for label in drawn["labels"]]
        layout = {"annotations": names, "template": "none", "height": 400}
        white = {"paper_bgcolor": "white", "plot_bgcolor": "white"}  # a theme would hide the text
        return Figure(drawn["data"], drawn["layout"] | layout | white)

    def __repr__(self) -> str:
        terminal.print_standings(self.standings, "table", text := io.StringIO())
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        table = self.standings
        return notebook.html_table(
            terminal.cells(table), terminal.title(table), terminal.remarks(table)
        )

    def _ipython_display_(self) -> None:
        notebook.display({"text/plain": repr(self), "text/html": self._repr_html_()})
        if notebook.in_notebook() and tradeoff(self, AXES[default_axis(self)]).rows:
            notebook.display(self.figure()._repr_mimebundle_())
