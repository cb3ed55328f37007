"""The problems behind a model of LIBSVM's, which scikit-learn's kernel estimators are too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from ..._util.arrays import EPSILON, Array, Matrix
from ...certificates.certificate import Certificate
from ...data.model_files import KernelModel
from ...formulations.base import Formulation
from ...formulations.classification.hard_margin import HardMargin
from ...formulations.classification.nu import Nu
from ...formulations.classification.penalised import Penalised
from ...formulations.one_class.one_class import OneClass
from ...formulations.regression.epsilon_svr import EpsilonSVR
from ...formulations.regression.nu_svr import NuSVR
from ...kernels.base import Kernel
from .problems import Fitted, Problem, Training, not_its_data

SAME_SETTING = 1e-6  # relative: the multipliers keep to C and ν far more closely, at any tolerance of the solver's
SETTING_DIGITS = 12  # a setting that is read off a sum of multipliers has rounding errors beyond these
USUAL_EPSILON = 0.1  # svm-train's default
USUAL_STOP = 1e-3  # svm-train's default tolerance
FEW_FREE = 20  # free support vectors: fewer may all lie on the margin, however early the solver stopped
MANY_FREE = 200  # are enough to show their scatter, at a small part of the gap's cost
SCATTER_LEEWAY = 5  # that scatter is most of the solver's tolerance, unless the worst rows happen to be others
LOOSEST_STOP = 0.99  # a file does not give its tolerance. Past this, a row with α = 0 is as good as misclassified
STOP_LEEWAY = 2  # LIBSVM's b, and ν's ρ or ε, are each means of values that its tolerance lets differ
CACHE_ROUNDING = float(np.finfo(np.float32).eps)  # LIBSVM keeps kernel values in float32


@dataclass(eq=False)
class KernelProblems:
    """A model with its training data. `support` has each support vector's row, and `y` each row's class or target."""

    model: KernelModel
    kernel: Kernel
    training: Training
    X: Matrix
    y: Array | None
    weights: Array
    support: Array
    notes: list[str] = field(default_factory=list)

    def fitted(self) -> Fitted:
        """The problems, with each setting that is not known taken from the multipliers."""
        labels = self.model.labels
        if len(labels):
            return Fitted(self._classifiers(), labels, "votes", notes=self.notes)
        if self.y is None:
            return Fitted([self._detector()], labels, "sign", notes=self.notes)
        return Fitted([self._regression()], labels, "value", notes=self.notes)

    def _setting(self, name: str, found: float, source: str) -> float:
        """The setting as it was given or, failing that, as the model shows it."""
        if (given := getattr(self.training, name)) is not None:
            return given
        found = float(f"{found:.{SETTING_DIGITS}g}")
        self.notes.append(f"The file does not give {name}, which is taken to be {found:g}, from {source}.")
        return found

    def _penalty(self, sizes: Array) -> float:
        """C, which no multiplier of a row of weight 1 may pass."""
        largest = float(sizes.max(initial=0))
        is_held = np.count_nonzero(sizes == largest) > 1
        source = "the largest multiplier" + ("" if is_held else ". It may have been more, and then so is the gap")
        C = self._setting("C", largest or 1.0, source)
        if largest > C * (1 + SAME_SETTING):
            raise not_its_data(f"its multipliers need C of at least {largest:.6g}, not {C:g}, or other weights")
        return C

    def _share(self, found: float, is_exact: bool = True) -> float:
        """ν. `found` is the multipliers' sum over their limits' sum, which may be only a bound on ν from above."""
        nu = self._setting("nu", found, "the sum of the multipliers")
        if nu > found * (1 + SAME_SETTING) or (is_exact and nu < found * (1 - SAME_SETTING)):
            raise not_its_data(f"on these rows and weights, its multipliers are for nu = {found:.6g}, not {nu:g}")
        return nu

    def _classifiers(self) -> list[Problem]:
        if self.model.svm_type == "nu_svc":
            pairs = list(self._pairs(Nu(), self.weights))
            nu = self._share(min(_used(pair) for pair in pairs), is_exact=False)
            return [replace(pair, formulation=Nu(nu)) for pair in pairs]
        assert self.y is not None
        sizes = np.abs(self.model.coef) / self.weights[self.support]
        factors = self._class_factors(sizes)
        C = self._penalty(sizes / factors[self.y[self.support]])
        return list(self._pairs(HardMargin() if math.inf == C else Penalised(C), self.weights * factors[self.y]))

    def _class_factors(self, sizes: Array) -> Array:
        """Unless they are known, a class has a limit of its own wherever several of its rows share its largest α."""
        labels = self.model.labels
        if self.training.class_weight is not None or not sizes.any():
            return self.training.factors(labels)
        by_class = np.split(sizes.max(axis=0), self.model.counts.cumsum()[:-1])
        is_held = np.array([np.count_nonzero(own == own.max(initial=0)) > 1 for own in by_class])
        tops = np.array([own.max(initial=0) for own in by_class])
        usual = self.training.C or tops.max()
        if self.training.C is not None and not (is_held & np.isclose(tops, usual, SAME_SETTING, 0)).any():
            return np.ones(len(labels))  # with no class held at the given C, that C may be what is wrong
        factors = np.where(is_held, tops / usual, 1.0)
        if not np.allclose(factors, 1, SAME_SETTING, 0):
            shown = ", ".join(f"{label}: {factor:g}" for label, factor in zip(labels, factors, strict=True))
            self.notes.append(f"The classes' weights are taken from their largest multipliers ({shown}).")
        return factors

    def _pairs(self, formulation: Formulation, weights: Array) -> Iterator[Problem]:
        model = self.model
        assert self.y is not None
        coef = np.zeros((len(model.coef), len(self.y)))
        coef[:, self.support] = model.coef
        for rho, (first, second) in zip(model.rho, combinations(range(len(model.labels)), 2), strict=True):
            rows = np.flatnonzero(((self.y == first) | (self.y == second)) & (weights > 0))
            y = np.where(self.y[rows] == first, 1.0, -1.0)
            alpha = np.where(y > 0, coef[second - 1, rows], -coef[first, rows])
            name = f"{model.labels[first]} against {model.labels[second]}"
            yield Problem(name, formulation, self.kernel, self.X, rows, y, weights[rows], alpha, b=-rho)

    def _single(self, name: str, formulation: Formulation, scale: float = 1.0) -> Problem:
        """The one problem, whose α and b are the model's over `scale`."""
        rows = self.weights.nonzero()[0]
        alpha = np.bincount(self.support, self.model.coef[0], len(self.weights))[rows] / scale
        y = None if self.y is None else self.y[rows]
        b = -self.model.rho[0] / scale
        return Problem(name, formulation, self.kernel, self.X, rows, y, self.weights[rows], alpha, b=b)

    def _detector(self) -> Problem:
        total = self.model.coef.sum()
        if (self.model.coef[0] > self.weights[self.support] * (1 + SAME_SETTING)).any():
            raise not_its_data("a multiplier is greater than its row's weight")
        return self._single("one class", OneClass(self._share(total / self.weights.sum())), total)

    def _regression(self) -> Problem:
        sizes = np.abs(self.model.coef[0])
        C = self._penalty(sizes / self.weights[self.support])
        problem = self._single("regression", EpsilonSVR(C))
        if self.model.svm_type == "nu_svr":  # a row's α and α* cancel in the model, so their sum may fall short of νnC
            nu = self._setting("nu", sizes.sum() / (C * self.weights.sum()), "the sum of the multipliers")
            return replace(problem, formulation=NuSVR(C, nu))
        epsilon = self.training.epsilon
        if epsilon is None:
            free = self.support[sizes < C * self.weights[self.support] * (1 - SAME_SETTING)]
            assert self.y is not None
            edges = np.abs(self.y[free] - problem.scores(self.X[free])) if len(free) else np.zeros(0)
            source = "the rows on the tube's edge" if len(free) else "svm-train's default"
            epsilon = self._setting("epsilon", _shortest_among(edges), source)
        return replace(problem, formulation=EpsilonSVR(C, epsilon))

    def unexplained(self, problem: Problem, certificate: Certificate) -> str | None:
        """LIBSVM stops when every row is within its tolerance of its KKT condition. This tells of a row that is not."""
        assert problem.alpha is not None
        stop = STOP_LEEWAY * (self.training.tol or USUAL_STOP) * self._unit(problem)
        if self.training.tol is None and certificate.kkt > stop:
            stop = max(stop, self._evident_stop(problem))
        if certificate.kkt <= stop:
            return None
        lengths = np.sqrt(np.abs(problem.gram().diagonal))
        rounding = CACHE_ROUNDING * lengths.max() * (np.abs(problem.alpha) @ lengths)
        if certificate.kkt <= stop + rounding + EPSILON * abs(problem.b or 0.0):
            return None
        return (
            f"row {certificate.worst_row} breaks its KKT condition by {certificate.kkt:.2g}, where a solver that had "
            f"seen it would leave at most {stop + rounding:.2g}"
        )

    def _unit(self, problem: Problem) -> float:
        """What a change of 1 in the solver's gradient is in the problem's f(x)."""
        if isinstance(problem.formulation, OneClass):
            return 1 / self.model.coef.sum()
        if isinstance(problem.formulation, Nu):  # the solver's own α are at most 1
            return np.asarray(problem.alpha).sum() / (problem.formulation.nu * problem.weights.sum())
        return 1.0

    def _evident_stop(self, problem: Problem) -> float:
        """A bound on a tolerance that is not known, from how far the free support vectors are from one level."""
        is_regression = problem.formulation.learns == "regression"
        targets = np.zeros(len(problem.rows)) if problem.y is None else problem.y
        loosest = LOOSEST_STOP * self._unit(problem) * (min(1.0, targets.std()) if is_regression else 1.0)
        sizes = np.abs(np.asarray(problem.alpha)) / problem.weights
        free = np.flatnonzero((sizes > 0) & (sizes < sizes.max() * (1 - SAME_SETTING)))
        if len(free) < FEW_FREE:
            return loosest
        free = free[:: 1 + len(free) // MANY_FREE]
        residuals = targets[free] - problem.scores(problem.X[problem.rows[free]])
        return min(loosest, SCATTER_LEEWAY * float(np.ptp(np.abs(residuals) if is_regression else residuals)))


def _used(problem: Problem) -> float:
    """Σα over the sum of the least limits that would allow it."""
    assert problem.alpha is not None
    return float(problem.alpha.sum() / ((problem.alpha / problem.weights).max() or 1.0) / problem.weights.sum())


def _shortest_among(edges: Array) -> float:
    """The ε that these rows' distances from f scatter around: the default, or else the one with fewest digits."""
    if not len(edges):
        return USUAL_EPSILON
    centre = float(np.median(edges))
    scatter = max(float(np.ptp(edges)) / 2, SAME_SETTING * centre)
    guesses = [USUAL_EPSILON, 0.0, *(float(f"{centre:.{digits}g}") for digits in range(1, SETTING_DIGITS))]
    return next(guess for guess in guesses if abs(guess - centre) <= scatter)
