"""The cross-check: OSQP on the cvxpy problem against SMO on the box dual, each unaided.

Each example draws its own formulation, kernel, scales and offsets. SMO's thresholds are lowered, so that a few dozen
rows go through its blocks, shrinking, sampling, column cache and float32.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmforms as sf
from svmforms.analysis.conversion import ON_THE_PATH
from svmforms.formulations.catalogue import ALL
from svmforms.solvers.smo import cache, descent, proximal
from svmforms.verification.strategies import datasets, penalties
from tests.support import KERNELS, distance, nonzero

TOL = 1e-6
LEAST_GAIN = 2e-7  # by which ν must exceed the mean slack, as the manual's limits state
ILL_CONDITIONED = 1e9  # C × max Kᵢᵢ, past which they allow `Nu` and `InverseMargin` to need the polish
LOWERED = {
    descent: {"SMALL": 4, "HELD_FOR_A_SEARCH": 12, "BLOCK": 4, "FEWEST_KEPT": 2, "SAMPLED_FROM": 2, "EARLY": 0.5}
    | {"HELD_WHOLE": 2, "SINGLE": 1e-4},  # with float32 taken for coarser than it is, residuals are refreshed
    cache: {"EXPENSIVE": 0, "FEWEST_BYTES": 0},
}


def examples(count):
    return settings(max_examples=count * settings().max_examples // 25)


@pytest.fixture(scope="module", autouse=True)
def _lowered_thresholds():
    with pytest.MonkeyPatch.context() as patch:
        for module, thresholds in LOWERED.items():
            for name, value in thresholds.items():
                patch.setattr(module, name, value)
        yield


@dataclass
class RandomLoss(sf.LossFormulation):
    """A sum of hinges and of Huberised hinges, which face either way."""

    C: float = 1.0
    terms: tuple = ()

    def loss(self, margins):
        total = np.maximum(0, 1 - margins)
        for knot, way, width, weight in self.terms:
            past = np.maximum(0, way * (margins - knot))
            bend = np.minimum(past, width)
            total = total + weight * (bend**2 / 2 + (width or 1) * (past - bend))
        return self.C * total


terms = st.tuples(*map(st.sampled_from, ([0.5, -1, 0, 1, 2], [-1, 1], [0, 0.5, 3], [0.25, 1, 0.1])))
random_losses = st.builds(
    RandomLoss, penalties(0.01, 10), st.lists(terms, max_size=3).map(tuple), intercept=st.booleans()
)


@st.composite
def problems(draw, separable=False, linear=False):
    """Features that are badly scaled or offset. A kernel's own scale follows the data's, as a user would set it."""
    name = "linear" if linear else draw(st.sampled_from(["linear", *KERNELS]))
    spoilt = name == "linear"
    sizes = draw(st.sampled_from([(2, 12), (16, 32)]))
    X, y = draw(
        datasets(
            min_rows=sizes[0], max_rows=sizes[1], max_features=6, separable=separable, scales=spoilt, offsets=spoilt
        )
    )
    kernel, X = KERNELS[name](X)
    if name == "rbf":
        scale, offset = draw(st.sampled_from([1, 1e-4, 1e4])), draw(st.sampled_from([0, 1e3]))
        kernel, X = sf.RBF(kernel.gamma / scale**2), (X + offset) * scale
    return X, y, kernel


def at_a_useful_parameter(kind, X, y, kernel, C, intercept):
    if kind is sf.HardMargin:
        return kind()
    if kind in (sf.Penalised, sf.KernelDual) or not issubclass(kind, ON_THE_PATH):
        return kind(C, intercept=intercept)
    nonzero(sf.solve(sf.Penalised(C), X, y, kernel=kernel))
    return sf.convert(sf.Penalised(C), X, y, to=kind, kernel=kernel).formulation


def solved(formulation, X, y, kernel, solver, C):
    """Unaided, but for the manual's limits on that. Past them, the solve with all its means must still succeed."""
    settings = {"kernel": kernel, "solver": solver, "tol": TOL}
    try:
        solution = sf.solve(formulation, X, y, finish=False, **settings)
    except sf.NotCertified as error:
        spread = ((X - X.mean(axis=0)) ** 2).sum(axis=1).max() if kernel == sf.Linear() else 0
        if isinstance(formulation, sf.Nu | sf.InverseMargin) and C * spread > ILL_CONDITIONED:
            return sf.solve(formulation, X, y, kernel=kernel, tol=TOL)
        rounding = np.finfo(float).eps * error.solution.alpha.sum() * kernel(X).max()
        if (type(formulation), solver) != (sf.NearestPoints, "osqp") or error.solution.certificate.kkt > rounding:
            raise
        solution = sf.solve(formulation, X, y, **settings)
    assert solution.solver == solver
    return solution


def cross_check(formulation, X, y, kernel, solvers, C=0):
    """`C` is that of the penalised problem which the formulation matches."""
    a, b = (solved(formulation, X, y, kernel, name, C) for name in solvers)
    assert a.objective == pytest.approx(b.objective, rel=2 * TOL, abs=0)
    if formulation.power == 2 or type(formulation) in (sf.HardMargin, sf.Budget):  # ‖w − w*‖² ≤ 2·gap, for each of them
        assert distance(a, b, X) <= 2 * np.sqrt(2 * TOL * a.objective)


@pytest.mark.parametrize("kind", [kind for kind in ALL if kind.program == "quadratic"])
@examples(50)
@given(data=st.data(), C=penalties(0.01, 100), intercept=st.sampled_from([True, True, False]))
def test_osqp_and_smo_agree(kind, data, C, intercept):
    X, y, kernel = data.draw(problems(separable=kind is sf.HardMargin))
    try:
        cross_check(at_a_useful_parameter(kind, X, y, kernel, C, intercept), X, y, kernel, ["osqp", "smo"], C)
    except sf.NotCertified:
        gain = sf.solve(sf.Penalised(C), X, y, kernel=kernel).margin ** -2 / (C * len(y))
        if kind not in (sf.Nu, sf.NearestPoints) or gain > LEAST_GAIN:
            raise


@examples(100)
@given(random_losses, problems())
def test_osqp_and_smo_agree_on_a_random_loss(formulation, problem):
    cross_check(formulation, *problem, ["osqp", "smo"])


@pytest.mark.parametrize("kind", [kind for kind in ALL if kind.program == "cone"])
@examples(40)
@given(problems(), penalties(0.01, 100))
def test_clarabel_and_smo_agree_on_a_cone_program(kind, problem, C):
    cross_check(at_a_useful_parameter(kind, *problem, C, True), *problem, ["clarabel", "smo"], C)


@examples(40)
@given(problems(linear=True), penalties(0.01, 100), st.booleans())
def test_osqp_and_highs_agree_on_the_linear_program(problem, C, intercept):
    cross_check(sf.L1(C, intercept=intercept), *problem, ["osqp", "highs"])


def test_these_draws_reach_every_branch_of_smo(monkeypatch):
    seen = Counter()

    def watch(owner, name, label=lambda *args: ""):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: seen.update([f"{name}{label(*args)}"]) or real(*args))

    watch(descent.Descent, "choose")
    watch(descent.Descent, "refresh")
    watch(descent.Descent, "descend", lambda self, rows, goal: " shrunk" * (rows is not self.rows))
    watch(descent.Descent, "update", lambda self, *_: f" {np.dtype(self.supply.dtype)}")
    watch(descent, "_sample")
    watch(descent.Descent, "survey", lambda self, rows: " with sleepers" * bool(self.asleep))
    watch(cache._Columns, "product")
    watch(proximal.Proximal, "solve")

    @examples(60)
    @given(problems(), penalties(0.01, 100))
    def run(problem, C):
        sf.solve(sf.Penalised(C), *problem[:2], kernel=problem[2], solver="smo", finish=False)

    run()
    wanted = ["choose", "refresh", "descend shrunk", "update float32", "update float64", "_sample", "product", "solve"]
    wanted.append("survey with sleepers")
    assert [branch for branch in wanted if not seen[branch]] == []
