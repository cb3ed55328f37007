"""Kernel fits and predictions, beside LIBSVM and Intel's SVC."""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import svmforms as sf

from .timing import Line, geometric_mean, load, peer, peer_fit, synthetic, timed

SEVEN = {
    "heart_scale": (1, 1 / 13),
    "svmguide1": (2, 2),
    "magic04": (10, 0.1),
    "ijcnn1": (32, 2),
    "a9a": (1, 0.05),
    "w8a": (8, 0.05),
    "mnist": (10, 0.02),
}


def seven_sets():
    for name, (C, gamma) in SEVEN.items():
        X, y = load(name)
        if name == "mnist":
            name, X, y = "5,000 digits, odd or even", X[:5000], y[:5000] % 2
        yield name, X, y, C, sf.RBF(gamma)


def other_sets():
    """Other shapes, kernels and values of C."""
    cancer, digits, (magic, labels) = load_breast_cancer(), load_digits(), load("magic04")
    yield "100 × 5", *synthetic(100, 5), 1, sf.RBF(0.2)
    yield "breast cancer", scale(cancer.data), cancer.target, 100, sf.RBF(0.03)
    yield "1,000 × 10", *synthetic(1000, 10), 0.01, sf.RBF(0.1)
    yield "1,000 × 10", *synthetic(1000, 10), 1000, sf.RBF(0.1)
    yield "8 × 8 digits, low or high", digits.data / 16, digits.target < 5, 10, sf.Polynomial(3, 0.1, 1)
    yield "3,000 × 500", *synthetic(3000, 500), 1, sf.RBF(0.002)
    yield "5,000 × 2", *synthetic(5000, 2), 1000, sf.RBF(1)
    yield "half of magic04", magic[::2], labels[::2], 1000, sf.RBF(0.1)
    yield "10,000 × 30", *synthetic(10_000, 30), 10, sf.RBF(0.03)
    yield "10,000 × 12", *synthetic(10_000, 12), 1, sf.Polynomial(3, 0.1, 1)
    yield "30,000 × 8", *synthetic(30_000, 8), 0.01, sf.RBF(0.1)
    yield "100,000 × 6", *synthetic(100_000, 6, noise=0.1), 1, sf.RBF(0.2)
    for n in (500, 5000):
        X, y = synthetic(n, 10)
        yield f"{n:,} rows", sf.RBF(0.1)(X), y, 10, sf.Precomputed()
    yield f"{n:,} rows, `assume_definite`", sf.RBF(0.1)(X), y, 10, sf.Precomputed(assume_definite=True)


def _beside_the_peers(sets, title, single):
    lines = []
    for name, X, y, C, kernel in sets:
        solution, ours = timed(lambda: sf.solve(sf.Penalised(C), X, y, kernel=kernel))
        precomputed = isinstance(kernel, sf.Precomputed)  # which Intel's hands to LIBSVM
        names = ["LIBSVM"] * (len(y) <= 50_000) + ["Intel"] * (not precomputed) + ["Intel float32"] * single
        runs = {one: peer_fit(one, X, y, C, kernel) for one in names}
        best = min((one for one in runs if one != "Intel float32"), key=lambda one: runs[one][0])
        notes = [
            f"ours {solution.certificate.gap:.0e}",
            *(f"{k} {t:.3g} s at {gap:.0e}" for k, (t, gap) in runs.items()),
        ]
        if single:
            for tol in (1e-4, 1e-5, 1e-6):
                seconds, gap = peer_fit(best, X, y, C, kernel, tol=tol)
                if gap <= 1e-6:
                    break
            notes.append(f"{best} {'reaches' if gap <= 1e-6 else 'stops at'} {gap:.0e} in {seconds:.3g} s")
        lines.append(
            Line(f"{name}, {type(kernel).__name__}, C = {C:g}", ours, best, runs[best][0], 2, "; ".join(notes))
        )
        yield lines[-1]
    ours, theirs = (geometric_mean(getattr(line, side) for line in lines) for side in ("ours", "theirs"))
    yield Line(f"**{title}, geometric mean**", ours, "the faster", theirs, 5)


def seven():
    yield from _beside_the_peers(seven_sets(), "The seven sets", single=True)


def others():
    yield from _beside_the_peers(other_sets(), "The other sets", single=False)


def estimator():
    for n in (100, 3000):
        X, y = synthetic(n, 5)
        ours, theirs = (timed(lambda: kind().fit(X, y))[1] for kind in (sf.SVMClassifier, SVC))
        yield Line(f"`SVMClassifier().fit`, {n:,} × 5", ours, "LIBSVM", theirs, 2)


def mnist():
    (X, y), data = load("mnist"), sf.datasets.load("mnist")
    test = data.X_test.reshape(-1, 784) / 255
    fits, predictions, errors = [], [], []
    for model in (sf.SVMClassifier(sf.Penalised(10), sf.RBF(0.02)), peer("Intel", 10, sf.RBF(0.02))):
        fits.append(timed(lambda: model.fit(X, y))[1])
        labels, seconds = timed(lambda: model.predict(test))
        predictions.append(seconds)
        errors.append(f"{np.mean(labels != data.y_test):.2%}")
    yield Line("MNIST, ten classes: fit", fits[0], "Intel", fits[1], 2)
    yield Line(
        "MNIST, ten classes: predict", predictions[0], "Intel", predictions[1], 2, "errors " + " and ".join(errors)
    )


def prediction():
    (X, y), kernel = load("magic04"), sf.RBF(0.1)
    models = {name: peer(name, 10, kernel).fit(X, y) for name in ("LIBSVM", "Intel")}
    ours = sf.SVMClassifier(sf.Penalised(10), kernel).fit(X, y)
    for rows in (1, 100_000):
        new = X[np.arange(rows) % len(X)] + 0.01
        times = {name: timed(lambda: model.predict(new))[1] for name, model in models.items()}
        best = min(times, key=times.get)
        yield Line(f"Predict {rows:,} of magic04", timed(lambda: ours.predict(new))[1], best, times[best], 2)


def selection():
    (X, y), folds = load("svmguide1"), StratifiedKFold(5, shuffle=True, random_state=0)
    Cs, gammas = 2.0 ** np.arange(-3, 11, 2), 2.0 ** np.arange(-5, 5, 2)
    grid = {"formulations": [sf.Penalised(C) for C in Cs], "kernels": [sf.RBF(gamma) for gamma in gammas]}
    ours = timed(lambda: sf.select(X, y, **grid, cv=folds, n_jobs=-1))[1]
    search = GridSearchCV(SVC(cache_size=2000), {"C": Cs, "gamma": gammas}, cv=folds, n_jobs=-1)
    theirs = min(timed(lambda: search.fit(X, y))[1] for _ in range(2))  # the first run starts its workers
    yield Line("Selection on svmguide1, 5 folds × 7 C × 5 γ", ours, "GridSearchCV", theirs, 5)


def searches():
    """Here the peer is our own penalised fit, and the target is to take at most three times as long."""
    for name, X, y, C, kernel in seven_sets():
        if name in ("heart_scale", "svmguide1", "magic04", "ijcnn1"):
            solution, penalised = timed(lambda: sf.solve(sf.Penalised(C), X, y, kernel=kernel))
            for form in (sf.Budget(solution.total_slack), sf.Nu(solution.alpha.mean() / C)):
                ours = timed(lambda: sf.solve(form, X, y, kernel=kernel, solver="smo"))[1]
                yield Line(f"{type(form).__name__} on {name}", ours, "our Penalised", penalised, 1 / 3)


def gap_against_time():
    """For the plot: each contender's times and gaps on magic04, as its tolerance tightens."""
    (X, y), kernel = load("magic04"), sf.RBF(0.1)
    ours = [timed(lambda: sf.solve(sf.Penalised(10), X, y, kernel=kernel, tol=10.0**-k)) for k in range(2, 13, 2)]
    runs = {"svmforms": [(seconds, solution.certificate.gap) for solution, seconds in ours]}
    for name in ("LIBSVM", "Intel", "Intel float32"):
        tolerances = (1e-1, 1e-2, 1e-3) + (() if "32" in name else (1e-4, 1e-5))  # float32 may never reach those
        runs[name] = [peer_fit(name, X, y, 10, kernel, tol=tol) for tol in tolerances]
    return {name: tuple(zip(*points, strict=True)) for name, points in runs.items()}
