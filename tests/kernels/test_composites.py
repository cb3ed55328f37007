import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import svmforms as sf
from tests.kernels.definitions import samples

TABLE, y = samples("table", 30), np.arange(30) % 2
FRAME = pd.DataFrame(TABLE, columns=["a", "b", "dna"]).astype({"a": float, "b": float}).assign(unused=np.nan)
BY_NAME = sf.RBF().on(["a", "b"]) + sf.Spectrum(2).on("dna").window(1, 9)
BY_PLACE = sf.RBF().on(range(2)) + sf.Spectrum(2).window(1, 9).on(2)


def solved(X, kernel):
    return sf.solve(sf.Penalised(), X, y, kernel=kernel)


def test_numbers_and_a_sequence_by_name():
    solution, wanted = solved(FRAME, BY_NAME), solved(TABLE, BY_PLACE).decision_function(TABLE)
    for X in FRAME, FRAME.iloc[:, ::-1], FRAME.to_numpy(), FRAME.to_numpy().tolist():
        assert_allclose(solution.decision_function(X), wanted, atol=1e-9)
    assert_allclose(BY_NAME(FRAME, FRAME.iloc[:, ::-1]), BY_PLACE(TABLE))


@pytest.mark.parametrize("kernel", [BY_NAME, sf.Nystroem(BY_NAME, 30), sf.Linear().on("b").on(["a", "b"])])
def test_names_are_found_again_in_another_frame(kernel):
    first, moved = solved(FRAME, kernel), FRAME.iloc[:, ::-1]
    assert solved(moved, first.kernel).objective == pytest.approx(first.objective, rel=1e-9)
    assert_allclose(first.kernel(moved), first.kernel(FRAME), atol=1e-9)


def test_changing_the_columns_forgets_where_the_old_ones_were():
    kernel = solved(FRAME[["a", "b"]], sf.Linear().on("a")).kernel.set_params(columns=[1])
    assert kernel([[2, 3]]) == 9


def test_nested_settings_change_one_part_of_one_kernel():
    part = sf.RBF(1.0)
    kernel = part.on(0) + part.on(1)
    solution = solved(TABLE, kernel)
    kernel.set_params(left__kernel__gamma=5.0)
    assert clone(kernel) == sf.RBF(5.0).on(0) + sf.RBF(1.0).on(1)
    assert solution.kernel == part.on(0) + part.on(1) == sf.RBF(1.0).on(0) + sf.RBF(1.0).on(1)


def test_operators_take_numpy_numbers_functions_and_sum():
    X = samples("dense", 4)
    kernel = sum([np.float64(2) * sf.Linear(), sf.Linear() * 3, np.inner + sf.Linear(), np.inner * sf.Linear()])
    assert_allclose(kernel(X), 7 * X @ X.T + (X @ X.T) ** 2)


def test_a_zero_vector_has_a_cosine_of_zero():
    assert_allclose(sf.Spectrum(3).normalised()(["AC", "ACGT"]), [[0, 0], [0, 1]])
    assert_allclose(sf.Linear().normalised()([[0, 0], [3, 4]]), [[0, 0], [0, 1]])


def test_parts_beyond_the_range_of_float32():
    X, rows = 1e6 * samples("dense", 10), np.arange(10)
    kernel = sf.Polynomial(5).normalised()
    assert_allclose(kernel.gram(X, rows).block(rows, rows, np.float32), kernel(X), atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "X", "labels"),
    [
        (sf.RBF(1).on(0), [[0, 0], [0, 1], [1, 1]], [0, 1, 1]),
        (sf.RBF(1).on(0) + sf.RBF(1).on(1), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
        (0 * sf.RBF(1), [[0], [1]], [0, 1]),
    ],
)
def test_distinct_rows_that_a_composite_cannot_separate(kernel, X, labels):
    with pytest.raises(sf.Infeasible):
        sf.solve(sf.HardMargin(), X, labels, kernel=kernel)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: -1 * sf.RBF(), "factor"),
        (lambda: sf.RBF() + "linear", "must be a kernel"),
        (lambda: sf.Precomputed().normalised(), "matrix itself"),
        (lambda: sf.RBF().on([]), "one or more"),
        (lambda: sf.RBF().on([True, False]), "names or positions"),
        (lambda: sf.RBF().on(slice(2)), "names or positions"),
        (lambda: sf.Spectrum().window(4, 4), "empty"),
        (lambda: sf.Spectrum().window(0.5), "whole numbers"),
        (lambda: solved(TABLE, BY_NAME), "no column names"),
        (lambda: solved(FRAME, sf.RBF().on("c")), "no column 'c'"),
        (lambda: solved(FRAME[["a", "a"]], sf.RBF().on("a")), "more than one"),
        (lambda: solved(TABLE, sf.RBF().on(3)), "no column 3"),
        (lambda: solved(FRAME, sf.RBF().on("unused")), "'unused'.*NaN at row 0"),
        (lambda: solved(FRAME, sf.RBF().on("dna")), "'dna'.*real numbers"),
        (lambda: solved(FRAME, sf.Spectrum().on("a")), "'a'.*strings"),
        (lambda: solved(FRAME.dna, sf.Spectrum().window(50, 60)), "outside every string"),
        (lambda: solved(1e40 * samples("dense", 30), sf.Polynomial(9).normalised()), "overflow"),
        (lambda: BY_NAME(FRAME, FRAME[["a", "b", "dna"]]), "'unused'"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(sf.InputError, match=message):
        attempt()
