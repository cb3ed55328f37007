"""Saving an estimator, and loading it again."""

import os
from dataclasses import fields
from typing import Any

from ..core.functions import Function, Sphere
from ..errors import InputError
from ..solution import OneClassSolution, RegressionSolution, Solution
from . import archive
from .base import SVMEstimator
from .estimator import SVMClassifier
from .loading import EXCEPTIONS, load_as
from .single import SVMOutlierDetector, SVMRegressor

ESTIMATORS = {kind.learns: kind for kind in (SVMClassifier, SVMRegressor, SVMOutlierDetector)}


def save(model: SVMEstimator | Solution, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, whole or not at all. The file holds no pickle, and reloads to identical scores.

    The `Solution` of a regression or a one-class problem is saved as the estimator that has its function.
    """
    if isinstance(model, RegressionSolution | OneClassSolution):
        model = _estimator_of(model)
    if not isinstance(model, SVMEstimator):
        raise InputError(
            f"save takes an SVMClassifier, SVMRegressor or SVMOutlierDetector, not a {type(model).__name__}. "
            "Each can standardise by itself"
        )
    if not hasattr(model, "certificates_"):
        raise InputError(f"this {type(model).__name__} is not fitted yet: call fit before saving it")
    model._scored(model._inputs.X)  # one that can score no sample, as `load` will ask it to, says why now
    functions = _record(model._functions)
    functions["exceptions"] = [{"column": at} | _stored(one) for at, one in model._functions.exceptions.items()]
    content = {
        "learns": model.learns,
        "settings": model.get_params(deep=False),
        "feature_names": model._inputs.feature_names,
        "blank": model._inputs.X,
        "scaling": model._inputs.scaling and _record(model._inputs.scaling),
        "kernel": functions.pop("kernel"),
        "functions": functions,
        "certificates": [_record(certificate) for certificate in model.certificates_],
        "schema": model.schema_,
    }
    if isinstance(model, SVMClassifier):
        content["classes"] = model.classes_
        content["calibration"] = model._calibration and _record(model._calibration)
    else:
        content["numbers"] = {name: getattr(model, name) for name in model._numbers}
    archive.write(content, path)


def _estimator_of(solution: Solution) -> SVMEstimator:
    if not solution.certificate:
        raise InputError("this solution is not proved optimal, and a saved model always is")
    kind = ESTIMATORS[solution.formulation.learns]
    model = kind(solution.formulation, solution.data.given_kernel, tol=solution.certificate.tol)
    model._adopt(solution, None)
    return model


def _stored(function: Function) -> dict[str, object]:
    kind = next(name for name, kind in EXCEPTIONS.items() if isinstance(function, kind))
    parts = {name: part for name, part in _record(function).items() if name != "kernel"}
    if isinstance(function, Sphere):
        parts["linear"] = _stored(function.linear)
    return {"kind": kind} | parts


def _record(part: Any) -> dict[str, object]:
    return {field.name: getattr(part, field.name) for field in fields(part)}


def load(path: str | os.PathLike[str]) -> SVMEstimator:
    """The estimator that `save` or `svmforms fit` wrote. Any other file gives an `InputError`."""
    return load_as(lambda learns, settings: ESTIMATORS[learns](**settings), path)
