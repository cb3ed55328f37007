"""A classifier with its margins, its support vectors and their slack."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .._util.arrays import Array, as_floats
from ..analysis.table import Comparison, Row
from ..errors import InputError
from ..solution import RegressionSolution, Solution
from . import labels, style, targets
from .scene import (
    LINE_STEPS,
    PLANE_STEPS,
    SLACK_DECIMALS,
    Scene,
    beyond,
    dimensions,
    has_boundary,
    level_lines,
    line_layer,
    mesh,
    scores_on_mesh,
    unit_step,
)
from .space import draw_surfaces

BAND_NAME_WIDTH = 8  # ems: half the height of the smallest axes
TITLE_WIDTH = 24  # ems: the width of one panel among several
CANDIDATE = style.PALETTE[4]  # the colour of a line that is drawn over the solution

Line = tuple[ArrayLike, float]
Solutions = Comparison | Mapping[str, Solution] | Iterable[Solution] | Solution


def boundary(solution: Solution, ax: Axes | None = None, *, legend: bool = True, line: Line | None = None) -> Axes:
    """The boundary f(x) = 0, the margins f(x) = ±1, circled support vectors and their slack.

    For one class it is the boundary that encloses the inliers, and for a regression the `tube`.

    Parameters
    ----------
    solution : Solution
        Unless its rows are one, two or three numbers they are drawn as `scores`, since a slice or a projection would
        put some on the wrong side.
    ax : Axes, optional
        By default, a new figure's.
    legend : bool
        Whether to put a key below the axes.
    line : (w, b), optional
        Someone's candidate, to draw over a classifier on rows of one or two numbers: w·x + b = 0, and its margins.

    Returns
    -------
    Axes
        For rows of three numbers, 3-D axes that take the place of `ax`.
    """
    candidate = None if line is None else _checked_line(line, _checked(solution))
    if not _classifies(_checked(solution)):
        return _describe(targets.draw(ax, solution, in_space=True), solution, legend)
    count = dimensions(solution.data)
    if not count:
        return scores(solution, ax, legend=legend)
    ax = style.axes(ax, three_d=count == 3)
    scene = Scene.of(solution.data)
    if count == 1:
        _curve(ax, solution, scene)
        points = np.c_[scene.points, scene.signs]
        feet = np.c_[scene.points, scene.scores(solution)]
    else:
        (_plane if count == 2 else draw_surfaces)(ax, solution, scene)
        points = scene.points
        step = unit_step(solution)
        feet = None if step is None else points + np.outer(solution.slack[scene.rows] * scene.signs, step)
    scene.frame(ax)
    _rows(ax, solution, scene, points, feet)
    if candidate is not None:
        _candidate(ax, *candidate)
    return _describe(ax, solution, legend)


def scores(solution: Solution, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """Each row's score f(x) = w·φ(x) + b against the margins at ±1, in a band for each class.

    For one class the scores stand against 0, and for a regression against the targets.

    Parameters
    ----------
    solution : Solution
        For any data and kernel.
    ax : Axes, optional
        By default, a new figure's.
    legend : bool
        Whether to put a key below the axes.

    Returns
    -------
    Axes
    """
    if not _classifies(_checked(solution)):
        return _describe(targets.draw(ax, solution, in_space=False), solution, legend)
    ax = style.axes(ax)
    scene = Scene.of(solution.data)
    f = scene.scores(solution)
    low = min(f.min(), -1)
    high = max(f.max(), 1)
    edges = [low - (high - low) / 15, *style.LEVELS, high + (high - low) / 15]
    for left, right, shade in zip(edges, edges[1:], style.SHADES, strict=False):
        ax.axvspan(left, right, color=shade, linewidth=0, zorder=0)
    for level, look in style.LEVELS.items():
        ax.axvline(level, zorder=line_layer(solution), **look)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(-1, 1), xlabel="score f(x)")
    ax.set_yticks([-0.5, 0.5], labels.literal(solution.classes, BAND_NAME_WIDTH), rotation=90, va="center")
    heights = scene.heights()
    _rows(ax, solution, scene, np.c_[f, heights], np.c_[scene.signs, heights])
    return _describe(ax, solution, legend)


def tube(solution: Solution, ax: Axes | None = None, *, legend: bool = True) -> Axes:
    """A regression function f, the tube f ± ε, circled support vectors and their slack.

    Parameters
    ----------
    solution : Solution
        Of a regression. The targets stand against x if a row is one number, and otherwise against f(x).
    ax : Axes, optional
        By default, a new figure's.
    legend : bool
        Whether to put a key below the axes.

    Returns
    -------
    Axes
    """
    if not isinstance(_checked(solution), RegressionSolution):
        raise InputError(f"{solution.formulation!r} is no regression, so it has no tube: use `boundary`")
    return boundary(solution, ax, legend=legend)


def side_by_side(solutions: Solutions, axes: style.Panels | None = None) -> list[Axes]:
    """A `boundary` for each of several solutions.

    Parameters
    ----------
    solutions : Comparison, mapping or iterable of Solution
        A mapping's keys are the titles. A comparison gives each formulation's best answer.
    axes : sequence of Axes, optional
        One for each solution. By default, a new figure's, with one legend for all.

    Returns
    -------
    list of Axes
    """
    named = titled(solutions)
    if not named:
        raise InputError("there are no solutions to draw")
    panels = style.panels(len(named), axes, (3.5, 3.4))
    names = labels.literal((name for name, _ in named), TITLE_WIDTH)
    drawn = []
    for ax, name, (_, solution) in zip(panels, names, named, strict=True):
        if solution is None:
            ax.set_axis_off()
            ax.text(0.5, 0.5, "no solution", color=style.GREY, ha="center", transform=ax.transAxes)
        else:
            ax = boundary(solution, ax, legend=False)
        _title(ax, name, solution)
        drawn.append(ax)
    if axes is None:
        style.shared_legend(drawn)
    return drawn


def titled(solutions: Solutions) -> list[tuple[str, Solution | None]]:
    """A title for each solution. A comparison gives each formulation's best, or None where it has none."""
    if isinstance(solutions, Mapping):
        return [(str(name), _checked(solution)) for name, solution in solutions.items()]
    if isinstance(solutions, Solution):
        solutions = [solutions]
    if not isinstance(solutions, Comparison):
        return [(_name(_checked(solution)), solution) for solution in solutions]
    groups: dict[str, list[Row]] = {}
    for row in solutions.rows:
        groups.setdefault(f"{row.formulation}{row.parameter}", []).append(row)
    best = [min(rows, key=lambda row: (row.status != "optimal", row.solution is None)) for rows in groups.values()]
    return [(_name(row.solution) if row.solution else f"{row.formulation}: {row.status}", row.solution) for row in best]


def _checked(solution: object) -> Solution:
    if not isinstance(solution, Solution):
        raise InputError(f"this plot takes a Solution, as `solve` returns, not a {type(solution).__name__}")
    return solution


def _checked_line(line: Line, solution: Solution) -> tuple[Array, float]:
    count = dimensions(solution.data)
    if not _classifies(solution) or count not in (1, 2):
        raise InputError("a line can be drawn only over a classifier whose rows are one or two numbers")
    if not isinstance(line, tuple | list) or len(line) != 2:
        raise InputError("line must be the pair (w, b)")
    w = as_floats(line[0], "w").ravel()
    b = as_floats(line[1], "b").ravel()
    if len(w) != count or len(b) != 1:
        raise InputError(f"line must be the pair (w, b), with {count} entries in w and one in b")
    if not w.any():
        raise InputError("w is 0, so w·x + b = 0 is no line")
    return w, float(b[0])


def _candidate(ax: Axes, w: Array, b: float) -> None:
    """The levels of w·x + b, across the axes as they stand. The optimum shows through where the two coincide."""
    grid = mesh(np.array([ax.get_xlim(), ax.get_ylim()]), 2)
    f = grid[..., : len(w)] @ w + b
    for level, look in style.LEVELS.items():
        own: style.Look = look | {"color": CANDIDATE, "linewidth": 2.4 * look["linewidth"] if level == 0 else 1.4}
        ax.add_collection(LineCollection(level_lines(grid, f, level), zorder=1.5, **own), autolim=False)
        if level >= 0:
            name = "its margin" if level else "candidate"
            ax.plot([], [], label=name if level or f.min() < 0 < f.max() else f"{name} (out of view)", **own)


def _classifies(solution: Solution) -> bool:
    return solution.formulation.learns == "classification"


def _name(solution: Solution) -> str:
    name = labels.as_typed(solution.formulation)
    if solution.certificate.optimal:
        return name
    warning = ", not certified"
    return labels.shortened([name], TITLE_WIDTH - labels.width(warning))[0] + warning


def _facts(solution: Solution) -> str:
    if not _classifies(solution):
        return targets.facts(solution)
    if not has_boundary(solution):
        return "w = 0: no boundary"
    slack = round(solution.total_slack, SLACK_DECIMALS)
    return f"margin {solution.margin:.3g}, slack {slack:.4g}, {len(solution.support):,} SVs"


def _title(ax: Axes, name: str, solution: Solution | None) -> None:
    style.title(ax, name + "\n" + ("" if solution is None else _facts(solution)))


def _describe(ax: Axes, solution: Solution, legend: bool) -> Axes:
    if _classifies(solution) and has_boundary(solution):
        ax.plot([], [], label="boundary", **style.BOUNDARY)
        ax.plot([], [], label="margin", **style.MARGIN)
    (name,) = labels.literal([_name(solution)], TITLE_WIDTH)
    _title(ax, name, solution)
    if legend:
        style.legend(ax, below=True)
    return ax


def _rows(ax: Axes, solution: Solution, scene: Scene, points: Array, feet: Array | None) -> None:
    """Draw the rows. Slack is a line from a row to its foot on the margin, or a halo where there are no feet."""
    scene.draw(ax, points)
    scene.circle_support(ax, solution, points)
    slack = scene.with_slack(solution)
    if feet is None:
        halo: style.Look = {"facecolors": style.HALO, "edgecolors": "none", "zorder": 2.5}
        style.rings(ax, points[slack], scene.sizes[slack], "with slack", **halo)
    else:
        style.slack_lines(ax, points[slack], feet[slack])


def _curve(ax: Axes, solution: Solution, scene: Scene) -> None:
    """f against x. Each row stands at its label, ±1, so that its slack is its distance from the curve."""
    grid, f = scores_on_mesh(solution, scene.limits(), LINE_STEPS)
    x = grid[:, 0]
    at_rows = scene.scores(solution)
    top = max(2.0, 1.15 * np.abs(at_rows[at_rows * scene.signs < 1]).max(initial=0))  # all the slack is in view
    strip = np.stack(np.meshgrid(x, [-top, top], indexing="ij"), axis=-1)
    _regions(ax, strip, np.c_[f, f], solution)
    ax.plot(x, f, label="f(x)", **style.SCORE)
    ax.set(ylim=(-top, top), yticks=[-1, 0, 1], ylabel="label, and score f(x)")


def _plane(ax: Axes, solution: Solution, scene: Scene) -> None:
    grid, f = scores_on_mesh(solution, scene.limits(), 2 if scene.linear else PLANE_STEPS)
    _regions(ax, grid, f, solution)


def _regions(ax: Axes, grid: Array, f: Array, solution: Solution) -> None:
    """Shade the regions between the levels of f, and draw the lines that divide them."""
    if not has_boundary(solution):
        ax.set_facecolor(style.SHADES[2 if solution.b > 0 else 1])
        return
    ax.contourf(grid[..., 0], grid[..., 1], f, [-beyond(f), *style.LEVELS, beyond(f)], colors=style.SHADES, zorder=0)
    for level, look in style.LEVELS.items():
        ax.add_collection(
            LineCollection(level_lines(grid, f, level), zorder=line_layer(solution), **look), autolim=False
        )
