"""Memory, compile time and start-up, each measured in a new process."""

import os
import subprocess
import sys
import tempfile

from .timing import timed

FIT = """
import svmforms as sf
from experiments.benchmark.timing import peer, synthetic
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) / 1e3
X, y = synthetic({n}, {p})
kernel = sf.RBF(1 / {p})
fit = (sf.SVMClassifier(kernel=kernel) if {name!r} == "ours" else peer({name!r}, 1, kernel)).fit
fit(X[:2000], y[:2000])
before = peak()
fit(X, y)
print(peak() - before)
"""
SOLVE = "import numpy as np, svmforms as sf; X = np.random.default_rng(0).normal(size=({}, 9)); "
SOLVE += "sf.solve(sf.Penalised(), X, X[:, 0] > 0, kernel=sf.RBF())"


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True, text=True).stdout


def facts():
    """Pairs of what was measured and the result."""
    for n, p in [(60_000, 10), (15_000, 300)]:
        used = {name: float(python("-c", FIT.format(n=n, p=p, name=name))) for name in ("ours", "Intel")}
        sizes = f"the data are {n * p * 8e-6:.0f} MB and K would be {n * n * 8e-6:,.0f} MB"
        yield (
            f"Peak memory added by an RBF fit, {n:,} × {p}",
            f"{used['ours']:.0f} MB (Intel {used['Intel']:,.0f} MB); {sizes}",
        )
    both = SOLVE.format(100) + "; " + SOLVE.format(3000)
    with tempfile.TemporaryDirectory() as empty:
        first, later = (timed(lambda: python("-c", both, NUMBA_CACHE_DIR=empty), 0)[1] for _ in range(2))
    yield "Compiling, once, for a small and a large RBF fit", f"{first - later:.1f} s"
    yield "A new process that imports the package and makes those fits", f"{later:.2f} s"
    yield "`svmforms --help`", f"{timed(lambda: python('-m', 'svmforms', '--help'))[1]:.2f} s"
