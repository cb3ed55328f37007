"""How solvers and models perform."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from .._util.arrays import Array, as_floats
from ..core.data import TrainingData
from ..errors import InputError
from . import labels, style

if TYPE_CHECKING:
    from ..learning.selection.result import Selection

LEAST_GAP = 1e-16  # float64's precision: a gap of 0 has no place on a log scale
SHORT_SPAN = 300  # a range of times narrower than this factor has too few powers of ten, and gets 2 and 5 as well
MOST_NUMBERED_CELLS = 120  # in a larger grid the numbers would overlap, and a colour bar stands in for them
CLASS_NAME_WIDTH = 12  # ems, within an axis's name
MEASURES = {"accuracy": "accuracy", "auroc": "auROC", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}
ERRORS = ("rmse", "mae")  # less is better, and they are in the targets' units, so of any size


def gap_against_time(runs: Mapping[str, tuple[ArrayLike, ArrayLike]], ax: Axes | None = None) -> Axes:
    """Each solver's relative duality gap against its time, on log scales.

    Parameters
    ----------
    runs : mapping
        From each name to `(seconds, gaps)`, as `race` returns. A gap below 1e-16 is drawn there.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes
    """
    named = runs.items() if isinstance(runs, Mapping) else ()
    pairs = {name: [np.asarray(part, float) for part in run] for name, run in named}
    if not pairs or any(len(run) != 2 or run[0].ndim != 1 or run[0].shape != run[1].shape for run in pairs.values()):
        raise InputError("give a mapping from each name to (seconds, gaps), two lists of the same length")
    return gap_curves(ax, labels.literal(pairs), pairs.values(), "seconds")


def gap_curves(ax: Axes | None, names: list[str], runs: Iterable[Sequence[Array]], unit: str) -> Axes:
    """A curve for each run, which is the work that it had done, in `unit`, and the gaps that it had then reached."""
    ax = style.axes(ax)
    for place, (name, (work, gaps)) in enumerate(zip(names, runs, strict=True)):
        shown = (work > 0) & np.isfinite(gaps)
        last: style.Look = {"marker": "osD^v"[place % 5], "markersize": 5, "markevery": [-1] if shown.any() else None}
        ax.plot(work[shown], np.maximum(gaps[shown], LEAST_GAP), label=name, **style.series(place), **last)
    ax.set(xscale="log", yscale="log", xlabel=unit, ylabel="relative duality gap")
    ax.grid(color=style.FAINT, linewidth=0.5)
    style.legend(ax, below=True)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < SHORT_SPAN * low else (1,)))
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())  # minor labels would overlap
    return ax


def roc(y: Collection[object], scores: ArrayLike | Mapping[str, ArrayLike], ax: Axes | None = None) -> Axes:
    """The true positive rate against the false positive rate as the threshold moves, and the area under that curve.

    Parameters
    ----------
    y : array of shape (n,)
        Labels of two classes. The one that sorts last is positive.
    scores : array of shape (n,), or a mapping from names to such arrays
        High for the positive class. A mapping gives a curve for each name.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes
    """
    from sklearn.metrics import auc, roc_curve

    curves = {}
    for name, values in (scores if isinstance(scores, Mapping) else {"": scores}).items():
        values = as_floats(values, "scores")
        if values.shape not in ((len(y),), (len(y), 1)):
            raise InputError(f"give one score for each of the {len(y)} labels, not an array of shape {values.shape}")
        data = TrainingData.check(values.reshape(-1, 1), cast(ArrayLike, y))
        data.require_two_classes()
        curves[name] = roc_curve(data.y, values)[:2]
    if not curves:
        raise InputError("there are no scores to draw")
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color=style.FAINT, linewidth=1)
    for place, (name, curve) in enumerate(zip(labels.literal(curves), curves.values(), strict=True)):
        label = (f"{name}: " if name else "") + f"area {auc(*curve):.3f}"
        ax.plot(*curve, label=label, **style.series(place))
    negative, positive = labels.literal(data.classes, CLASS_NAME_WIDTH)
    ax.set(xlabel=f"false positive rate (class {negative})", ylabel=f"true positive rate (class {positive})")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    style.legend(ax, loc="lower right")
    return ax


def selection_grid(selection: "Selection", ax: Axes | None = None) -> Axes:
    """Each candidate's cross-validated score. Brighter is better, the winner is framed, and × is a failure.

    Parameters
    ----------
    selection : Selection
        From `select`.
    ax : Axes, optional
        By default, a new figure's.

    Returns
    -------
    Axes
    """
    from ..learning.selection.result import Selection

    if not isinstance(selection, Selection):
        raise InputError(f"this plot takes what `select` returns, not a {type(selection).__name__}")
    table = selection.table
    values = table.mean_auroc.fillna(table.auroc) if selection.by == "auroc" else table[selection.by]
    is_error = selection.by in ERRORS
    x, across = table["formulation"].factorize()
    y, down = table["kernel"].factorize()
    grid = np.full((len(down), len(across)), np.nan)
    grid[y, x] = values.where(table.status == "optimal")

    size = (float(np.clip(3.5 + 0.6 * len(across), 5, 16)), float(np.clip(2 + 0.4 * len(down), 2.8, 14)))
    ax = style.axes(ax or style.panels(1, size=size)[0])
    image = ax.imshow(grid, cmap="cividis_r" if is_error else "cividis", aspect="auto")
    shades = np.asarray(image.norm(grid))
    brightness = 1 - shades if is_error else shades
    for (row, column), value in np.ndenumerate(grid):
        if np.isnan(value) or grid.size <= MOST_NUMBERED_CELLS:
            text = "×" if np.isnan(value) else format(value, ".4g" if is_error else ".3f")
            colour = "white" if brightness[row, column] < 0.5 else style.INK
            ax.text(column, row, text, fontsize=8.5, color=colour, ha="center", va="center")
    corner = (x[selection.best] - 0.5, y[selection.best] - 0.5)
    ax.add_patch(Rectangle(corner, 1, 1, fill=False, color=style.COLOURS[1], linewidth=3, clip_on=False, zorder=3))
    formulations = labels.literal(labels.as_typed(selection.candidates[at][0]) for at in _firsts(x))
    kernels = labels.literal(labels.as_typed(selection.candidates[at][1]) for at in _firsts(y))
    ax.set_xticks(range(len(across)), formulations, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(down)), kernels)
    measure = MEASURES[selection.by]
    if grid.size > MOST_NUMBERED_CELLS:
        ax.figure.colorbar(image, ax=ax, label=measure)
    style.title(ax, f"Cross-validated {measure}, with the winner framed")
    return ax


def _firsts(codes: Array) -> Array:
    """Where each code first occurs."""
    return np.unique(codes, return_index=True)[1]
