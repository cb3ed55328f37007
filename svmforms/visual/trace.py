"""Traces as pictures: an animation of one method's steps, and the gaps of several against their iterations."""

import base64
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from PIL import Image

from .._util.arrays import Array
from .._util.caching import cached_property
from ..data.output import atomic
from ..errors import InputError
from ..solution import Solution
from ..teaching.trace import Trace
from . import labels, style
from .classifier import boundary, scores
from .convex import outline
from .curves import gap_curves
from .scene import Scene, dimensions

MOST_FRAMES = 40  # each is a figure to draw, so more would keep a notebook waiting
# Times are in milliseconds.
FILM_TIME = 15_000  # shared among the frames, within the next two limits
SHORTEST_FRAME = 400  # long enough to see which pair moved
LONGEST_FRAME = 1500
LAST_FRAME = 3000  # a rest on the answer before the film repeats
PANEL = (3.5, 3.6)  # inches
PAIR = style.PALETTE[3]
MANY_STEPS = 60  # beyond these, a linear axis would crowd the early steps, where the bounds move most


def gap_against_iterations(
    traces: Trace | Iterable[Trace] | Mapping[str, Trace], ax: Axes | None = None, *, best: bool = True
) -> Axes:
    """The certified relative gap (primal − dual)/primal after each step of each trace, on log scales.

    Parameters
    ----------
    traces : Trace, or an iterable or mapping of them
        A mapping's keys are the names. A step has no point if its gap is infinite, as for a hard margin until the
        classes are separated.
    ax : Axes, optional
        By default, a new figure's.
    best : bool
        Whether to draw the least gap so far. Each step's own gap can swing by factors of a thousand.

    Returns
    -------
    Axes
    """
    given = traces.values() if isinstance(traces, Mapping) else traces if isinstance(traces, Iterable) else [traces]
    listed = list(given)
    if not listed or not all(isinstance(one, Trace) for one in listed):
        raise InputError("this plot takes what `trace` returns, or a list or mapping of those")
    names = list(traces) if isinstance(traces, Mapping) else [one.method for one in listed]
    if len(set(names)) < len(names):
        names = [f"{name} ({place})" for place, name in enumerate(names, 1)]
    gaps = [one.table()["gap"].cummin() if best else one.table()["gap"] for one in listed]
    ax = gap_curves(ax, labels.literal(names), [(gap.index.to_numpy(), gap.to_numpy()) for gap in gaps], "iterations")
    ax.set_ylabel("least certified gap so far" if best else "certified gap")
    return ax


class Animation:
    """A trace as an animation, which plays in a notebook. A long one shows its early steps and ever fewer later ones.

    Parameters
    ----------
    trace : Trace
        From `trace`.

    Attributes
    ----------
    frames : list of int
        The steps that the film shows, counting from 1.
    """

    def __init__(self, trace: Trace) -> None:
        if not isinstance(trace, Trace):
            raise InputError(f"an animation takes what `trace` or `smo_trace` returns, not a {type(trace).__name__}")
        self.trace = trace
        self._table = trace.table()
        last = len(trace)
        early = np.arange(1, min(last, MOST_FRAMES) + 1)
        self.frames = np.maximum(early, np.geomspace(1, last, len(early)).round().astype(int)).tolist()

    def draw(self, step: int, axes: style.Panels | None = None) -> list[Axes]:
        """One step as a still: the classifier, the multipliers, and the primal and dual bounds so far.

        Parameters
        ----------
        step : int
            Counting from 1.
        axes : sequence of three Axes, optional
            By default, a new figure's.

        Returns
        -------
        list of Axes
        """
        self.trace.at(step)  # refuses a step that the trace does not have, before any figure is made
        panels = [style.axes(ax) for ax in style.panels(3, axes, PANEL)]
        multipliers = self._box if self.trace.method == "smo" else self._multipliers
        for draw, ax in zip((self._classifier, multipliers, self._bounds), panels, strict=True):
            draw(ax, step)
        return panels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the animation as a GIF.

        Parameters
        ----------
        path : str or path
            It must end in .gif.
        """
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"an animation is saved as a GIF, so the name must end in .gif, unlike {path}")
        with atomic(path) as temporary:
            temporary.write_bytes(self._gif)

    def __repr__(self) -> str:
        shown = f"{len(self.frames)} of the {len(self.trace):,} steps of {self.trace.method}"
        return f"An animation of {shown}: save it as a GIF to see it"

    def _repr_html_(self) -> str:
        film = base64.b64encode(self._gif).decode()
        return f'<img alt="The steps of {self.trace.method}" src="data:image/gif;base64,{film}">'

    @cached_property
    def _gif(self) -> bytes:
        images = [self._image(step) for step in self.frames]
        sample = Image.fromarray(np.vstack([np.asarray(images[k]) for k in (0, len(images) // 2, -1)]))
        palette = sample.quantize(64, Image.Quantize.MAXCOVERAGE, kmeans=1)  # one for all, so frames hold only changes
        first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
        pause = max(SHORTEST_FRAME, min(LONGEST_FRAME, FILM_TIME // len(images)))
        film = io.BytesIO()
        first.save(film, "GIF", save_all=True, append_images=rest, duration=[pause] * len(rest) + [LAST_FRAME], loop=0)
        return film.getvalue()

    def _image(self, step: int) -> Image.Image:
        figure = Figure((3 * PANEL[0], PANEL[1]))
        fixed = {"left": 0.06, "right": 0.98, "bottom": 0.14, "top": 0.85, "wspace": 0.28}  # or the axes would jitter
        self.draw(step, figure.subplots(1, 3, gridspec_kw=fixed))
        drawn = io.BytesIO()
        figure.savefig(drawn, format="png", dpi=80, facecolor="white")
        return Image.open(drawn).convert("RGB")

    def _classifier(self, ax: Axes, step: int) -> None:
        solution = self.trace.at(step)
        scene = Scene.of(solution.data)
        in_plane = dimensions(solution.data) == 2
        (boundary if in_plane else scores)(solution, ax, legend=False)
        caption = self.trace.method
        if self.trace.method == "smo":
            rows = self._pair(step)
            places = scene.points if in_plane else np.c_[scene.scores(solution), scene.heights()]
            _mark_pair(ax, rows, places[scene.marker[rows]])
            caption = f"rows {rows[0]} and {rows[1]} move"
        elif self.trace.method == "frank-wolfe" and in_plane and scene.linear:
            _mark_hulls(ax, solution, scene)
            caption += ": w is along p − q"
        style.title(ax, f"Step {step:,} of {len(self.trace):,}\n{caption}")

    def _pair(self, step: int) -> list[int]:
        return [int(self._table.at[step, name]) for name in ("i", "j")]

    @cached_property
    def _extent(self) -> float:
        """The range of α to show, the same in every frame. A box far larger than any α is cut off."""
        return min(self.trace.C, 2 * max(float(iterate.alpha.max()) for iterate in self.trace.steps))

    def _box(self, ax: Axes, step: int) -> None:
        """(αᵢ, αⱼ) can move only along one diagonal line, and only as far as the edge of the box."""
        move = self._table.loc[step]
        pair = self._pair(step)
        side = self._extent
        C = min(self.trace.C, 2 * side)  # out of sight, if it is larger
        direction = self.trace.at(step).data.signs[pair] * [1, -1]
        end = self.trace.steps[step - 1].alpha[pair]
        start = end - move["clipped"] * direction
        ax.add_patch(Rectangle((0, 0), C, C, facecolor=style.tint(style.GREY, 0.08), edgecolor=style.GREY))
        ax.plot(*(end + np.outer([-2 * side, 2 * side], direction)).T, color=style.GREY, linewidth=0.8, linestyle=":")
        ax.plot(*np.c_[start, end], color=PAIR, linewidth=3, solid_capstyle="butt")
        ax.plot(*start, "o", color=PAIR, markerfacecolor="white", label="before")
        ax.plot(*end, "o", color=PAIR, markeredgecolor=style.INK, label="after")
        ax.plot(*(start + min(move["unclipped"], 3 * side) * direction), "x", color=style.INK, label="unclipped")
        ends = (-0.6 * side, 1.6 * side)
        ax.set(xlim=ends, ylim=ends, aspect="equal", xlabel=f"α[{pair[0]}]", ylabel=f"α[{pair[1]}]")
        style.legend(ax, loc="upper center", ncols=3, columnspacing=0.4, handletextpad=0, handlelength=1.4, borderpad=0)
        outcome = f"clipped to {move['clipped']:.3g} at {move['stopped by']}" if move["stopped by"] else "not clipped"
        style.title(ax, f"The best move is {move['unclipped']:.3g}\n{outcome}")

    def _multipliers(self, ax: Axes, step: int) -> None:
        """A bar for each row's α, and a dash where it stood a step before."""
        iterate = self.trace.steps[step - 1]
        rows = np.arange(len(iterate.alpha))
        width = min(10.0, 110 / len(rows))  # points: the bars fill about half of the panel
        colours = [style.COLOURS[side] for side in self.trace.at(step).data.y]
        ax.vlines(rows, 0, iterate.alpha, colours, linewidth=width)
        if step > 1:
            before = self.trace.steps[step - 2].alpha
            ax.plot(rows, before, "_", color=style.INK, markersize=1.4 * width, label="a step before")
        if self._extent == self.trace.C:
            ax.axhline(self.trace.C, label="C", **style.MARGIN)
        ax.set(xlim=(-0.7, len(rows) - 0.3), ylim=(0, 1.2 * self._extent), xlabel="row", ylabel="α")
        ax.locator_params(axis="x", integer=True)
        if ax.lines:
            style.legend(ax, loc="upper center", ncols=2, borderpad=0)
        style.title(ax, "\n".join(f"{name}: {value:.4g}" for name, value in iterate.notes.items()))

    def _bounds(self, ax: Axes, step: int) -> None:
        table = self._table
        now = table.loc[step]
        for index, name in enumerate(("primal", "dual")):
            ax.plot(table[name].loc[:step], marker="o", markersize=4, markevery=[-1], label=name, **style.series(index))
        proved = table["primal"][np.isfinite(table["primal"])]
        top = min(proved.max(), 3 * proved.min()) if len(proved) else 2 * table["dual"].abs().max()
        ax.set(ylim=(0, 1.1 * top), xlabel="step")  # a wild early bound would flatten the rest, and is cut off
        if len(table) > MANY_STEPS:
            ax.set(xscale="log", xlim=(0.9, 1.2 * len(table)))
        else:
            ax.set(xlim=(0, 1.03 * len(table) + 0.2))
            ax.locator_params(axis="x", integer=True, nbins=7)
        style.legend(ax, loc="lower right", ncols=2, borderpad=0, columnspacing=1)
        if np.isfinite(now["primal"]):
            style.title(ax, f"The optimum lies between\n{now['dual']:.4g} and {now['primal']:.4g}")
        else:
            style.title(ax, f"The classes are not yet separated\nthe optimum is at least {now['dual']:.4g}")


def _mark_pair(ax: Axes, rows: list[int], places: Array) -> None:
    style.rings(ax, places, 110.0, facecolors=style.tint(PAIR, 0.55), edgecolors="none", zorder=2.5)
    for row, place in zip(rows, places, strict=True):
        ax.annotate(str(row), place, (9, 6), textcoords="offset points", fontsize=style.SMALL_PRINT, zorder=5)


def _mark_hulls(ax: Axes, solution: Solution, scene: Scene) -> None:
    """Each class's convex hull, and the point of it that α weighs."""
    alpha = scene.total(solution.alpha)
    means = []
    for name, sign, colour in zip("qp", (-1, 1), style.COLOURS, strict=True):
        own = scene.signs == sign
        corners = outline(scene.points[own], np.ones(own.sum()))
        ax.add_patch(Polygon(corners, edgecolor=colour, facecolor=(colour, 0.18)))
        means.append(np.average(scene.points[own], axis=0, weights=alpha[own]))
        ax.annotate(name, tuple(means[-1]), (-11, 7 * sign - 3), textcoords="offset points", weight="bold", zorder=6)
    ax.plot(*np.transpose(means), "D-", color=style.INK, markeredgecolor="white", markersize=6, zorder=5)
