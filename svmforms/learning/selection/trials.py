"""Fitting every candidate on every fold, with as much shared between the fits as leaves their answers the same."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np

from ..._util.arrays import Array, Matrix
from ...core.candidate import Candidate
from ...core.data import TrainingData
from ...core.samples import Samples
from ...errors import Infeasible, InputError, NotCertified, SVMError, Unsupported
from ...formulations.base import Formulation
from ...kernels.precomputed import Precomputed
from ...solution import Solution
from ...solvers.base import Solver
from ...solving import solve_samples
from ...warm_starts import start_from
from ..classes import ClassWeight
from ..estimator import SVMClassifier
from ..scaling import Scaling
from ..single import SVMRegressor
from ..thread_safety import is_thread_safe
from .folds import Split
from .parallel import Progress, run_all
from .stored import Lookup, same_on_every_fold, worth_storing

FITS_TO_REPAY_STORING = 3  # a fit computes only part of the Gram matrix, so fewer fits are quicker without it
CENTRE_ROWS = 100  # of each class: they place a fold's centre to a tenth of the scores' spread, at little cost
ZERO_WEIGHT = 1e-10  # of the largest weight: what rounding leaves of one that is 0
PLAIN_SETTINGS = frozenset(["solver", "tol"])  # those that leave a fit as one call of the solver


class Settings(TypedDict, total=False):
    """The parameters of the estimator that every candidate shares. A regression takes only `PLAIN_SETTINGS`."""

    multiclass: str
    solver: str | Solver
    tol: float
    class_weight: ClassWeight | None
    probability: bool


@dataclass(frozen=True)
class FitFailure:
    """Why a candidate has no model on some rows."""

    status: str
    reason: str

    @classmethod
    def of(cls, error: SVMError) -> "FitFailure":
        """The failure that a fit's error stands for."""
        statuses = {NotCertified: "not certified", Unsupported: "unsupported", Infeasible: "infeasible"}
        return cls(statuses.get(type(error), "refused"), str(error))


class FitCost(NamedTuple):
    """The size of one fit's model, and the time that it took. The fields are columns of the table."""

    support_vectors: int
    nonzero_weights: float  # the features that any function weighs, or NaN if the kernel has no explicit features
    seconds: float

    @classmethod
    def of(cls, support: Array, w: Matrix | None, seconds: float) -> "FitCost":
        """`w` is one function's weights, or has a row for each function."""
        if w is None:
            return cls(len(support), np.nan, seconds)
        sizes = abs(w) if w.ndim == 1 else abs(w).sum(axis=0)
        return cls(len(support), int(np.count_nonzero(sizes > ZERO_WEIGHT * sizes.max())), seconds)


class FoldScores(NamedTuple):
    """The scores of a fold's test rows. `centre` is the mean over the classes of their training rows' mean score."""

    scores: Array
    centre: Array
    cost: FitCost

    @classmethod
    def of(cls, scores: Array, training_scores: Array, y: Array, cost: FitCost) -> "FoldScores":
        """`training_scores` are those of some training rows, whose classes are `y`."""
        centre = np.mean([training_scores[y == one].mean(axis=0) for one in np.unique(y)], axis=0)
        return cls(scores, np.where(np.isfinite(centre), centre, 0.0), cost)


FoldOutcome = FoldScores | FitFailure


@dataclass(frozen=True, eq=False)
class Job:
    """Every formulation with one kernel, on some folds. The data travel inside it, so a lost worker loses nothing."""

    data: TrainingData
    groups: Array | None
    formulations: list[Formulation]
    splits: list[Split]
    standardise: bool
    settings: Settings
    stored: bool  # whether the folds share one Gram matrix

    def __call__(self) -> list[list[FoldOutcome]]:
        """For each split, each formulation's outcome."""
        data = self.data
        if self.stored:
            with suppress(InputError):  # each fold will then say what is wrong, if it is wrong there too
                data = Lookup.replacing(data)
        return [list(self._fold(data, split)) for split in self.splits]

    def _fold(self, data: TrainingData, split: Split) -> Iterator[FoldOutcome]:
        try:
            train, X_test = self._prepared(data, split)
        except SVMError as error:
            yield from [FitFailure.of(error)] * len(self.formulations)
            return
        yield from self._classified(data, split, train, X_test) if len(data.classes) else self._regressed(train, X_test)

    def _regressed(self, train: TrainingData, X_test: Matrix) -> Iterator[FoldOutcome]:
        problem = Samples.of(train)
        model = SVMRegressor().set_params(**self.settings)
        last = None
        for formulation in self.formulations:
            began = time.perf_counter()
            try:
                start = None if last is None else start_from(last, formulation, problem)
                last = solve_samples(formulation, problem, model.solver, model.tol, start=start)
                cost = FitCost.of(last.support, last.w, time.perf_counter() - began)
                yield FoldScores(last.function(X_test), np.zeros(()), cost)
            except SVMError as error:
                yield FitFailure.of(error)

    def _classified(
        self, data: TrainingData, split: Split, train: TrainingData, X_test: Matrix
    ) -> Iterator[FoldOutcome]:
        is_one_problem = len(data.classes) == 2 and set(self.settings) <= PLAIN_SETTINGS
        problem = Samples.of(train) if is_one_problem else None
        groups = None if self.groups is None else self.groups[split.train]
        some = np.concatenate([np.flatnonzero(train.y == one)[:CENTRE_ROWS] for one in np.unique(train.y)])
        last = None
        for formulation in self.formulations:
            model = SVMClassifier(formulation, train.given_kernel, **self.settings)
            began = time.perf_counter()
            try:
                if problem:
                    start = _start(last, formulation, problem.signs)
                    last = solve_samples(formulation, problem, model.solver, model.tol, start=start)
                    cost = FitCost.of(last.support, last.w, time.perf_counter() - began)
                    scores = last.function(X_test)
                    training_scores = (last.margins * train.signs)[some]
                else:
                    model.fit(train.X, data.classes[train.y], groups=groups)
                    cost = FitCost.of(model.support_, getattr(model, "coef_", None), time.perf_counter() - began)
                    scores = _by_class(model, X_test, data.classes)
                    training_scores = _by_class(model, train.X[some], data.classes)
                yield FoldScores.of(scores, training_scores, train.y[some], cost)
            except SVMError as error:
                yield FitFailure.of(error)

    def _prepared(self, data: TrainingData, split: Split) -> tuple[TrainingData, Matrix]:
        """The training data and the test samples, with all that is fitted fitted to the training rows alone."""
        rows = np.concatenate(split)
        n = len(split.train)
        both = replace(data, X=data.X[rows], y=data.y[rows], weights=data.weights[rows], unrounded_y=None)
        if data.given_kernel.takes_matrix:
            both = replace(both, X=both.X.take(split.train, axis=1), feature_names=None)
        if self.standardise:
            both = replace(both, X=Scaling.of(both.X[:n], data.given_kernel)(both.X))
        if len(self.formulations) >= FITS_TO_REPAY_STORING and worth_storing(both):
            both.__dict__["kernel"] = data.given_kernel.fitted(both.X[:n], both.weights[:n])
            with suppress(InputError):
                both = Lookup.replacing(both)
        return replace(both, X=both.X[:n], y=both.y[:n], weights=both.weights[:n]), both.X[n:]


def _start(last: Solution | None, formulation: Formulation, y: Array) -> Candidate | None:
    """The last answer, scaled with C."""
    if last is None or type(last.formulation) is not type(formulation):
        return None
    ratio = float(getattr(formulation, "C", 1) / getattr(last.formulation, "C", 1))
    if not 0 < ratio < np.inf:
        return None
    return last.candidate.for_penalty(y, ratio)


def _by_class(model: SVMClassifier, X: Matrix, classes: Array) -> Array:
    """The model's scores, with a column for every class if there are many. One that it never saw scores −∞."""
    scores = model.decision_function(X)
    if len(model.classes_) == len(classes):
        return scores
    spread = np.full((len(scores), len(classes)), -np.inf)
    spread[:, classes.searchsorted(model.classes_)] = scores if scores.ndim == 2 else np.outer(scores, [-1, 1])
    return spread


@dataclass(frozen=True, eq=False)
class Trials:
    """The candidates are each kernel with each formulation, in that order. `data` has an entry for each kernel."""

    data: list[TrainingData]
    groups: Array | None
    formulations: list[Formulation]
    standardise: bool
    settings: Settings
    n_jobs: int | None

    def run(self, splits: list[Split], progress: Progress) -> list[list[FoldOutcome]]:
        """For each split, each candidate's outcome. Splits with the same training rows share their fits."""
        keys = [split.train.tobytes() for split in splits]
        merged: dict[bytes, Split] = {}
        for key, split in zip(keys, splits, strict=True):
            merged[key] = Split(split.train, np.union1d(merged.get(key, split).test, split.test))
        jobs = [job for data in self.data for job in self._jobs(data, list(merged.values()))]
        thread_safe = all(is_thread_safe(data.given_kernel) for data in self.data)
        folds = [fold for result in run_all(jobs, self.n_jobs, thread_safe, progress) for fold in result]
        found = {key: [one for fold in folds[at :: len(merged)] for one in fold] for at, key in enumerate(merged)}
        places = [merged[key].test.searchsorted(split.test) for key, split in zip(keys, splits, strict=True)]
        return [
            [one if isinstance(one, FitFailure) else one._replace(scores=one.scores[rows]) for one in found[key]]
            for key, rows in zip(keys, places, strict=True)
        ]

    def _jobs(self, data: TrainingData, splits: list[Split]) -> list[Job]:
        given = isinstance(data.given_kernel, Precomputed)
        stored = given or (not self.standardise and worth_storing(data) and same_on_every_fold(data))
        batches = [splits] if stored and not given else [[split] for split in splits]
        return [
            Job(data, self.groups, self.formulations, batch, self.standardise, self.settings, stored)
            for batch in batches
        ]
