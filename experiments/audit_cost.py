"""The processor time of `audit` beside that of scikit-learn's fit, on one thread: python -m experiments.audit_cost"""

import time

import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

import svmforms as sf
from svmforms._util.arrays import dense

from .reproduce import markdown


def seconds(work):
    """The least of three."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(f"{min(times):.2g}")


def measured(title, model, X, y, **options):
    fit = seconds(lambda: model.fit(X, y))
    gap = sf.audit(model, X, y, **options).gap
    audit = seconds(lambda: sf.audit(model, X, y, **options))
    return {"Data": title, "Rows": len(y), "Fit, s": fit, "Gap, s": audit, "Gap": f"{gap:.0e}"}


def rows():
    heart, magic, a9a, mnist, plant, guide = map(
        sf.datasets.load, ["heart_scale", "magic04", "a9a", "mnist", "power-plant", "svmguide1"]
    )
    yield measured("heart_scale", SVC(), dense(heart.X), heart.y)
    yield measured("magic04, standardised", SVC(), scale(magic.X), magic.y)
    yield measured("a9a, sparse", SVC(), a9a.X[:10_000], a9a.y[:10_000])
    yield measured("MNIST, 45 pairs", SVC(), mnist.X[:5000] / 255, mnist.y[:5000])
    yield measured("power-plant, `SVR`", SVR(), scale(plant.X), plant.y)
    K = rbf_kernel(scale(dense(guide.X)))
    yield measured("svmguide1, precomputed", SVC(kernel="precomputed"), K, guide.y)
    yield measured("The same, `assume_definite`", SVC(kernel="precomputed"), K, guide.y, assume_definite=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        print(markdown(pd.DataFrame(rows())))
