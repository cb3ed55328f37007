"""What the pictures share, beyond `svmforms.plots`."""

import matplotlib.pyplot as plt
import numpy as np

import svmforms as sf
from svmforms.visual import style
from svmforms.visual.scene import Scene


def panels(rows, columns, size=(3.3, 3.2), dpi=90):
    figure, axes = plt.subplots(
        rows, columns, figsize=(size[0] * columns, size[1] * rows), dpi=dpi, layout="constrained"
    )
    return figure, [style.axes(ax) for ax in np.ravel(axes)]


def classifier(ax, solution, title):
    ax = sf.plots.boundary(solution, ax, legend=False)
    style.title(ax, title)
    return ax


def points(ax, solution, title):
    """A solution's rows without its boundary, framed as `classifier` frames them."""
    Scene.of(solution.data).draw(ax)
    style.title(ax, title)


def line(ax, w, b, **look):
    """The line w·x + b = 0."""
    foot = -b * np.asarray(w) / np.dot(w, w)
    ax.axline(foot, foot + np.array([-w[1], w[0]]), **{"color": style.GREY, "linewidth": 1} | look)


def separating_lines(X, y, count):
    """(w, b) of lines that all separate the classes, spread evenly over the directions that can."""
    X, positive = np.asarray(X), y == np.unique(y)[1]
    towards = np.arctan2(*(X[positive].mean(axis=0) - X[~positive].mean(axis=0))[::-1])
    angles = towards + np.linspace(-np.pi, np.pi, 3600)
    normals = np.c_[np.cos(angles), np.sin(angles)]
    low, high = (X[~positive] @ normals.T).max(axis=0), (X[positive] @ normals.T).min(axis=0)
    able = np.flatnonzero(low < high)
    return [
        (normals[k], -(low[k] + high[k]) / 2) for k in np.quantile(able, np.linspace(0.05, 0.95, count)).astype(int)
    ]


def key(figure, *axes):
    """One legend below the figure, for everything in these axes."""
    keys = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)
