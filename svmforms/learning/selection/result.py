"""What `select` returns: the winner, every candidate's scores, and the winner's score on unseen rows."""

import html
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._util.arrays import Array
from ..._util.caching import cached_property
from ..._util.frames import GivenSamples, row_ids
from ..._util.parameters import Parameters
from ...errors import InputError, SVMError
from ...formulations.base import Formulation
from ...kernels.base import Kernel
from ...kernels.features import Linear
from ..estimator import SVMClassifier
from ..groups import group_names
from ..inputs import checked_data
from ..single import SVMRegressor
from .errors import RegressionEstimate as RegressionEstimate
from .folds import Folds, Split
from .outcomes import FitCost, FitFailure
from .parallel import Progress
from .scorecard import RegressionScorecard, Scorecard, accuracy, auroc
from .trials import Trials

SHOWN = 10  # candidates in a printed selection, which then fits on a screen
FAILURES_SHOWN = 3  # each takes a long line, and the table has them all

Candidates: TypeAlias = list[tuple[Formulation, Kernel]]


@dataclass(frozen=True)
class Estimate:
    """How well the selection does on rows that played no part in it. `choices` has each outer fold's own winner."""

    kind: str  # "nested" or "held-out"
    accuracy: float
    auroc: float  # if nested, the mean over the folds, whose winners score on different scales
    predictions: int
    choices: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return f"{self.kind} accuracy {self.accuracy:.4f}, auROC {self.auroc:.4f}, on {self.predictions:,} predictions"


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """`winner` is `candidates[best]`, a formulation and a kernel, fitted to all the rows.

    Its score in `table` is the best of many, and so too high: `nested` and `held_out` score on unseen rows.
    """

    candidates: Candidates
    best: int
    winner: SVMClassifier | SVMRegressor
    by: str
    _card: Scorecard
    _trials: Trials
    _folds: Folds
    _groups: Array | None  # each row's group, as the user named it

    @property
    def scores(self) -> Array:
        """Out-of-fold values of f: candidates × predictions (× classes, if more than two). NaN where one failed."""
        return self._card.scores

    @property
    def rows(self) -> Array:
        """The input row of each prediction, in rising order: 0, 1, 2, ... if the folds are a partition."""
        return self._card.rows

    @property
    def folds(self) -> Array:
        """The fold of each prediction."""
        return self._card.folds

    @cached_property
    def table(self) -> pd.DataFrame:
        """A data frame with a row for each candidate, in their order. Rank 1 is the winner's."""
        ranks = {candidate: rank for rank, candidate in enumerate(self._card.ranking(self.by), 1)}
        rows = []
        for at, (formulation, kernel) in enumerate(self.candidates):
            failure = self._card.failures.get(at, FitFailure("optimal", ""))
            measures = self._card.measures(at)
            names = {"rank": ranks.get(at), "formulation": _name(formulation), "kernel": _name(kernel)}
            cost = self._card.cost(at)
            rows.append(names | {"status": failure.status} | measures | {"reason": failure.reason} | cost)
        return pd.DataFrame(rows).astype({"rank": "Int64"})

    def nested(self, progress: Progress = iter) -> Estimate | RegressionEstimate:
        """Select afresh inside each fold's training rows, and score that choice on the fold's test rows."""
        card = self._card
        folds = self._folds
        inner: list[list[Split]] = [folds.inside(split) for split in folds.splits]
        outcomes = iter(self._trials.run([split for splits in inner for split in splits], progress))
        choices = []
        for fold, splits in enumerate(inner):
            within = card.of([next(outcomes) for _ in splits], splits, folds.y)
            refitted = [
                one for one in within.ranking(self.by) if not np.isnan(card.scores[one, card.folds == fold]).any()
            ]
            if not refitted:
                raise SVMError(f"there is no nested score: inside fold {fold}, {no_winner(self.candidates, within)}")
            choices.append(refitted[0])
        picked = np.array(choices)[card.folds], np.arange(len(card.rows))
        if isinstance(card, RegressionScorecard):
            return RegressionEstimate.of("nested", card.scores[picked], card.y, tuple(choices))
        chosen = Scorecard(card.scores[picked][None], card.centred[picked][None], card.rows, card.folds, card.y, {})
        return Estimate(
            "nested", float(chosen.pooled["accuracy"][0]), float(chosen.area[0]), len(card.rows), tuple(choices)
        )

    def held_out(self, X: GivenSamples, y: ArrayLike, groups: ArrayLike | None = None) -> Estimate | RegressionEstimate:
        """The winner's score on samples X, with labels or targets y, that the selection never saw.

        If the selection had groups, then `groups` (by default, X's ids) may hold none of them.
        """
        winner = self.winner
        scores = (winner.predict(X) if isinstance(winner, SVMRegressor) else winner.decision_function(X))[None]
        labels = np.asarray(y).ravel()
        self._require_unseen(row_ids(X) if groups is None else group_names(X, groups, scores.shape[1]))
        if len(labels) != scores.shape[1] or not len(labels):
            raise InputError(f"y has {len(labels)} labels, but X has {scores.shape[1]} rows")
        if isinstance(winner, SVMRegressor):
            targets = checked_data(scores.T, labels, Linear(), None, winner.learns).y
            return RegressionEstimate.of("held-out", scores[0], targets)
        place = {label: at for at, label in enumerate(winner.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in place]:
            raise InputError(f"the held-out label {unknown[0]!r} is not among the training labels")
        index = np.array([place[label] for label in labels.tolist()])
        return Estimate("held-out", float(accuracy(scores, index)[0]), float(auroc(scores, index)[0]), len(index))

    def _require_unseen(self, groups: Array | None) -> None:
        if groups is None or self._groups is None:
            return
        known = set(self._groups.tolist())
        if seen := [group for group in groups.tolist() if group in known]:
            raise InputError(
                f"the group {seen[0]!r} has both training and held-out rows, so the score would be too high: "
                "hold out whole groups, or give unrelated rows different ids"
            )

    def _best_rows(self) -> pd.DataFrame:
        ranked = self.table.dropna(subset="rank").sort_values("rank").head(SHOWN)
        measures = list(self._card.MEASURES)
        shown = ranked[["rank", "formulation", "kernel", *measures, *(f"mean_{name}" for name in measures)]]
        costs = ranked[list(FitCost._fields)].dropna(axis=1, how="all")
        return shown.join(costs.map(lambda cost: "" if np.isnan(cost) else f"{cost:.{3 if cost < 1 else 6}g}"))

    def _notes(self) -> list[str]:
        failed = self.table[self.table.status != "optimal"]
        notes = [f"{row.formulation} with {row.kernel}: {row.status} {row.reason}" for row in failed.itertuples()]
        more = [f"... and {len(notes) - FAILURES_SHOWN} more without a model"] * (len(notes) > FAILURES_SHOWN)
        best = " with ".join(map(_name, self.candidates[self.best]))
        count = f"{len(self.candidates)} by {self.by}, on {len(self._folds.splits)} folds"
        if self._folds.groups is not None:
            count += f" that keep each of {self._folds.groups.max() + 1:,} groups whole"
        return [
            *notes[:FAILURES_SHOWN],
            *more,
            f"Best of {count}: {best}.",
            "Having been chosen by it, its score above is optimistic.",
        ]

    def __repr__(self) -> str:
        return "\n".join([self._best_rows().to_string(index=False, float_format="{:.4f}".format), "", *self._notes()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self._notes())
        return self._best_rows().to_html(index=False, float_format="{:.4f}".format) + notes


def _name(settings: Parameters) -> str:
    with np.printoptions(legacy="1.25"):  # C=10.0, where a grid from NumPy would give C=np.float64(10.0)
        return repr(settings)


def no_winner(candidates: Candidates, card: Scorecard) -> SVMError:
    """The error for when every candidate has failed. It gives the first one's reason."""
    at, failure = min(card.failures.items())
    kind = InputError if failure.status in ("refused", "unsupported") else SVMError
    formulation, kernel = candidates[at]
    return kind(f"every candidate failed. {_name(formulation)} with {_name(kernel)}: {failure.status} {failure.reason}")
