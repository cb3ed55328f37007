"""The result of a comparison, and how it is shown."""

import textwrap
from dataclasses import dataclass, field, fields
from html import escape
from typing import TYPE_CHECKING

from ..core.data import Learns
from ..solution import Solution

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [  # the field, its title and its format
    *[(name, name, "") for name in ("formulation", "parameter", "solver", "status", "unaided")],
    ("objective", "objective", ".8g"),
    ("margin", "margin", ".5g"),
    ("epsilon", "epsilon", ".5g"),
    ("rho", "rho", ".5g"),
    ("radius", "radius", ".5g"),
    ("support", "SVs", ""),
    ("slack", "slack", ".4f"),
    ("errors", "errors", ""),
    ("gap_before_finish", "raw gap", ".0e"),
    ("gap", "gap", ".0e"),
    ("seconds", "seconds", ".3f"),
    ("difference", "differ", ".0e"),
    ("classifier", "classifier", ""),
]
_TITLES: dict[Learns, dict[str, str | None]] = {  # where a kind of problem has another title, or None for no column
    "classification": {"epsilon": None, "rho": None, "radius": None},
    "regression": {"margin": None, "rho": None, "radius": None, "errors": "outside", "classifier": "function"},
    "one-class": {"margin": None, "epsilon": None, "errors": "outliers", "classifier": "detector"},
}
WIDTH = 100  # characters in a line of the short table and its notes, so that a terminal does not wrap them
_DETAILS = ["unaided", "slack", "raw gap", "seconds", "differ"]  # the titles that only the full table has
_OPTIONAL = ["errors", "outside", "outliers", "SVs", "margin", "epsilon", "rho", "radius"]  # dropped in turn, to fit


@dataclass
class Row:
    """One formulation, solved by one solver.

    `status` is optimal, infeasible, too thin (for a hard margin that float64 cannot solve), not certified or
    unsupported. `unaided` is whether the solver reached the tolerance with no help from the polish.
    """

    formulation: str
    parameter: dict[str, object]
    solver: str
    status: str
    unaided: bool = True
    objective: float | None = None
    margin: float | None = None
    support: int | None = None
    slack: float | None = None
    errors: int | None = None
    gap_before_finish: float | None = None
    gap: float | None = None
    seconds: float | None = None
    difference: float | None = None  # the largest |f − f′| on the training rows, against the other solvers
    classifier: str | None = (
        None  # beside the penalised soft margin's, or the given formulation's: same, same w, or other
    )
    widest_margin: float | None = None  # a proved bound on a hard margin that is too thin
    epsilon: float | None = None  # the half-width of a regression's tube
    rho: float | None = None  # the one-class SVM's offset
    radius: float | None = None  # of SVDD's ball
    reason: str = ""
    solution: Solution | None = field(default=None, repr=False)

    def as_dict(self) -> dict[str, object]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name != "solution"}


@dataclass(repr=False)
class Comparison:
    """The rows, and what they show."""

    rows: list[Row]
    faults: list[str]  # answers that are not certified, and solvers that disagree
    checked: list[str]  # the formulations on which two unaided answers match
    unchecked: list[str]  # those that several solvers answered, but fewer than two of them unaided
    learns: Learns = "classification"

    @property
    def agree(self) -> bool:
        """Whether there is no fault, and two unaided answers match wherever several solvers gave one."""
        return bool(self.checked) and not self.faults and not self.unchecked

    def table(self) -> "pd.DataFrame":
        """The rows as a data frame."""
        import pandas as pd

        return pd.DataFrame([row.as_dict() for row in self.rows])

    def cells(self) -> "pd.DataFrame":
        """The rows as a data frame of text, for showing."""
        import pandas as pd

        titled = [(name, _TITLES[self.learns].get(name, title), form) for name, title, form in _COLUMNS]
        shown = [(name, title, form) for name, title, form in titled if title is not None]
        return pd.DataFrame([{title: _cell(row, name, form) for name, title, form in shown} for row in self.rows])

    def notes(self) -> list[str]:
        """What there is to say of single rows, and then the verdict."""
        notes = [f"{row.formulation}: {row.reason}" for row in self.rows if row.reason]
        if same_w := dict.fromkeys(row.formulation for row in self.rows if row.classifier == "same w"):
            alike = "has the penalised form's direction" if self.learns == "classification" else "is the same"
            notes.append(f"{', '.join(same_w)}: w {alike}, but b and the predictions differ.")
        if any(row.solution and not row.solution.support_is_unique for row in self.rows):
            notes.append("The rows on the margin are dependent, so the count of support vectors is not unique.")
        if self.unchecked:
            names = ", ".join(self.unchecked)
            notes.append(f"Not cross-checked, as fewer than two solvers converged without the polish: {names}.")
        verdict = "Every answer is certified" + (", and the solvers agree." if self.agree else ".")
        return [*dict.fromkeys(notes), *(self.faults or [verdict])]

    def to_text(self, details: bool = False) -> str:
        """The table and its notes, as they are printed.

        Parameters
        ----------
        details : whether to show every column. Otherwise the main ones are shown, as many as fit in 100 characters.
        """
        cells = self.cells() if details else _shortened(self.cells())
        notes = [textwrap.fill(note, WIDTH, subsequent_indent="  ", break_on_hyphens=False) for note in self.notes()]
        return "\n".join([cells.to_string(index=False), "", *notes])

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.cells().to_html(index=False) + "".join(f"<p>{escape(note)}</p>" for note in self.notes())


def _shortened(cells: "pd.DataFrame") -> "pd.DataFrame":
    """Without the details, nor those optional columns for which long names or numbers leave no room."""
    cells = cells.drop(columns=_DETAILS)
    for title in _OPTIONAL:
        if max(map(len, cells.to_string(index=False).splitlines())) <= WIDTH:
            break
        cells = cells.drop(columns=title, errors="ignore")
    return cells


def _cell(row: Row, name: str, form: str) -> str:
    value = getattr(row, name)
    if name == "unaided":
        return ("yes" if value else "no") if row.status == "optimal" else ""
    if name == "margin" and row.widest_margin is not None:
        return f"< {1.05 * row.widest_margin:.1e}"  # which rounding to two digits cannot then make false
    if isinstance(value, dict):
        return ", ".join(f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v!s:.20}" for k, v in value.items())
    return "" if value is None else format(value, form)
