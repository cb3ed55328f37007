"""Performance profiles of a benchmark."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ..errors import InputError
from . import labels, style
from .curves import SHORT_SPAN

if TYPE_CHECKING:
    from ..verification.benchmarking.result import Benchmark

OVERRUN = 2  # the axis goes this factor past the largest ratio, to show where each curve ends


def profile(benchmark: "Benchmark", ax: Axes | None = None, *, gap: float | None = None) -> Axes:
    """Dolan–Moré profiles: the share of problems on which each solver reached a gap within τ times the least time.

    A curve starts at the share on which that solver was the fastest, and ends at the share on which it reached the gap.

    Parameters
    ----------
    benchmark : Benchmark
        From `benchmark`.
    ax : Axes, optional
        By default, a new figure's.
    gap : float, optional
        One of those that were timed. By default, the benchmark's `tol`.

    Returns
    -------
    Axes
    """
    from ..verification.benchmarking.result import Benchmark

    if not isinstance(benchmark, Benchmark):
        raise InputError(f"this plot takes what `benchmark` returns, not a {type(benchmark).__name__}")
    ratios = benchmark.ratios(gap)
    if ratios.empty:
        raise InputError("no solver took any of the problems, so there is nothing to draw")
    values = ratios.to_numpy()
    end = OVERRUN * values[np.isfinite(values)].max(initial=1)
    ax = style.axes(ax)
    for place, (name, own) in enumerate(zip(labels.literal(ratios.columns), values.T, strict=True)):
        steps = np.unique([1, *own[np.isfinite(own)], end])
        shares = np.searchsorted(np.sort(own), steps, side="right") / len(own)
        ax.step(steps, shares, where="post", label=name, **style.series(place))
    ax.set(xscale="log", xlim=(1, end), ylim=(-0.02, 1.02))
    ax.set(xlabel="time, as a multiple of the fastest solver's", ylabel="share of the problems")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if end < SHORT_SPAN else (1,)))
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    ax.grid(color=style.FAINT, linewidth=0.5)
    problems = f"{len(ratios):,} problem{'s' * (len(ratios) > 1)}"
    style.title(ax, f"Reaching a gap of {benchmark.tol if gap is None else gap:g} on {problems}")
    style.legend(ax, below=True)
    return ax
