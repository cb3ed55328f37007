"""A picture of a classifier that can change as fast as a mouse moves: only what has changed is drawn again."""

import textwrap
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import DrawEvent
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from .._util.arrays import Array
from ..kernels.features import Linear
from ..solution import Solution
from . import style
from .scene import SLACK_DECIMALS, beyond, has_boundary, level_lines, scores_on_mesh

EDGE = 3.0  # the field runs from −EDGE to EDGE on both axes
CLASSES = {-1: "blue, y = −1", 1: "orange, y = +1"}
MESH_STEPS = 80  # on each axis, for a curved boundary: a cell is about six pixels wide
RING_AREAS = (110, 520)  # points², around the rows with the least and the greatest multiplier
FACTS = ("margin 1/‖w‖", "total slack", "support vectors", "largest |α|", "primal bound", "dual bound", "proved gap")
LINE_LETTERS = 44  # across the panel of facts
LINE_HEIGHT = 0.075  # as a share of that panel, which leaves room for a message of six lines
TALLEST_BAR = 1.1  # the room above the largest multiplier, as a multiple of it


class Blitter:
    """Keeps an image of all that stands still in a figure, and draws the `moving` artists over it."""

    def __init__(self, figure: Figure, moving: Callable[[], list[Artist]]) -> None:
        self._figure = figure
        self._moving = moving
        self._background: object = None
        figure.canvas.mpl_connect("draw_event", self._drawn)

    def show(self) -> None:
        """Bring the screen up to date."""
        canvas = self._figure.canvas
        for artist in self._moving():
            artist.set_animated(canvas.supports_blit)  # which leaves it out of a full drawing
        if self._background is None:
            canvas.draw_idle()
            return
        canvas.restore_region(self._background)  # type: ignore[attr-defined]  # a canvas that blits has it
        for artist in self._moving():
            self._figure.draw_artist(artist)
        canvas.blit(self._figure.bbox)

    def _drawn(self, event: DrawEvent) -> None:
        """After a full drawing, as when the window is resized."""
        canvas = self._figure.canvas
        missing: list[Artist] = []
        if canvas.is_saving():  # a saved picture has the moving artists already, except for whole axes
            missing = [artist for artist in self._moving() if isinstance(artist, Axes) and artist.get_animated()]
        elif canvas.supports_blit:
            self._background = canvas.copy_from_bbox(self._figure.bbox)  # type: ignore[attr-defined]
            missing = self._moving()
        for artist in missing:
            artist.draw(event.renderer)


class LivePicture:
    """The points and the classifier in the `field`, a bar for each multiplier, and the `FACTS` with a message below.

    Letters take longer to draw than all the rest, so only numbers change, and no axis has ticks that move.
    """

    def __init__(self, field: Axes, bars: Axes, facts: Axes) -> None:
        self.field = style.axes(field)
        field.set(xlim=(-EDGE, EDGE), ylim=(-EDGE, EDGE), aspect="equal")
        field.spines[:].set(visible=True, color=style.GREY)
        self._regions = PathCollection([], facecolors=style.SHADES, edgecolors="none", zorder=0)
        self.lines = {level: LineCollection([], **look) for level, look in style.LEVELS.items()}
        for collection in (self._regions, *self.lines.values()):
            field.add_collection(collection, autolim=False)
        self.rings = field.scatter([], [], facecolors="none", edgecolors=style.INK, linewidths=1, zorder=4)
        self._markers = [
            field.plot([], [], marker, color=colour, markeredgecolor="white", markersize=9, clip_on=False, zorder=3)[0]
            for marker, colour in zip(style.MARKERS, style.COLOURS, strict=True)
        ]

        style.axes(bars).set(xlim=(0, 1), ylim=(0, TALLEST_BAR), xticks=[], yticks=[])
        bars.set_xlabel("each point's multiplier |α|, sorted in its class", fontsize=style.SMALL_PRINT, color=style.INK)
        self.bars = LineCollection([])
        bars.add_collection(self.bars, autolim=False)

        facts.set_axis_off()
        self.values = {}
        for line, name in enumerate(FACTS):
            facts.text(0, 1 - LINE_HEIGHT * (line + 0.5), name, color=style.GREY)
            self.values[name] = facts.text(0.55, 1 - LINE_HEIGHT * (line + 0.5), "", color=style.INK)
        self.message = facts.text(0, 1 - LINE_HEIGHT * (len(FACTS) + 0.3), "", va="top", color=style.INK)
        self._X = np.zeros((0, 2))
        self._y = np.zeros(0)

    def artists(self) -> list[Artist]:
        """All that changes, from the back to the front."""
        shapes = [self._regions, *self.lines.values(), *self._markers, self.rings, self.bars]
        return [*shapes, *self.values.values(), self.message]

    def show_points(self, X: Array, y: Array) -> None:
        """Move the markers, and wipe the last answer."""
        self._X = X
        self._y = y
        for marker, sign in zip(self._markers, CLASSES, strict=True):
            marker.set_data(*X[y == sign].T)
        self._regions.set_paths([])
        for lines in self.lines.values():
            lines.set_segments([])
        for text in (*self.values.values(), self.message):
            text.set_text("")
        self.show_weights(np.zeros(len(y)))

    def show_answer(self, solution: Solution) -> None:
        """The boundary and margins, the multipliers, and what the certificate proves."""
        if has_boundary(solution):
            self._show_levels(solution)
        else:
            self.say("w = 0, so there is no boundary.")
        self.show_weights(solution.alpha)
        proof = solution.certificate
        values = [
            f"{solution.margin:.4g}",
            f"{round(solution.total_slack, SLACK_DECIMALS):.4g}",
            f"{len(solution.support)} of {len(self._y)}",
            f"{np.abs(solution.alpha).max():.4g}",
            f"{proof.primal:.6g}",
            f"{proof.dual:.6g}",
            f"{proof.gap:.1e}",
        ]
        for name, value in zip(FACTS, values, strict=True):
            self.values[name].set_text(value)

    def say(self, message: str) -> None:
        """Put a message below the facts."""
        self.message.set_text(textwrap.fill(message, LINE_LETTERS))

    def show_weights(self, weights: Array) -> None:
        """A ring and a bar for each point, which grow with its share of the largest weight."""
        shares = np.abs(weights) / (np.abs(weights).max(initial=0) or 1)
        self.rings.set_offsets(self._X[shares > 0])
        self.rings.set_sizes(np.interp(shares[shares > 0], (0, 1), RING_AREAS))
        order = np.lexsort((-shares, self._y))
        places = (np.arange(len(order)) + 0.5) / max(len(order), 1)
        drawn = shares[order] > 0
        tops = zip(places[drawn], shares[order][drawn], strict=True)
        self.bars.set_segments([[(x, 0), (x, share)] for x, share in tops])
        self.bars.set_color([style.COLOURS[int(sign > 0)] for sign in self._y[order][drawn]])
        self.bars.set_linewidth(150 / max(len(order), 14))  # points: the bars fill about two thirds of the panel

    def _show_levels(self, solution: Solution) -> None:
        steps = 2 if isinstance(solution.kernel, Linear) else MESH_STEPS
        grid, f = scores_on_mesh(solution, np.array([[-EDGE, EDGE]] * 2), steps)
        contours = contour_generator(grid[..., 0], grid[..., 1], f, fill_type="OuterCode")
        bands = [contours.filled(low, high) for low, high in pairwise([-beyond(f), *style.LEVELS, beyond(f)])]
        self._regions.set_paths([Path.make_compound_path(*map(Path, *band)) for band in bands])
        for level, lines in self.lines.items():
            lines.set_segments(level_lines(grid, f, level))
