import pickle

import numpy as np
import pytest
from hypothesis import given

import svmforms as sf
from svmforms.verification.strategies import datasets
from tests.support import KERNELS, SEVEN, blobs, line


def assert_exact(path, X, y, values, **settings):
    """The stored pieces themselves are optimal, with no help from the polish."""
    for C in values:
        alpha = path.samples.map.spread(path._alpha(C))
        assert sf.certify(sf.Penalised(C), X, y, alpha=alpha, tol=1e-8, **settings), C
        assert path.at(C=C).certificate.gap <= 1e-8


def test_four_points():
    path = sf.regularisation_path(*line([-3, -1, 1, 3], "--++"))
    assert path.breakpoints == pytest.approx([1 / 24, 1 / 6, 1 / 2])
    assert path.table().budget.tolist() == pytest.approx([4 / 3, 4 / 3, 0], abs=1e-12)
    assert path.table().nu.tolist() == pytest.approx([1, 1 / 2, 1 / 2])
    events = [(row, event) for row, event in zip(path.events.row, path.events.event, strict=True)]
    assert events == [(0, "enters"), (3, "enters"), (0, "leaves"), (3, "leaves"), (1, "enters"), (2, "enters")]


@pytest.mark.parametrize("kernel", KERNELS)
@given(datasets(max_rows=20))
def test_every_piece_is_optimal(kernel, data):
    (kernel, X), y = KERNELS[kernel](data[0]), data[1]
    path = sf.regularisation_path(X, y, kernel=kernel)
    knots = np.r_[0, path.breakpoints]
    assert (np.diff(knots) > 0).all()
    values = np.r_[knots[1:], (knots[1:] + knots[:-1]) / 2, 1e-3, 1, 100]
    assert_exact(path, X, y, values[values <= 1e3], kernel=kernel)


@given(datasets(scales=True, offsets=True))
def test_badly_scaled_data(data):
    X, y = data
    path = sf.regularisation_path(X, y)
    for C in (1e-6, 1e-3, 1, 1e3):
        assert path.at(C=C).objective == pytest.approx(sf.solve(sf.Penalised(C), X, y).objective, rel=1e-8)


def test_tied_integers_with_weights():
    rng = np.random.default_rng(1)
    X, weights = rng.integers(0, 3, (150, 3)), rng.integers(0, 3, 150)
    y = X.sum(axis=1) + rng.integers(-2, 3, 150) > 3
    path = sf.regularisation_path(X, y, sample_weight=weights)
    assert_exact(path, X, y, np.geomspace(1e-4, 1e3, 100), sample_weight=weights)
    assert weights[path.events.row].all()


@pytest.mark.usefixtures("data_folder")
@pytest.mark.parametrize("name", ["heart_scale", "golub"])
def test_real_data(name):
    data = sf.datasets.load(name)
    X = data.X
    if name == "golub":
        X = X[:, [data.feature_names.index(gene) for gene in ("X95735_at", "HG1612-HT1612_at")]] / 1000
    assert_exact(sf.regularisation_path(X, data.y), X, data.y, np.geomspace(1e-3, 1e3, 100))


def test_at_a_budget():
    path = pickle.loads(pickle.dumps(sf.regularisation_path(*SEVEN)))
    assert path.at(budget=1).w == pytest.approx([-5 / 4, 3 / 2])
    assert path.at(budget=0).w == pytest.approx([-2, 2])
    assert not path.at(budget=6).w.any()
    with pytest.raises(sf.Infeasible):
        sf.regularisation_path(*line([0, 1, 2, 3], "-+-+")).at(budget=2)


def test_refusals():
    with pytest.raises(sf.InputError, match="either C or budget"):
        sf.regularisation_path(*SEVEN).at()
    with pytest.raises(sf.InputError, match="too many for the path"):
        sf.regularisation_path(*blobs(3001))


def test_near_duplicates_give_the_right_margin_or_end_the_path():
    rng = np.random.default_rng(10)
    y = np.where(rng.random(12) < 0.5, 1, -1)
    y[:2] = 1, -1
    X = rng.normal(size=(12, 2)) + y[:, None] * rng.choice([0.3, 0.8, 1.5])
    X[-4:], y[-4:] = X[:4] + 1e-7 * rng.normal(size=(4, 2)), y[:4] * rng.choice([1, 1, -1], 4)
    path = sf.regularisation_path(X, y, kernel=sf.RBF(0.5))
    for C, margin in zip(path.table().C, path.table().margin, strict=True):
        assert margin == pytest.approx(sf.solve(sf.Penalised(C), X, y, kernel=sf.RBF(0.5), tol=1e-10).margin, rel=1e-3)
    assert path.at(C=2.84e8, tol=1e-12).margin == pytest.approx(0.084065, rel=0.02)
