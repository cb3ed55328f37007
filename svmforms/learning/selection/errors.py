"""The errors of a regression's predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array


def rmse(predictions: Array, y: Array) -> Array:
    """The root mean squared error. `predictions` has axes for candidates and rows."""
    return np.sqrt(((predictions - y) ** 2).mean(axis=1))


def mae(predictions: Array, y: Array) -> Array:
    """The mean absolute error."""
    return np.abs(predictions - y).mean(axis=1)


def r2(predictions: Array, y: Array) -> Array:
    """The share of y's variance that is explained, or NaN if y is constant."""
    return 1 - (rmse(predictions, y) / (y.std() if np.ptp(y) else np.nan)) ** 2


ERRORS: dict[str, Callable[[Array, Array], Array]] = {"rmse": rmse, "mae": mae, "r2": r2}


@dataclass(frozen=True)
class RegressionEstimate:
    """An `Estimate` for a regression: the root mean squared error, the mean absolute error, and R²."""

    kind: str
    rmse: float
    mae: float
    r2: float
    predictions: int
    choices: tuple[int, ...] = ()

    @classmethod
    def of(cls, kind: str, predicted: Array, y: Array, choices: tuple[int, ...] = ()) -> "RegressionEstimate":
        """The errors of these predictions of the targets y."""
        errors = {name: float(measure(predicted[None], y)[0]) for name, measure in ERRORS.items()}
        return cls(kind, **errors, predictions=len(y), choices=choices)

    def __repr__(self) -> str:
        errors = f"RMSE {self.rmse:.5g}, MAE {self.mae:.5g}, R² {self.r2:.4f}"
        return f"{self.kind} {errors}, on {self.predictions:,} predictions"
