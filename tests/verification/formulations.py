"""For each formulation but the penalised one: correct solvers of several styles, and planted faults."""

from dataclasses import dataclass
from functools import cache

import cvxpy as cp
import numpy as np
from sklearn.svm import SVR, NuSVC, NuSVR, OneClassSVM

import svmforms as sf


@dataclass
class Huberised(sf.LossFormulation):
    C: float = 1.0

    def loss(self, margins):
        short = np.maximum(0, 1 - margins)
        bend = np.minimum(short, 0.5)
        return self.C * (bend**2 + short - bend)


@dataclass
class ElasticNet(sf.Formulation):
    C: float = 1.0
    sparsity: float = 0.5

    def problem(self, model):
        objective = cp.sum_squares(model.w) / 2 + self.sparsity * cp.norm1(model.w) + self.C * cp.sum(model.slack)
        return cp.Problem(cp.Minimize(objective), [model.margins >= 1 - model.slack, model.slack >= 0])


def ours(kind, name="auto", dual=True):
    """As `solver(K or X, y, *settings)`."""

    def solver(matrix, y, *settings):
        y = None if kind.learns == "one-class" else y
        found = sf.solve(kind(*settings), matrix, y, kernel=sf.Precomputed() if dual else None, solver=name)
        return found.alpha if dual else found.w, found.radius**2 if kind is sf.SVDD else found.b

    return solver


def right(kind, matrix, y, *settings):
    """The optimum, which is remembered, since every planted fault starts from it."""
    vector, b = _right(kind, matrix.tobytes(), y.tobytes(), settings)
    return vector.copy(), b


@cache
def _right(kind, matrix, y, settings):
    y = np.frombuffer(y)
    return ours(kind, dual=kind is not ElasticNet)(np.frombuffer(matrix).reshape(len(y), -1), y, *settings)


def clarabel_primal(kind):
    """The printed problem, in its own scale."""

    def solver(X, y, *settings):
        problem = sf.program(kind(*settings), X, None if kind.learns == "one-class" else y)
        problem.solve(cp.CLARABEL)
        return problem.var_dict["w"].value, problem.var_dict["b"].value

    return solver


def clarabel_dual(kind):
    """The printed dual, in its own scale, with b from the multiplier of its equality."""

    def solver(K, y, *settings):
        n = len(y)
        alpha = cp.Variable(n)
        coef = cp.multiply(y, alpha) if kind.learns == "classification" else alpha
        gain, limits = {
            sf.HardMargin: lambda: (cp.sum(alpha), [alpha >= 0]),
            sf.Budget: lambda budget: (cp.sum(alpha) - budget * cp.max(alpha), [alpha >= 0]),
            sf.Nu: lambda nu: (0, [alpha >= 0, alpha <= 1 / n, cp.sum(alpha) >= nu]),
            sf.EpsilonSVR: lambda C, epsilon: (y @ alpha - epsilon * cp.norm1(alpha), [cp.abs(alpha) <= C]),
            sf.NuSVR: lambda C, nu: (y @ alpha, [cp.abs(alpha) <= C, cp.norm1(alpha) <= C * nu * n]),
            sf.OneClass: lambda nu: (0, [alpha >= 0, alpha <= 1 / (nu * n)]),
            sf.SVDD: lambda C: (K.diagonal() @ alpha / 2, [alpha >= 0, alpha <= C]),
        }[kind](*settings)
        balance = cp.sum(coef) == (kind.learns == "one-class")
        cp.Problem(cp.Minimize(cp.quad_form(coef, cp.psd_wrap(K)) / 2 - gain), [balance, *limits]).solve(cp.CLARABEL)
        b = balance.dual_value
        return alpha.value, 2 * b + alpha.value @ K @ alpha.value if kind is sf.SVDD else b

    return solver


def after(kind, change):
    """The right answer, then `change(vector, b)`."""
    return lambda K, y, *settings: change(*right(kind, K, y, *settings))


def misread(kind, change):
    """The right answer for the settings that `change(n, *settings)` gives."""
    return lambda K, y, *settings: right(kind, K, y, *change(len(y), *settings))


def on_kernel(kind, change):
    return lambda K, y, *settings: right(kind, change(K), y, *settings)


def common(kind):
    """The faults that any solver can have."""
    return {
        "b negated": after(kind, lambda a, b: (a, -b)),
        "b off by 0.02": after(kind, lambda a, b: (a, b + 0.02)),
        "α 2% small": after(kind, lambda a, b: (a * 0.98, b)),
        "a ridge of 0.02": on_kernel(kind, lambda K: K + 0.02 * np.eye(*K.shape)),
    }


OWN_FAULTS = {
    sf.HardMargin: {
        "a soft margin with C = 10": lambda K, y: right(sf.Penalised, K, y, 10),
        "a margin at 1.01": after(sf.HardMargin, lambda a, b: (a * 1.01, b * 1.01)),
    },
    sf.Budget: {
        "the budget taken for C": lambda K, y, budget: right(sf.Penalised, K, y, budget or 1e3),
        "a budget 2% large": misread(sf.Budget, lambda n, budget: [budget * 1.02]),
    },
    sf.Nu: {
        "ν taken for C": lambda K, y, nu: right(sf.Penalised, K, y, nu),
        "ν 2% large": misread(sf.Nu, lambda n, nu: [nu * 1.02]),
    },
    sf.EpsilonSVR: {
        "ε as the tube's whole width": misread(sf.EpsilonSVR, lambda n, C, epsilon: [C, epsilon / 2]),
        "unsigned α": after(sf.EpsilonSVR, lambda a, b: (abs(a), b)),
    },
    sf.NuSVR: {
        "ν taken for ε": lambda K, y, C, nu: right(sf.EpsilonSVR, K, y, C, nu),
        "ν 2% large": misread(sf.NuSVR, lambda n, C, nu: [C, nu * 1.02]),
    },
    sf.OneClass: {
        "ν 2% large": misread(sf.OneClass, lambda n, nu: [nu * 1.02]),
        "α scaled as in LIBSVM, but not ρ": lambda K, y, nu: after(sf.OneClass, lambda a, b: (a * nu * len(y), b))(
            K, y, nu
        ),
    },
    sf.SVDD: {
        "R for R²": after(sf.SVDD, lambda a, b: (a, b**0.5)),
        "assumes a unit diagonal": on_kernel(sf.SVDD, lambda K: K + np.diag(K.diagonal().max() - K.diagonal())),
    },
    Huberised: {
        "the plain hinge": lambda K, y, C: right(sf.Penalised, K, y, C),
        "C 10% large": misread(Huberised, lambda n, C: [C * 1.1]),
    },
    ElasticNet: {
        "no 1-norm": misread(ElasticNet, lambda n, C, sparsity: [C, 0.0]),
        "C 10% large": misread(ElasticNet, lambda n, C, sparsity: [C * 1.1, sparsity]),
    },
}
LIBSVM = {sf.Nu: NuSVC(), sf.EpsilonSVR: SVR(), sf.NuSVR: NuSVR(), sf.OneClass: OneClassSVM()}

# Each by its formulation and its name, as the solver and its kind.
FAULTY = {
    (kind, name): (solver, "primal" if kind is ElasticNet else "dual")
    for kind, own in OWN_FAULTS.items()
    for name, solver in (common(kind) | own).items()
}
SOUND = {}
for kind in OWN_FAULTS:
    if kind is not ElasticNet:
        SOUND[kind, "our SMO"] = (ours(kind, "smo"), "dual")
    SOUND[kind, "our OSQP, primal"] = (ours(kind, "osqp", dual=False), "primal")
    SOUND[kind, "Clarabel, primal"] = (clarabel_primal(kind), "primal")
    if kind not in (Huberised, ElasticNet):
        SOUND[kind, "Clarabel"] = (clarabel_dual(kind), "dual")
    if kind in LIBSVM:
        SOUND[kind, "scikit-learn"] = (LIBSVM[kind], "estimator")
