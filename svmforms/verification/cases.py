"""The problems that a solver is tried on: fixed degenerate ones, simplest first, and then seeded draws."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from .._util.arrays import Array
from .._util.caching import cached_property
from ..errors import SVMError
from .families import PENALISED, Family, Settings
from .strategies import datasets, penalties

if TYPE_CHECKING:
    from ..formulations.base import Formulation
    from ..solution import Solution

KERNELS = {  # as source, so that the code in a report builds the very same matrix
    "linear": "X @ X.T",
    "gaussian": "np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2)",
    "quadratic": "(X @ X.T / 4 + 1) ** 2",
}
LARGEST_DIAGONAL = 4  # of K at the default level, so that a small change in the objective is a small one in f
STRICT_DIFFICULTY = 1e11  # the most C·max Kᵢᵢ: rounding in f is then about 2e-5, far below the default tolerance
STRICT_DRAWS = 25  # of each of four kinds
FUZZ_BYTES = 8192  # for one draw: as many as Hypothesis reads
ORDINARY_C = (0.01, 100)  # a C between these is not called small or large
MANY_ROWS = 12  # the most in an ordinary draw

GROUPS = ("plain", "many features", "many rows", "kernels", "extreme C", "coincident points", "bad scaling")

Drawn = TypeVar("Drawn")


@dataclass(frozen=True, eq=False)
class Case:
    """One input to a solver. y holds ±1, a regression's targets, or ones where there is one class."""

    X: Array
    y: Array
    settings: Settings
    kernel: str = "linear"
    family: Family = PENALISED
    strict: bool = False  # whether only the strict level has it

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what is cached

    @cached_property
    def K(self) -> Array:
        return eval(KERNELS[self.kernel], {"np": np, "X": self.X})

    @property
    def C(self) -> float:
        return self.settings["C"]

    @property
    def arguments(self) -> Settings:
        """The settings that the solver is given."""
        return {name: self.settings[name] for name in self.family.arguments}

    @property
    def formulation(self) -> "Formulation":
        return self.family.build(self.settings)

    @property
    def signs(self) -> Array:
        """The factor on each α in w."""
        return self.y if self.family.learns == "classification" else np.ones(len(self.y))

    @cached_property
    def solution(self) -> "Solution | None":
        """Our own best answer, or None if there is none."""
        from ..kernels.precomputed import Precomputed
        from ..solving import solve

        kernel = None if self.kernel == "linear" else Precomputed()
        y = None if self.family.learns == "one-class" else self.y
        try:
            with np.errstate(all="ignore"):  # α grows without end on a case that proves infeasible
                return solve(self.formulation, self.X if kernel is None else self.K, y, kernel=kernel)
        except SVMError as failure:
            return getattr(failure, "solution", None)

    @property
    def has_ordinary_C(self) -> bool:
        low, high = ORDINARY_C
        return "C" not in self.family.varied or low < self.C < high

    @cached_property
    def group(self) -> str:
        """What it tests, for the marks: the last of `GROUPS` that describes it."""
        rows, features = self.X.shape
        traits = (
            True,
            features >= rows,
            rows > MANY_ROWS,
            self.kernel != "linear",
            not self.has_ordinary_C,
            len(self.repeats) > 0,
            self.strict,
        )
        return [name for name, has in zip(GROUPS, traits, strict=True) if has][-1]

    def with_C(self, C: float) -> "Case":
        return replace(self, settings=self.settings | {"C": C})

    @property
    def repeats(self) -> Array:
        """The rows whose point is also in an earlier row."""
        return np.triu((self.X[:, None] == self.X).all(axis=2), 1).any(axis=0).nonzero()[0]


def case(points: ArrayLike, labels: str, C: float, kernel: str = "linear") -> Case:
    y = np.array([1.0 if label == "+" else -1.0 for label in labels])
    return Case(np.array(points, float).reshape(len(y), -1), y, {"C": float(C)}, kernel)


def clouds(n: int, C: float, kernel: str = "linear") -> Case:
    """Two overlapping classes, with the rows that matter most at the end."""
    y = np.resize([1.0, -1.0], n)
    turn = 2.4 * np.arange(n)  # the golden angle, which spreads the rows evenly
    X = np.column_stack([y * np.linspace(2, -0.2, n) + np.cos(turn) / 2 + 0.5, np.sin(turn)])
    return Case(X.round(2), y, {"C": float(C)}, kernel)


SEVEN = [(3, 4), (2, 2), (4, 4), (1, 4), (2, 1), (4, 3), (4, 1)], "++++---"
XOR = [(1, 1), (-1, -1), (1, -1), (-1, 1)], "++--"
FIXED = [
    case([0, 2], "-+", 1),  # free support vectors, and b ≠ 0
    case([0, 1, 3], "+--", 5),
    case(*SEVEN, 1),
    case([0, 1], "-+", 1),  # no free support vector, so b is an interval
    case([1, 2, 3, 5], "--++", 0.1),
    case([0, 1, 3], "-++", 0.1),
    case([(0, 0), (1, 0), (0, 1)], "+--", 1),
    case([0, 1, 2], "+-+", 10),  # w = 0
    case([0, 1, 2, 3], "-+-+", 1),
    case(*XOR, 1),
    case(*XOR, 50, "quadratic"),
    case(*XOR, 10, "gaussian"),
    case([(0, 0), (0, 1), (0, 2), (2, 0), (2, 1), (2, 2)], "---+++", 10),  # ties, so α is not unique
    case([1, 1], "-+", 1),  # a contradiction
    case([0, 0], "+-", 1),  # K = 0
    case([1, 1, 1], "++-", 2),
    case([0, 0, 1, 1], "--++", 1),  # duplicates
    case([0, 1, 1, 2], "--++", 1),
    case(np.eye(3, 8) + np.eye(3, 8, 1), "+-+", 1),  # more features than rows
    case([0, 1, 2, 3, 4, 5], "-----+", 0.1),  # imbalance
    case([-20, 10, 30], "-++", 1),  # a large kernel, so a small α
    case([2.1, 2.3, 2.9], "-++", 100),  # close points, which need the kernel's digits
    case([1, 2, 3, 5], "--++", 1e-3),  # small and large C, where they are easy
    case([1, 3], "+-", 1e-4),
    case(*SEVEN, 1e3),
    case([0, 0.02], "-+", 1e4),
    case([0, 0.02], "-+", 1e3),
    case([0, 2, 3], "-++", 1e5),
    clouds(14, 1),
    clouds(30, 1, "gaussian"),
    clouds(70, 0.2),
]
FIXED_STRICT = [
    case(np.array([-3, -1, 1, 3]) * 1e-5, "--++", 1e12),
    case(np.array([0, 1, 3, 4]) + 1e5, "--++", 1),
    case([0, 100, 200, 300], "-+-+", 1),
    case([0, 1e4, 2e4, 3e4], "-+-+", 1),
    case([0, 1, 2, 3], "-+-+", 1e6),
    case(np.array(SEVEN[0]) * [1e3, 1e-3], SEVEN[1], 100),
    clouds(200, 100),
]


@lru_cache(maxsize=4)
def cases(seed: int, strict: bool, kernels: bool) -> tuple[Case, ...]:
    """Every case of a level, for the penalised soft margin. Without `kernels`, all of them are linear."""
    source = random.Random(seed)
    names = st.sampled_from(["linear", "linear", "gaussian", "quadratic"])
    found = [one if kernels else replace(one, kernel="linear") for one in FIXED]
    for count, data, penalty, difficulty in [  # as difficult as a plain SMO in Python can solve within its time
        (70, datasets(), penalties(0.01, 100), 200),
        (15, datasets(separable=True, max_features=3), penalties(1, 200), 500),
        (15, datasets(min_rows=13, max_rows=30, max_features=8), penalties(0.01, 10), 30),
    ]:
        for (X, y), C, name in _draw(count, source, st.tuples(data, penalty, names)):
            drawn = Case(X, y, {"C": C}, name if kernels else "linear")
            found.append(with_C_limited(well_scaled(drawn), difficulty))
    if strict:
        found += [replace(one, strict=True) for one in FIXED_STRICT]
        for data, penalty in [
            (datasets(max_rows=20, scales=True), penalties(1e-4, 1e6)),
            (datasets(max_rows=20, offsets=True), penalties(1e-4, 1e6)),
            (datasets(max_rows=20), penalties(1e3, 1e6)),
            (datasets(max_rows=20, separable=True, scales=True), penalties(1e-4, 1e6)),
        ]:
            for (X, y), C in _draw(STRICT_DRAWS, source, st.tuples(data, penalty)):
                found.append(with_C_limited(Case(X, y, {"C": C}, strict=True), STRICT_DIFFICULTY))
    return tuple(found)


def well_scaled(one: Case) -> Case:
    """Halve X, which keeps its ties, until no Kᵢᵢ is above `LARGEST_DIAGONAL`."""
    while one.K.diagonal().max() > LARGEST_DIAGONAL:
        one = replace(one, X=one.X / 2)
    return one


def with_C_limited(one: Case, difficulty: float) -> Case:
    """Lower C until C·max Kᵢᵢ ≤ `difficulty`. SMO's steps and every solver's rounding grow with that product."""
    C = one.C
    while C * one.K.diagonal().max() > difficulty:
        C = float(f"{C / 10:g}")
    return one.with_C(C)


def _draw(count: int, source: random.Random, strategy: st.SearchStrategy[Drawn]) -> list[Drawn]:
    """Draw through Hypothesis's fuzzing interface, where the values depend on our bytes alone.

    An ordinary run mixes in constants from whatever modules are loaded, and caches them on disk.
    """
    with ThreadPoolExecutor(1) as pool:  # in its own thread, since the caller may be a Hypothesis test
        return pool.submit(_fuzz, count, source, strategy).result()


def _fuzz(count: int, source: random.Random, strategy: st.SearchStrategy[Drawn]) -> list[Drawn]:
    values: list[Drawn] = []

    @settings(database=None, deadline=None, derandomize=True)
    @given(strategy)
    def keep(value: Drawn) -> None:
        values.append(value)

    while len(values) < count:
        keep.hypothesis.fuzz_one_input(source.randbytes(FUZZ_BYTES))  # type: ignore[attr-defined]
    return values
