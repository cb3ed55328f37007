"""The KKT conditions at one answer, and how they print."""

import re
from dataclasses import dataclass
from itertools import groupby

from ..._util.notation import Number, number
from ..latex import typeset

MOST_SHOWN = 12  # entries of a vector, and rows at which a condition fails
LINE_LENGTH = 64  # characters of a formula: about what a page's line holds

Value = Number | tuple[Number, ...]


@dataclass(frozen=True)
class Condition:
    """One KKT condition, for every row or entry at once.

    Attributes
    ----------
    kind : "stationarity", "primal feasibility", "dual feasibility" or "complementary slackness".
    formula : the condition, in symbols.
    residuals : each entry of its left side or, for an inequality, of the part that is on the wrong side.
    holds : whether every residual is within the tolerance, relative to the size of the condition's terms.
    rows : the input rows at which it fails, if it has an entry for each.
    """

    kind: str
    formula: str
    residuals: tuple[Number, ...]
    holds: bool
    rows: tuple[int, ...]

    @property
    def residual(self) -> Number:
        """The largest residual, in size."""
        return max(value if value >= 0 else -value for value in self.residuals)

    @property
    def outcome(self) -> str:
        where = ", ".join([*map(str, self.rows[:MOST_SHOWN]), *["..."] * (len(self.rows) > MOST_SHOWN)])
        return "holds" if self.holds else "FAILS" + (where and f" at row{'s' * (len(self.rows) > 1)} {where}")


@dataclass(frozen=True, repr=False)
class KKT:
    """The Lagrangian of a problem, and the KKT conditions at one answer. As a truth value, it is `holds`.

    Attributes
    ----------
    verdict : what the conditions come to, in words.
    lagrangian, notes : L in symbols, and what those stand for.
    variables, multipliers : each one's value by name, such as "w", "slack", "alpha" and "mu".
    objective : the problem's objective there.
    conditions : each `Condition`, with its residual.
    exact : whether the numbers are fractions, and the residuals were computed without rounding.
    scale : k, if the answer is k times the optimal w and b, and otherwise None.
    letters : the symbol for each name.
    """

    verdict: str
    lagrangian: str
    notes: tuple[str, ...]
    variables: dict[str, Value]
    multipliers: dict[str, Value]
    objective: Number
    conditions: tuple[Condition, ...]
    exact: bool
    scale: Number | None
    letters: dict[str, str]

    @property
    def holds(self) -> bool:
        """Whether every condition holds. The problem is convex, so the answer is then optimal, to the tolerance."""
        return all(condition.holds for condition in self.conditions)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        lines = [self.verdict, ""]
        for heading, formulae in self._sections().items():
            lines += [f"{heading * (not place):<13}{formula}" for place, formula in enumerate(formulae)]
        width = max(len(condition.formula) for condition in self.conditions)
        room = max(len(_residual(condition)) for condition in self.conditions)
        lines.append("")
        for kind, conditions in groupby(self.conditions, lambda condition: condition.kind):
            lines.append(kind)
            lines += [
                f"  {one.formula:<{width}}   residual {_residual(one):<{room}}   {one.outcome}" for one in conditions
            ]
        return "\n".join(lines)

    def to_latex(self) -> str:
        """The same as paragraphs and displayed formulae, for a document that uses amsmath."""
        return "\n".join([_prose(self.verdict), *(rf"\[ {array} \]" for array in self._arrays())])

    def _repr_latex_(self) -> str:
        return "\n".join([_prose(self.verdict), *(f"$${array}$$" for array in self._arrays())])

    def _sections(self) -> dict[str, list[str]]:
        return {
            "Lagrangian": [f"L = {self.lagrangian}"],
            "where": list(self.notes),
            "variables": [f"{self.letters[name]} = {_shown(value)}" for name, value in self.variables.items()],
            "multipliers": [f"{self.letters[name]} = {_shown(value)}" for name, value in self.multipliers.items()],
            "objective": [number(self.objective)],
        }

    def _arrays(self) -> list[str]:
        facts = [
            rf"\text{{{heading * (not place)}}} & {_note(formula) if heading == 'where' else _wrapped(formula)}"
            for heading, formulae in self._sections().items()
            for place, formula in enumerate(formulae)
        ]
        checks: list[str] = []
        for kind, conditions in groupby(self.conditions, lambda condition: condition.kind):
            checks.append(rf"\text{{{kind}}} & \text{{{'residual' * (not checks)}}} &")
            checks += [
                rf"\quad {typeset(one.formula)} & {typeset(_residual(one))} & \text{{{one.outcome}}}"
                for one in conditions
            ]
        return [
            rf"\begin{{array}}{{{columns}}}" + "\n" + " \\\\[3pt]\n".join(rows) + "\n" + r"\end{array}"
            for columns, rows in (("ll", facts), ("lll", checks))
        ]


def _shown(value: Value) -> str:
    if not isinstance(value, tuple):
        return number(value)
    return f"({', '.join([*map(number, value[:MOST_SHOWN]), *['…'] * (len(value) > MOST_SHOWN)])})"


def _residual(condition: Condition) -> str:
    residual = condition.residual
    return number(float(f"{residual:.2g}") if isinstance(residual, float) else residual)


def _wrapped(formula: str) -> str:
    """In rows of an array's second column, broken between the terms of a sum or the entries of a vector."""
    lines = [""]
    for piece in re.split(r"(?<=,) | (?=[−+] )", formula):
        between_terms = lines[-1].count("(") == lines[-1].count(")") or lines[-1].endswith(",")
        if between_terms and len(lines[-1]) + len(piece) > LINE_LENGTH:
            lines.append("")
        lines[-1] += f" {piece}"
    return r" \\ & \qquad ".join(map(typeset, lines))


def _note(note: str) -> str:
    return typeset(note) if "=" in note else r"\text{" + _prose(note) + "}"


def _prose(sentence: str) -> str:
    """Words stay words. Whatever has a digit or a symbol in it is set as a formula."""
    words = []
    for word in sentence.split():
        bare = word.rstrip(".,:")
        is_word = bare.replace("'", "").isalpha() and bare.isascii() and bare not in ("w", "b", "c", "A")
        words.append(word if is_word else f"${typeset(bare)}${word[len(bare) :]}")
    return " ".join(words)
