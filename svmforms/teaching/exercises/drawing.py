"""Draw small problems at random, and keep those that are fit to solve by hand."""

import itertools
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from numbers import Integral

import numpy as np

from ...errors import Infeasible, InputError, NotCertified
from ...formulations.base import Formulation
from ...formulations.classification.budget import Budget
from ...formulations.classification.hard_margin import HardMargin
from ...formulations.classification.penalised import Penalised
from ...kernels.features import Linear
from ...kernels.numeric import Polynomial
from ...solving import solve
from .problem import Exercise
from .working import work

KINDS = ("hard-margin", "budget", "penalty", "quadratic")
LINEAR_KINDS = KINDS[:3]
MOST_EXERCISES = 200  # each kind has several times more, so that a different one is soon found
MOST_ON_MARGIN = 3  # so that there are at most four equations
MOST_INSIDE = 2
LARGEST_DENOMINATOR = 20  # of all the multipliers, w and b together
LARGEST_NUMERATOR = 40
AT_MARGIN = 1e-6  # a float solution's margin this near to 1 is taken for 1; the working then checks that exactly
PENALTIES = (Fraction(1, 4), Fraction(1, 2), Fraction(1), Fraction(2))
BUDGETS = tuple(Fraction(halves, 2) for halves in range(1, 7))

Points = tuple[tuple[int, ...], ...]


def exercise(seed: int = 0, kind: str | None = None) -> Exercise:
    """A problem to solve by hand, whose w, b and multipliers are unique, and are small fractions.

    Parameters
    ----------
    seed : the same seed and kind give the same problem.
    kind : "hard-margin", "budget", "penalty", or "quadratic", a hard margin with the kernel (x·z + 1)². By default
        the seed chooses one of the first three, which are linear.

    Returns
    -------
    An `Exercise`, with `X`, `y`, `formulation`, `kernel` and `answer`, and `to_latex()` and `to_markdown()`.
    """
    _require_whole("seed", seed)
    return exercises(1, seed, [LINEAR_KINDS[seed % len(LINEAR_KINDS)] if kind is None else kind])[0]


def exercises(count: int, seed: int = 0, kinds: Sequence[str] = KINDS) -> list[Exercise]:
    """`count` exercises, of each of the kinds in turn. No two have the same answer."""
    _require_whole("seed", seed)
    _require_whole("count", count)
    if not 1 <= count <= MOST_EXERCISES:
        raise InputError(f"count must be from 1 to {MOST_EXERCISES:,}, not {count}")
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"unknown kind of exercise {kind!r}: choose from {', '.join(KINDS)}")
    streams = {kind: _stream(kind, random.Random(f"{kind} {seed}")) for kind in kinds}
    chosen: dict[object, Exercise] = {}
    for kind in itertools.islice(itertools.cycle(kinds), count):
        fresh = next(one for one in streams[kind] if _essence(one) not in chosen)
        chosen[_essence(fresh)] = fresh
    return list(chosen.values())


def _essence(one: Exercise) -> object:
    """The support vectors and their multipliers. Problems that share them differ only in points that do not matter."""
    return frozenset((x, alpha * y) for x, y, alpha in zip(one.X, one.y, one.answer.alpha, strict=True) if alpha)


def _require_whole(name: str, value: object) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {value!r}")


def _stream(kind: str, chance: random.Random) -> Iterator[Exercise]:
    while True:
        X, y = _curved(chance) if kind == "quadratic" else _straight(chance, strays=kind != "hard-margin")
        if min(y.count(1), y.count(-1)) < 2:
            continue
        formulation: Formulation = HardMargin()
        if kind == "budget":
            formulation = Budget(float(chance.choice(BUDGETS)))
        elif kind == "penalty":
            formulation = Penalised(float(chance.choice(PENALTIES)))
        if (found := _worked(kind, formulation, X, y)) is not None:
            yield found


def _straight(chance: random.Random, strays: bool) -> tuple[Points, tuple[int, ...]]:
    """Five or six points of a small grid, on the two sides of a line. A stray one may be on either."""
    X = sorted(chance.sample(list(itertools.product(range(-1, 5), repeat=2)), chance.choice((5, 6))))
    across, up = chance.choice(((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (1, 2), (2, -1), (1, -2)))
    heights = [across * first + up * second for first, second in X]
    side = chance.choice((1, -1))
    y = [side if height > sum(heights) / len(X) else -side for height in heights]
    if strays:
        y[chance.randrange(len(X))] = chance.choice((1, -1))
    return tuple(X), tuple(y)


def _curved(chance: random.Random) -> tuple[Points, tuple[int, ...]]:
    """Four or five points of a line or a plane, with labels at random."""
    grid = [(x,) for x in range(-4, 5)] if chance.random() < 0.25 else list(itertools.product(range(-2, 3), repeat=2))
    X = sorted(chance.sample(grid, chance.choice((4, 5))))
    return tuple(X), tuple(chance.choice((1, -1)) for _ in X)


def _worked(kind: str, formulation: Formulation, X: Points, y: tuple[int, ...]) -> Exercise | None:
    """The exercise, unless it is too long, has more than one answer, or does not need what its kind is to teach."""
    if kind == "quadratic" and _is_separable(X, y):
        return None
    kernel = Polynomial(degree=2, gamma=1, coef0=1) if kind == "quadratic" else Linear()
    try:
        solution = solve(formulation, X, y, kernel=kernel)
    except (Infeasible, NotCertified):
        return None
    on = tuple(np.flatnonzero(np.abs(solution.margins - 1) <= AT_MARGIN).tolist())
    inside = tuple(np.flatnonzero(solution.margins < 1 - AT_MARGIN).tolist())
    is_soft = kind in ("budget", "penalty")
    if not 2 <= len(on) <= MOST_ON_MARGIN or not is_soft <= len(inside) <= MOST_INSIDE or solution.margin == np.inf:
        return None
    C = Fraction(formulation.C) if isinstance(formulation, Penalised) else None
    budget = Fraction(formulation.budget) if isinstance(formulation, Budget) else None
    K = np.rint(kernel(X)).astype(int).tolist()
    working = work(K, y, on, inside, C, budget)
    if working is None:
        return None
    numbers = [*working.alpha, working.b]
    if np.lcm.reduce([value.denominator for value in numbers], dtype=object) > LARGEST_DENOMINATOR:
        return None
    if max(abs(value.numerator) for value in numbers) > LARGEST_NUMERATOR:
        return None
    return Exercise(kind, X, y, formulation, kernel, solution.exact(), working)


def _is_separable(X: Points, y: tuple[int, ...]) -> bool:
    try:
        solve(HardMargin(), X, y)
    except Infeasible:
        return False
    return True
