"""An estimator as a solver: find which problem it solves, give a copy each case's settings, and read w and b."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array
from .adapters import Adapter, Returned
from .cases import Case
from .families import CannotJudge, Family, GivenFormulation, Settings

LINEARITY_TOL = 1e-3  # of the largest score: well above float32's rounding, and below any kernel's curvature
WEIGHTS = (("coef_", "intercept_"), ("w_", "b_"), ("w", "b"))  # where a class with no decision function keeps them
PLAIN_SETTINGS = {"C": 1.0, "budget": 1.0, "nu": 0.5, "epsilon": 0.1}  # to make one whose class requires them

Model = Any  # anyone's class: only `fit` is known of it


@dataclass
class EstimatorAdapter(Adapter):
    estimator: Model

    @classmethod
    def of(cls, estimator: Model, formulation: "GivenFormulation | None") -> "EstimatorAdapter":
        name = (estimator if isinstance(estimator, type) else type(estimator)).__name__
        if len(getattr(estimator, "steps", ())) > 1:
            raise CannotJudge("a pipeline changes the data before the SVM sees them: give its last step alone")
        values = {} if formulation is None else dict(Family.of(formulation).values)
        try:
            model = _fresh(estimator, PLAIN_SETTINGS | values)
        except Exception as error:
            raise CannotJudge(f"{name} cannot be made from the formulation's settings alone: {error}") from None
        taken = {key.rpartition("__")[2] for key in _settings_of(model)} | _arguments(model.fit).keys()
        taken |= _arguments(estimator).keys() if isinstance(estimator, type) else set()
        family = Family.of(_recognised(model, taken) if formulation is None else formulation)
        if (learns := _learns(model)) not in (None, family.learns):
            raise CannotJudge(f"{name} is for {learns}, and {family.name} is for {family.learns}")
        return cls(family if _is_ours(model) else family.taking(taken, name), ("estimator",), estimator)

    def run(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> Returned:
        model = _fresh(self.estimator, settings)
        arguments = {name: settings[name] for name in self.family.arguments}
        if _is_ours(model):
            from ..kernels.features import Linear

            model.set_params(formulation=self.family.build(settings), kernel=Linear(), standardise=False)
            model.set_params(**{"probability": False} if hasattr(model, "probability") else {})
        else:
            _set(model, arguments)
        data = [matrix] if self.family.learns == "one-class" and not _requires_y(model) else [matrix, y]
        model.fit(*data, **{name: arguments[name] for name in _arguments(model.fit).keys() & arguments.keys()})
        return self._read(model, matrix)

    def _read(self, model: Model, X: Array) -> Returned:
        """From the decision function, at the origin and at each unit vector."""
        function = getattr(model, "decision_function", None)
        if function is None and self.family.learns == "regression":
            function = getattr(model, "predict", None)
        if function is None:
            for w, b in WEIGHTS:
                if hasattr(model, w) and (hasattr(model, b) or not self.family.intercept):
                    return getattr(model, w), getattr(model, b, 0.0)
            raise CannotJudge(f"{type(model).__name__} has no decision_function, from which to read w and b")
        p = X.shape[1]
        probes = np.vstack([X, X / 3])  # the rows, and points off their grid, at which f must be w·x + b
        points = np.vstack([np.zeros(p), np.eye(p), probes])
        f = np.ravel(function(points))
        if self.family.is_a("SVDD"):  # R² − ‖x − c‖² is 2(c·x + b) − ‖x‖²
            f = (f + (points**2).sum(axis=1)) / 2
        b = f[0]
        w = f[1 : p + 1] - b
        if np.abs(probes @ w + b - f[p + 1 :]).max() > LINEARITY_TOL * (1 + np.abs(f).max()):
            raise CannotJudge("the decision function is not linear: give the estimator a linear kernel")
        return w, b

    def call_text(self, kind: str, case: Case) -> list[str]:
        call = "from svmforms.verification.estimators import fit_estimator"
        if self.family.kind is None:
            return [call, "w, b = fit_estimator(solver, X, y, C)"]
        formulation = f"{'sf.' * self.family.built_in}{case.formulation!r}"
        return ["import svmforms as sf", call, f"w, b = fit_estimator(solver, X, y, {formulation})"]


def fit_estimator(estimator: Model, X: Array, y: Array, problem: "GivenFormulation | float") -> Returned:
    """w and b of a copy of an estimator, with the linear kernel and the settings of `problem`: a formulation, or C."""
    if isinstance(problem, int | float):
        from ..formulations.classification.penalised import Penalised

        problem = Penalised(problem)
    adapter = EstimatorAdapter.of(estimator, problem)
    return adapter.run("estimator", X, y, dict(adapter.family.values), np.inf)  # type: ignore[arg-type]


def _is_ours(model: Model) -> bool:
    return hasattr(model, "_chosen_formulation")


def _learns(model: Model) -> str | None:
    """What scikit-learn's tags, or else the class's name, say that it is for."""
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    tagged = get_tags(model).estimator_type if isinstance(model, BaseEstimator) else None
    if tagged:
        return {"classifier": "classification", "regressor": "regression", "outlier_detector": "one-class"}.get(tagged)
    name = type(model).__name__.lower()
    if "svr" in name or "regress" in name:
        return "regression"
    return "one-class" if "oneclass" in name or "svdd" in name else None


def _recognised(model: Model, taken: set[str]) -> "GivenFormulation | None":
    """The formulation that its settings imply. None is the penalised soft margin."""
    if _is_ours(model):
        return model._chosen_formulation()
    learns = _learns(model)
    if learns == "regression":
        return "NuSVR" if "nu" in taken else "EpsilonSVR"
    if learns == "one-class":
        return "OneClass" if "nu" in taken else "SVDD"
    if "C" not in taken and (others := sorted(taken & {"nu", "budget"})):
        return others[0]
    return None


def _arguments(function: Model) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # compiled code need not have a signature
        return {}


def _requires_y(model: Model) -> bool:
    y = _arguments(model.fit).get("y")
    return y is not None and y.default is y.empty


def _fresh(estimator: Model, settings: Mapping[str, object]) -> Model:
    """An unfitted copy. A class is given those of the settings that it names."""
    from sklearn.base import clone

    if not isinstance(estimator, type):
        return clone(estimator, safe=False)
    return estimator(**{name: settings[name] for name in _arguments(estimator) if name in settings})


def _settings_of(model: Model) -> Mapping[str, object]:
    """A class of one's own has its settings as attributes."""
    return model.get_params() if hasattr(model, "get_params") else vars(model)


def _set(model: Model, arguments: Settings) -> None:
    """Give it these settings and, if its kernel is a name, the linear one."""
    changes: dict[str, float | str] = {}
    for key, value in _settings_of(model).items():
        name = key.rpartition("__")[2]
        if name in arguments:
            changes[key] = arguments[name]
        elif name == "kernel" and isinstance(value, str):
            changes[key] = "linear"
    if hasattr(model, "get_params"):
        model.set_params(**changes)
    else:
        for key, value in changes.items():
            setattr(model, key, value)
