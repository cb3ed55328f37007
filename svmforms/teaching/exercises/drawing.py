"""Draw small problems at random, and keep those that are fit to solve by hand."""

import itertools
import math
import operator
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from ...errors import InputError
from ...formulations.base import Formulation
from ...formulations.classification.budget import Budget
from ...formulations.classification.hard_margin import HardMargin
from ...formulations.classification.penalised import Penalised
from ...kernels.features import Linear
from ...kernels.numeric import Polynomial
from ...solving import solve
from .problem import Exercise
from .working import Working, work

Place = tuple[int, ...]


class Shape(NamedTuple):
    """Where the points may lie, and how many are on the margin and inside it."""

    grid: list[Place]
    on: int
    inside: int = 0


PLANE: list[Place] = list(itertools.product(range(-1, 5), repeat=2))
SMALL_PLANE: list[Place] = list(itertools.product(range(-2, 3), repeat=2))  # the kernel's values are at most 81
LINE: list[Place] = [(x,) for x in range(-3, 4)]
SHAPES = {  # each leaves at most four equations
    "hard-margin": [Shape(PLANE, 2), Shape(PLANE, 3), Shape(PLANE, 3)],
    "budget": [Shape(PLANE, 2, 1), Shape(PLANE, 2, 2)],
    "penalty": [Shape(PLANE, 2, 1), Shape(PLANE, 2, 2), Shape(PLANE, 3, 1)],
    "quadratic": [Shape(LINE, 2), Shape(SMALL_PLANE, 2), Shape(SMALL_PLANE, 3), Shape(SMALL_PLANE, 3)],
}
KINDS = tuple(SHAPES)
LINEAR_KINDS = KINDS[:3]
MOST_OF_A_KIND = 100  # the quadratic kind has only some hundreds, and the last of them would take long to find
LARGEST_DENOMINATOR = 20  # of all the multipliers, w and b together
LARGEST_NUMERATOR = 40
PENALTIES = (Fraction(1, 4), Fraction(1, 2), Fraction(1), Fraction(2))
BUDGETS = tuple(Fraction(halves, 2) for halves in range(1, 7))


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
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"unknown kind of exercise {kind!r}: choose from {', '.join(KINDS)}")
    kinds = list(dict.fromkeys(kinds))
    most = MOST_OF_A_KIND * len(kinds)
    if not 1 <= count <= most:
        raise InputError(f"count must be from 1 to {most}, which is {MOST_OF_A_KIND} of each kind, not {count}")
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
    """The shape is chosen first and kept until it gives an exercise, or the easiest would crowd out the rest."""
    while True:
        shape = chance.choice(SHAPES[kind])
        attempts = (_attempt(kind, shape, chance) for _ in itertools.count())
        yield next(filter(None, attempts))


def _attempt(kind: str, shape: Shape, chance: random.Random) -> Exercise | None:
    """Draw the support vectors, and if their multipliers are small fractions, add points beyond their margins."""
    C = chance.choice(PENALTIES) if kind == "penalty" else None
    budget = chance.choice(BUDGETS) if kind == "budget" else None
    support = chance.sample(shape.grid, shape.on + shape.inside)
    labels = [chance.choice((1, -1)) for _ in support]
    on = support[: shape.on]
    inside = support[shape.on :]

    def worked(X: Sequence[Place], y: Sequence[int]) -> Working | None:
        K = [[_kernel(kind, x, z) for z in X] for x in X]
        return work(K, y, tuple(sorted(map(X.index, on))), tuple(sorted(map(X.index, inside))), C, budget)

    core = worked(support, labels)
    if core is None or not _are_small([*core.alpha, core.b]):
        return None
    terms = list(zip(core.alpha, labels, support, strict=True))
    scores = {x: sum((alpha * label * _kernel(kind, x, z) for alpha, label, z in terms), core.b) for x in shape.grid}
    labelled = dict(zip(support, labels, strict=True))
    for _ in range(chance.choice((4, 5) if kind == "quadratic" else (5, 6)) - len(support)):
        rarer = -int(np.sign(sum(labelled.values()))) or chance.choice((1, -1))
        beyond = [x for x, score in scores.items() if rarer * score > 1 and x not in labelled]
        if not beyond:
            return None
        labelled[chance.choice(beyond)] = rarer
    X = tuple(sorted(labelled))
    y = tuple(labelled[x] for x in X)
    working = worked(X, y)
    if working is None or min(y.count(1), y.count(-1)) < 2:
        return None
    if kind == "quadratic" and _is_separable(X, y):
        return None
    formulation: Formulation = Penalised(float(C)) if C else Budget(float(budget)) if budget else HardMargin()
    kernel = Polynomial(degree=2, gamma=1, coef0=1) if kind == "quadratic" else Linear()
    return Exercise(kind, X, y, formulation, kernel, solve(formulation, X, y, kernel=kernel).exact(), working)


def _kernel(kind: str, x: Place, z: Place) -> int:
    product = sum(map(operator.mul, x, z))
    return (product + 1) ** 2 if kind == "quadratic" else product


def _are_small(numbers: list[Fraction]) -> bool:
    shared = math.lcm(*(value.denominator for value in numbers))
    return shared <= LARGEST_DENOMINATOR and max(abs(value.numerator) for value in numbers) <= LARGEST_NUMERATOR


def _is_separable(X: Sequence[Place], y: Sequence[int]) -> bool:
    """Whether some w and b put every margin at 1 or more."""
    margins = np.c_[X, np.ones(len(y))] * np.array(y)[:, None]
    return linprog(np.zeros(margins.shape[1]), -margins, -np.ones(len(y)), bounds=(None, None)).success
