"""Handwritten digits: the 1.1% error that Bottou et al. report for an SVM, on all of MNIST."""

from time import perf_counter

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.preprocessing import normalize

import svmforms as sf

PIXELS = np.indices((28, 28)).reshape(2, -1)


def deskewed(row):
    """Shear a digit so that its ink's rows and columns are uncorrelated, with its centre of mass in the middle."""
    centre, covariance = np.average(PIXELS, axis=1, weights=row), np.cov(PIXELS, aweights=row)
    shear = np.array([[1, 0], [covariance[0, 1] / covariance[0, 0], 1]])
    return ndimage.affine_transform(row.reshape(28, 28), shear, centre - shear @ [13.5, 13.5], order=1).ravel()


def run(quick):
    data, lines = sf.datasets.load("mnist"), []
    rows = slice(500 if quick else None)
    y, y_test = data.y[rows], data.y_test[rows]
    for name, prepare in (("as they are", np.asarray), ("deskewed", deskewed)):
        X, X_test = (normalize(np.apply_along_axis(prepare, 1, part[rows])) for part in (data.X, data.X_test))
        start = perf_counter()
        model = sf.SVMClassifier(sf.Penalised(C=10), sf.Polynomial(degree=4, gamma=1, coef0=0)).fit(X, y)
        seconds, gap = perf_counter() - start, max(certificate.gap for certificate in model.certificates_)
        lines.append((name, 100 * np.mean(model.predict(X_test) != y_test), f"{gap:.1e}", round(seconds, 1)))
    yield (
        "Digits",
        pd.DataFrame(lines, columns=["Images", "Test error (%)", "Largest gap", "Seconds to train"]).round(2),
    )
