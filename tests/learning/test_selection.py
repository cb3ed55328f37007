import os
import signal
import sys
import threading
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score

import svmforms as sf
from svmforms._util import interrupts
from svmforms.learning.selection import stored

rng = np.random.default_rng(0)
y = np.arange(60) % 2
X = (rng.normal(size=(60, 3)) + y[:, None]) * [1, 10, 0.1]
GROUPS = np.arange(60) // 6
STRINGS = ["".join(rng.choice(list("ACGT"), 12, p=[0.4, 0.1, 0.1, 0.4] if k else None)) for k in y]
CS = [sf.Penalised(C) for C in (0.05, 1, 20)]
KERNELS = [sf.Linear(), sf.RBF()]


def plain_scores(result, X, y, splits, centred=False, **settings):
    """Each candidate fitted from nothing on each fold, by the estimator."""

    def scores(model, train, test):
        model.fit(X[train], y[train])
        means = [model.decision_function(X[train][y[train] == one]).mean(axis=0) for one in model.classes_]
        return model.decision_function(X[test]) - centred * np.mean(means, axis=0)

    order = np.concatenate([test for _, test in splits]).argsort(kind="stable")
    models = (sf.SVMClassifier(*candidate, **settings) for candidate in result.candidates)
    each = [[scores(model, *split) for split in splits] for model in models]
    return np.array([np.concatenate(folds)[order] for folds in each])


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (ms.StratifiedKFold(3), None),
        (ms.ShuffleSplit(3, test_size=0.4, random_state=0), None),
        (ms.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), None),
        (ms.TimeSeriesSplit(3), None),
        (ms.GroupKFold(3), GROUPS),
    ],
)
def test_the_table_is_what_plain_fits_give(cv, groups):
    formulations = [*CS, sf.Nu(0.77), sf.SquaredHinge(1)]  # where νn is even, ρ, the scale, need not be unique
    result = sf.select(X, y, formulations, KERNELS, cv=cv, groups=groups, standardise=True)
    expected = plain_scores(result, X, y, list(cv.split(X, y, groups)), standardise=True)
    assert result.scores == pytest.approx(expected, abs=1e-5)
    labels, second = y[result.rows], result.folds == 1
    centred = plain_scores(result, X, y, list(cv.split(X, y, groups)), centred=True, standardise=True)
    for row, scores, pooled in zip(result.table.itertuples(), result.scores, centred, strict=True):
        assert row.accuracy == pytest.approx(np.mean((scores > 0) == labels))
        assert row.auroc == pytest.approx(roc_auc_score(labels, pooled))
        assert row.accuracy_1 == pytest.approx(np.mean((scores[second] > 0) == labels[second]))
        assert row.auroc_1 == pytest.approx(roc_auc_score(labels[second], scores[second]))
    assert result.table.accuracy[result.best] == result.table.accuracy.max()
    refitted = sf.SVMClassifier(*result.candidates[result.best], standardise=True).fit(X, y)
    assert result.winner.decision_function(X) == pytest.approx(refitted.decision_function(X))
    assert result.nested().predictions == len(result.rows)


def test_nothing_is_fitted_to_a_folds_test_rows():
    split = [(np.arange(40), np.arange(40, 60))]
    moved = np.vstack([X[:-1], [1e3, -1e3, 1e3]])
    for standardise in (True, False):
        kernels = [sf.RBF(), sf.Nystroem(sf.RBF(0.1), 10), sf.RBF() + sf.Custom(lambda A, B: A @ B.T)]
        one, other = (sf.select(data, y, CS, kernels, cv=split, standardise=standardise) for data in (X, moved))
        assert one.scores[:, :-1] == pytest.approx(other.scores[:, :-1], abs=1e-7)


def test_leave_one_out_has_only_a_pooled_auroc():
    result = sf.select(X[:14], y[:14], CS, sf.Linear(), cv=ms.LeaveOneOut(), by="auroc")
    assert result.table.mean_auroc.isna().all()
    assert result.table.auroc[result.best] == result.table.auroc.max()


@pytest.mark.parametrize("settings", [{}, {"multiclass": "ovr", "class_weight": {"b": 3}}])
def test_many_classes(settings):
    X, y = load_iris(return_X_y=True)
    X, y = X[::2], np.array(list("abc"))[y[::2]]
    result = sf.select(X, y, CS, sf.RBF(), cv=3, **settings)
    expected = plain_scores(result, X, y, list(ms.StratifiedKFold(3).split(X, y)), **settings)
    assert result.scores == pytest.approx(expected, abs=1e-5)
    centred = plain_scores(result, X, y, list(ms.StratifiedKFold(3).split(X, y)), centred=True, **settings)
    assert result.table.auroc[1] == pytest.approx(roc_auc_score(y[:, None] == list("abc"), centred[1]))


def test_a_class_that_a_fold_never_saw_counts_as_an_error():
    X, y = load_iris(return_X_y=True)
    result = sf.select(X, y, CS, sf.Linear(), cv=[(np.arange(50, 150, 2), np.array([0, 51, 101]))])
    assert result.scores[1].argmax(axis=1).tolist() == [1, 1, 2]


def test_sparse_precomputed_and_named_columns_agree_with_arrays():
    expected = sf.select(X, y, CS, sf.Linear()).scores
    assert sf.select(sparse.csr_array(X), y, CS, sf.Linear()).scores == pytest.approx(expected, abs=1e-5)
    assert sf.select(X @ X.T, y, CS, sf.Precomputed()).scores == pytest.approx(expected, abs=1e-5)
    frame = pd.DataFrame(X, columns=list("abc")).assign(d=STRINGS)
    for settings in ({}, {"class_weight": "balanced"}):
        result = sf.select(frame, y, CS, sf.Linear().on(["a", "b", "c"]), **settings)
        assert result.scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("labels", [y, np.arange(60) % 3])
def test_an_expensive_kernel_is_computed_once_if_it_fits(labels, monkeypatch):
    monkeypatch.setattr(stored, "EXPENSIVE", 0)
    sizes, whole = [], stored.Lookup.replacing
    monkeypatch.setattr(stored.Lookup, "replacing", lambda data: sizes.append(len(data.y)) or whole(data))
    kernels = [sf.WeightedDegree(3), sf.Normalised(sf.Spectrum(4) * sf.Spectrum(2))]
    shared = sf.select(STRINGS, labels, CS, kernels)
    assert sizes == [60, 60]
    monkeypatch.setattr(stored, "MOST_HELD", 59)
    assert sf.select(STRINGS, labels, CS, kernels).scores == pytest.approx(shared.scores, abs=1e-4)
    assert sizes == [60, 60]


def test_a_failure_is_a_row_and_never_the_winner():
    result = sf.select(X, y, [sf.HardMargin(), sf.Nu(1.5), sf.L1(1), sf.Penalised(1)], [sf.Linear(), sf.RBF(1e-3)])
    table = result.table
    assert table.status[:4].tolist() == ["infeasible", "refused", "optimal", "optimal"]
    assert table.status[6] == "unsupported"
    assert "on fold 0" in table.reason[0]
    assert "hulls" in repr(result)
    assert (table["rank"].isna() == (table.status != "optimal")).all()
    assert table["rank"][result.best] == 1
    with pytest.raises(sf.SVMError, match=r"every candidate failed.*hulls"):
        sf.select(X, y, sf.HardMargin(), sf.Linear())


@dataclass
class Wrong(sf.Penalised):
    def dual(self, point):
        return super().dual(point) / 2


def test_an_uncertified_candidate_cannot_win():
    result = sf.select(X, y, [Wrong(1), sf.Penalised(1e-6)], sf.Linear(), cv=2)
    assert (result.table.status[0], result.best) == ("not certified", 1)


def test_a_winner_that_fails_on_all_the_rows_gives_way():
    X, y = np.array([[0], [1], [5], [6], [7.0]]), np.array([0, 0, 1, 1, 0])
    result = sf.select(X, y, [sf.HardMargin(), sf.Penalised(1)], sf.Linear(), cv=[([0, 3], [1, 2])])
    assert result.best == 1
    assert result.table.reason[0].startswith("on all the rows")


@pytest.mark.parametrize("cv", [ms.KFold(4), ms.ShuffleSplit(3, test_size=0.3, random_state=0)])
def test_the_nested_score_is_that_of_selecting_inside_each_fold(cv):
    nested, right = sf.select(X, y, CS, KERNELS, cv=cv).nested(), []
    for (train, test), choice in zip(cv.split(X), nested.choices, strict=True):
        inner = sf.select(X[train], y[train], CS, KERNELS, cv=ms.KFold(3) if isinstance(cv, ms.KFold) else cv)
        assert choice == inner.best
        right.extend(inner.winner.predict(X[test]) == y[test])
    assert nested.accuracy == pytest.approx(np.mean(right))


def test_the_held_out_score():
    labels = np.array(["no", "yes"])[y]
    result = sf.select(X[:40], labels[:40], CS, KERNELS)
    estimate = result.held_out(X[40:], labels[40:])
    assert estimate.accuracy == result.winner.score(X[40:], labels[40:])
    assert estimate.auroc == pytest.approx(roc_auc_score(y[40:], result.winner.decision_function(X[40:])))
    with pytest.raises(sf.InputError, match="not among"):
        result.held_out(X[40:], y[40:])


def test_a_number_of_folds_keeps_groups_whole():
    result = sf.select(X, y, CS, sf.Linear(), groups=GROUPS)
    assert all(len(set(result.folds[group == GROUPS])) == 1 for group in range(10))


def visits():
    """Five visits by each of 40 patients, whose labels are random. The ids are the index."""
    rng = np.random.default_rng(0)
    patients = np.tile(np.arange(40), 5)
    features = rng.normal(size=(40, 20))[patients] + 0.1 * rng.normal(size=(200, 20))
    return pd.DataFrame(features, pd.Index(patients, name="patient")), patients % 2


@pytest.mark.parametrize(
    "indexed",
    [
        lambda frame: frame,
        lambda frame: frame.set_axis([f"P{patient}" for patient in frame.index]),
        lambda frame: frame.set_index(np.arange(200) // 40, append=True),
    ],
)
def test_a_repeated_id_is_kept_in_one_fold(indexed):
    frame, labels = visits()
    result = sf.select(indexed(frame), labels, CS, sf.RBF(0.05))
    assert "keep each of 40 groups whole" in repr(result)
    assert result.nested() == sf.select(frame.to_numpy(), labels, CS, sf.RBF(0.05), groups=frame.index).nested()
    assert result.nested().accuracy < 0.7
    with pytest.raises(sf.InputError, match="both training and held-out rows"):
        result.held_out(indexed(frame)[:10], labels[:10])
    with pytest.raises(sf.InputError, match="both sides"):
        sf.select(indexed(frame), labels, CS, cv=ms.StratifiedKFold(5))


def test_an_index_that_counts_rows_is_no_id():
    joined = pd.concat([pd.DataFrame(X[:30]), pd.DataFrame(X[30:])])
    assert np.array_equal(sf.select(joined, y, CS, sf.Linear()).folds, sf.select(X, y, CS, sf.Linear()).folds)


def test_groups_reach_the_calibration():
    frame, labels = visits()
    result = sf.select(frame.to_numpy(), labels, CS[1], sf.RBF(0.05), groups=frame.index, probability=True)
    expected = sf.SVMClassifier(CS[1], sf.RBF(0.05), probability=True).fit(frame, labels)
    assert result.winner.predict_proba(frame) == pytest.approx(expected.predict_proba(frame))


def test_the_default_grids_suit_the_samples():
    assert {type(kernel) for _, kernel in sf.select(X, y, cv=2).candidates} == {sf.Linear, sf.RBF}
    assert isinstance(sf.select(STRINGS, y, cv=2).winner.kernel, sf.WeightedDegree)
    assert isinstance(sf.select([*STRINGS[1:], "ACGTA"], y, cv=2).winner.kernel, sf.Spectrum)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cv": 1}, "cv must be"),
        ({"cv": "five"}, "cv must be"),
        ({"cv": 100}, "cannot split"),
        ({"cv": []}, "no folds"),
        ({"cv": [([0, 2], [1])]}, "two classes"),
        ({"cv": [([0, 1], [1])]}, "trains on"),
        ({"cv": [([0, 1], [99])]}, "cannot split"),
        ({"cv": ms.KFold(4), "groups": GROUPS}, "both sides"),
        ({"groups": y}, "2 groups are too few for 5 folds"),
        ({"groups": [None, *GROUPS[1:]]}, "row 0 .* has no group"),
        ({"groups": [1, 2]}, "groups has"),
        ({"formulations": []}, "empty"),
        ({"formulations": [1]}, "formulations must"),
        ({"kernels": "rbf"}, "kernel must"),
        ({"kernels": sf.Precomputed()}, "square"),
        ({"by": "f1"}, "by must"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"C": 1}, "no setting 'C'"),
        ({"tol": -1}, "tol"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.select(X, y, **options)


def test_threads_give_the_same_scores_and_report_progress():
    seen = []
    threaded = sf.select(X, y, CS, KERNELS, n_jobs=2, progress=lambda jobs: (seen.append(job) for job in jobs))
    assert len(seen) == 10
    assert np.array_equal(threaded.scores, sf.select(X, y, CS, KERNELS, n_jobs=1).scores)


def test_a_users_kernel_is_not_called_from_several_threads_unless_asked():
    callers = set()

    def kernel(A, B):
        callers.add(threading.get_ident())
        return A @ B.T

    sf.select(X, y, CS, sf.RBF() + sf.Custom(kernel))
    assert callers == {threading.get_ident()}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere its workers take long to start")
def test_the_multiprocessing_backend_gives_the_same_scores():
    expected = sf.select(X, y, CS, KERNELS).scores
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        assert sf.select(X, y, CS, KERNELS).scores == pytest.approx(expected, abs=1e-9)


def test_ctrl_c_stops_the_threads():
    started = threading.Barrier(2, lambda: signal.raise_signal(signal.SIGINT))
    stopped = threading.Semaphore(0)
    give_up = threading.Event()

    class Endless(sf.Penalised):
        def check(self, problem):
            started.wait(60)
            try:
                while not give_up.wait(0.001):
                    interrupts.checkpoint()
            finally:
                stopped.release()

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    try:
        with pytest.raises(KeyboardInterrupt):
            sf.select(X, y, Endless(), sf.Linear(), cv=2, n_jobs=2)
        assert stopped.acquire(timeout=60)
        assert stopped.acquire(timeout=60)
    finally:
        give_up.set()
        signal.signal(signal.SIGINT, usual)


def test_dask_gives_the_same_scores_even_if_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    home, ran, died = os.getpid(), tmp_path / "ran", tmp_path / "died"

    def fatal(A, B):
        if os.getpid() != home:
            with ran.open("a") as log:
                log.write(f"{os.getpid()}\n")
            if len(ran.read_text().split()) > 3 and not died.exists():
                died.write_text(str(os.getpid()))
                os._exit(1)
        return A @ B.T

    big, labels = np.tile(X, (3, 1)) + rng.normal(size=(180, 3)), np.tile(y, 3)  # joblib would scatter this array
    options = {"formulations": CS, "kernels": [sf.RBF(), sf.Custom(fatal)], "standardise": True}
    local = sf.select(big, labels, **options)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **settings) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        remote = sf.select(big, labels, **options)
    assert set(ran.read_text().split()) > {died.read_text()}
    assert remote.scores == pytest.approx(local.scores, abs=1e-9)
    assert remote.best == local.best
