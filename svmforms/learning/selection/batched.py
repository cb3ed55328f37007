"""The folds of a small two-class problem as batches, which share one kernel matrix and go from each C to the next."""

import time
from collections.abc import Mapping

import numpy as np

from ..._util.arrays import Array, Matrix
from ..._util.interrupts import checkpoint
from ...certificates.batch import judge_batch
from ...core.batch import Batch, HeldMatrix
from ...core.candidate import Candidate
from ...core.data import TrainingData
from ...formulations.base import Formulation
from ...kernels.base import Kernel
from ...kernels.features import Linear
from ...kernels.numeric import RBF, Polynomial
from ...solvers.smo.batch import solve_batch
from ...solvers.smo.steps import MOST_ROWS
from ..batches import batch_loss
from .folds import Split
from .leaving_out import Whole, leave_few_out
from .outcomes import FitCost, FoldOutcome, FoldScores, centre_rows


def suit_batches(data: TrainingData, splits: list[Split], settings: Mapping[str, object]) -> bool:
    """A linear kernel's matrix has a low rank, on which SMO needs a start that is all but right."""
    n = len(data.y)
    kinds = (RBF, Polynomial, Linear) if leave_few_out(splits, n) else (RBF, Polynomial)
    is_plain = set(settings) <= {"solver", "tol"} and settings.get("solver", "auto") in ("auto", "smo")
    return is_plain and len(data.classes) == 2 and n <= MOST_ROWS and type(data.given_kernel) in kinds


@np.errstate(over="ignore", invalid="ignore")  # such a fit is not certified here, and is refused later
def fill_by_batches(
    kernel: Kernel,
    X: Matrix,
    data: TrainingData,
    splits: list[Split],
    formulations: list[Formulation],
    wholes: list[Whole | None],
    found: list[list[FoldOutcome | None]],
    tol: float,
) -> None:
    """Replace each None in `found`, which is by split and then by formulation, if a batch certifies that fit.

    Every problem has all the rows. Those that its fold does not train on have a weight of 0.
    """
    losses = list(map(batch_loss, formulations))
    if not any(losses):
        return
    n = len(data.y)
    rows = np.arange(n)
    signs = data.signs
    gram = kernel.uncentred_gram(X, rows)
    if gram.features is not None and type(kernel) is not Linear:
        return
    matrix = HeldMatrix.of(gram, rows)
    weights = np.array([np.bincount(split.train, data.weights[split.train], n) for split in splits])
    last: dict[int, tuple[Candidate, float]] = {}  # for each fold, its latest answer and that answer's C
    for at, (loss, whole) in enumerate(zip(losses, wholes, strict=True)):
        folds = [fold for fold, outcomes in enumerate(found) if outcomes[at] is None]
        if loss is None or not folds:
            continue
        checkpoint()
        began = time.perf_counter()
        C = float(vars(formulations[at])["C"])
        starts = [whole.solution.coef if whole else _start(last.get(fold), C, signs) for fold in folds]
        count = len(folds)
        batch = Batch.of(matrix, np.tile(rows, count), [n] * count, np.tile(signs, count), weights[folds].ravel(), loss)
        beta, _ = solve_batch(batch, tol, np.concatenate(starts))
        verdict = judge_batch(batch, beta, rows, tol)
        seconds = (time.perf_counter() - began) / count
        answers = beta.reshape(count, n), verdict.scores.reshape(count, n), verdict.intercepts, verdict.certificates
        for fold, coef, scores, b, certificate in zip(folds, *answers, strict=True):
            last[fold] = Candidate(signs * coef, scores=scores), C
            if certificate is not None:
                train, test = splits[fold]
                w = None if gram.features is None else gram.features.T @ coef
                by_class = [scores[train[some]] + b for some in centre_rows(data.y[train])]
                found[fold][at] = FoldScores.of(scores[test] + b, by_class, FitCost.of(coef.nonzero()[0], w, seconds))


def _start(last: tuple[Candidate, float] | None, C: float, signs: Array) -> Array:
    return np.zeros(len(signs)) if last is None else signs * last[0].for_penalty(signs, C / last[1]).alpha
