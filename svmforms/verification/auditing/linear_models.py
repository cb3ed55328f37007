"""The problems behind a model of LIBLINEAR's, which scikit-learn's `LinearSVC` and `LinearSVR` are too.

Its intercept is the weight of one more feature, so these problems have none of their own.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..._util.arrays import Array, Matrix
from ...certificates.certificate import Certificate
from ...certifying import certify
from ...data.model_files import LinearModel
from ...formulations.base import Formulation
from ...formulations.classification.penalised import Penalised
from ...formulations.classification.squared_hinge import SquaredHinge
from ...formulations.one_class.one_class import OneClass
from ...formulations.regression.base import RegressionFormulation
from ...formulations.regression.epsilon_svr import EpsilonSVR
from ...formulations.variables import Variables
from ...kernels.features import Linear
from .problems import Fitted, Problem, Training

if TYPE_CHECKING:
    import cvxpy as cp

DEFAULTS = {"C": 1.0, "epsilon": 0.1, "nu": 0.5}  # those of LIBLINEAR's `train`
DUAL_STOP = 0.1  # the default tolerance of its dual solvers
PRIMAL_STOPS = {"L2R_L2LOSS_SVC": 0.01, "L1R_L2LOSS_SVC": 0.01, "L2R_L2LOSS_SVR": 0.001}  # and those of the others
STOP_LEEWAY = 2  # on a tolerance that is met by a sum over the solver's last pass, whose later steps change it again
L1_LEEWAY = 15  # there the pass is over features, and those that are correlated change it by much more
LARGE_GAP = 1e-2  # from here, it matters that the data are confirmed only as far as the tolerance allows
UNCONFIRMED = "A linear model keeps no rows. Its tolerance allows this gap, but similar data could give it too."
ROUNDING = 1e-6  # relative: a smaller gap or gradient says nothing about the data


@dataclass
class SquaredTube(RegressionFormulation):
    """minimise ½‖w‖² + CΣ max(0, |yᵢ − f(xᵢ)| − ε)²."""

    C: float = 1.0
    epsilon: float = 0.0

    def loss(self, residuals: Array) -> Array:
        return self.C * np.maximum(0, np.abs(residuals) - self.epsilon) ** 2


@dataclass
class L1SquaredHinge(Formulation):
    """minimise ‖w‖₁ + CΣξ² subject to mᵢ ≥ 1 − ξᵢ, with no intercept."""

    C: float = 1.0
    intercept = False

    def problem(self, model: Variables) -> "cp.Problem":
        import cvxpy as cp

        objective = cp.norm1(model.w) + float(self.C) * model.weights @ model.slack**2
        return cp.Problem(cp.Minimize(objective), [model.margins >= 1 - model.slack])


@dataclass
class CrammerSinger(Formulation):
    """minimise ½Σ‖wₖ‖² + CΣξ subject to (w_yᵢ − wₖ)·xᵢ ≥ 1 − ξᵢ for each rival k, and ξ ≥ 0, with no intercept.

    It has a row for each sample and rival, whose target is 1, and whose features weigh all the classes' w end to end.
    """

    C: float = 1.0
    rivals: int = 1
    learns = "regression"
    intercept = False

    def problem(self, model: Variables) -> "cp.Problem":
        import cvxpy as cp

        slack = cp.Variable(len(model.y) // self.rivals, name="slack")
        objective = cp.sum_squares(model.w) / 2 + float(self.C) * model.weights[:: self.rivals] @ slack
        shared = slack[np.arange(len(model.y)) // self.rivals]
        return cp.Problem(cp.Minimize(objective), [model.residuals <= shared, slack >= 0])


class StatedProblem(Problem):
    """One that is stated only to cvxpy, whose dual bound comes from there."""

    def certificate(self, tol: float) -> Certificate:
        found = certify(self.formulation, self.samples(), self.y, w=self.w, tol=tol, sample_weight=self.weights)
        row, kkt = self._worst_row()
        return replace(found, kkt=kkt, worst_row=row)

    def _worst_row(self) -> tuple[int, float]:
        """The row whose slack differs most from the optimum's, and by how much."""
        own, best = (np.maximum(0, 1 - self.y * (self.samples() @ w)) for w in (self.w, self.optimum.w))
        changes = np.abs(own - best)
        return int(self.rows[changes.argmax()]), float(changes.max())


@dataclass(frozen=True, eq=False)
class JointProblem(StatedProblem):
    """Crammer and Singer's. Each of its `rows` is there once for each rival."""

    classes: Array = field(kw_only=True)  # of each row of X

    def samples(self) -> Matrix:
        count = len(self.w) // self.X.shape[1]  # type: ignore[arg-type]
        own = self.classes[self.rows]
        rival = (own + 1 + np.arange(len(own)) % (count - 1)) % count
        X = sparse.csr_array(self.X)[self.rows]
        sides = (sparse.diags_array(1.0 * (own == one) - (rival == one)) for one in range(count))
        return sparse.hstack([side @ X for side in sides], format="csr")

    def scores(self, X: Matrix) -> Array:
        return X @ np.reshape(self.w, (-1, X.shape[1])).T  # type: ignore[arg-type]

    def optimal_scores(self, X: Matrix) -> Array:
        return replace(self, w=self.optimum.w).scores(X)


@dataclass(eq=False)
class LinearProblems:
    """A model with its training data. X has the bias's column, and `y` has each row's class or target."""

    model: LinearModel
    training: Training
    X: Matrix
    y: Array | None
    weights: Array
    notes: list[str] = field(default_factory=list)

    def fitted(self) -> Fitted:
        """The problems, with LIBLINEAR's default for each setting that is not known."""
        model = self.model
        if model.solver_type == "ONECLASS_SVM":
            nu = self._setting("nu")
            total = nu * self.weights.sum()
            problem = self._problem("one class", OneClass(nu), None, self.weights, model.w[0] / total)
            return Fitted([replace(problem, b=-model.rho / total)], model.labels, "sign", model.bias, self.notes)
        if len(model.labels):
            return Fitted(self._classifiers(), model.labels, "greatest", model.bias, self.notes)
        kind = SquaredTube if "L2LOSS" in model.solver_type else EpsilonSVR
        formulation = kind(self._setting("C"), self._setting("epsilon"), intercept=False)
        problem = self._problem("regression", formulation, self.y, self.weights, model.w[0])
        return Fitted([problem], model.labels, "value", model.bias, self.notes)

    def _setting(self, name: str) -> float:
        if (given := getattr(self.training, name)) is not None:
            return given
        self.notes.append(f"The file does not give {name}, which is taken to be {DEFAULTS[name]:g}, train's default.")
        return DEFAULTS[name]

    def _problem(self, name: str, formulation: Formulation, y: Array | None, weights: Array, w: Array) -> Problem:
        rows = weights.nonzero()[0]
        kind = StatedProblem if isinstance(formulation, L1SquaredHinge) else Problem
        return kind(name, formulation, Linear(), self.X, rows, None if y is None else y[rows], weights[rows], w=w)

    def _classifiers(self) -> list[Problem]:
        model = self.model
        assert self.y is not None
        C = self._setting("C")
        weighted = self.weights * self.training.factors(model.labels)[self.y]
        if model.solver_type == "MCSVM_CS":
            joint = CrammerSinger(C, len(model.labels) - 1)
            rows = weighted.nonzero()[0].repeat(joint.rivals)
            parts = Linear(), self.X, rows, np.ones(len(rows)), weighted[rows]
            return [JointProblem("all classes", joint, *parts, w=model.w.ravel(), classes=self.y)]
        kind = Penalised if "L1LOSS" in model.solver_type else SquaredHinge
        formulation = L1SquaredHinge(C) if model.solver_type.startswith("L1R") else kind(C, intercept=False)
        problems = []
        for at, w in enumerate(model.w):
            own = self.y == at
            is_pair = len(model.labels) == 2
            name = f"{model.labels[at]} against {model.labels[1] if is_pair else 'the rest'}"
            weights = np.where(own | is_pair, weighted, self.weights)  # the rest keep the plain C
            problems.append(self._problem(name, formulation, np.where(own, 1.0, -1.0), weights, w))
        return problems

    def unexplained(self, problem: Problem, certificate: Certificate) -> str | None:
        """Tell of a model that is farther from the optimum than its solver's rule for stopping could have left it."""
        solver = self.model.solver_type
        stop = self.training.tol or PRIMAL_STOPS.get(solver, DUAL_STOP)
        if certificate.gap <= ROUNDING or stop == np.inf:
            return None
        if solver in PRIMAL_STOPS:
            found = _gradient(problem) / (_gradient(replace(problem, w=0 * self.model.w[0])) or 1.0)
            leeway = L1_LEEWAY if solver.startswith("L1R") else STOP_LEEWAY
            allowed = max(leeway * stop * _smaller_share(problem), ROUNDING)
            evidence = f"the gradient is {found:.2g} of that at w = 0"
        else:
            found = certificate.primal - certificate.dual
            allowed = _dual_excess(problem, solver, stop)
            evidence = f"its objective is {found:.3g} above the optimum"
        if found <= allowed:
            self.notes += [UNCONFIRMED] * (certificate.gap > LARGE_GAP)
            return None
        return f"{evidence}, where its solver would leave at most {allowed:.2g} at a tolerance of {stop:g}"


def _smaller_share(problem: Problem) -> float:
    """The smaller class's share of the rows, by which a primal solver multiplies its tolerance."""
    if problem.formulation.learns == "regression":
        return 1.0
    positive = float(np.mean(np.asarray(problem.y) > 0))
    return min(positive, 1 - positive)


def _dual_excess(problem: Problem, solver: str, stop: float) -> float:
    """The most by which the objective can pass the optimum, once a dual solver's KKT violations are within `stop`."""
    beyond = _beyond(problem)
    is_squared = "L2LOSS" in solver
    if isinstance(problem.formulation, OneClass):  # whose own scores and multipliers are νn times ours
        total = problem.formulation.nu * problem.weights.sum()
        return stop * np.count_nonzero(np.abs(beyond) * total < stop) / total**2
    limits = _limits(problem)
    if "SVR" in solver:  # the tolerance is on the violations' sum, relative to that at w = 0
        total = STOP_LEEWAY * stop * float(limits @ np.abs(np.asarray(problem.y)))
        return total * (beyond.max(initial=0) + total / limits.sum()) if is_squared else total
    return float(limits @ (stop**2 * (beyond > -stop) if is_squared else stop * (np.abs(beyond) < stop)))


def _limits(problem: Problem) -> Array:
    """Each row's C."""
    return vars(problem.formulation)["C"] * problem.weights


def _beyond(problem: Problem) -> Array:
    """How far each row is past the kink of its loss, on the side where it costs."""
    scores = problem.samples() @ problem.w + (problem.b or 0.0)
    if problem.y is None:
        return -scores
    if hasattr(problem.formulation, "epsilon"):
        return np.abs(problem.y - scores) - problem.formulation.epsilon
    return 1 - problem.y * scores


def _gradient(problem: Problem) -> float:
    """The size of the objective's least subgradient, for a squared loss, in the norm by which the solver stops."""
    X = problem.samples()
    w = np.asarray(problem.w)
    ways = np.sign(problem.y - X @ w)
    pull = X.T @ (2 * _limits(problem) * np.maximum(0, _beyond(problem)) * ways)
    if isinstance(problem.formulation, L1SquaredHinge):
        return float(np.abs(np.where(w == 0, np.clip(pull, -1, 1), np.sign(w)) - pull).sum())
    return float(np.linalg.norm(w - pull))
