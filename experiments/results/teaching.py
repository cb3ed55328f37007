"""The teaching pages' pictures: two traces, the gaps of six, the demo, a race, and the perceptron."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import svmforms as sf
from svmforms.teaching.methods import METHODS
from svmforms.visual import style
from svmforms.visual.demo import SIZE, Demo

from . import drawing

X, y = [[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]], ["red"] * 4 + ["blue"] * 3


def run(quick):
    yield "smo", sf.Animation(sf.trace(sf.Penalised(C=1), X, y, steps=1 if quick else 1000))
    if not quick:
        yield "gilbert", sf.Animation(sf.trace(sf.HardMargin(), X, y, method="frank-wolfe", steps=12))

    figure, axes = drawing.panels(1, 2, (4.6, 4.0))
    for ax, formulation in zip(axes, [sf.Penalised(C=1), sf.HardMargin()], strict=True):
        traces = [sf.trace(formulation, X, y, method=name, steps=2 if quick else 5000) for name in METHODS]
        style.title(sf.plots.gap_against_iterations(traces, ax), repr(formulation))
    yield "gap-against-iterations", figure

    if not quick:
        figure = plt.figure(figsize=SIZE, dpi=80)
        demo = Demo(figure)
        demo.kernels.set_active(2)
        yield "demo", figure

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
