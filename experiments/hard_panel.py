"""Score our two solvers, plain cvxpy + OSQP and scikit-learn's SVC on `sf.problems.hard()`.

An answer counts if its relative gap is at most 1e-8, and an "infeasible" if an independent linear program agrees.
The peers' classifiers are judged against the best dual bound known, so their own multipliers cannot harm them.
"""

import sys

import cvxpy as cp
import numpy as np
import pandas as pd
from sklearn.svm import SVC

import svmforms as sf

TOL = 1e-8


def obvious_problem(formulation, X, y):
    """The cvxpy code that anyone would write, with its w and b."""
    w, b, slack, alpha = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y)), cp.Variable(len(y))
    margins, size = cp.multiply(y, X @ w + b), cp.sum_squares(w) / 2
    match formulation:
        case sf.HardMargin():
            problem = cp.Problem(cp.Minimize(size), [margins >= 1])
        case sf.Budget(budget):
            problem = cp.Problem(cp.Minimize(size), [margins >= 1 - slack, slack >= 0, cp.sum(slack) <= budget])
        case sf.Penalised(C):
            problem = cp.Problem(cp.Minimize(size + C * cp.sum(slack)), [margins >= 1 - slack, slack >= 0])
        case sf.KernelDual(C):
            w = (X.T * y) @ alpha
            problem = cp.Problem(
                cp.Maximize(cp.sum(alpha) - cp.sum_squares(w) / 2), [y @ alpha == 0, alpha >= 0, alpha <= C]
            )
    return problem, w, b


def plain_osqp(problem):
    program, w, b = obvious_problem(problem.formulation, problem.X, problem.y)
    program.solve("OSQP")
    if w.value is None:
        raise sf.Infeasible(program.status) if "infeasible" in program.status else sf.NotCertified(program.status)
    if b.value is not None:
        return w.value, b.value
    scores = problem.X @ w.value  # the dual has no b, so it is given the best, which puts some row on its margin
    return w.value, min(problem.y - scores, key=lambda b: np.maximum(0, 1 - problem.y * (scores + b)).sum())


CONTENDERS = {  # each with whether it has the polish
    "svmforms, OSQP": ("osqp", True),
    "svmforms, SMO": ("smo", True),
    "svmforms, OSQP unaided": ("osqp", False),
    "svmforms, SMO unaided": ("smo", False),
    "plain cvxpy + OSQP": (plain_osqp, False),
    "scikit-learn SVC": (SVC(tol=1e-9, max_iter=10**6), False),
}


def score(contenders, seed=0):
    """One row for each contender and problem that it takes, saying whether the answer was right."""
    problems = sf.problems.hard(seed)
    kinds = [type(problem.formulation).__name__ if problem.feasible else "infeasible" for problem in problems]
    tables = []
    for name in contenders:
        solver, finish = CONTENDERS[name]
        result = sf.benchmark({name: solver}, problems, tol=TOL, gaps=[], finish=finish, repeats=1, timeout=60)
        tables.append(result.details().assign(kind=kinds))
    rows = pd.concat(tables).query("status != 'unsupported'")
    return rows.assign(right=rows.status == "solved")


if __name__ == "__main__":
    results = score(CONTENDERS)
    tally = lambda right: f"{right.sum()} of {len(right)}"  # noqa: E731
    table = results.pivot_table("right", "solver", "kind", tally, margins=True, margins_name="all", sort=False)
    print(table.drop("all").fillna("").to_string(), end="\n\n")
    print(pd.crosstab(results.solver, results.status).to_string())
    missed = results[results.solver.isin(list(CONTENDERS)[:2]) & ~results.right]
    if len(missed):
        sys.exit(f"\nMissed:\n{missed.to_string()}")
