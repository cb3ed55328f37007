"""The pictures of docs/teaching.md: the steps of SMO, the race of three solvers, and the perceptron."""

from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import svmforms as sf
from svmforms.visual import style

from . import drawing

X, y = [[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]], ["red"] * 4 + ["blue"] * 3


def run(quick):
    yield "smo", sf.Animation(sf.smo_trace(X, y, C=1, steps=1 if quick else 1000))

    figure, (left, right) = drawing.panels(1, 2, (4.6, 4.0))
    tumours, kinds = (part[:: 50 if quick else 1] for part in load_breast_cancer(return_X_y=True))
    race = sf.race(sf.KernelDual(C=1), scale(tumours), kinds, kernel=sf.RBF())
    style.title(sf.plots.gap_against_time(race, left), f"Three solvers on {len(kinds)} rows")

    widest = sf.solve(sf.HardMargin(), X, y)
    drawing.classifier(right, widest, f"Perceptrons, and the widest margin of {widest.margin:.2f}")
    for seed in range(3):
        found = sf.perceptron(X, y, seed=seed)
        look = {"color": style.PALETTE[2 + seed], "linewidth": 1.4, "label": f"margin {found.margin:.2f}"}
        drawing.line(right, found.w, found.b, **look)
    style.legend(right, below=True, handles=right.lines[-3:])
    yield "race", figure
