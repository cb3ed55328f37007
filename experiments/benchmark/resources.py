"""Time and memory where there is no peer to compare with, each measured in a new process."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from . import problems
from .timing import command, run, timed

JOB = """
import time, numpy as np, svmforms as sf
from experiments.benchmark import peers, problems
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) / 1e3
rng = np.random.default_rng({seed})
X, y = problems.{data}
job = lambda X, y: {job}
job(X[: min(2000, len(y) // 5)], y[: min(2000, len(y) // 5)])
before, start = peak(), time.perf_counter()
job(X, y)
print(time.perf_counter() - start, peak() - before)
"""
RBF = "kernel=sf.RBF(1 / X.shape[1])"
INTEL = "peers.kernel_peers(sf.Penalised(), sf.RBF(1 / X.shape[1]))['Intel'].fit(X, y)"
JOBS = {
    "An RBF fit, 60,000 × 10": ("clusters(rng, 60_000, 10)", f"sf.SVMClassifier({RBF}).fit(X, y)"),
    "The same by Intel's": ("clusters(rng, 60_000, 10)", INTEL),
    "An RBF fit, 15,000 × 300": ("clusters(rng, 15_000, 300)", f"sf.SVMClassifier({RBF}).fit(X, y)"),
    "`compare`, RBF, 1,500 × 10": ("clusters(rng, 1500, 10)", f"sf.compare(X, y, {RBF})"),
    "The path, RBF, 300 × 10": ("clusters(rng, 300, 10)", f"sf.regularisation_path(X, y, {RBF})"),
    "The path, RBF, 3,000 × 10": ("clusters(rng, 3000, 10)", f"sf.regularisation_path(X, y, {RBF})"),
    "The path, linear, 3,000 × 10": ("clusters(rng, 3000, 10)", "sf.regularisation_path(X, y)"),
    "OSQP, linear, 20,000 × 10": ("clusters(rng, 20_000, 10)", "sf.solve(sf.Penalised(), X, y, solver='osqp')"),
    "`exact()`, linear, 200 × 10": ("clusters(rng, 200, 10)", "sf.solve(sf.Penalised(), X, y).exact()"),
} | {
    f"`{kernel}`, 25,000 strings of 60": ("dna(rng, 25_000)", f"sf.solve(sf.Penalised(), X, y, kernel=sf.{kernel})")
    for kernel in ("Spectrum(8)", "WeightedDegree(8)")
}
FITS = """
import numpy as np, svmforms as sf
for n in (100, 3000):
    X = np.random.default_rng(0).normal(size=(n, 9))
    sf.solve(sf.Penalised(), X, X[:, 0] > 0, kernel=sf.RBF())
"""


def python(code, **environment):
    return run(sys.executable, "-c", code, env=os.environ | environment)


def facts(seed):
    """What was measured, its seconds, and the megabytes that it added to the peak once the code was loaded."""
    for name, (data, job) in JOBS.items():
        yield name, *map(float, python(JOB.format(seed=seed, data=data, job=job)).split())
    with tempfile.TemporaryDirectory() as folder:
        first, later = (timed(lambda: python(FITS, NUMBA_CACHE_DIR=folder))[1] for _ in range(2))
        yield "Compiling, once, for a small and a large RBF fit", first - later, np.nan
        yield "A new process that imports the package and makes those fits", later, np.nan
        data, model = Path(folder, "data.csv"), Path(folder, "model.npz")
        table = np.column_stack(problems.clusters(np.random.default_rng(seed), 300, 4))
        np.savetxt(data, table, "%g", ",", header="a,b,c,d,label", comments="")
        command("fit", data, "-o", model, "--kernel", "rbf")
        yield "`svmforms predict`, 300 rows, whole process", timed(lambda: command("predict", model, data))[1], np.nan
