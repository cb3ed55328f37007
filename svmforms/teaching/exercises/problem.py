"""One exercise, and the words of its question and its worked solution."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..._util.notation import number, total, vector
from ...certificates.exact.answer import ExactSolution
from ...formulations.base import Formulation
from ...formulations.statement import subscript
from ...kernels.base import Kernel
from .markup import Display, Heading, Part, Table, as_latex, as_markdown, latex_document
from .working import Equation, Working

TITLES = {
    "hard-margin": "The hard margin",
    "budget": "A budget of slack",
    "penalty": "A penalty on slack",
    "quadratic": "A quadratic kernel",
}


@dataclass(frozen=True, eq=False, repr=False)
class Exercise:
    """A problem to solve by hand. It prints as its question.

    Attributes
    ----------
    kind, X, y, formulation, kernel : the problem, in the form that `solve` takes. The labels are ±1.
    answer : the optimum, as `exact()` gives it.
    working : the worked solution's equations and numbers, which are derived apart from `answer`.
    """

    kind: str
    X: tuple[tuple[int, ...], ...]
    y: tuple[int, ...]
    formulation: Formulation
    kernel: Kernel
    answer: ExactSolution
    working: Working

    def to_latex(self, solution: bool = False) -> str:
        """The question and, if asked, its worked solution, for a document that uses amsmath."""
        return as_latex(self._parts(solution))

    def to_markdown(self, solution: bool = False) -> str:
        """The question and, if asked, its worked solution."""
        return as_markdown(self._parts(solution))

    def __repr__(self) -> str:
        return self.to_markdown().strip()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _parts(self, solution: bool) -> list[Part]:
        steps = [*self._conditions(), *self._equations(), *self._check(), *self._result()] if solution else []
        return [*self._question(), *steps]

    @property
    def _setting(self) -> Fraction:
        """C, or the budget."""
        return Fraction(getattr(self.formulation, "budget" if self.kind == "budget" else "C", 0))

    @property
    def _is_soft(self) -> bool:
        return self.kind in ("budget", "penalty")

    @property
    def _limit(self) -> str:
        return "λ" if self.kind == "budget" else "C"

    def _table(self, rows: dict[str, Iterable[Fraction | int | str]]) -> Table:
        rows = {"i": range(1, len(self.y) + 1)} | rows
        return Table([[name, *(x if isinstance(x, str) else number(x) for x in row)] for name, row in rows.items()])

    def _question(self) -> list[Part]:
        setting = number(self._setting)
        soft = "$yᵢf(xᵢ) ≥ 1 − ξᵢ$"
        problem = {
            "budget": f"minimise $½‖w‖²$ subject to {soft}, $ξᵢ ≥ 0$ and $Σξᵢ ≤ {setting}$",
            "penalty": f"minimise $½‖w‖² + CΣξᵢ$ subject to {soft} and $ξᵢ ≥ 0$, where $C = {setting}$",
        }.get(self.kind, "minimise $½‖w‖²$ subject to $yᵢf(xᵢ) ≥ 1$")
        points = [vector(x) if len(x) > 1 else number(x[0]) for x in self.X]
        data = self._table({"xᵢ": points, "yᵢ": ["+1" if label > 0 else "−1" for label in self.y]})
        if self.kind == "quadratic":
            kernel = "$k(x, z) = φ(x)·φ(z) = (x·z + 1)²$"
            support = _points(i for i, alpha in enumerate(self.working.alpha) if alpha)
            return [
                f"No linear classifier separates these points. With {kernel} and $f(x) = w·φ(x) + b$, {problem}.",
                data,
                f"Find the multipliers $αᵢ$, $b$, and $f$ as a polynomial, and show that they meet the KKT conditions. "
                f"Hint: the support vectors are {support}.",
            ]
        wanted = "$w$, $b$, " + {
            "budget": "the slacks $ξᵢ$ and the multipliers $αᵢ$, $μᵢ$ and $λ$",
            "penalty": "the slacks $ξᵢ$ and the multipliers $αᵢ$ and $μᵢ$",
        }.get(self.kind, "the multipliers $αᵢ$ and the margin $1/‖w‖$")
        hint = ""
        if self._is_soft:
            hint = f" Hint: {_points(self.working.on)} lie on the margin, and there is slack only at "
            hint += f"{_points(self.working.inside)}."
        return [
            f"With $f(x) = w·x + b$, {problem}.",
            data,
            f"Sketch the points. Find {wanted}, and show that they meet the KKT conditions.{hint}",
        ]

    def _conditions(self) -> list[Part]:
        lagrangian = {
            "budget": f"½‖w‖² + Σαᵢ(1 − ξᵢ − yᵢf(xᵢ)) − Σμᵢξᵢ + λ(Σξᵢ − {number(self._setting)})",
            "penalty": "½‖w‖² + CΣξᵢ + Σαᵢ(1 − ξᵢ − yᵢf(xᵢ)) − Σμᵢξᵢ",
        }.get(self.kind, "½‖w‖² + Σαᵢ(1 − yᵢf(xᵢ))")
        x = "φ(xᵢ)" if self.kind == "quadratic" else "xᵢ"
        stationary = f"$w = Σαᵢyᵢ{x}$" + (
            f", $Σαᵢyᵢ = 0$ and $αᵢ + μᵢ = {self._limit}$" if self._is_soft else " and $Σαᵢyᵢ = 0$"
        )
        slackness = "$αᵢ = 0$ wherever $yᵢf(xᵢ) > 1$"
        if self._is_soft:
            slackness += f", and $μᵢ = 0$, so that $αᵢ = {self._limit}$, wherever $ξᵢ > 0$"
        return [
            "**1. The conditions.** The Lagrangian, whose multipliers may not be negative, is",
            Display([f"L = {lagrangian}"]),
            f"Stationarity gives {stationary}. Complementary slackness gives {slackness}.",
        ]

    def _equations(self) -> list[Part]:
        working = self.working
        support = sorted([*working.on, *working.inside])
        guess = f"Take {_points(working.on)} to lie on the margin"
        if working.inside:
            guess += f", and {_points(working.inside)} to have slack, so that "
            guess += f"${' = '.join(_alpha(i) for i in working.inside)} = {self._limit}$"
        if len(support) < len(self.y):
            guess += ". Every other multiplier $αᵢ$ is $0$"
        product = "k(xᵢ, xⱼ)" if self.kind == "quadratic" else "xᵢ·xⱼ"
        K = np.rint(self.kernel(self.X)).astype(int).tolist()
        gram = [["Kᵢⱼ", *(str(j + 1) for j in support)]]
        gram += [[str(i + 1), *(number(K[i][j]) for j in support)] for i in support]
        unknowns = [*map(_alpha, working.on), "b", *["λ"] * (working.spending is not None)]
        values = [*(working.alpha[i] for i in working.on), working.b, working.limit]
        system = [*working.margin_equations, working.balance]
        sources = "Write $f(xᵢ) = yᵢ$ for each point on the margin, and then $Σαᵢyᵢ = 0$"
        if working.spending is not None:
            system.append(working.spending)
            sources += ". If $λ > 0$ the budget is all spent, so the last equation is "
            sources += f"$Σ(1 − yᵢf(xᵢ)) = {number(self._setting)}$ over the points with slack"
        solved = [f"${name} = {number(value or 0)}$" for name, value in zip(unknowns, values, strict=False)]
        return [
            f"**2. The support vectors.** {guess}. Then $f(xᵢ) = ΣαⱼyⱼKᵢⱼ + b$, where $Kᵢⱼ = {product}$ is",
            Table(gram),
            f"**3. The equations.** {sources}:",
            Display([_equation(equation, unknowns) for equation in system]),
            f"Their only solution is {_listed(solved)}.",
        ]

    def _check(self) -> list[Part]:
        working = self.working
        margins = [label * score for label, score in zip(self.y, working.scores, strict=True)]
        rows: dict[str, Iterable[Fraction | int | str]] = {"yᵢf(xᵢ)": margins, "αᵢ": working.alpha}
        verdict = "Every $yᵢf(xᵢ) ≥ 1$ and every $αᵢ ≥ 0$, and $αᵢ > 0$ only where $yᵢf(xᵢ) = 1$"
        if working.limit is not None:
            slack = [max(Fraction(0), 1 - margin) for margin in margins]
            rows |= {"ξᵢ": slack, "μᵢ": [working.limit - alpha for alpha in working.alpha]}
            verdict = "No multiplier is negative, $αᵢ > 0$ only where $yᵢf(xᵢ) = 1 − ξᵢ$, and $μᵢ > 0$ only where "
            verdict += f"$ξᵢ = 0$. The slacks sum to ${number(sum(slack, Fraction(0)))}$"
        return [
            f"**4. The check.** {self._classifier()} At each point:",
            self._table(rows),
            f"{verdict}. So the KKT conditions hold and, as the problem is convex, this is the optimum.",
        ]

    def _classifier(self) -> str:
        working = self.working
        X = np.array(self.X, object)
        coef = np.array(working.alpha, object) * self.y
        if self.kind != "quadratic":
            terms = total((factor, vector(x)) for factor, x in zip(coef, self.X, strict=True))
            return f"Stationarity gives $w = {terms} = {vector(coef @ X)}$."
        names = ["x"] if X.shape[1] == 1 else ["u", "v"]
        second = X.T @ (X * coef[:, None])  # (x·z + 1)² = (x·z)² + 2x·z + 1, and the ones cancel
        polynomial = [(second[i, i], f"{name}²") for i, name in enumerate(names)]
        polynomial += [(2 * second[0, 1], "uv")] if len(names) == 2 else []
        polynomial += [*zip(2 * coef @ X, names, strict=True), (working.b, "")]
        at = "" if len(names) == 1 else ", at $x = (u, v)$,"
        return f"Expanding $Σαᵢyᵢk(xᵢ, x) + b${at} gives $f(x) = {total(polynomial)}$."

    def _result(self) -> list[Part]:
        working = self.working
        rows = list(zip(working.alpha, self.y, working.scores, strict=True))
        norm2 = sum((alpha * label * score for alpha, label, score in rows), Fraction(0))
        objective = norm2 / 2
        if self.kind == "penalty":
            objective += self._setting * sum(max(Fraction(0), 1 - label * score) for _, label, score in rows)
        facts = [f"$b = {number(working.b)}$", f"$α = {vector(working.alpha)}$"]
        if self.kind != "quadratic":
            facts.insert(0, f"$w = {vector(np.array(working.alpha, object) * self.y @ np.array(self.X, object))}$")
        if self.kind == "budget":
            facts.append(f"$λ = {number(working.limit or 0)}$")
        return [
            f"**Answer.** {_listed(facts)}. Then $‖w‖² = {number(norm2)}$, the margin is "
            f"$1/‖w‖ ≈ {float(norm2) ** -0.5:.3f}$, and the objective is ${number(objective)}$."
        ]


def sheet(exercises: Sequence[Exercise], solutions: bool, latex: bool) -> str:
    """A whole LaTeX or Markdown document, of the questions alone or with their worked solutions."""
    title = "Support vector machines by hand" + ": worked solutions" * solutions
    parts: list[Part] = []
    for count, one in enumerate(exercises, 1):
        parts += [Heading(f"Exercise {count}. {TITLES[one.kind]}"), *one._parts(solutions)]
    return latex_document(title, parts) if latex else f"# {title}\n\n{as_markdown(parts)}"


def _alpha(row: int) -> str:
    return f"α{subscript(row + 1)}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _points(rows: Iterable[int]) -> str:
    return _listed([f"$x{subscript(row + 1)}$" for row in rows])


def _equation(equation: Equation, unknowns: list[str]) -> str:
    factors, right = equation
    return f"{total(zip(factors, unknowns, strict=True))} = {number(right)}"
