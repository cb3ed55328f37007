"""The kinds of fit. Each draws its cases from a generator, at a usual size and at ten times that."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import minmax_scale, scale

import svmforms as sf

from . import problems
from .peers import kernel_peers, linear_peers
from .problems import between


@dataclass
class Fit:
    formulation: sf.Formulation
    X: object
    y: object
    kernel: sf.Kernel
    multiclass: str = "ovo"

    @property
    def classes(self):
        return len(np.unique(self.y)) if self.formulation.learns == "classification" else 0

    def __str__(self):
        classes = f", {self.classes} classes, {self.multiclass}" if self.classes > 2 else ""
        return f"{self.formulation!r}, {type(self.kernel).__name__}, {self.X.shape[0]:,} × {self.X.shape[1]:,}{classes}"

    def estimator(self):
        if self.formulation.learns == "classification":
            return sf.SVMClassifier(self.formulation, self.kernel, self.multiclass)
        return (sf.SVMOutlierDetector if self.y is None else sf.SVMRegressor)(self.formulation, self.kernel)

    def solve(self):
        return sf.solve(self.formulation, self.X, self.y, kernel=self.kernel)

    def peers(self):
        if isinstance(self.kernel, sf.Linear):
            return linear_peers(self.formulation, self.X)
        return kernel_peers(self.formulation, self.kernel, self.multiclass)


def tenfold(rng, low, high):
    n = between(rng, low, high)
    return n, 10 * n


def penalty(rng, choices=(0.3, 1.0, 3.0, 10.0, 30.0)):
    return float(rng.choice(choices))


def text(rng):
    """Linear, sparse text"""
    for n in tenfold(rng, 10_000, 20_000):
        X, y = problems.text(rng, n)
        yield Fit(sf.Penalised(1.0), X, y, sf.Linear())
        yield Fit(sf.SquaredHinge(1.0), X, y, sf.Linear())
        yield Fit(sf.Penalised(1.0), *problems.text(rng, n, 20), sf.Linear(), "ovr")


def l1(rng):
    """`L1`, sparse text"""
    for n in tenfold(rng, 10_000, 20_000):
        yield Fit(sf.L1(1.0), *problems.text(rng, n), sf.Linear())


def dense(rng):
    """Linear, dense"""
    widths = [(between(rng, 10, 30),) * 2, (between(rng, 50, 300),) * 2, (between(rng, 500, 1500), 3000)]
    for narrow, wide in widths:
        for n, p in zip((1000, 10_000), (narrow, wide), strict=True):
            X, y = problems.plane(rng, n, p)
            for kind in (sf.Penalised, sf.SquaredHinge, sf.EpsilonSVR):
                C = penalty(rng, (0.01, 0.1, 1.0))
                yield Fit(kind(C), X, y if kind is sf.EpsilonSVR else y > 0, sf.Linear())


def classes(rng):
    """Three to 100 classes"""
    schemes = [("ovo", 3, 6), ("ovo", 8, 15), ("ovo", 20, 30), ("ovo", 100, 100), ("ovr", 3, 6), ("ovr", 8, 30)]
    for scheme, fewest, most in schemes:
        count = between(rng, fewest, most)
        p = between(rng, 8, 60)
        for n in tenfold(rng, max(500, 15 * count), 2000):
            yield Fit(sf.Penalised(penalty(rng)), *problems.clusters(rng, n, p, count), sf.RBF(1 / p), scheme)


def two_classes(rng):
    """Two classes, RBF and polynomial"""
    for low, high in ((200, 500), (500, 2000), (2000, 6000)):
        for is_rbf in (True, False):
            p = between(rng, 4, 100) if is_rbf else between(rng, 8, 60)
            kernel = sf.RBF(1 / p) if is_rbf else sf.Polynomial(3, 1 / p, 1.0)
            C = penalty(rng) if is_rbf else penalty(rng, (0.1, 0.3, 1.0))
            for n in tenfold(rng, low, high):
                yield Fit(sf.Penalised(C), *problems.clusters(rng, n, p), kernel)


def other_forms(rng):
    """ε-SVR, ν-SVR, one class and ν"""
    for n in tenfold(rng, 500, 2000):
        p = between(rng, 4, 40)
        kernel = sf.RBF(1 / p)
        X, y = problems.curve(rng, n, p)
        yield Fit(sf.EpsilonSVR(penalty(rng, (1.0, 3.0, 10.0)), 0.1), X, y, kernel)
        yield Fit(sf.NuSVR(penalty(rng, (1.0, 3.0, 10.0)), float(rng.choice((0.2, 0.5)))), X, y, kernel)
        X, y = problems.clusters(rng, n, p)
        yield Fit(sf.OneClass(float(rng.choice((0.05, 0.1, 0.5)))), X, None, kernel)
        yield Fit(sf.Nu(0.5), X, y, kernel)
        yield Fit(sf.Nu(0.1), X, y, kernel)


def public(_):
    """Seven public sets, RBF, used in tuning"""
    settings = {"heart_scale": (1, 1 / 13), "svmguide1": (2, 2), "magic04": (10, 0.1), "ijcnn1": (32, 2)}
    settings |= {"a9a": (1, 0.05), "w8a": (8, 0.05), "mnist": (10, 0.02)}
    for name, (C, gamma) in settings.items():
        data = sf.datasets.load(name)
        X, y = data.X.toarray() if sparse.issparse(data.X) else data.X, data.y
        if name == "mnist":
            X, y = X[:5000].reshape(5000, -1) / 255, y[:5000] % 2
        X = minmax_scale(X, (-1, 1)) if name == "svmguide1" else scale(X) if name == "magic04" else X
        yield Fit(sf.Penalised(C), X, y, sf.RBF(gamma))


def precomputed(rng):
    """A precomputed kernel"""
    for n in tenfold(rng, 400, 500):
        X, y = problems.clusters(rng, n, 10)
        yield Fit(sf.Penalised(10.0), sf.RBF(0.1)(X), y, sf.Precomputed())
