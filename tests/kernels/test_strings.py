import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import svmforms as sf
from experiments import splice_folds
from tests.kernels.definitions import mixed_spectrum, spectrum, strings, table_of, weighted_degree

DEFINITIONS = {sf.Spectrum: spectrum, sf.MixedSpectrum: mixed_spectrum, sf.WeightedDegree: weighted_degree}
every_kernel = pytest.mark.parametrize("kind", DEFINITIONS)
texts = st.lists(st.text("ab\ud800") | st.text(), min_size=1, max_size=5)


@every_kernel
@given(A=texts, B=texts, k=st.integers(1, 5))
def test_any_text(kind, A, B, k):
    assert_allclose(kind(k)(A, B), table_of(DEFINITIONS[kind](k), A, B), atol=1e-10)


@every_kernel
def test_the_longest_kmers_over_a_large_alphabet(kind):
    (text,) = strings(np.random.default_rng(0), 1, [chr(0x4E00 + i) for i in range(500)], 130, 130)
    known, new = [text, "x" + text[1:], text[:-1] + "x"], [text[:110] + "?" + text[111:], text[5:], "?" * 120]
    assert_allclose(kind(100)(new + known, known), table_of(DEFINITIONS[kind](100), new + known, known), atol=1e-10)


@every_kernel
@pytest.mark.parametrize("k", [0, 101, 10**9, 2.0, True])
def test_the_limit_on_a_kmer(kind, k):
    with pytest.raises(sf.InputError, match=r"k-mer.* from 1 to 100"):
        kind(k)


def test_long_strings_do_not_overflow():
    kernel, X = sf.WeightedDegree(100), ["A" * 300_000]
    assert kernel(X)[0, 0] == pytest.approx(300_000 - 33, abs=1e-6)


@every_kernel
def test_many_ragged_strings(kind):
    X, some = strings(np.random.default_rng(0), 700, "AC", 0, 30), [0, 333, 699]
    assert_allclose(kind(2)(X)[some], table_of(DEFINITIONS[kind](2), X[some], X), atol=1e-10)


@every_kernel
@pytest.mark.parametrize("form", [tuple, np.array, pd.Series, pd.DataFrame, lambda X: [[x] for x in X]])
def test_strings_come_in_any_container(kind, form):
    X = ["AAAC", "AACC", "GGTT", "GTTT"]
    solution = sf.solve(sf.HardMargin(), form(X), [0, 0, 1, 1], kernel=kind(2))
    assert solution.predict(form(["AACN", "NGTT"])).tolist() == [0, 1]


@every_kernel
@pytest.mark.parametrize(
    ("X", "message"),
    [("ACGT", "one string"), (["AC", np.nan], "row 1 .* nan"), ([b"AC"], "b'AC'"), ([["A", "C"]], r"\.on\(column\)")],
)
def test_what_is_not_strings(kind, X, message):
    with pytest.raises(sf.InputError, match=message):
        kind(2)(X)


@every_kernel
def test_one_string_with_both_labels_has_no_hard_margin(kind):
    with pytest.raises(sf.Infeasible):
        sf.solve(sf.HardMargin(), ["ACG", "TTT", "ACG"], [0, 0, 1], kernel=kind(2))


@every_kernel
@pytest.mark.parametrize("n", [700, 4100])
def test_products_over_many_rows(kind, n):
    rng = np.random.default_rng(0)
    X, coef, columns = strings(rng, n, "AC", 0, 20), rng.normal(size=(100, 2)), rng.permutation(n)[:100]
    gram, wanted = kind(3).gram(X, np.arange(n)), table_of(DEFINITIONS[kind](3), X[:5], X[columns]) @ coef
    for rows in np.arange(5), np.arange(100), np.arange(n):
        assert_allclose(gram.product(rows, columns, coef)[:5], wanted, atol=1e-9)


def both_sides(kernel):
    return kernel.normalised().window(0, 40) + kernel.normalised().window(42, 82)


def test_the_papers_folds(data_folder):
    y = sf.datasets.load("splice_seq").y
    assert splice_folds.order()[:3].tolist() == [1411, 1192, 2182]
    assert [np.count_nonzero(y[test] > 0) for _, test in splice_folds.folds()] == [36, 40, 51, 40, 33]


@pytest.mark.parametrize(
    ("kernel", "C", "auroc"),
    [
        (both_sides(sf.Spectrum(1)), 10, 93.98),
        (both_sides(sf.Spectrum(3)), 10, 96.35),
        (both_sides(sf.Spectrum(5)), 0.01, 94.47),
        (both_sides(sf.MixedSpectrum(1)), 10, 93.98),
        (both_sides(sf.MixedSpectrum(3)), 10, 96.93),
        (both_sides(sf.MixedSpectrum(5)), 10, 97.41),
        (1 / 82 * sf.WeightedDegree(1), 1, 98.13),
        (1 / 82 * sf.WeightedDegree(3), 1, 98.74),
        (1 / 82 * sf.WeightedDegree(5), 2, 98.90),
    ],
)
def test_splice_sites(data_folder, kernel, C, auroc):
    """Ben-Hur et al. (2008). The figures are those of scikit-learn's SVC on the same kernels and folds."""
    data = sf.datasets.load("splice_seq")
    scores = np.empty(len(data.y))
    for train, test in splice_folds.folds():
        solution = sf.solve(sf.KernelDual(C=C), data.X[train], data.y[train], kernel=kernel)
        scores[test] = solution.decision_function(data.X[test])
    assert 100 * roc_auc_score(data.y, scores) == pytest.approx(auroc, abs=0.01)
