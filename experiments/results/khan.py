"""Khan et al. (2001): four kinds of childhood tumour from 2,308 genes, by each multiclass method."""

import pandas as pd

import svmforms as sf


def run(quick):
    data, lines = sf.datasets.load("khan"), []
    for method in ("ovo", "ovr", "crammer-singer", "weston-watkins"):
        model = sf.SVMClassifier(sf.Penalised(C=10), sf.Linear(), multiclass=method).fit(data.X, data.y)
        wrong = [int((model.predict(X) != y).sum()) for X, y in ((data.X, data.y), (data.X_test, data.y_test))]
        lines.append((method, *wrong))
    yield "Tumours", pd.DataFrame(lines, columns=["Method", "Errors, of 63", "Errors, of 20 unseen"])
