import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import svmforms as sf
from experiments import splice_folds
from svmforms._util.arrays import dense
from svmforms.kernels import kmers
from svmforms.kernels.gram import EXPENSIVE
from svmforms.kernels.samples import Letters
from svmforms.kernels.shared_kmers import SharedKmers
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


@every_kernel
@given(X=st.lists(st.text("ab\U0001f9ec", max_size=9), min_size=1, max_size=12), k=st.integers(1, 6))
def test_what_is_shared_and_what_is_private_add_up(kind, X, k):
    K = table_of(DEFINITIONS[kind](k), X, X)
    X = np.array(X, object)
    rows = np.tile(np.arange(len(X)), 2)[::-1].copy()  # each is asked for twice
    coef = np.random.default_rng(0).normal(size=len(rows))
    gram = kind(k).implicit_gram(X)
    route = SharedKmers(*Letters.of(X), k) if kind is sf.WeightedDegree else gram
    assert_allclose(route.product(rows, rows, coef), K[rows][:, rows] @ coef, atol=1e-10)
    assert_allclose(gram.block(rows, rows[1:]), K[rows][:, rows[1:]], atol=1e-10)
    assert_allclose(gram.diagonal, K.diagonal(), atol=1e-10)
    assert_allclose(K[gram.twins()], K, atol=1e-10)


@pytest.mark.parametrize(
    "kernel",
    [
        sf.Spectrum(2),
        sf.MixedSpectrum(3).normalised(),
        sf.WeightedDegree(2),
        sf.WeightedDegree(1).normalised() + sf.Spectrum(3).normalised().window(2, 9),
    ],
    ids=repr,
)
@pytest.mark.parametrize("estimator", [sf.SVMClassifier(), sf.SVMOutlierDetector(sf.SVDD(0.3))], ids=repr)
def test_few_kmers_are_fitted_by_their_counts(monkeypatch, tmp_path, kernel, estimator):
    """New strings have k-mers and places that no training string had, which count towards their norms."""
    rng = np.random.default_rng(0)
    X, y = strings(rng, 250, "ACG", 5, 12), rng.integers(3, size=250)
    new = [*strings(rng, 30, "ACGN", 0, 16), "", "NNNN"]
    counted = clone(estimator).set_params(kernel=kernel, tol=1e-9).fit(X, y)
    sf.save(counted, tmp_path / "model.svm")
    assert counted.kernel_.gram(X, np.arange(250)).features is not None
    assert_array_equal(sf.load(tmp_path / "model.svm").decision_function(new), counted.decision_function(new))
    monkeypatch.setattr(kmers, "KMERS_FOR_EACH_ROW", 0)
    summed = clone(counted).fit(X, y)
    assert summed.kernel_.gram(X, np.arange(250)).features is None
    assert_allclose(counted.decision_function(new), summed.decision_function(new), atol=1e-6)


@every_kernel
def test_a_fitted_kernel_is_right_on_other_strings(kind):
    rng = np.random.default_rng(0)
    X, other = strings(rng, 100, "AC", 4, 8), strings(rng, 20, "ACGT", 0, 12)
    kernel = kind(2).fitted(X, np.ones(100))
    assert_allclose(kernel.gram(other, np.arange(20)).whole(), kind(2)(other), atol=1e-10)
    assert_allclose(dense(kernel.features(other) @ kernel.features(X).T), kind(2)(other, X), atol=1e-10)


def test_a_sum_keeps_the_quick_products_of_its_parts():
    rng = np.random.default_rng(0)
    X, y = strings(rng, 1200, "ACGT", 40, 40), rng.integers(2, size=1200)
    kernel = sf.WeightedDegree(20) + sf.Spectrum(12) + sf.Spectrum(2) + sf.Spectrum(5).normalised()
    grams = [one.fitted(X, np.ones(1200)).gram(X, np.arange(1200)) for one in (kernel, kernel * sf.Spectrum(1))]
    assert grams[0].product_cost < EXPENSIVE < grams[0].cost < grams[1].product_cost
    solution = sf.solve(sf.Penalised(0.01), X, y, kernel=kernel, solver="smo", finish=False)
    reference = sf.solve(sf.Penalised(0.01), kernel(X), y, kernel=sf.Precomputed())
    assert solution.objective == pytest.approx(reference.objective, rel=2e-6)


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
