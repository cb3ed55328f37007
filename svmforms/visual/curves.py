"""How solvers and models perform."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from . import style

FLOOR = 1e-16  # a gap of 0 has no place on a log scale


def gap_against_time(runs: Mapping[str, tuple[Any, Any]], ax: Any = None) -> Any:
    """A line for each name's (seconds, gaps), on log scales. Gaps below 1e-16 are drawn there."""
    pairs = {name: [np.asarray(part, float) for part in run] for name, run in runs.items()}
    if not pairs or any(len(run) != 2 or run[0].ndim != 1 or run[0].shape != run[1].shape for run in pairs.values()):
        raise InputError("give a mapping from each name to (seconds, gaps), two lists of the same length")
    ax = style.axes(ax)
    for place, (name, (seconds, gaps)) in enumerate(pairs.items()):
        shown = (seconds > 0) & np.isfinite(gaps)
        ends = {"marker": "osD^v"[place % 5], "markersize": 5, "markevery": [-1] if shown.any() else None}
        ax.plot(seconds[shown], np.maximum(gaps[shown], FLOOR), label=style.plain(name), **style.series(place), **ends)
    ax.set(xscale="log", yscale="log", xlabel="seconds", ylabel="relative duality gap")
    ax.grid(color=style.FAINT, linewidth=0.5)
    style.legend(ax, below=True)
    return ax
