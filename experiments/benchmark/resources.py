"""Memory, compile time and start-up, each measured in a new process."""

import os
import subprocess
import sys
import tempfile

from .timing import timed

JOB = """
import time, svmforms as sf
from experiments.benchmark.timing import peer, synthetic
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) / 1e3
X, y = synthetic({n}, {p})
kernel = sf.RBF(1 / {p})
job = lambda X, y: {job}
job(X[:{warm}], y[:{warm}])
before, start = peak(), time.perf_counter()
job(X, y)
print(time.perf_counter() - start, peak() - before)
"""
TENFOLD = {
    "The path, linear": ("sf.regularisation_path(X, y)", 300),
    "The path, RBF": ("sf.regularisation_path(X, y, kernel=kernel)", 300),
    "OSQP, linear": ("sf.solve(sf.Penalised(), X, y, solver='osqp')", 2000),
    "OSQP, the dual with RBF": ("sf.solve(sf.KernelDual(), X, y, kernel=kernel, solver='osqp')", 300),
    "`exact()`, linear": ("sf.solve(sf.Penalised(), X, y).exact()", 20),
    "SMO, RBF": ("sf.solve(sf.Penalised(), X, y, kernel=kernel)", 10_000),
}
SOLVE = "import numpy as np, svmforms as sf; X = np.random.default_rng(0).normal(size=({}, 9)); "
SOLVE += "sf.solve(sf.Penalised(), X, X[:, 0] > 0, kernel=sf.RBF())"


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True, text=True).stdout


def measured(job, n, p=10):
    """Seconds, and the megabytes added to the peak, once the code is loaded."""
    return [
        float(word) for word in python("-c", JOB.format(job=job, n=n, p=p, warm=min(2000, max(10, n // 5)))).split()
    ]


def facts():
    """Pairs of what was measured and the result."""
    for n, p in [(60_000, 10), (15_000, 300)]:
        models = "sf.SVMClassifier(kernel=kernel)", "peer('Intel', 1, kernel)"
        ours, theirs = (measured(f"{model}.fit(X, y)", n, p)[1] for model in models)
        sizes = f"the data are {n * p * 8e-6:.0f} MB and K would be {n * n * 8e-6:,.0f} MB"
        yield f"Peak memory added by an RBF fit, {n:,} × {p}", f"{ours:.0f} MB (Intel {theirs:,.0f} MB); {sizes}"
    for name, (job, n) in TENFOLD.items():
        runs = ("{:.2g} s and {:.0f} MB".format(*measured(job, rows)) for rows in (n, 10 * n))
        yield f"{name}, {n:,} and then {10 * n:,} rows × 10", ", then ".join(runs)
    both = SOLVE.format(100) + "; " + SOLVE.format(3000)
    with tempfile.TemporaryDirectory() as empty:
        first, later = (timed(lambda: python("-c", both, NUMBA_CACHE_DIR=empty), budget)[1] for budget in (0, 1))
    yield "Compiling, once, for a small and a large RBF fit", f"{first - later:.1f} s"
    yield "A new process that imports the package and makes those fits", f"{later:.2f} s"
    yield "`svmforms --help`", f"{timed(lambda: python('-m', 'svmforms', '--help'))[1]:.2f} s"
