"""The claims of Bzdok et al. (2018): irrelevant features hurt k nearest neighbours more, and the SVM is leaner."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import svmforms as sf
from svmforms.visual import style

from . import drawing


def sample(rng, n, irrelevant):
    """Unit Gaussians about ±(1, 1), with further features that are noise. The best error is Φ(−√2) = 7.9%."""
    y = np.resize([-1, 1], n)
    X = rng.normal(size=(n, 2 + irrelevant))
    X[:, :2] += y[:, None]
    return X, y


def fitted(X, y):
    neighbours = {f"{k} neighbours": KNeighborsClassifier(k).fit(X, y) for k in (3, 7)}
    return {"Linear SVM": sf.solve(sf.Penalised(C=1), X, y)} | neighbours


def run(quick):
    rng, lines = np.random.default_rng(0), []
    for irrelevant in (0, 100) if quick else (0, 3, 10, 30, 100, 300, 1000):
        for _ in range(2 if quick else 30):
            X_test, y_test = sample(rng, 2000, irrelevant)
            models = fitted(*sample(rng, 200, irrelevant))
            errors = {name: 100 * np.mean(model.predict(X_test) != y_test) for name, model in models.items()}
            lines.append({"Irrelevant features": irrelevant} | errors)
    errors = pd.DataFrame(lines).groupby("Irrelevant features").mean()
    yield "Test error in percent as irrelevant features grow", errors.round(1).reset_index()

    figure, (ax,) = drawing.panels(1, 1, (5.5, 3.4))
    for index, name in enumerate(errors):
        ax.plot(errors.index + 2, errors[name], marker="o", markersize=4, label=name, **style.series(index))
    ax.set(xscale="log", xlabel="features, of which two are relevant", ylabel="test error (%)", ylim=(0, None))
    style.legend(ax)
    yield "neighbours", figure

    n = 500 if quick else 10_000
    (X, y), (X_test, _) = sample(rng, n, 30), sample(rng, n, 30)
    lines = []
    for name, model in fitted(X, y).items():
        seconds = min(timeit.repeat(partial(model.predict, X_test), number=1, repeat=3))
        lines.append((name, len(model.support) if name == "Linear SVM" else model.n_samples_fit_, 1000 * seconds))
    yield "Prediction", pd.DataFrame(lines, columns=["Method", "Rows kept", "Milliseconds"]).round(1)
