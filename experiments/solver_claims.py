"""How often does a solver claim success on `sf.problems.degenerate(strict=True)`, and how often is that true?

Each solves the linear penalised problem at its default settings, and its w and b are judged by the certificate.
A claim is a status of "optimal", a fit with no convergence warning, or for our solvers a return without an error.
"""

import argparse
from functools import partial

import cvxpy as cp
from sklearn.svm import SVC, LinearSVC

import svmforms as sf

from .hard_panel import obvious_problem

TOL = 1e-3  # the loosest of the solvers' own default tolerances, which is SVC's
FAR = 1e-2  # a gap that no reading of those tolerances excuses


def plain_cvxpy(name, X, y, C):
    problem, w, b = obvious_problem(sf.Penalised(C), X, y)
    problem.solve(name)
    if problem.status != cp.OPTIMAL:
        raise sf.NotCertified(problem.status)
    return w.value, b.value


def ours(name, X, y, C):
    """As a function, so that only its w and b are judged, like the others'."""
    solution = sf.solve(sf.Penalised(C), X, y, solver=name)
    return solution.w, solution.b


SOLVERS = {
    "svmforms, SMO": partial(ours, "smo"),
    "svmforms, OSQP": partial(ours, "osqp"),
    "Clarabel": partial(plain_cvxpy, cp.CLARABEL),
    "SCS": partial(plain_cvxpy, cp.SCS),
    "OSQP": partial(plain_cvxpy, cp.OSQP),
    "`SVC`": SVC(max_iter=10**7),  # LIBSVM's own cap; the default has none
    "`LinearSVC`": LinearSVC(loss="hinge", random_state=0),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="every twentieth problem of one seed")
    quick = parser.parse_args().quick
    drawn = (one for seed in range(1 if quick else 5) for one in sf.problems.degenerate(seed, strict=True))
    distinct = {(one.X.tobytes(), one.y.tobytes(), one.formulation.C): one for one in drawn}
    problems = list(distinct.values())[:: 20 if quick else 1]
    result = sf.benchmark(SOLVERS, problems, tol=TOL, gaps=[], kind="primal", repeats=1, timeout=60)
    print(f"{len(problems)} problems\n")
    print("| Solver | Claims success | True | False | False, with a gap over 1% |")
    print("|---|--:|--:|--:|--:|")
    for name, rows in result.details().groupby("solver", sort=False):
        gaps = rows.gap[rows.claimed]
        print(f"| {name} | {len(gaps)} | {(gaps <= TOL).sum()} | {(gaps > TOL).sum()} | {(gaps > FAR).sum()} |")
    print("", *result.notes(), sep="\n")


if __name__ == "__main__":
    main()
