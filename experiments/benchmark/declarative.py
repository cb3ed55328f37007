"""The cvxpy path and the regularisation path, beside the obvious cvxpy code."""

import cvxpy as cp
import numpy as np

import svmforms as sf

from ..hard_panel import obvious_problem
from .timing import Line, geometric_mean, load, synthetic, timed


def obvious(formulation, X, y, kernel=None):
    """Build and solve at default settings. Returns w and b, or for a kernel α."""
    signs = np.where(y == y.max(), 1.0, -1.0)
    if kernel is None:
        problem, w, b = obvious_problem(formulation, X, signs)
        problem.solve("OSQP")
        return {"w": w.value, "b": b.value}
    alpha, Q = cp.Variable(len(y)), kernel(X) * np.outer(signs, signs)
    goal = cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(Q)) / 2)
    cp.Problem(goal, [alpha >= 0, alpha <= formulation.C, signs @ alpha == 0]).solve("OSQP")
    return {"alpha": alpha.value}


def one_solve():
    ours, theirs, gaps = [], [], []
    for n in (100, 500, 2000):
        X, y = synthetic(n, 10)
        budget = sf.solve(sf.Penalised(10 / n), X, y).total_slack
        for formulation, kernel in [
            (sf.Penalised(1), None),
            (sf.Budget(budget), None),
            (sf.KernelDual(1), sf.RBF(0.1)),
        ]:
            ours.append(timed(lambda: sf.solve(formulation, X, y, kernel=kernel, solver="osqp"))[1])
            answer, seconds = timed(lambda: obvious(formulation, X, y, kernel))
            theirs.append(seconds)
            gaps.append(sf.certify(formulation, X, y, kernel=kernel, **answer).gap)
    ratios = np.divide(theirs, ours)
    note = f"ratios {ratios.min():.2g} to {ratios.max():.2g}; its gaps {min(gaps):.0e} to {max(gaps):.0e}"
    work = "OSQP, 100 to 2,000 rows, three formulations, geometric mean"
    yield Line(work, geometric_mean(ours), "plain cvxpy", geometric_mean(theirs), 1, note)


def sweeps():
    X, y = synthetic(1000, 10)
    penalties = [sf.Penalised(C) for C in np.geomspace(1e-3, 100, 30)]
    ends = [sf.solve(penalties[k], X, y).total_slack for k in (0, -1)]
    for name, forms in {"C": penalties, "budget": [sf.Budget(B) for B in np.linspace(*ends, 31)[:-1]]}.items():
        ours = timed(lambda: [sf.solve(form, X, y) for form in forms])[1]
        theirs = timed(lambda: [obvious(form, X, y) for form in forms])[1]
        yield Line(f"A loop of `solve` over 30 values of {name}, 1,000 × 10", ours, "plain cvxpy", theirs, 10)


def path():
    (X, y), values = load("heart_scale"), np.geomspace(1e-3, 1e3, 100)

    def whole():
        path = sf.regularisation_path(X, y)
        return max(path.at(C=C).certificate.gap for C in values)

    (gap, ours), theirs = timed(whole), timed(lambda: [obvious(sf.Penalised(C), X, y) for C in values])[1]
    yield Line("The path on heart_scale, certified at 100 values", ours, "plain cvxpy", theirs, 10, f"ours {gap:.0e}")
