"""Linear problems of every shape, the Nyström approximation, and the sequence kernels."""

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import svmforms as sf

from .timing import Line, load, peer_fit, synthetic, timed


def tall():
    a9a = sf.datasets.load("a9a")
    sets = [
        ("1,000,000 × 20", *synthetic(10**6, 20), 1, 5),
        ("a9a", a9a.X, a9a.y, 100, 2),
        ("ijcnn1", *load("ijcnn1"), 100, 2),
    ]
    for name, X, y, C, target in sets:
        solution, ours = timed(lambda: sf.solve(sf.Penalised(C), X, y))
        model, theirs = timed(lambda: LinearSVC(C=C, loss="hinge", random_state=0).fit(X, y))
        gap = sf.certify(sf.PenalisedBias(C), X, y, w=model.coef_, b=model.intercept_).gap
        note = f"ours {solution.certificate.gap:.0e}; LinearSVC {gap:.0e}"
        yield Line(f"Linear, {name}, C = {C}", ours, "LinearSVC", theirs, target, note)


def wide():
    golub, rng = sf.datasets.load("golub"), np.random.default_rng(0)
    words = (rng.random(2000 * 100) ** 4 * 10**6).astype(np.int32)  # a few are common, as in text
    X = sparse.csr_matrix(
        (np.full(len(words), 0.1), (np.repeat(np.arange(2000, dtype=np.int32), 100), words)), (2000, 10**6)
    )
    labels = X @ rng.normal(size=10**6)
    for name, data in {
        "38 × 7,129": (golub.X / 1000, golub.y),
        "sparse 2,000 × 1,000,000": (X, labels > np.median(labels)),
    }.items():
        solution, ours = timed(lambda: sf.solve(sf.Penalised(1), *data))
        theirs, gap = peer_fit("LIBSVM", *data, 1, sf.Linear())
        yield Line(
            f"Linear, {name}", ours, "LIBSVM", theirs, 1, f"ours {solution.certificate.gap:.0e}; LIBSVM {gap:.0e}"
        )


def nystroem():
    test, times = synthetic(20_000, 8, seed=1), []
    for n in (10**5, 10**6):
        X, y = synthetic(n, 8)
        models = sf.SVMClassifier(kernel=sf.Nystroem(sf.RBF(0.1), 200))
        models = models, make_pipeline(Nystroem(gamma=0.1, n_components=200, random_state=0), LinearSVC(loss="hinge"))
        ours, theirs = (timed(lambda: model.fit(X, y))[1] for model in models)
        times.append(ours)
        note = "accuracy " + " and ".join(f"{model.score(*test):.2%}" for model in models)
        note += f"; our time grows as n^{np.log10(times[1] / times[0]):.2f}" if len(times) == 2 else ""
        yield Line(f"Nyström, 200 components, {n:,} × 8", ours, "Nystroem + LinearSVC", theirs, 2, note)


def sequences():
    import strkernels

    X = sf.datasets.load("splice_seq").X
    given = np.array(X, str)
    pairs = {
        "Weighted degree 5": (sf.WeightedDegree(5), strkernels.WeightedDegreeStringKernel(None, degree=5)),
        "Spectrum 1": (sf.Spectrum(1), strkernels.SpectrumStringKernel(None, order=1)),
    }
    for name, (ours, theirs) in pairs.items():
        (K, seconds), (other, peer_seconds) = timed(lambda: ours(X)), timed(lambda: theirs(given, given))
        np.testing.assert_allclose(K / K[0, 0], other / other[0, 0], rtol=1e-6)
        yield Line(f"{name}, the splice Gram matrix", seconds, "strkernels", peer_seconds, 2)
