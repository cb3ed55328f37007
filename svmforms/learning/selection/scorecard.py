"""The measures of many candidates' out-of-fold scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
from scipy.stats import rankdata

from ..._util.arrays import Array
from ..._util.caching import cached_property
from .errors import ERRORS
from .folds import Split
from .outcomes import FitCost, FitFailure, FoldOutcome

Measure: TypeAlias = Callable[[Array, Array], Array]

TIE_DIGITS = 12  # means that agree to this many places differ by the order of their sums alone


def accuracy(scores: Array, y: Array) -> Array:
    """`scores` has axes for candidates, rows and, if there are many, classes. A candidate with a NaN gets NaN."""
    right = (scores > 0 if scores.ndim == 2 else scores.argmax(axis=2)) == y
    return np.where(np.isnan(scores).reshape(len(scores), -1).any(axis=1), np.nan, right.mean(axis=1))


def auroc(scores: Array, y: Array) -> Array:
    """The chance that a row of a class outscores a row of another; with many classes, its mean over those in `y`.

    It is from ranks, since `roc_auc_score` takes one candidate at a time, and no infinite score.
    """
    if y.min() == y.max():
        return np.full(len(scores), np.nan)
    if scores.ndim == 3:
        return np.mean([auroc(scores[:, :, c], y == c) for c in np.unique(y)], axis=0)
    inside = np.count_nonzero(y)
    return (rankdata(scores, axis=1)[:, y == 1].mean(axis=1) - (inside + 1) / 2) / (len(y) - inside)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """One prediction for each test row of each fold, in the order of the rows. A failed fold's scores are NaN.

    `centred` scores are measured from their fold's centre, so that those of different folds can be ranked together. At
    a small C, the intercept moves between folds by more than the scores vary, and against the class that is held out.
    """

    MEASURES: ClassVar[dict[str, Measure]] = {"accuracy": accuracy, "auroc": auroc}

    scores: Array
    centred: Array
    rows: Array
    folds: Array
    y: Array
    failures: dict[int, FitFailure]  # the first of each candidate that has any
    costs: Array | None = None  # for each candidate, the mean over the folds of each field of `FitCost`

    @classmethod
    def of(cls, outcomes: list[list[FoldOutcome]], splits: list[Split], y: Array) -> Self:
        """The scorecard of each split's outcomes, one for each candidate. `y` is every input row's class or target."""
        rows = np.concatenate([split.test for split in splits])
        folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        classes = cls._class_axis(y)
        scores = np.full((len(outcomes[0]), len(rows), *classes), np.nan)
        centred = scores.copy()
        costs = np.full((len(scores), len(splits), len(FitCost._fields)), np.nan)
        failures = {}
        for fold, row in enumerate(outcomes):
            places = np.flatnonzero(folds == fold)
            for candidate, outcome in enumerate(row):
                if not isinstance(outcome, FitFailure):
                    scores[candidate, places] = outcome.scores
                    centred[candidate, places] = outcome.scores - outcome.centre
                    costs[candidate, fold] = outcome.cost
                elif candidate not in failures:
                    failures[candidate] = FitFailure(outcome.status, f"on fold {fold}: {outcome.reason}")
        order = rows.argsort(kind="stable")
        predictions = scores[:, order], centred[:, order], rows[order], folds[order], y[rows[order]]
        return cls(*predictions, failures, costs.mean(axis=1))

    @staticmethod
    def _class_axis(y: Array) -> tuple[int, ...]:
        return (y.max() + 1,) if y.max() > 1 else ()

    @cached_property
    def pooled(self) -> dict[str, Array]:
        """Each candidate's measures over all the predictions."""
        return {
            name: measure(self.centred if measure is auroc else self.scores, self.y)
            for name, measure in self.MEASURES.items()
        }

    @cached_property
    def by_fold(self) -> dict[str, Array]:
        """Candidates are in rows, and folds in columns."""
        each = [np.flatnonzero(self.folds == fold) for fold in range(self.folds.max() + 1)]
        return {
            name: np.column_stack([measure(self.scores[:, at], self.y[at]) for at in each])
            for name, measure in self.MEASURES.items()
        }

    @cached_property
    def means(self) -> dict[str, Array]:
        """Over the folds where the measure exists: a fold of one class has no auROC."""
        means = {}
        for name, values in self.by_fold.items():
            defined = values[:, ~np.isnan(values).all(axis=0)]
            means[name] = defined.mean(axis=1) if defined.size else np.full(len(values), np.nan)
        return means

    @property
    def area(self) -> Array:
        """auROC: the mean over the folds, whose scores may differ in scale, or pooled if no fold has two classes."""
        return np.where(np.isnan(self.means["auroc"]), self.pooled["auroc"], self.means["auroc"])

    def ranking(self, by: str) -> list[int]:
        """The candidates that never failed, best first. Ties go to the other measure, and then to the earlier."""
        order = np.lexsort(self._sort_keys(by))
        return [candidate for candidate in order.tolist() if candidate not in self.failures]

    def _sort_keys(self, by: str) -> list[Array]:
        """The last decides, and less is better."""
        keys = [-np.nan_to_num(self.area).round(TIE_DIGITS), -self.pooled["accuracy"]]
        return keys if by == "accuracy" else keys[::-1]

    def measures(self, candidate: int) -> dict[str, float]:
        """One candidate's measures, by their columns in the table."""
        return {
            **{name: float(self.pooled[name][candidate]) for name in self.MEASURES},
            **{f"mean_{name}": float(self.means[name][candidate]) for name in self.MEASURES},
            **{f"{name}_{k}": value for name in self.MEASURES for k, value in enumerate(self.by_fold[name][candidate])},
        }

    def cost(self, candidate: int) -> dict[str, float]:
        """One candidate's mean `FitCost`, by its columns in the table."""
        means = np.full(len(FitCost._fields), np.nan) if self.costs is None else self.costs[candidate]
        return dict(zip(FitCost._fields, means.tolist(), strict=True))


class RegressionScorecard(Scorecard):
    """Its scores are the predictions, and `y` holds the targets."""

    MEASURES: ClassVar[dict[str, Measure]] = ERRORS

    @staticmethod
    def _class_axis(y: Array) -> tuple[int, ...]:
        return ()

    def _sort_keys(self, by: str) -> list[Array]:
        keys = [self.pooled["rmse"], self.pooled["mae"]]
        return keys if by == "mae" else keys[::-1]  # pooled, R² ranks as the squared error does


SCORECARDS: dict[str, type[Scorecard]] = {"classification": Scorecard, "regression": RegressionScorecard}
