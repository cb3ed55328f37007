"""The kernel sweep takes its shapes from the processor, so it is also run as it is compiled for a plainer one."""

import os
import subprocess
import sys

CHECK = """
import numpy as np, svmforms as sf
from scipy import sparse
from svmforms.kernels.compiled import vectors
X = np.random.default_rng(0).normal(size=(301, 120))
X *= np.abs(X) > 1.5
coef = X[:, :20].sum(axis=1)
for samples in (X[:, :7], sparse.csr_array(X)):
    whole = samples if isinstance(samples, np.ndarray) else X
    K = np.exp(-0.05 * ((whole[:, None] - whole) ** 2).sum(axis=2))
    gram = sf.RBF(0.05).gram(samples, np.arange(301))
    assert np.abs(gram.whole() - K).max() < 1e-14
    assert (np.abs(gram.times(coef) - K @ coef) <= 2 * gram.times_error(coef)).all()
print(vectors.VECTOR_BYTES)
"""


def test_the_narrowest_vectors_give_the_same_values():
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    done = subprocess.run([sys.executable, "-c", CHECK], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["16"], done.stderr
