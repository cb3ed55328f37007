"""Our kernels, from scikit-learn's names and settings."""

import math
from functools import partial
from numbers import Integral, Real

import numpy as np

from .._util.arrays import Array, Matrix, dense
from .._util.parameters import require_number
from ..errors import InputError
from .base import Kernel
from .custom import Custom
from .features import Linear
from .numeric import RBF, Polynomial
from .precomputed import Precomputed

NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


def sigmoid(gamma: float = 1.0, coef0: float = 0.0) -> Kernel:
    """k(x, z) = tanh(gamma·x·z + coef0). It is seldom positive semi-definite: `clipped()` is the nearest that is."""
    return Custom(partial(_tanh, gamma=gamma, coef0=coef0))


def _tanh(A: Matrix, B: Matrix, gamma: float, coef0: float) -> Array:
    return np.tanh(gamma * dense(A @ B.T) + coef0)


def _power(A: Matrix, B: Matrix, gamma: float, coef0: float, degree: int) -> Array:
    return (gamma * dense(A @ B.T) + coef0) ** degree


def gamma_for(gamma: float | str, X: Matrix) -> float:
    """The number that `gamma` stands for. As in scikit-learn, "scale" takes no account of the rows' weights."""
    if gamma == "auto":
        return 1 / X.shape[1]
    if gamma == "scale":
        scale = RBF().fitted(X, np.ones(X.shape[0])).gamma
        assert scale is not None
        return scale
    if isinstance(gamma, str):
        raise InputError(f'gamma must be "scale", "auto" or a number, not {gamma!r}')
    require_number("gamma", gamma, zero=True)
    return float(gamma)


def named_kernel(name: str, gamma: float, coef0: float, degree: int) -> Kernel:
    """The kernel of this name. One that may be indefinite is a `Custom`, whose matrix is checked."""
    if name not in NAMES:
        raise InputError(f"kernel must be one of {', '.join(NAMES)}, a function or a kernel object, not {name!r}")
    if not isinstance(degree, Integral) or degree < 0:
        raise InputError(f"degree must be a whole number of 0 or more, not {degree!r}")
    if not isinstance(coef0, Real) or not math.isfinite(coef0):
        raise InputError(f"coef0 must be a finite number, not {coef0!r}")
    if name == "precomputed":
        return Precomputed()
    if name == "linear":
        return Linear()
    if name == "sigmoid":
        return sigmoid(gamma, coef0)
    if name == "rbf":
        return RBF(gamma) if gamma else Custom(partial(_power, gamma=0.0, coef0=1.0, degree=0))
    if gamma and degree and coef0 >= 0:
        return Polynomial(int(degree), gamma, coef0)
    return Custom(partial(_power, gamma=gamma, coef0=coef0, degree=degree))
