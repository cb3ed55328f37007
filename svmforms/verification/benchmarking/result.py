"""The result of a benchmark, and its tables."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._util.parameters import require_number
from ...data.output import Target, write_csv
from ...errors import InputError
from ..problems import Problem
from .timing import Run

UNCOUNTED = ("unsupported", "not judged")  # these say nothing for or against a solver
SYMBOLS = {  # that pdflatex cannot read as text
    "αβγδεζηθικλμ": "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu",
    "νξπρστυφχψω": "nu xi pi rho sigma tau upsilon phi chi psi omega",
    "ΓΔΘΛΞΠΣΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    "≤≥≪≫≈∞‖ℓ": "leq geq ll gg approx infty Vert ell",
}
LATEX_TEXT = {
    **{
        letter: f"$\\{name}$"
        for letters, names in SYMBOLS.items()
        for letter, name in zip(letters, names.split(), strict=True)
    },
    "−": "$-$",
    **{letter: "\\" + letter for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "-": "-{}",  # or two would make a dash
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
}


class Record(NamedTuple):
    """One solver's runs on one problem, from the loosest tolerance, and why they were cut short, if they were."""

    runs: tuple[Run, ...]
    stop: str = ""
    detail: str = ""

    def seconds_to(self, gap: float) -> float:
        """Infinite if no run reached the gap, and NaN if the solver was not tried."""
        untried = self.stop in UNCOUNTED and not self.runs
        return min((run.seconds for run in self.runs if run.gap <= gap), default=math.nan if untried else math.inf)

    def verdict(self, tol: float) -> tuple[str, Run | None]:
        """The status, and the run that decides it: that at `tol`, or the last before it."""
        run = next((run for run in reversed(self.runs) if run.tol >= tol), None)
        if run is not None and run.gap <= tol:
            return "solved", run
        if run is not None and not run.claimed:
            return "gave up", run
        return "false claim" if run is not None and run.tol == tol else self.stop, run


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark:
    """What `benchmark` found.

    Attributes
    ----------
    problems, tol, gaps : as they were given. The gaps include `tol`, and go from the largest.
    records : for each solver, its runs on each problem.
    """

    problems: tuple[Problem, ...]
    records: dict[str, list[Record]]
    tol: float
    gaps: tuple[float, ...]

    def details(self) -> pd.DataFrame:
        """A row for each solver and problem: the status, whether success was claimed, the gap, and the times.

        The status is solved, false claim, gave up, timeout, error, unsupported or not judged.
        """
        rows = []
        for solver, records in self.records.items():
            for problem, record in zip(self.problems, records, strict=True):
                status, run = record.verdict(self.tol)
                row = {
                    "solver": solver,
                    "problem": problem.name,
                    "formulation": repr(problem.formulation),
                    "status": status,
                    "claimed": run is not None and run.claimed and status in ("solved", "false claim"),
                    "gap": math.nan if run is None else run.gap,
                }
                times = {f"seconds to {_written(gap)}": record.seconds_to(gap) for gap in self.gaps}
                rows.append(row | times | {"detail": record.detail})
        return pd.DataFrame(rows)

    def table(self) -> pd.DataFrame:
        """A row for each solver: how many problems it took, how they ended, and how many reached each gap, how soon.

        A time is the median over the problems that it took, and is infinite unless over half of them reached the gap.
        """
        rows = []
        for solver, lines in self.details().groupby("solver", sort=False):
            taken = lines[~lines.status.isin(UNCOUNTED)]
            ended = Counter(taken.status)
            row = {
                "solver": solver,
                "problems": len(taken),
                "solved": ended["solved"],
                "false claims": ended["false claim"],
                "gave up": ended["gave up"],
                "timeouts": ended["timeout"],
                "errors": ended["error"],
            }
            for gap in map(_written, self.gaps):
                seconds = taken[f"seconds to {gap}"]
                row[f"reached {gap}"] = int(np.isfinite(seconds).sum())
                row[f"seconds to {gap}"] = seconds.median()
            rows.append(row)
        return pd.DataFrame(rows)

    def ratios(self, gap: float | None = None) -> pd.DataFrame:
        """Dolan and Moré's performance ratios: each solver's time to a gap, over the least of any solver's.

        Parameters
        ----------
        gap : `tol` by default.

        Returns
        -------
        A row for each problem that some solver took, and a column for each solver. A ratio is infinite where that
        solver did not reach the gap, or did not take the problem.
        """
        gap = self.tol if gap is None else gap
        require_number("gap", gap)
        if gap not in self.gaps:
            raise InputError(f"the gap {gap:g} was not timed: choose from {', '.join(map(_written, self.gaps))}")
        times = {solver: [record.seconds_to(gap) for record in records] for solver, records in self.records.items()}
        seconds = pd.DataFrame(times, index=[problem.name for problem in self.problems]).dropna(how="all")
        return seconds.div(seconds.min(axis=1).to_numpy(), axis=0).fillna(math.inf)

    def to_csv(self, target: Target, details: bool = False) -> None:
        """Write `table()`, or else `details()`, to a path or a stream. No name can become a spreadsheet's formula."""
        write_csv(self.details() if details else self.table(), target)

    def to_latex(self) -> str:
        """`table()` as a `tabular` that needs no package. Under each gap are how many reached it, and the time."""
        cells = self._cells()
        counts = list(cells.columns[: -2 * len(self.gaps)])
        spans = [rf"\multicolumn{{2}}{{c}}{{gap ${_as_power(gap)}$}}" for gap in self.gaps]
        head = [[""] * len(counts) + spans, counts + ["reached", "seconds"] * len(self.gaps)]
        body = [[f"{{{_as_text(name)}}}", *rest] for name, *rest in cells.replace("-", "--").to_numpy().tolist()]
        lines = [rf"\begin{{tabular}}{{l{'r' * (cells.shape[1] - 1)}}}", r"\hline", *map(_latex_row, head), r"\hline"]
        return "\n".join([*lines, *map(_latex_row, body), r"\hline", r"\end{tabular}", ""])

    def notes(self) -> list[str]:
        """For each solver, the first reason for each sort of problem that it has no answer to."""
        details = self.details()
        unanswered = details[details.status.isin(["error", *UNCOUNTED])]
        return [
            f"{solver}: {status} on {len(lines)} of {len(self.problems)}. The first: {lines.detail.iloc[0]}"
            for (solver, status), lines in unanswered.groupby(["solver", "status"], sort=False)
        ]

    def _cells(self) -> pd.DataFrame:
        table = self.table()
        for name in table.columns[table.columns.str.startswith("seconds")]:
            table[name] = [f"{seconds:.3g}" if math.isfinite(seconds) else "-" for seconds in table[name]]
        return table.astype(str)

    def __repr__(self) -> str:
        key = f"Solved means a certified gap of at most {_written(self.tol)}. Times are medians."
        return "\n".join([self._cells().to_string(index=False), "", key, *self.notes()])

    def _repr_html_(self) -> str:
        return self._cells().to_html(index=False) + "".join(f"<p>{escape(note)}</p>" for note in self.notes())


def _written(gap: float) -> str:
    return np.format_float_scientific(gap, trim="-", exp_digits=1)


def _as_power(gap: float) -> str:
    factor, _, exponent = _written(gap).partition("e")
    return ("" if factor == "1" else rf"{factor} \times ") + f"10^{{{exponent}}}"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _as_text(name: str) -> str:
    """A name that LaTeX will print, and not obey."""
    return "".join(LATEX_TEXT.get(letter, letter) if letter.isprintable() else " " for letter in name)
