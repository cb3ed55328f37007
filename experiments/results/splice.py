"""Ben-Hur et al. (2008): Tables 1 and 2 on acceptor splice sites, and the effects of the degree and the width."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import svmforms as sf

from ..splice_folds import folds
from . import drawing


def polynomial(degree):
    return sf.Polynomial(degree, gamma=1, coef0=1).normalised()


def gaussian(sigma):
    return sf.RBF.from_sigma(sigma, "sigma")


def both_sides(kernel):
    """The 40 bases before the AG, and the 40 after it."""
    return kernel.normalised().window(0, 40) + kernel.normalised().window(42, 82)


# The name, the kernel, C and the published auROC in percent.
ON_GC_CONTENT = [
    ("Linear", sf.Linear(), 5, 88.2),
    ("Polynomial, degree 3", polynomial(3), 10, 91.4),
    ('Polynomial, "degree 7", run at 5', polynomial(5), 10, 90.4),
    ("Polynomial, run at 7", polynomial(7), 10, None),
    ("Gaussian, σ = 100", gaussian(100), 5, 87.9),
    ("Gaussian, σ = 1", gaussian(1), 0.01, 88.6),
    ("Gaussian, σ = 0.01", gaussian(0.01), 10, 77.3),
]
ON_SEQUENCES = [
    ("Spectrum, ℓ = 1", both_sides(sf.Spectrum(1)), 10, 94.0),
    ("Spectrum, ℓ = 3", both_sides(sf.Spectrum(3)), 10, 96.4),
    ("Spectrum, ℓ = 5", both_sides(sf.Spectrum(5)), 0.01, 94.5),
    ("Mixed spectrum, ℓ = 1", both_sides(sf.MixedSpectrum(1)), 10, 94.0),
    ("Mixed spectrum, ℓ = 3", both_sides(sf.MixedSpectrum(3)), 10, 96.9),
    ("Mixed spectrum, ℓ = 5", both_sides(sf.MixedSpectrum(5)), 10, 97.2),
    ("Weighted degree, ℓ = 1", 1 / 82 * sf.WeightedDegree(1), 1, 98.2),
    ("Weighted degree, ℓ = 3", 1 / 82 * sf.WeightedDegree(3), 1, 98.7),
    ("Weighted degree, ℓ = 5", 1 / 82 * sf.WeightedDegree(5), 2, 98.9),
]


def table(rows, X, y):
    lines = []
    for name, kernel, C, published in rows:
        scores = np.empty(len(y))
        for train, test in folds():
            scores[test] = sf.solve(sf.KernelDual(C), X[train], y[train], kernel=kernel).decision_function(X[test])
        by_fold = np.mean([roc_auc_score(y[test], scores[test]) for _, test in folds()])
        lines.append((name, C, published, 100 * roc_auc_score(y, scores), 100 * by_fold))
    return pd.DataFrame(lines, columns=["Kernel", "C", "Published", "Ours", "Ours, mean of folds"]).round(2)


def picture(X, y):
    rows = np.r_[np.flatnonzero(y > 0)[:30], np.flatnonzero(y < 0)[:30]]
    X = pd.DataFrame(X[rows], columns=["GC before the site", "GC after the site"])
    X, y = (X - X.mean()) / X.std(), np.where(y[rows] > 0, "true site", "decoy")
    kernels = {f"Polynomial, degree {d}": polynomial(d) if d > 1 else sf.Linear() for d in (1, 2, 5)}
    kernels |= {f"Gaussian, σ = {sigma}": gaussian(sigma) for sigma in (20, 1, 0.05)}
    figure, axes = drawing.panels(2, 3, (3.0, 3.2), dpi=90)
    for ax, (name, kernel) in zip(axes, kernels.items(), strict=True):
        drawing.classifier(ax, sf.solve(sf.KernelDual(10), X, y, kernel=kernel), name).label_outer()
    drawing.key(figure, *axes)
    return figure


def run(quick):
    gc, sequences = sf.datasets.load("splice_gc"), sf.datasets.load("splice_seq")
    yield "Splice sites by GC content", table(ON_GC_CONTENT, gc.X - gc.X.mean(axis=0), gc.y)
    yield "Splice sites by sequence", table(ON_SEQUENCES[-1:] if quick else ON_SEQUENCES, sequences.X, sequences.y)
    yield "splice-kernels", picture(gc.X, gc.y)
