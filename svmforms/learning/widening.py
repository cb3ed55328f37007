"""Sparse samples with features past the model's last. A LIBSVM file means that those were 0 in every training row."""

import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy import sparse

from .._util.arrays import Matrix, squared_norms
from ..core.functions import Function, PreciseSum, Sphere
from ..errors import InputError
from ..kernels.features import Linear
from ..kernels.functions import KernelSum
from ..kernels.numeric import RBF, Polynomial
from .predictors import Predictor

Model = TypeVar("Model", bound=Predictor)


def with_unseen_features(model: Model, X: Matrix) -> tuple[Model, Matrix]:
    """A model and samples of one width, which score as if the training rows had been padded with zeros.

    The further features add nothing to x·z. To ‖x − z‖² they add their squared norm, so one column can stand for all.
    """
    width = model.n_features_in_
    if not sparse.issparse(X) or X.shape[1] <= width:
        return model, X
    exceptions = model._functions.exceptions
    is_sphere = isinstance(exceptions.get(0), Sphere)  # which needs k(x, x) as well
    if isinstance(model.kernel_, Linear | Polynomial) and not is_sphere:
        return model, X[:, :width]
    if not isinstance(model.kernel_, RBF):
        raise InputError(
            f"the samples have {X.shape[1]:,} features and the model {width:,}: "
            "only the linear, polynomial and RBF kernels take features that they never saw, and for SVDD only RBF"
        )
    scaling = model._inputs.scaling
    if scaling:
        scaling = replace(scaling, mean=np.append(scaling.mean, 0), scale=np.append(scaling.scale, 1))
    wider = copy.copy(model)
    wider._inputs = replace(model._inputs, X=_padded(model._inputs.X), feature_names=None, scaling=scaling)
    exceptions = {column: _widened(function) for column, function in exceptions.items()}
    wider._functions = replace(model._functions, samples=_padded(model._functions.samples), exceptions=exceptions)
    rest = sparse.csr_array(np.sqrt(squared_norms(X[:, width:]))[:, None])
    return wider, sparse.hstack([X[:, :width], rest], format="csr")


def _widened(function: Function) -> Function:
    if isinstance(function, Sphere):
        return replace(function, linear=_widened(function.linear))
    if isinstance(function, KernelSum | PreciseSum):
        return replace(function, samples=_padded(function.samples))
    return function


def _padded(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], X.shape[1] + 1))
    return np.pad(X, [(0, 0), (0, 1)])
