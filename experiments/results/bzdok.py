"""Bzdok, Krzywinski and Altman (2018): their three figures, on made-up points, since theirs are not published."""

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import svmforms as sf
from svmforms.visual import style

from . import drawing

UNIT = 0.01  # 1/width + CΣξ depends on the unit of length. In this one, their three values of C give three margins.


def sample():
    """Two separable classes, and the same with two points added inside the margin."""
    y = np.repeat([-1, 1], 15)
    X = np.random.default_rng(5).normal(scale=0.85, size=(30, 2)) + np.outer(y, [1.5, 1.2])
    return UNIT * X, y, UNIT * np.vstack([X, [[-0.9, 0.6], [0.9, -0.7]]]), np.r_[y, 1, -1]


def run(quick):
    X, y, more, more_y = sample()
    figure, axes = drawing.panels(3, 3, (3.0, 2.75), dpi=90)
    widest = sf.solve(sf.HardMargin(), X, y)
    drawing.points(axes[0], widest, "1a. Lines that separate")
    for w, b in drawing.separating_lines(X, y, 4):
        drawing.line(axes[0], w, b)
    drawing.classifier(axes[1], widest, "1b. The widest margin")
    drawing.classifier(axes[2], widest, "1c. Two new points violate it")
    style.rings(
        axes[2], more[-2:], 90.0, "added", facecolors=style.tint(style.PALETTE[4], 0.5), edgecolors="none", zorder=2
    )
    style.samples(axes[2], more[-2:], more_y[-2:], widest.classes)

    lines = []
    for ax, letter, C in zip(axes[3:6], "abc", (1000, 50, 5), strict=True):
        soft = sf.solve(sf.InverseMargin(C), more, more_y)
        drawing.classifier(ax, soft, f"2{letter}. 1/width + CΣξ, C = {C:,}")
        lines.append((C, 2 * soft.margin, soft.total_slack, len(soft.support), soft.errors))

    for ax, letter, k in zip(axes[6:8], "ab", (3, 7), strict=True):
        drawing.points(ax, soft, f"3{letter}. The {k} nearest neighbours")
        mesh = np.meshgrid(np.linspace(*ax.get_xlim(), 300), np.linspace(*ax.get_ylim(), 300))
        votes = KNeighborsClassifier(k).fit(more, more_y).predict(np.reshape(mesh, (2, -1)).T).reshape(300, 300)
        ax.contourf(*mesh, votes, [-2, 0, 2], colors=[style.tint(colour, 0.14) for colour in style.COLOURS], zorder=0)
        ax.contour(*mesh, votes, [0], colors=style.INK, linewidths=1.2)
    drawing.classifier(axes[8], sf.solve(sf.InverseMargin(50), more, more_y), "3c. The linear SVM, C = 50")
    for ax in axes:
        ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    drawing.key(figure, axes[2], axes[5])
    yield "Width against C", pd.DataFrame(lines, columns=["C", "Width", "Σξ", "Support vectors", "Errors"]).round(4)
    yield "bzdok", figure
