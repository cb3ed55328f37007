import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmforms as sf

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 90, 4)) + 0.5
TARGETS = X[:, 0] + X[:, 1] ** 2 / 3 + RANDOM.normal(size=90) / 2
THREE = np.array(["c", "a", "b"])[np.digitize(TARGETS, np.quantile(TARGETS, [0.3, 0.65]))]
TWO = THREE == "b"
WEIGHTS = RANDOM.integers(0, 4, 90) / 2
PATIENT = {"max_iter": 10**6, "random_state": 0}

MODELS = [
    (svm.SVC(), TWO),
    (svm.SVC(kernel="linear", class_weight="balanced", C=0.3), THREE),
    (svm.NuSVC(nu=0.5), THREE),
    (svm.SVR(kernel="poly", degree=2, coef0=1), TARGETS),
    (svm.NuSVR(C=2), TARGETS),
    (svm.OneClassSVM(nu=0.3), None),
    (svm.LinearSVC(class_weight="balanced"), THREE),
    (svm.LinearSVC(loss="hinge", intercept_scaling=3, class_weight={True: 2}, **PATIENT), TWO),
    (svm.LinearSVC(penalty="l1", **PATIENT), TWO),
    (svm.LinearSVC(multi_class="crammer_singer", **PATIENT), THREE),
    (svm.LinearSVC(multi_class="crammer_singer", fit_intercept=False, **PATIENT), TWO),
    (svm.LinearSVR(epsilon=0.2, **PATIENT), TARGETS),
    (svm.LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2), TARGETS),
]
each_model = pytest.mark.parametrize(("model", "y"), MODELS, ids=[repr(model)[:45] for model, _ in MODELS])


def fitted(model, y, tol, weights=None):
    return clone(model).set_params(tol=tol).fit(X, y, sample_weight=weights)


@each_model
def test_a_loose_fit_is_told_from_a_tight_one(model, y):
    loose, tight = (sf.audit(fitted(model, y, tol, WEIGHTS), X, y, sample_weight=WEIGHTS) for tol in (0.5, 1e-8))
    assert not loose
    assert loose.gap > 1e-3
    assert tight
    assert tight.differences(NEW).largest < 1e-4
    assert not len(tight.differences().rows)


@each_model
def test_other_rows_labels_or_weights_are_refused(model, y):
    model = fitted(model, y, 1e-5)
    wrong = [(NEW, y, None), (X[:60], None if y is None else y[:60], None), (X[:, :3], y, None), (X, y, WEIGHTS + 0.2)]
    for samples, labels, weights in wrong + [(X, y if y is None else y[::-1], None)] * (y is not None):
        with pytest.raises(sf.InputError, match="not the data and settings"):
            sf.audit(model, samples, labels, sample_weight=weights)


def test_the_bounds_and_the_worst_row_are_those_of_the_estimators_own_numbers():
    model = fitted(svm.SVC(kernel="linear", C=2, decision_function_shape="ovo"), THREE, 0.5)
    table = sf.audit(model, X, THREE).table
    assert table.problem.tolist() == ["a against b", "a against c", "b against c"]
    assert sf.audit(model, X, THREE).gap == table.gap.max()
    for row, w, scores in zip(table.itertuples(), model.coef_, model.decision_function(X).T, strict=True):
        first, _, second = row.problem.split()
        signs = 1 * (first == THREE) - (second == THREE)
        assert row.primal == pytest.approx(w @ w / 2 + 2 * np.maximum(0, 1 - signs * scores)[signs != 0].sum())
        assert row.dual < sf.solve(sf.Penalised(2), X, signs > 0, sample_weight=abs(signs)).objective < row.primal
        assert signs[row.worst_row]
        assert abs(1 - (signs * scores)[row.worst_row]) >= row.kkt - 1e-9 > 0.01


@pytest.mark.parametrize(
    ("model", "y"),
    [*MODELS[:3], MODELS[5], MODELS[6], MODELS[9], (svm.SVC(break_ties=True), THREE)],
    ids=lambda one: type(one).__name__,
)
def test_the_differences_are_those_from_a_tight_fit(model, y):
    many = np.random.default_rng(1).normal(size=(3000, 4))
    loose, tight = fitted(model, y, 0.5), fitted(model, y, 1e-9)
    expected = np.flatnonzero(loose.predict(many) != tight.predict(many))
    assert len(expected)
    assert sf.audit(loose, X, y).differences(many).rows.tolist() == expected.tolist()


def test_a_regressions_largest_change_is_that_from_a_tight_fit():
    loose, tight = (fitted(svm.SVR(), TARGETS, tol) for tol in (0.1, 1e-9))
    changes = np.abs(loose.predict(NEW) - tight.predict(NEW))
    found = sf.audit(loose, X, TARGETS).differences(NEW)
    assert found.largest == pytest.approx(changes.max(), rel=1e-4)
    assert len(found.rows) == np.count_nonzero(changes > 1e-3 * TARGETS.std())


def test_a_kernel_models_gap_needs_no_solve(monkeypatch):
    monkeypatch.setattr("svmforms.solving.choose", None)
    for model, y in MODELS[:6]:
        assert 0 < sf.audit(fitted(model, y, 1e-3), X, y).gap < 0.01


def test_one_wrong_label_outside_the_support_is_found():
    model = svm.SVC().fit(X, TWO)
    row = np.setdiff1d(np.arange(90), model.support_)[5]
    y = TWO ^ (np.arange(90) == row)
    with pytest.raises(sf.InputError, match=f"row {row} breaks"):
        sf.audit(model, X, y)
    assert sf.audit(model, X, y, trust_data=True).table.worst_row[0] == row


def test_a_fit_that_is_poor_on_its_own_data_is_not_blamed_on_them():
    wine = sf.datasets.load("wine")  # unscaled, so that LIBSVM's float32 kernel values are not enough
    assert sf.audit(svm.SVC(kernel="linear", tol=1e-8).fit(wine.X, wine.y), wine.X, wine.y).gap > 1e-3
    with pytest.warns(Warning, match="terminated early"):
        stopped = svm.SVC(max_iter=3).fit(X, TWO)
    assert "ran out of iterations" in repr(sf.audit(stopped, X, TWO))


def test_pipelines_and_searches_are_looked_into():
    frame = pd.DataFrame(X * 50, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), "passthrough", make_pipeline(PCA(3), svm.SVC(tol=1e-8)))
    search = GridSearchCV(pipeline, {"pipeline__svc__C": [3]}, cv=2).fit(frame, THREE)
    result = sf.audit(search, frame, THREE)
    assert result
    assert set(result.table.formulation) == {"Penalised(C=3)"}
    assert result.differences(frame[:7]).total == 7
    with pytest.raises(sf.InputError, match="support vectors differ"):
        sf.audit(search, frame / 50, THREE)
    assert sf.audit(svm.SVC(tol=1e-8).fit(frame, THREE), frame[list("dcba")], THREE)


@pytest.mark.parametrize(
    ("model", "samples"),
    [
        (svm.SVC(tol=1e-8), sparse.csr_matrix(X * (X > 0))),
        (svm.SVC(tol=1e-8), X.astype(np.float32).tolist()),
        (svm.SVC(kernel="precomputed", tol=1e-8), X @ X.T / 4),
        (svm.SVC(kernel=lambda A, B: (A @ B.T / 9 + 1) ** 2, tol=1e-8), X),
        (sf.svm.SVC(kernel=sf.RBF()), X),
    ],
    ids=["sparse", "lists", "precomputed", "function", "ours"],
)
def test_each_form_of_samples_and_kernel(model, samples):
    result = sf.audit(model.fit(samples, THREE), samples, THREE)
    assert result
    assert result.differences(samples[:5]).largest < 1e-4


def test_a_precomputed_kernel_is_checked_unless_assumed_definite():
    K = np.tanh(X @ X.T)
    model = svm.SVC(kernel="precomputed").fit(K, TWO)
    with pytest.raises(sf.Unsupported, match="not convex"):
        sf.audit(model, K, TWO)
    assert "on your word" in repr(sf.audit(model, K, TWO, assume_definite=True))


def test_labels_stay_text_in_a_notebook():
    y = np.where(TWO, "<b>", "&")
    assert "<b>" not in sf.audit(svm.SVC().fit(X, y), X, y)._repr_html_()


@pytest.mark.parametrize(
    ("model", "y", "settings", "cause"),
    [
        (svm.SVC(), TWO, {}, "not fitted"),
        (PCA(), TWO, {}, "cannot audit a PCA"),
        (svm.SVC().fit(X, TWO), None, {}, "give y too"),
        (svm.SVC().fit(X, TWO), TWO[1:], {}, "y has shape"),
        (svm.SVC().fit(X, TWO), THREE, {}, "its labels are"),
        (svm.SVC().fit(X, TWO), TWO, {"C": 2}, "for a model file"),
        (svm.SVC(kernel="sigmoid").fit(X, TWO), TWO, {}, "not convex"),
    ],
)
def test_what_cannot_be_audited_is_refused(model, y, settings, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.audit(model, X, y, **settings)


def test_support_vectors_that_are_listed_by_row_as_intels_extension_lists_them():
    model = svm.SVC().fit(X, TWO)
    expected = sf.audit(model, X, TWO).gap
    order = model.support_.argsort()
    model.support_ = model.support_[order]
    model.support_vectors_ = model.support_vectors_[order]
    model.dual_coef_ = model.dual_coef_[:, order]
    assert sf.audit(model, X, TWO).gap == pytest.approx(expected)
