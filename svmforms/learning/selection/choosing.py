"""`select`: cross-validate every candidate, and fit the best."""

import copy
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from ..._util.frames import GivenSamples
from ..._util.parameters import require_number
from ...core.data import Learns, TrainingData
from ...errors import InputError, SVMError
from ...formulations.base import Formulation
from ...formulations.classification.penalised import Penalised
from ...kernels.base import Kernel
from ...solvers.choice import named
from ..classes import labelled_data
from ..estimator import SVMClassifier
from ..groups import group_names, numbered
from ..inputs import checked_data
from ..scaling import Scaling
from ..single import SVMRegressor
from .folds import USUAL_FOLDS, CrossValidation, Folds
from .grids import PENALTIES, grid, kernel_values, usual_kernels
from .outcomes import FitFailure
from .parallel import Progress
from .result import Selection, no_winner
from .scorecard import SCORECARDS
from .trials import PLAIN_SETTINGS, Settings, Trials

Item = TypeVar("Item")


def select(
    X: GivenSamples,
    y: ArrayLike,
    formulations: Formulation | Iterable[Formulation] | None = None,
    kernels: Kernel | Iterable[Kernel] | None = None,
    *,
    cv: CrossValidation = USUAL_FOLDS,
    groups: ArrayLike | None = None,
    standardise: bool = False,
    by: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = iter,
    **settings: Unpack[Settings],
) -> Selection:
    """Cross-validate each formulation with each kernel, and fit the best to all the rows.

    Parameters
    ----------
    X, y : the samples, and a label for each, or a number if the formulations are regressions.
    formulations, kernels : those to try; by default, grids that suit the samples.
    cv : a number of folds (stratified, for classes), a scikit-learn splitter, or a list of (train, test) rows.
    groups : a group for each row, which no fold may split. By default, the ids in a pandas index that repeats some.
    standardise : give each numeric feature mean 0 and variance 1, as measured on each fold's training rows.
    by : what the winner is best at, "accuracy" (the default) or "auroc"; for a regression, "rmse" (the default),
        "mae" or "r2".
    n_jobs : how many jobs run at once. By default, one for each core, or just one if a kernel runs the user's code.
    progress : wraps the list of jobs, as `tqdm` does.
    **settings : for `SVMClassifier`, or `solver` and `tol` for `SVMRegressor`.

    Returns
    -------
    The winner with every candidate's scores. If every candidate fails, the first one's error is raised.
    """
    formulations = _listed("formulations", [Penalised(C) for C in PENALTIES] if formulations is None else formulations)
    if strays := [one for one in formulations if not isinstance(one, Formulation)]:
        raise InputError(f"formulations must be such as Penalised(C=1), not {strays[0]!r}")
    learns = learnt_by(formulations)
    classifies = learns == "classification"
    by = next(iter(SCORECARDS[learns].MEASURES)) if by is None else by
    _check_settings(learns, by, n_jobs, settings)
    if kernels is None:
        kernels = [one for kind in usual_kernels(X) for one in grid(kind, kernel_values(kind, X, standardise))]
    kernels = _listed("kernels", kernels)
    data = list(_checked(X, y, kernels, standardise, learns))
    names = group_names(X, groups, len(data[0].y))
    folds = Folds.of(cv, data[0].y, None if names is None else numbered(names), classifies)
    trials = Trials(data, folds.groups, formulations, standardise, settings, n_jobs)
    card = SCORECARDS[learns].of(trials.run(folds.splits, progress), folds.splits, folds.y)

    candidates = [(formulation, kernel) for kernel, formulation in product(kernels, formulations)]
    for best in card.ranking(by):
        formulation, kernel = candidates[best]
        kind = SVMClassifier if classifies else SVMRegressor
        winner = kind(copy.copy(formulation), copy.copy(kernel), standardise=standardise).set_params(**settings)
        try:
            winner.fit(X, y, **({"groups": folds.groups} if classifies else {}))
        except SVMError as error:
            card.failures[best] = FitFailure(FitFailure.of(error).status, f"on all the rows: {error}")
        else:
            return Selection(candidates, best, winner, by, card, trials, folds, names)
    raise no_winner(candidates, card)


def learnt_by(formulations: Iterable[Formulation | type[Formulation]]) -> Learns:
    """What the formulations learn, which must be one thing, and one that cross-validation can score."""
    kinds = sorted({one.learns for one in formulations})
    if "one-class" in kinds:
        raise InputError(
            "a one-class formulation has no targets to be scored by: set nu to the share of outliers that you expect, "
            "and fit an SVMOutlierDetector (`svmforms fit`)"
        )
    if len(kinds) > 1:
        raise InputError("the formulations mix classification with regression: select among one kind")
    return kinds[0]


def _listed(name: str, given: Item | Iterable[Item]) -> list[Item]:
    """Copies of one item or several, which later changes to the user's own do not reach."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    items = [copy.copy(item) for item in cast(Iterable[Item], given if is_several else [given])]
    if not items:
        raise InputError(f"{name} is empty")
    return items


def _checked(
    X: GivenSamples, y: ArrayLike, kernels: list[Kernel], standardise: bool, learns: Learns
) -> Iterator[TrainingData]:
    """The data as each kernel takes them. Those that take them alike share one copy."""
    last = None
    for kernel in kernels:
        data = (
            labelled_data(X, y, kernel, None)
            if learns == "classification"
            else checked_data(X, y, kernel, None, learns)
        )
        if isinstance(data.X, np.ndarray) and isinstance(last, np.ndarray) and np.array_equal(data.X, last):
            data = replace(data, X=last) if last.dtype == data.X.dtype else data
        if standardise:
            Scaling.of(data.X[:2], data.given_kernel)  # refuses sequences and precomputed kernels
        if data.given_kernel.takes_matrix:
            data.kernel  # noqa: B018  (checks the whole matrix, once for all the folds)
        last = data.X
        yield data


def _check_settings(learns: Learns, by: str, n_jobs: int | None, settings: Settings) -> None:
    if by not in (measures := SCORECARDS[learns].MEASURES):
        choices = " or ".join(f'"{name}"' for name in measures)
        raise InputError(f"by must be {choices} for {learns}, not {by!r}")
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    known = sorted(Settings.__annotations__ if learns == "classification" else PLAIN_SETTINGS)
    if strays := [name for name in settings if name not in known]:
        raise InputError(
            f"select has no setting {strays[0]!r}: it takes lists of formulations and kernels, and {known}"
        )
    require_number("tol", settings.get("tol", 1))
    if settings.get("solver", "auto") != "auto":
        named(settings["solver"])
