"""Samples mean the same to every way of fitting and scoring, and folds neither leak nor mislead."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import svmforms as sf
from svmforms.cli import main
from svmforms.core.data import TrainingData
from svmforms.learning.selection.stored import Lookup

rng = np.random.default_rng(0)
y = np.arange(24) % 2
X = rng.normal(size=(24, 3)) + 3 * y[:, None]
DNA = ["".join(rng.choice(list("ACGT"), 8)) + ("ACG", "TTA")[label] for label in y]
STRING_KERNELS = [
    sf.Spectrum(2),
    sf.WeightedDegree(2).window(2).normalised() + sf.MixedSpectrum(2),
    sf.Nystroem(sf.Spectrum(2), 8),
]


@pytest.mark.parametrize("kernel", STRING_KERNELS)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_sequences_are_put_in_the_training_case(kernel, case, tmp_path):
    train = list(map(case, DNA))
    other = [sequence.swapcase() for sequence in train]
    model = sf.SVMClassifier(kernel=kernel).fit(train, y)
    sf.save(model, tmp_path / "m.svm")
    for scorer in (sf.solve(sf.Penalised(), train, y, kernel=kernel), model, sf.load(tmp_path / "m.svm")):
        assert_array_equal(scorer.decision_function(other), scorer.decision_function(train))


@pytest.mark.parametrize("kernel", [sf.Spectrum(2), sf.Nystroem(sf.Spectrum(2), 8)])
def test_a_file_that_stores_no_case_gets_its_samples(kernel, tmp_path, monkeypatch):
    monkeypatch.setattr("svmforms.kernels.kmers.KMERS_FOR_EACH_ROW", 0)  # format 1 always holds the strings
    model = sf.SVMClassifier(kernel=kernel).fit(DNA, y)
    getattr(model.kernel_, "kernel", model.kernel_).case = None
    sf.save(model, tmp_path / "m.svm")
    scores = sf.load(tmp_path / "m.svm").decision_function(list(map(str.lower, DNA)))
    assert_array_equal(scores, model.decision_function(DNA))


def test_mixed_case_stays_as_written_even_with_a_kernel_that_was_fitted_before():
    kernel = sf.solve(sf.Penalised(), DNA, y, kernel=sf.Spectrum(2)).kernel
    assert_array_equal(sf.solve(sf.Penalised(), ["acg", "ACG"], [0, 1], kernel=kernel).predict(["acg", "ACG"]), [0, 1])
    assert kernel(["acg"], ["ACG"]) == 0


@pytest.mark.parametrize("kernel", [sf.Linear(), sf.RBF(), sf.RBF().on("a") + sf.Linear(), sf.Custom(np.inner)])
def test_a_kernel_matches_two_frames_by_name(kernel):
    frame = pd.DataFrame(X, columns=list("abc"))
    assert_allclose(kernel(frame, frame[list("cab")]), kernel(frame))
    with pytest.raises(sf.InputError, match="only one of X and Z has the column 'd'"):
        kernel(frame, frame.assign(d=1))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_clipped_matrix_is_cross_validated(classes, tmp_path):
    K = np.tanh(0.2 * X @ X.T - 1)
    labels = np.arange(24) % classes
    kernel = sf.Precomputed().clipped()
    result = sf.select(K, labels, [sf.Penalised(C) for C in (1, 2, 4)], kernel, cv=3)
    scores = cross_val_predict(sf.SVMClassifier(kernel=kernel), K, labels, cv=3, method="decision_function")
    assert_allclose(result.scores[0], scores, atol=1e-5)
    sf.save(result.winner, tmp_path / "m.svm")
    assert_array_equal(sf.load(tmp_path / "m.svm").decision_function(K), result.winner.decision_function(K))
    with pytest.raises(sf.InputError, match="standardising applies to numeric features"):
        sf.SVMClassifier(kernel=kernel, standardise=True).fit(K, labels)


def test_a_stored_matrix_keeps_its_defects_and_its_check():
    K = (X @ X.T).astype(np.float32).astype(float)
    K[0, 1] *= 1 + 1e-8
    data = TrainingData.check(K, y, sf.Precomputed())
    rows = np.arange(24)
    given, stored = (one.kernel.gram(one.X, rows) for one in (data, Lookup.replacing(data)))
    assert stored.indefiniteness == given.indefiniteness > 0
    assert stored.asymmetry == given.asymmetry > 0
    with pytest.raises(sf.InputError, match="not positive semi-definite"):
        Lookup.replacing(replace(data, X=K - np.eye(24)))


def test_intercepts_that_differ_do_not_reverse_the_pooled_auroc():
    result = sf.select(X, y, sf.Penalised(1e-6), sf.Linear(), cv=LeaveOneOut(), by="auroc")
    assert roc_auc_score(y, result.scores[0]) == 0
    assert result.table.auroc[0] == 1


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
@pytest.mark.parametrize("sizes", [(2, 2, 30, 2), (3, 5, 30), (30, 5, 5, 2), (2, 5, 1, 2)])
@pytest.mark.parametrize("C", [1e-5, 1e-2])
def test_a_tiny_class_is_ranked_as_well_by_its_probability_as_by_its_score(sizes, C, multiclass):
    rng = np.random.default_rng(0)
    classes = np.arange(len(sizes))
    labels = classes.repeat(sizes)
    truth = classes.repeat(100)
    train, new = (rng.normal(size=(len(one), 4)) + 4 * np.eye(4)[one] for one in (labels, truth))
    model = sf.SVMClassifier(sf.Penalised(C), None, multiclass)
    scores = model.fit(train, labels).decision_function(new)
    logs = model.set_params(probability=True).fit(train, labels).predict_log_proba(new)
    by_score, by_probability = (roc_auc_score(truth[:, None] == classes, one, average=None) for one in (scores, logs))
    assert (by_probability > by_score - 0.03).all()
    assert (logs.argmax(axis=1) == truth).mean() >= (scores.argmax(axis=1) == truth).mean() - 0.03


@pytest.mark.parametrize(("column", "options"), [("patient_id", []), ("site", ["--groups", "site"])])
def test_the_command_calibrates_with_whole_groups(column, options, tmp_path):
    ids = np.array([f"p{row // 3}" for row in range(72)])
    visits = pd.DataFrame(X.repeat(3, axis=0), columns=list("abc"))
    labels = (np.arange(24) // 2 % 2).repeat(3)
    visits.assign(**{column: ids}, label=labels).to_csv(tmp_path / "d.csv", index=False)
    words = ["fit", str(tmp_path / "d.csv"), "-o", str(tmp_path / "m.svm"), "--kernel", "rbf", "--gamma", "5"]
    assert main([*words, "--probability", *options]) == 0
    model = sf.SVMClassifier(kernel=sf.RBF(5.0), probability=True).fit(visits, labels, groups=ids)
    assert_allclose(sf.load(tmp_path / "m.svm").predict_proba(visits), model.predict_proba(visits), atol=1e-6)
