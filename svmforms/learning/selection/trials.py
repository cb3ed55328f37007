"""Fitting every candidate on every fold, with as much shared between the fits as leaves their answers the same."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypedDict, cast

import numpy as np

from ..._util.arrays import Array, Matrix
from ...core.candidate import Candidate
from ...core.data import TrainingData
from ...core.samples import Samples
from ...core.tolerances import USUAL_TOL
from ...errors import InputError, SVMError
from ...formulations.base import Formulation
from ...kernels.precomputed import Precomputed
from ...solution import Solution
from ...solvers.base import Solver
from ...solving import solve_samples
from ...warm_starts import start_from
from ..batches import batch_loss
from ..classes import ClassWeight
from ..estimator import SVMClassifier
from ..scaling import Scaling
from ..thread_safety import is_thread_safe
from .batched import fill_by_batches, suit_batches
from .folds import Split
from .leaving_out import Whole, leave_few_out, unmoved
from .outcomes import FitCost, FitFailure, FoldOutcome, FoldScores, centre_rows
from .parallel import Progress, run_all
from .stored import Lookup, same_on_every_fold, worth_storing

FITS_TO_REPAY_STORING = 3  # a fit computes only part of the Gram matrix, so fewer fits are quicker without it
MOST_SPLITS = 128  # in one job, so that progress shows, and a batch of them takes little memory
PLAIN_SETTINGS = frozenset(["solver", "tol"])  # those that leave a fit as one call of the solver


class Settings(TypedDict, total=False):
    """The parameters of the estimator that every candidate shares. A regression takes only `PLAIN_SETTINGS`."""

    multiclass: str
    solver: str | Solver
    tol: float
    class_weight: ClassWeight | None
    probability: bool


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
    same_kernel: bool  # whether every fold has the same samples and kernel as the whole data

    @property
    def _is_one_problem(self) -> bool:
        return len(self.data.classes) <= 2 and set(self.settings) <= PLAIN_SETTINGS

    def __call__(self) -> list[list[FoldOutcome]]:
        """For each split, each formulation's outcome, by the first of three means that gives it."""
        data = self.data
        if self.stored:
            with suppress(InputError):  # each fold will then say what is wrong, if it is wrong there too
                data = Lookup.replacing(data)
        wholes = self._wholes(data)
        found: list[list[FoldOutcome | None]]
        found = [[unmoved(whole, split) if self.same_kernel else None for whole in wholes] for split in self.splits]
        self._in_batches(wholes, found)
        for split, outcomes in zip(self.splits, found, strict=True):
            if missing := [at for at, outcome in enumerate(outcomes) if outcome is None]:
                for at, outcome in zip(missing, self._fold(data, split, missing, wholes), strict=True):
                    outcomes[at] = outcome
        return cast(list[list[FoldOutcome]], found)

    def _wholes(self, data: TrainingData) -> list[Whole | None]:
        """Each formulation's solution on all the rows, if the folds differ little from that."""
        wholes: list[Whole | None] = [None] * len(self.formulations)
        n = len(data.y)
        if len(self.splits) > 1 and self._is_one_problem and leave_few_out(self.splits, n):
            with suppress(SVMError):
                problem = Samples.of(self._prepared(data, Split(np.arange(n), np.arange(0)))[0])
                for at, formulation in enumerate(self.formulations):
                    began = time.perf_counter()
                    wholes[at] = Whole.of(self._solve(formulation, problem, None), time.perf_counter() - began)
        return wholes

    def _in_batches(self, wholes: list[Whole | None], found: list[list[FoldOutcome | None]]) -> None:
        """Fill in the outcomes that batches can give."""
        data = self.data
        if not (suit_batches(data, self.splits, self.settings) and any(map(batch_loss, self.formulations))):
            return
        tol = self.settings.get("tol", USUAL_TOL)
        if self.same_kernel:
            fill_by_batches(data.kernel, data.X, data, self.splits, self.formulations, wholes, found, tol)
            return
        for split, outcomes in zip(self.splits, found, strict=True):
            with suppress(InputError):
                X = Scaling.of(data.X[split.train], data.given_kernel)(data.X) if self.standardise else data.X
                kernel = data.given_kernel.fitted(X[split.train], data.weights[split.train])
                fill_by_batches(kernel, X, data, [split], self.formulations, wholes, [outcomes], tol)

    def _solve(self, formulation: Formulation, problem: Samples, start: Candidate | None) -> Solution:
        solver = self.settings.get("solver", "auto")
        return solve_samples(formulation, problem, solver, self.settings.get("tol", USUAL_TOL), start=start)

    def _fold(
        self, data: TrainingData, split: Split, wanted: list[int], wholes: list[Whole | None]
    ) -> Iterator[FoldOutcome]:
        """The outcomes of the `wanted` formulations, each solved by itself."""
        try:
            train, X_test = self._prepared(data, split)
            problem = Samples.of(train) if self._is_one_problem else None
        except SVMError as error:
            yield from [FitFailure.of(error)] * len(wanted)
            return
        centres = centre_rows(train.y) if len(data.classes) else []
        last = None
        for at in wanted:
            formulation = self.formulations[at]
            began = time.perf_counter()
            try:
                if problem is None:
                    yield self._by_estimator(formulation, split, train, X_test, centres)
                    continue
                whole = wholes[at]
                start = whole.start_for(problem, split) if whole else _start(last, formulation, problem)
                last = self._solve(formulation, problem, start)
                cost = FitCost.of(last.support, last.w, time.perf_counter() - began)
                yield FoldScores.of(last.function(X_test), [last.scores[rows] for rows in centres], cost)
            except SVMError as error:
                yield FitFailure.of(error)

    def _by_estimator(
        self, formulation: Formulation, split: Split, train: TrainingData, X_test: Matrix, centres: list[Array]
    ) -> FoldScores:
        classes = self.data.classes
        began = time.perf_counter()
        model = SVMClassifier(formulation, train.given_kernel, **self.settings)
        model.fit(train.X, classes[train.y], groups=None if self.groups is None else self.groups[split.train])
        cost = FitCost.of(model.support_, getattr(model, "coef_", None), time.perf_counter() - began)
        training_scores = _by_class(model, train.X[np.concatenate(centres)], classes)
        by_class = np.split(training_scores, np.cumsum([len(rows) for rows in centres])[:-1])
        return FoldScores.of(_by_class(model, X_test, classes), by_class, cost)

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


def _start(last: Solution | None, formulation: Formulation, problem: Samples) -> Candidate | None:
    """The last answer, scaled with C."""
    if last is not None and not problem.has_classes:
        return start_from(last, formulation, problem)
    if last is None or type(last.formulation) is not type(formulation):
        return None
    ratio = float(getattr(formulation, "C", 1) / getattr(last.formulation, "C", 1))
    if not 0 < ratio < np.inf:
        return None
    return last.candidate.for_penalty(problem.signs, ratio)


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
        same_kernel = not self.standardise and same_on_every_fold(data)
        in_batches = suit_batches(data, splits, self.settings) and any(map(batch_loss, self.formulations))
        stored = given or (same_kernel and not in_batches and worth_storing(data))
        if stored and not given:
            size = len(splits)
        elif leave_few_out(splits, len(data.y)) or (same_kernel and in_batches):
            size = min(MOST_SPLITS, (len(splits) + 1) // 2)  # two jobs at least, to keep two threads busy
        else:
            size = 1
        shared = data, self.groups, self.formulations
        return [
            Job(*shared, splits[first : first + size], self.standardise, self.settings, stored, same_kernel)
            for first in range(0, len(splits), size)
        ]
