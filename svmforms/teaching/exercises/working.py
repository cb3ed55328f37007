"""The working that a student would do: from a guess at each point's place, one small linear system."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq, fmpq_mat

from ...certificates.exact.reading import fraction, rational

Vector = tuple[Fraction, ...]
Equation = tuple[Vector, Fraction]  # the factor on each unknown, and the right side


@dataclass(frozen=True)
class Working:
    """Points that are `on` the margin have an unknown α, those `inside` it have α at its limit, and the rest have 0.

    Attributes
    ----------
    margin_equations, balance, spending : f(xᵢ) = yᵢ for each point on the margin, Σαᵢyᵢ = 0, and Σξᵢ = budget. The
        unknowns are those α, then b, and then λ if there is a budget.
    limit : C, or the budget's multiplier λ, or None for a hard margin.
    alpha, b, scores : what the equations give, and f at each point.
    """

    on: tuple[int, ...]
    inside: tuple[int, ...]
    margin_equations: tuple[Equation, ...]
    balance: Equation
    spending: Equation | None
    limit: Fraction | None
    alpha: Vector
    b: Fraction
    scores: Vector


def work(
    K: Sequence[Sequence[int]],
    y: Sequence[int],
    on: tuple[int, ...],
    inside: tuple[int, ...],
    C: Fraction | None,
    budget: Fraction | None,
) -> Working | None:
    """Solve the equations. The result is None unless it is the optimum, with w, b and every multiplier unique.

    That is so if the equations have one solution, and each inequality that the guess leaves over holds strictly.
    """

    def equation(by_point: Sequence[int], on_b: int, right: Fraction | int) -> Equation:
        """Σⱼ by_point[j]·αⱼ + on_b·b = right."""
        at_limit = sum(by_point[j] for j in inside)
        factors = [*(by_point[j] for j in on), on_b, *[at_limit] * (budget is not None)]
        return tuple(map(Fraction, factors)), Fraction(right - at_limit * (C or 0))

    rows = range(len(y))
    margins = tuple(equation([y[j] * K[i][j] for j in rows], 1, y[i]) for i in on)
    balance = equation(y, 0, 0)
    spending = None
    if budget is not None:  # Σ(1 − yᵢf(xᵢ)) over the points inside
        by_point = [sum(y[i] * y[j] * K[i][j] for i in inside) for j in rows]
        spending = equation(by_point, sum(y[i] for i in inside), len(inside) - budget)
    system = [*margins, balance, *filter(None, [spending])]
    left = fmpq_mat([list(map(rational, factors)) for factors, _ in system])
    if left.det() == fmpq(0):
        return None
    unknowns = list(map(fraction, left.solve(fmpq_mat([[rational(right)] for _, right in system])).entries()))
    b = unknowns[len(on)]
    limit = C if budget is None else unknowns[-1]
    known = dict(zip(on, unknowns, strict=False)) | dict.fromkeys(inside, limit or Fraction(0))
    alpha = tuple(known.get(i, Fraction(0)) for i in rows)
    scores = tuple(sum((alpha[j] * y[j] * K[i][j] for j in rows), b) for i in rows)
    is_strict = (
        all(alpha[i] > 0 and (limit is None or alpha[i] < limit) for i in on)
        and all(y[i] * scores[i] < 1 for i in inside)
        and all(y[i] * scores[i] > 1 for i in rows if i not in known)
    )
    return Working(on, inside, margins, balance, spending, limit, alpha, b, scores) if is_strict else None
