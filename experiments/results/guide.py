"""Hsu, Chang and Lin's practical guide to LIBSVM: what scaling and tuning do for their first data set."""

import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import svmforms as sf

STEPS = [(False, 1, 0.25, 66.925), (True, 1, 0.25, 96.15), (True, 2, 2, 96.875)]  # scaled, C, γ, published accuracy


def run(quick):
    data, lines = sf.datasets.load("svmguide1"), []
    X, X_test = data.X.toarray(), data.X_test.toarray()
    for scaled, C, gamma, published in STEPS:
        svm = sf.SVMClassifier(sf.Penalised(C), sf.RBF(gamma))
        model = make_pipeline(MinMaxScaler((-1, 1)) if scaled else "passthrough", svm).fit(X, data.y)
        lines.append(("scaled to ±1" if scaled else "raw", C, gamma, published, 100 * model.score(X_test, data.y_test)))
    yield "The LIBSVM guide", pd.DataFrame(lines, columns=["Features", "C", "γ", "Published", "Ours"]).round(3)
