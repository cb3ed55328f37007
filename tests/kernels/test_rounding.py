"""Every error bound and every exact value, against definitions in ball arithmetic that share no code with them."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import svmforms as sf
from svmforms._util.arrays import UNIT_ROUNDOFF, centred, dense
from svmforms.kernels import graph, tiles, weighted_degree
from svmforms.kernels.compiled.sweep import apply_function
from svmforms.kernels.compiled.vectors import EXPONENTIAL, EXPONENTIAL_ROUNDINGS
from svmforms.kernels.features import FeatureKernel
from svmforms.kernels.fields import binary
from tests.kernels.definitions import CASES, GRAPH, kmers, samples, spectrum


@pytest.fixture(autouse=True)
def _many_bits():
    with ctx.workprec(600):
        yield


def objects(X, number=arb):
    return np.array([[number(value) for value in row] for row in dense(X).tolist()], object)


def truth(kernel, X, number=arb):
    """The kernel's matrix on X, as an array of balls or of rationals."""

    def table(value):
        return np.array([[value(x, z) for z in X] for x in X], object)

    def falling(longest, count):
        shares = {k: number(2 * (longest - k + 1)) / (longest * (longest + 1)) for k in range(1, longest + 1)}
        return table(lambda x, z: sum(share * count(x, z, k) for k, share in shares.items()))

    X = dense(kernel.check(X))
    match kernel:
        case sf.Linear() | sf.Nystroem():
            X = objects(kernel.features(X), number)
            return X @ X.T
        case sf.Polynomial(degree, gamma, coef0):
            return np.prod([truth(sf.Linear(), X, number) * number(gamma) + number(coef0)] * degree, axis=0)
        case sf.RBF(gamma):
            X = objects(X)
            return table(lambda x, z: (-gamma * ((x - z) @ (x - z))).exp())
        case sf.Custom():
            K = objects(kernel(X), number)
            return (K + K.T) / 2
        case sf.Sum(left, right):
            return truth(left, X, number) + truth(right, X, number)
        case sf.Product(left, right):
            return truth(left, X, number) * truth(right, X, number)
        case sf.Scaled(part, factor):
            return truth(part, X, number) * number(factor)
        case sf.Normalised(part):
            K = truth(part, X)
            scales = np.array([arb(0) if k == 0 else 1 / k.sqrt() for k in K.diagonal()])
            return K * np.outer(scales, scales)
        case sf.Columns(part, columns):
            return truth(part, X[:, list(columns)], number)
        case sf.Window(part, start, stop):
            return truth(part, [x[start:stop] for x in X], number)
        case sf.MixedSpectrum(k):
            return falling(k, lambda x, z, k: spectrum(k)(x, z))
        case sf.Spectrum(k):
            return table(lambda x, z: number(spectrum(k)(x, z)))
        case sf.WeightedDegree(degree):
            return falling(degree, lambda x, z, k: sum(map(str.__eq__, kmers(x, k), kmers(z, k))))
        case sf.Diffusion(adjacency, beta):
            A = objects(adjacency)
            heat = np.array(arb_mat(((A - np.diag(A.sum(axis=1))) * beta).tolist()).exp().tolist())
            return heat[np.ix_(*[X[:, 0].astype(int)] * 2)]


def within(values, true, errors):
    assert np.isfinite(errors).all()
    for value, wanted, error in zip(np.ravel(values), np.ravel(true), np.ravel(errors), strict=True):
        assert not abs(wanted - float(value)) > float(error)
        assert wanted.rad() <= max(float(error), 1e-100)


def gram_of(kernel, X):
    X = kernel.check(X)
    return kernel.fitted(X, np.ones(X.shape[0])).gram(X, np.arange(X.shape[0]))


def check_everything(kernel, X, seed=0):
    gram = gram_of(kernel, X)
    n = len(gram)
    K = truth(gram.kernel, X)
    rng = np.random.default_rng(seed)
    for coef in rng.normal(size=n) * (rng.random(n) < 0.8), np.eye(n)[seed % n], 10 ** rng.uniform(-9, 9, n):
        true = K @ objects(coef[None])[0]
        within(gram.uncentred().times(coef), true, gram.uncentred().times_error(coef))
        values, errors = gram.careful_times(coef)
        within(values, true, errors)
    columns = np.array([n - 1, 0])
    with ctx.workprec(200):
        balls = gram.balls(np.arange(n), columns)
    assert balls.overlaps(arb_mat(K[:, columns].tolist()))
    assert (K[gram.twins()] - K == 0).all() or arb_mat(K[gram.twins()].tolist()).overlaps(arb_mat(K.tolist()))
    return gram, K, balls


@st.composite
def awkward(draw, widths=(2, 3, 11)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.sampled_from([3, 9, 12]))  # under 8 rows, or from 96 features on, products go to BLAS
    X = rng.normal(size=(n, draw(st.sampled_from(widths)))) * draw(st.sampled_from([1, 1e-3, 30]))
    X *= rng.random(X.shape) < draw(st.sampled_from([1, 0.5]))
    X[:, 0] += draw(st.sampled_from([0, 50, 1e4, 1e9]))
    X[1] = X[0] * (1 + draw(st.sampled_from([0, 1e-15, 1e-8, 1])))
    X[-1, -1] += draw(st.sampled_from([0, 100, 1e6, 1e15]))
    return sparse.csr_array(X) if draw(st.booleans()) else X


NUMERIC = [name for name, case in CASES.items() if "dense" in case.kinds]


@pytest.mark.parametrize("name", NUMERIC)
@given(X=awkward(), seed=st.integers(0, 100))
def test_the_bounds_hold_on_awkward_numbers(name, X, seed):
    if name == "cosine polynomial":
        X = X / max(1, abs(X).max() / 1e14)  # whose tenth power is a float
    check_everything(CASES[name].kernel, X, seed)


@pytest.mark.parametrize("kernel", [sf.RBF(0.01), sf.Polynomial(3, 0.1, 0.7)], ids=repr)
@given(X=awkward(widths=(5, 97)), stays_sparse=st.booleans())
def test_the_bounds_hold_for_wide_and_for_sparse_samples(kernel, X, stays_sparse):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "mostly_zeros", lambda X: stays_sparse)
        check_everything(kernel, X)


@pytest.mark.parametrize(("name", "kind"), [(name, k) for name, case in CASES.items() for k in case.kinds[:1]])
def test_the_bounds_and_balls_are_tight_on_ordinary_samples(name, kind):
    X = samples(kind, 30)
    gram, K, balls = check_everything(CASES[name].kernel, X)
    most = 10_000 if name == "diffusion" else 300  # the heat's series has an absolute error, and a small diagonal
    sizes = np.sqrt(gram.uncentred().diagonal)
    assert (gram.uncentred().times_error(np.ones(30)) <= most * UNIT_ROUNDOFF * sizes * sizes.sum()).all()
    assert max(ball.rad() for ball in balls.entries()) < 1e-50
    kernel, known = pickle.loads(pickle.dumps(gram.ball_scorer(np.array([29, 0]))))
    scored = np.array(kernel.balls(kernel.check(X), known).tolist())
    exact = not isinstance(kernel, sf.Nystroem | sf.Custom)  # their floats may vary by batch
    assert all(abs(miss) < (1e-100 if exact else 1e-12) for miss in (scored - K[:, [29, 0]]).flat)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "ragged" in case.kinds])
def test_the_bounds_hold_on_ragged_strings(name):
    check_everything(CASES[name].kernel, samples("ragged", 20))


def test_the_bounds_hold_on_the_routes_for_many_rows(monkeypatch):
    monkeypatch.setattr(weighted_degree, "TREES_FROM", 1)
    monkeypatch.setattr(weighted_degree, "FEW", 1)
    check_everything(sf.WeightedDegree(4), samples("dna", 12))
    monkeypatch.setattr(graph, "MOST_HELD", 1)
    monkeypatch.setattr(graph, "MOST_EXACT_NODES", 1)
    for beta in 1e-9, 0.7, 300:
        check_everything(sf.Diffusion(GRAPH[:15, :15], beta), np.arange(20) % 15)


@pytest.mark.parametrize(
    "kernel", [sf.RBF(0.2), sf.Polynomial(3), 2 * sf.RBF(0.2) + sf.Linear(), sf.Precomputed()], ids=repr
)
def test_long_sums_have_short_bounds(kernel):
    X = samples("dense", 1200)
    gram = gram_of(kernel, X @ X.T if isinstance(kernel, sf.Precomputed) else X)
    coef = np.random.default_rng(0).normal(size=len(X))
    coef[-1] -= gram.times(coef)[-1] / gram.diagonal[-1]  # so that the last sum cancels
    values, errors = gram.careful_times(coef)
    assert (np.abs(gram.times(coef) - values) + errors <= gram.times_error(coef)).all()
    true = gram.balls(np.array([0, 1199]), np.arange(len(X))) * arb_mat(coef[:, None].tolist())
    within(values[[0, -1]], np.array(true.entries()), errors[[0, -1]])
    assert errors[-1] < 1e-26 * np.sqrt(gram.diagonal[-1] * gram.diagonal) @ np.abs(coef)


def test_the_exponential_keeps_to_its_stated_error():
    halves = -np.log(2) * (np.arange(20)[:, None] + np.linspace(0.499, 0.501, 100)).ravel()
    t = np.concatenate([halves, -np.geomspace(1e-18, 1e3, 2000)])
    values = t.copy()
    apply_function(values, EXPONENTIAL)
    within(values, np.exp(objects(t[None])), np.full(len(t), EXPONENTIAL_ROUNDINGS * UNIT_ROUNDOFF))


@given(X=awkward())
def test_differences_lose_nothing_to_offsets(X):
    X = np.vstack([dense(X), np.full(X.shape[1], 1e12)])
    kernel = sf.RBF(0.3)
    K = truth(kernel, X)
    coef = np.ones(len(X))
    assert gram_of(kernel, X).times_error(coef).max() < 50 * UNIT_ROUNDOFF * len(X)
    within(kernel.scorer(X, coef)(X), K.sum(axis=1), np.full(len(X), 10 * UNIT_ROUNDOFF * len(X)))
    within(gram_of(kernel, X).block(*[np.arange(len(X))] * 2, np.float32), K, np.full(K.shape, 1e-6))


@given(X=awkward(widths=(2,)))
def test_features_are_within_their_stated_error(X):
    x, z = objects(X).T
    root = arb(0.3).sqrt()
    square = np.column_stack([x * x * 0.3, x * z * 0.3 * arb(2).sqrt(), z * z * 0.3])
    norms = np.array([arb(1) if norm == 0 else norm.sqrt() for norm in (square * square).sum(axis=1)])
    quadratic = sf.Polynomial(2, 0.3, 0)
    for kernel, true in [
        (sf.Linear(), objects(X)),
        (quadratic, square),
        (0.3 * sf.Linear().on(1) + quadratic.normalised(), np.column_stack([z * root, square / norms[:, None]])),
    ]:
        gram = gram_of(kernel, X)
        assert gram.feature_error < 30 * UNIT_ROUNDOFF
        within(gram.X, true, gram.feature_error * np.abs(gram.X))
        assert np.array_equal(gram.features, gram.X - gram.origin)


def test_features_that_would_underflow_are_not_used():
    X = np.array([[1e-200, 0], [1, 2], [0, 0]])
    assert check_everything(sf.Polynomial(2), X)[0].features is None
    assert np.isinf(gram_of(sf.Linear().normalised(), X).times_error(np.ones(3))).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_far_value_does_not_move_the_origin(form):
    features, origin = centred(form(np.column_stack([[1e16, 0.2, 0.1, -2.9, 1.3], np.full(5, 0.1)])))
    assert abs(origin[0]) < 3
    assert not dense(features)[:, 1].any()


def test_features_in_single_precision_are_multiplied_in_double():
    class Single(FeatureKernel):
        def features(self, X):
            return X.astype(np.float32)

    X = samples("dense", 12)
    gram = gram_of(Single(), X).uncentred()
    entries = objects(X.astype(np.float32))
    within(gram.whole(), entries @ entries.T, np.full((12, 12), 100 * UNIT_ROUNDOFF))


def test_nystroem_keeps_its_raw_features_exactly():
    X = samples("dense", 30)
    gram = gram_of(sf.Nystroem(sf.RBF(0.3), 5), X)
    assert np.array_equal(gram.X, gram.kernel.features(X))
    assert np.array_equal(gram.features, gram.X - gram.origin)


IRRATIONAL = {"rbf", "sum", "product", "multiple", "cosine", "cosine polynomial", "columns", "window", "diffusion"}


@pytest.mark.parametrize("name", CASES)
def test_rationals_and_spans(name):
    gram = gram_of(CASES[name].kernel, samples(CASES[name].kinds[0], 10))
    X = gram.kernel.check(samples(CASES[name].kinds[0], 10))
    if name in IRRATIONAL | {"numbers and strings"}:
        if gram.separates:  # then distinct samples can have any scores
            assert next(gram.span()).rank() == len(set(gram.twins()))
        else:
            assert gram.span() is None
        with pytest.raises(sf.Unsupported, match=r"(RBF|Normalised|Diffusion)\(.* not rational"):
            gram.kernel.rationals(X, X, binary)
        return
    K = truth(gram.kernel, X, binary)
    assert gram.kernel.rationals(X, X, binary) == fmpq_mat(K.tolist())
    (span,) = gram.span()
    assert (
        fmpq_mat(np.hstack([np.array(span.tolist()), K]).tolist()).rank() == span.rank() == fmpq_mat(K.tolist()).rank()
    )


def test_a_span_of_monomials_comes_in_blocks():
    X = np.arange(2100.0)[:, None] + 0.1
    first, last = gram_of(sf.Polynomial(2, 0.3), X).span()
    assert first.nrows() + last.nrows() == 2100
    assert last.tolist()[-1] == [1, binary(X[-1, 0]), binary(X[-1, 0]) ** 2]


def test_fractions_are_not_rounded():
    X = np.array([[Fraction(1, 3), "AC", 0.1]], object)
    kernel = Fraction(1, 7) * sf.Polynomial(2).on([0, 2]) + sf.MixedSpectrum(2).on(1)
    K = kernel.rationals(X, X, lambda number: fmpq(*Fraction(str(number)).as_integer_ratio()))
    assert K[0, 0] == (fmpq(1, 9) + fmpq(1, 100) + 1) ** 2 / 7 + fmpq(5, 3)


def test_a_stored_matrix_is_symmetrised_exactly():
    X = samples("dense", 12)
    K = X @ X.T * (1 + 1e-12 * np.random.default_rng(0).normal(size=(12, 12)))
    gram = gram_of(sf.Precomputed(), K)
    true = (objects(K) + objects(K.T)) / 2
    coef = X[:, 0]
    within(gram.times(coef), true @ objects(coef[None])[0], gram.times_error(coef))
    values, errors = gram.careful_times(coef)
    within(values, true @ objects(coef[None])[0], errors)
    assert gram.balls(np.arange(12), np.arange(12)).overlaps(arb_mat(true.tolist()))
    kernel, known = gram.ball_scorer(np.array([3]))
    assert kernel.balls(K[:1], known)[0, 0] == K[0, 3]


def dots(A, B):
    return (A @ B.T).astype(np.float32)


@pytest.mark.parametrize(
    "kernel",
    [sf.Custom(lambda A, B: A @ B.T), sf.Custom(dots), 9 * sf.Custom(dots), sf.Linear() * dots, sf.Linear() + dots],
)
def test_the_stated_indefiniteness_makes_the_matrix_definite(kernel):
    X = samples("dense", 40)[:, :2]
    gram = gram_of(kernel, X)
    shifted = truth(kernel, X, binary) + np.diag([binary(gram.indefiniteness)] * 40)
    assert 0 < gram.indefiniteness < 1e-4
    assert all(coefficient >= 0 for coefficient in fmpq_mat((-shifted).tolist()).charpoly().coeffs())


def test_twins_are_exactly_equal_samples():
    X = np.array([[1e17, 1], [1e17, 2], [1e17, 2], [0.0, 0], [-0.0, 0]])
    for kernel in sf.RBF(1), sf.Polynomial(2), sf.Linear().normalised():
        assert gram_of(kernel, X).twins().tolist() == [0, 1, 1, 3, 3]
    assert not gram_of(sf.RBF(1) + dots, X[3:]).separates


def test_a_polynomial_can_be_made_explicit():
    X = samples("dense", 20)
    for kernel in sf.Polynomial(4), 2 * sf.Polynomial(4) + sf.Linear():
        gram = gram_of(kernel, X)
        explicit = gram.explicit()
        np.testing.assert_allclose(explicit.X @ explicit.X.T, gram.whole(), atol=1e-11)
        assert explicit.explicit() is None
    assert gram_of(sf.RBF(1), X).explicit() is None
