"""What `verify` found, for people and as data."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import Array
from .._util.parameters import require_number
from .adapters import Returned, gives_alpha, vector_name
from .cases import Case
from .conditions import has_conditions
from .families import PENALISED, Family
from .marks import Group, rounded_down
from .options import VerifierOptions

if TYPE_CHECKING:
    from ..solution import Solution

B_DECIMALS = 10  # b is rounded to these, so that rounding error about 0 prints as 0
NARROWEST_INTERVAL = 1e-8  # of b, relative: the ends of a narrower one would print alike in eight digits
NEGLIGIBLE_ENTRY = 1e-14  # of a vector's largest: a smaller entry is rounding error, and prints as 0


@dataclass(frozen=True, eq=False)
class Failure:
    """A broken condition, and the smallest input found that breaks it. `case` is None if no input is to blame."""

    condition: str  # a short fixed name, for programs
    message: str
    detail: str
    options: VerifierOptions
    case: Case | None = None
    answer: Returned | None = None  # what the solver returned
    code: str = ""  # what repeats the call: Python, once `solver` is defined, or for a command a shell script

    @property
    def solution(self) -> "Solution | None":
        """The right answer."""
        return None if self.case is None else self.case.solution

    @property
    def returned(self) -> str:
        if self.answer is None:
            return ""
        is_sphere = self.case is not None and self.case.family.is_a("SVDD") and self.options.kind != "estimator"
        return f"{self._vector(self.answer[0])}, {'R²' if is_sphere else 'b'} = {self.answer[1] + 0.0:.8g}"

    @property
    def right_answer(self) -> str:
        if (right := self.solution) is None:
            return ""
        low, high, b = (round(value, B_DECIMALS) + 0.0 for value in (*right.b_interval, right.b))
        vector = right.alpha if gives_alpha(self.options.kind) or right.w is None else right.w
        text = f"{self._vector(vector)}, b = {b:.8g}"
        text += f" (any b from {low:.8g} to {high:.8g})" if high - low > NARROWEST_INTERVAL * (1 + abs(b)) else ""
        if (radius := getattr(right, "radius", None)) is not None:
            text += f" or R² = {radius**2:.8g}"
        text += f", objective {right.objective:.8g}"
        return text if right.certificate else f"{text} (proved only to a gap of {right.certificate.gap:.0e})"

    def _vector(self, values: Array) -> str:
        largest = np.abs(values[np.isfinite(values)]).max(initial=0)
        values = np.where(np.abs(values) < NEGLIGIBLE_ENTRY * largest, 0, values)
        return f"{vector_name(self.options.kind)} = [{', '.join(f'{value + 0.0:.6g}' for value in values)}]"

    def as_dict(self) -> dict[str, str]:
        names = ("condition", "message", "detail", "code", "returned", "right_answer")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        answers = {"returned:    ": self.returned, "right answer:": self.right_answer}
        body = [self.detail, textwrap.indent(self.code, "    ")]
        body += [f"{heading} {answer}" for heading, answer in answers.items() if answer]
        return "\n".join([self.message, *(textwrap.indent(part, "  ") for part in body if part)])


@dataclass(frozen=True, eq=False, repr=False)
class VerificationReport:
    """What `verify` found. As a truth value it is `passed`, and it prints as the whole report.

    Attributes
    ----------
    failures : tuple of Failure
        One for each kind of fault, with its `condition`, `message`, `detail`, smallest `case`, the `code` that repeats
        the call, the solver's `answer` and the right `solution`.
    cases : int
        How many were run, not counting those of shrinking.
    options : VerifierOptions
        The settings that `verify` used.
    groups : tuple of Group
        For each group of cases, its `name`, how many `cases` it has, how many `passed`, and its `score`.
    unsupported : str
        Why the solver could not be judged, or "" if it could.
    """

    failures: tuple[Failure, ...]
    cases: int
    options: VerifierOptions
    groups: tuple[Group, ...] = ()
    unsupported: str = ""
    family: Family = PENALISED

    @property
    def passed(self) -> bool:
        """Whether it was judged, and there is no failure."""
        return not (self.failures or self.unsupported)

    @property
    def verdict(self) -> str:
        """One of "passed", "failed" and "unsupported"."""
        return "unsupported" if self.unsupported else "failed" if self.failures else "passed"

    @property
    def score(self) -> float:
        """The mean of the groups' scores: from 0 to 1, and 1 exactly when it passed."""
        return sum(group.score for group in self.groups) / len(self.groups) if self.groups else 0.0

    def nbgrader(self, points: float = 1.0) -> float:
        """Print the report and give the mark, as the last line of an nbgrader test cell.

        Parameters
        ----------
        points : float
            What the cell is worth.

        Returns
        -------
        float
            `points` times the score, rounded down to two decimals.

        Raises
        ------
        AssertionError
            If that is 0, which is how every version of nbgrader is told of no marks.
        """
        require_number("points", points)
        print(self)
        mark = float(points) if self.passed else rounded_down(points * self.score, 2)
        if not mark:
            raise AssertionError("no marks: see the report above")
        return mark

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        if self.unsupported:
            return f"UNSUPPORTED: {self.unsupported}"
        options = self.options
        criterion = f"{'KKT ' * has_conditions(self.family)}tolerance {options.tol:g}"
        criterion = criterion if options.gap is None else f"objective gap {options.gap:g}"
        problem = "" if self.family.kind is None else f" for {self.family.name}"
        problem += "" if self.family.intercept else " with no intercept"
        terms = f"the {'strict' if options.strict else 'default'} level{problem} ({criterion}, seed {options.seed})"
        if self.passed:
            return f"PASSED all {self.cases} cases of {terms}"
        marks = [f"score {rounded_down(self.score, 2):.2f}"]
        for group in self.groups:
            marks.append(
                f"  {group.name:<18} {rounded_down(group.score, 2):.2f}  {group.passed} of {group.cases} passed"
            )
        return "\n\n".join([f"FAILED {terms}", *map(str, self.failures), "\n".join(marks)])
