"""Work that is more than one fit, or other than fitting."""

import cvxpy as cp
import numpy as np
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

import svmforms as sf

from . import problems
from .peers import CACHE_MB, kernel_peers
from .problems import between
from .timing import Result, timed


def selection(rng):
    """`select`, 5 folds × 7 C × 5 γ"""
    n = between(rng, 500, 600)
    p = between(rng, 5, 30)
    grid = {"C": 2.0 ** np.arange(-3, 10, 2), "gamma": 2.0 ** np.arange(-5, 4, 2) / p}
    candidates = [sf.Penalised(C) for C in grid["C"]], [sf.RBF(gamma) for gamma in grid["gamma"]]
    search = GridSearchCV(SVC(cache_size=CACHE_MB), grid, cv=StratifiedKFold(5), n_jobs=-1)
    search.fit(*problems.clusters(rng, 50, p))  # which starts its workers
    for rows in (n, 3 * n, 10 * n):
        X, y = problems.clusters(rng, rows, p)
        ours = timed(lambda: sf.select(X, y, *candidates, cv=search.cv))[1]
        yield Result(f"{rows:,} × {p}", "select", ours, "GridSearchCV", timed(lambda: search.fit(X, y))[1])


def leave_one_out(rng):
    """Exact leave-one-out"""
    for C in (1.0, 10.0):
        X, y = problems.clusters(rng, between(rng, 900, 1100), between(rng, 4, 30))
        gamma = 1 / X.shape[1]
        ours = timed(lambda: sf.select(X, y, sf.Penalised(C), sf.RBF(gamma), cv=LeaveOneOut()))[1]
        theirs = timed(lambda: cross_val_predict(SVC(C=C, gamma=gamma), X, y, cv=LeaveOneOut(), n_jobs=-1))[1]
        yield Result(f"C = {C:g}, {len(X):,} × {X.shape[1]}", "select", ours, "LIBSVM on every core", theirs)


def prediction(rng):
    """Prediction, 1 and 100,000 rows"""
    X, y = problems.clusters(rng, between(rng, 5000, 10_000), between(rng, 8, 30))
    problem = sf.Penalised(1.0), sf.RBF(1 / X.shape[1])
    ours = sf.SVMClassifier(*problem).fit(X, y)
    peers = {name: peer.fit(X, y) for name, peer in kernel_peers(*problem).items()}
    for rows in (1, 100_000):
        new = X[np.arange(rows) % len(X)] + 0.01
        times = {name: timed(lambda: peer.predict(new))[1] for name, peer in peers.items()}
        best = min(times, key=times.get)
        yield Result(f"{rows:,} rows", "estimator", timed(lambda: ours.predict(new))[1], best, times[best])


def spectrum(rng):
    """`Spectrum(3)`, beside our `Linear` on its counts"""
    n = between(rng, 2000, 3000)
    for rows in (n, 10 * n):
        X, y = problems.dna(rng, rows)
        letters = np.array([["ACGT".index(letter) for letter in string] for string in X])
        codes = 16 * letters[:, :-2] + 4 * letters[:, 1:-1] + letters[:, 2:]
        counts = np.array([np.bincount(row, minlength=64) for row in codes], float)
        linear, theirs = timed(lambda: sf.solve(sf.Penalised(), counts, y))
        solution, ours = timed(lambda: sf.solve(sf.Penalised(), X, y, kernel=sf.Spectrum(3)))
        yield Result(
            f"{rows:,} strings", "solve", ours, "our Linear", theirs, solution.certificate.gap, linear.certificate.gap
        )
        ours = timed(lambda: sf.SVMClassifier(kernel=sf.Spectrum(3)).fit(X, y))[1]
        yield Result(f"{rows:,} strings", "estimator", ours, "our Linear", theirs)


def declarative(rng):
    """OSQP, beside plain cvxpy"""
    for n in (100, 500, 2000):
        X, y = problems.clusters(rng, n, 10)
        budget = sf.Budget(sf.solve(sf.Penalised(10 / n), X, y).total_slack)
        for formulation, kernel in [(sf.Penalised(1), None), (budget, None), (sf.KernelDual(1), sf.RBF(0.1))]:
            solution, ours = timed(lambda: sf.solve(formulation, X, y, kernel=kernel, solver="osqp"))
            answer, theirs = timed(lambda: _plainly(formulation, X, 2.0 * y - 1, kernel))
            gaps = solution.certificate.gap, sf.certify(formulation, X, y, kernel=kernel, **answer).gap
            yield Result(f"{type(formulation).__name__}, {n:,} × 10", "solve", ours, "plain cvxpy", theirs, *gaps)


def _plainly(formulation, X, y, kernel):
    """The obvious cvxpy code, at default settings. Returns w and b, or for a kernel α."""
    if kernel is not None:
        alpha = cp.Variable(len(y))
        goal = cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(kernel(X) * np.outer(y, y))) / 2)
        cp.Problem(goal, [alpha >= 0, alpha <= formulation.C, y @ alpha == 0]).solve("OSQP")
        return {"alpha": alpha.value}
    w, b, slack = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    constraints = [cp.multiply(y, X @ w + b) >= 1 - slack, slack >= 0]
    objective = cp.sum_squares(w) / 2
    if isinstance(formulation, sf.Budget):
        constraints.append(cp.sum(slack) <= formulation.budget)
    else:
        objective += formulation.C * cp.sum(slack)
    cp.Problem(cp.Minimize(objective), constraints).solve("OSQP")
    return {"w": w.value, "b": b.value}
