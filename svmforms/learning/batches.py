"""The small two-class problems of many classes, solved and certified in batches that share their kernel values."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.interrupts import seconds_left
from .._util.machine import side_by_side
from ..certificates.batch import judge_batch
from ..certificates.certificate import Certificate
from ..core.batch import Batch, HeldMatrix
from ..core.data import TrainingData
from ..core.pieces import UnitLoss
from ..formulations.base import Formulation
from ..formulations.classification.penalised import Penalised
from ..formulations.classification.squared_hinge import SquaredHinge
from ..kernels.base import Gram
from ..kernels.numeric import RBF, Polynomial
from ..solvers.smo.batch import solve_batch

MOST_ROWS = 800  # of a problem. With more, computing only the columns that SMO needs repays Python's share
GROUP_ROWS = 320  # of a group of classes. The kernel values of two groups then stay in the processor's cache

Sides = tuple[int | None, int]  # the negative class, or None for all the others, and the positive class


class Settled(NamedTuple):
    """A certified answer: f = Σ coef·k(row, ·) + b over these input rows."""

    rows: Array
    coef: Array
    b: float
    certificate: Certificate
    steps: int


def batch_loss(formulation: Formulation) -> UnitLoss | None:
    """The loss of a formulation that a batch takes."""
    if (
        type(formulation) is not Penalised and type(formulation) is not SquaredHinge
    ) or formulation.intercept is not True:
        return None
    formulation.validate()
    return formulation.unit_loss()


def settle_small(
    data: TrainingData, problems: list[Sides], formulation: Formulation, tol: float
) -> dict[Sides, Settled]:
    """The answers to those of the problems that are small, and of a kind that a batch takes, and are certified."""
    loss = batch_loss(formulation)
    present = (data.weights > 0).nonzero()[0]
    batches = _batches(np.bincount(data.y[present]).tolist(), problems)
    if loss is None or not batches or type(data.kernel) not in (RBF, Polynomial):
        return {}
    with np.errstate(over="ignore", invalid="ignore"):  # such a problem is not certified here, and is refused later
        gram = data.kernel.gram(data.X, present)
    if gram.features is not None:
        return {}
    order = data.y[present].argsort(kind="stable")
    rows_of = np.split(order, np.bincount(data.y[present]).cumsum()[:-1])
    settle = partial(_settle, data, present, gram, rows_of, loss, tol)
    found = side_by_side([partial(settle, batch) for batch in batches])
    return {sides: answer for batch in found for sides, answer in batch}


def _batches(sizes: list[int], problems: list[Sides]) -> list[list[Sides]]:
    """Classes are put in groups, and a batch holds the pairs between two groups. Against the rest, it holds half."""
    if problems[0][0] is None:
        return [problems[::2], problems[1::2]] if sum(sizes) <= MOST_ROWS else []
    group_of = []
    group = rows = 0
    for size in sizes:
        group, rows = (group, rows + size) if rows + size <= GROUP_ROWS else (group + 1, size)
        group_of.append(group)
    batches: dict[tuple[int, int], list[Sides]] = defaultdict(list)
    for negative, positive in problems:
        if negative is not None and sizes[negative] + sizes[positive] <= MOST_ROWS:
            batches[group_of[negative], group_of[positive]].append((negative, positive))
    return list(batches.values())


def _settle(
    data: TrainingData,
    present: Array,
    gram: Gram,
    rows_of: list[Array],
    loss: UnitLoss,
    tol: float,
    problems: list[Sides],
) -> list[tuple[Sides, Settled]]:
    """`gram` is of the input rows that are `present`, and `rows_of` lists each class's places among them."""
    if not seconds_left():
        return []
    sides = [range(len(rows_of)) if negative is None else (negative, positive) for negative, positive in problems]
    classes = sorted({one for both in sides for one in both})
    rows = np.concatenate([rows_of[one] for one in classes])
    ends = np.cumsum([len(rows_of[one]) for one in classes]).tolist()
    places = {one: np.arange(end - len(rows_of[one]), end) for one, end in zip(classes, ends, strict=True)}
    members = np.concatenate([places[one] for both in sides for one in both])
    sizes = [sum(len(places[one]) for one in both) for both in sides]

    input_rows = present[rows]
    member_rows = input_rows[members]
    signs = np.where(data.y[member_rows] == np.repeat([positive for _, positive in problems], sizes), 1.0, -1.0)
    batch = Batch.of(HeldMatrix.of(gram, rows), members, sizes, signs, data.weights[member_rows], loss)
    beta, steps = solve_batch(batch, tol)
    certificates, intercepts, _ = judge_batch(batch, beta, input_rows, tol)
    return [
        (sides, Settled(member_rows[own], beta[own], b, certificate, taken))
        for sides, own, b, certificate, taken in zip(
            problems, _slices(batch.starts), intercepts.tolist(), certificates, steps.tolist(), strict=True
        )
        if certificate is not None
    ]


def _slices(starts: Array) -> Iterator[slice]:
    return map(slice, starts[:-1].tolist(), starts[1:].tolist())
