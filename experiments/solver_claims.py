"""How often does a solver claim success on the verifier's strict level, and how often is that true?

Each solves the linear penalised problem at its default settings, and its w and b are judged by the KKT conditions.
A claim is a status of "optimal", a fit with no convergence warning, or for our solvers a return without an error.
"""

import argparse
import warnings
from functools import partial

import cvxpy as cp
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, LinearSVC

import svmforms as sf
from svmforms.verification.adapters import adapt
from svmforms.verification.calling import Caller
from svmforms.verification.cases import cases
from svmforms.verification.options import VerifierOptions


class NoClaim(Exception):
    """The solver itself says that it failed."""


def scikit_learn(model, X, y, C):
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        try:
            model.set_params(C=C).fit(X, y)
        except ConvergenceWarning:
            raise NoClaim from None
    return model.coef_, model.intercept_


def plain_cvxpy(name, X, y, C):
    w, b, slack = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    objective = cp.sum_squares(w) / 2 + C * cp.sum(slack)
    problem = cp.Problem(cp.Minimize(objective), [cp.multiply(y, X @ w + b) >= 1 - slack, slack >= 0])
    try:
        problem.solve(name)
    except cp.SolverError:
        raise NoClaim from None
    if problem.status != cp.OPTIMAL:
        raise NoClaim
    return w.value, b.value


def ours(name, X, y, C):
    try:
        solution = sf.solve(sf.Penalised(C), X, y, solver=name)
    except sf.NotCertified:
        raise NoClaim from None
    return solution.w, solution.b


SOLVERS = {
    "svmforms, SMO": partial(ours, "smo"),
    "svmforms, OSQP": partial(ours, "osqp"),
    "Clarabel": partial(plain_cvxpy, cp.CLARABEL),
    "SCS": partial(plain_cvxpy, cp.SCS),
    "OSQP": partial(plain_cvxpy, cp.OSQP),
    "`SVC`": partial(scikit_learn, SVC(kernel="linear", max_iter=10**7)),  # LIBSVM's own cap; the default has none
    "`LinearSVC`": partial(scikit_learn, LinearSVC(loss="hinge", random_state=0)),
}


def claims(solver, problems):
    """For each case where it claims success: whether that is true, and the objective of its answer."""
    call, found = Caller(adapt(solver), VerifierOptions("primal", strict=True, timeout=np.inf)), {}
    for case in problems:
        _, fault, answer, _ = call(case)
        if answer is not None:
            w, b = answer
            found[case] = not fault, w @ w / 2 + case.C * np.maximum(0, 1 - case.y * (case.X @ w + b)).sum()
        elif fault.message != "raises NoClaim":
            raise RuntimeError(fault.detail)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="every twentieth case of one seed")
    quick = parser.parse_args().quick
    level = (case for seed in range(1 if quick else 5) for case in cases(seed, strict=True, kernels=False))
    problems = list({(case.X.tobytes(), case.y.tobytes(), case.C): case for case in level}.values())[
        :: 20 if quick else 1
    ]
    results = {name: claims(solver, problems) for name, solver in SOLVERS.items()}
    print(f"{len(problems)} cases\n")
    print("| Solver | Claims success | True | False | False, and over 1% above the best objective |")
    print("|---|--:|--:|--:|--:|")
    for name, found in results.items():
        false = [case for case, (true, _) in found.items() if not true]
        best = {case: min(other[case][1] for other in results.values() if case in other) for case in false}
        far = sum(found[case][1] > 1.01 * best[case] for case in false)
        print(f"| {name} | {len(found)} | {len(found) - len(false)} | {len(false)} | {far} |")


if __name__ == "__main__":
    main()
