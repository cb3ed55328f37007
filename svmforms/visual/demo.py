"""The controls of `svmforms demo`: points to add and drag, a formulation, a kernel, and a slider for each."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import Event, MouseButton, MouseEvent
from matplotlib.figure import Figure
from matplotlib.widgets import Button, RadioButtons, Slider

from .._util.arrays import Array
from ..errors import Infeasible, NotCertified, SVMError
from ..formulations import catalogue
from ..formulations.base import Formulation
from ..formulations.classification.hard_margin import HardMargin
from ..formulations.classification.l1 import L1
from ..kernels.base import Kernel
from ..kernels.features import Linear
from ..kernels.numeric import RBF, Polynomial
from ..solution import Solution
from ..solving import solve
from . import style
from .live import CLASSES, EDGE, Blitter, LivePicture

SIZE = (11.0, 6.4)  # inches, which fits a projector of 1280 × 720
MOST_POINTS = 100  # beyond these the bars of α merge, and a redraw no longer keeps up with the mouse
GRAB = 0.18  # how near to a point a click takes hold of it, in the field's units: about the ring around it
PATIENCE = 0.5  # seconds for one solve, so that the window never hangs
GRID = 64  # places to a unit, about one to a pixel. A proof of infeasibility is in fractions, which these keep short
# Separable, so that every formulation has an answer at first.
START = {
    -1: [(-2.2, -0.4), (-1.6, -1.8), (-1.4, 0.7), (-0.9, -0.7), (-0.2, -2.1), (0.0, -0.5), (0.9, -1.6)],
    1: [(-0.6, 1.9), (0.2, 0.8), (0.9, 2.1), (1.3, 0.9), (1.5, -0.3), (2.1, 1.6), (2.4, 0.3)],
}


class Setting(NamedTuple):
    """A parameter's name on the screen, the values that its slider can take, and the first."""

    symbol: str
    values: Array
    first: float


def _decades(low: int, high: int) -> Array:
    """From one power of ten to another, in steps of about 12% that are rounded to two digits."""
    return np.array([float(f"{value:.2g}") for value in np.logspace(low, high, 20 * (high - low) + 1)])


SETTINGS = {
    "C": Setting("C", _decades(-2, 3), 1),
    "budget": Setting("budget", np.r_[0, _decades(-1, 2)], 1),
    "nu": Setting("ν", np.arange(1, 101) / 100, 0.3),
    "mu": Setting("μ", np.arange(1, 101) / 100, 0.5),
    "degree": Setting("degree", np.arange(1, 5), 2),
    "gamma": Setting("γ", _decades(-1, 1), 0.5),
}
FORMULATIONS = {kind.__name__: kind for kind in catalogue.ALL}
KERNELS: dict[str, tuple[Callable[..., Kernel], str | None]] = {  # each with the setting that its slider moves
    "Linear": (Linear, None),
    "Polynomial": (partial(Polynomial, gamma=0.25), "degree"),  # which keeps the powers of x·z near 1 in the field
    "RBF": (RBF, "gamma"),
}


class Dial:
    """One slider, which serves whichever of the `SETTINGS` is in use and remembers the others' values."""

    def __init__(self, ax: Axes) -> None:
        self.slider = Slider(ax, "", 0, 1, initcolor="none", color=style.GREY, track_color=style.FAINT)
        self.slider.drawon = False
        self.name: str | None = None
        self._places = {name: int(np.abs(one.values - one.first).argmin()) for name, one in SETTINGS.items()}
        self.slider.on_changed(self._moved)

    def serve(self, name: str | None) -> None:
        """Turn to this setting, or hide if there is none."""
        self.name = name
        self.slider.ax.set_visible(name is not None)
        self.slider.set_active(name is not None)
        if name is not None:
            self.slider.label.set_text(SETTINGS[name].symbol)
            share = self._places[name] / (len(SETTINGS[name].values) - 1)
            self.slider.eventson = False
            self.slider.set_val(share)
            self.slider.eventson = True
            self._moved(share)

    def keywords(self) -> dict[str, float]:
        """The setting, as a formulation or a kernel takes it."""
        return {} if self.name is None else {self.name: SETTINGS[self.name].values[self._places[self.name]].item()}

    def _moved(self, share: float) -> None:
        assert self.name is not None  # a hidden slider takes no events
        self._places[self.name] = round(share * (len(SETTINGS[self.name].values) - 1))
        self.slider.valtext.set_text(f"{self.keywords()[self.name]:g}")


class Demo:
    """Fills an empty figure. Every change solves the problem afresh. Keep a reference, or the controls stop working.

    Attributes
    ----------
    X, y : the points, and their labels of ±1.
    solution : the answer on the screen, or None if there is none.
    """

    def __init__(self, figure: Figure) -> None:
        self.X = on_grid(np.array(START[-1] + START[1]))
        self.y = np.repeat([-1, 1], [len(START[-1]), len(START[1])])
        self.solution: Solution | None = None
        self._held: int | None = None  # the point that is being dragged

        # Each place is (left, bottom, width, height), as shares of the figure.
        self.picture = LivePicture(
            field=figure.add_axes((0.19, 0.17, 0.46, 0.79)),
            bars=figure.add_axes((0.68, 0.17, 0.30, 0.25)),
            facts=figure.add_axes((0.68, 0.44, 0.30, 0.52)),
        )
        self.formulations = _choice(figure, (0.01, 0.45, 0.15, 0.47), "Formulation", list(FORMULATIONS), "Penalised")
        self.kernels = _choice(figure, (0.01, 0.28, 0.15, 0.12), "Kernel", list(KERNELS), "Linear")
        self.classes = _choice(figure, (0.01, 0.14, 0.15, 0.09), "A click adds", list(CLASSES.values()), CLASSES[1])
        self.clear = Button(figure.add_axes((0.02, 0.04, 0.11, 0.055)), "Clear", hovercolor="0.85", useblit=False)
        self.parameter = Dial(figure.add_axes((0.245, 0.07, 0.36, 0.04)))
        self.kernel_parameter = Dial(figure.add_axes((0.245, 0.02, 0.36, 0.04)))
        hint = "Click to add a point, and drag to move one.\nRight-click a point to remove it."
        figure.text(0.68, 0.04, hint, color=style.GREY, fontsize=style.SMALL_PRINT)
        for ax in figure.axes:
            ax.set_navigate(False)  # a drag is for the points, and never pans

        self._blitter = Blitter(figure, self._moving)
        self.clear.on_clicked(self._cleared)
        self.formulations.on_clicked(self._switched)
        self.kernels.on_clicked(self._switched)
        self.classes.on_clicked(lambda _: self._blitter.show())
        self.parameter.slider.on_changed(lambda _: self.update())
        self.kernel_parameter.slider.on_changed(lambda _: self.update())
        figure.canvas.mpl_connect("button_press_event", self._pressed)
        figure.canvas.mpl_connect("motion_notify_event", self._dragged)
        figure.canvas.mpl_connect("button_release_event", self._released)
        _warm_up(self.X, self.y)
        self._switched()

    @property
    def formulation(self) -> Formulation:
        return FORMULATIONS[self.formulations.value_selected](**self.parameter.keywords())

    @property
    def kernel(self) -> Kernel:
        return KERNELS[self.kernels.value_selected][0](**self.kernel_parameter.keywords())

    def update(self) -> None:
        """Solve, and show the answer or why there is none."""
        self.solution = None
        self.picture.show_points(self.X, self.y)
        if len(set(self.y)) < 2:
            self.picture.say("Add a point of each class.")
        else:
            try:
                formulation = self.formulation
                finish = not isinstance(formulation, L1)  # whose solver ends on a vertex, with nothing left to polish
                self.solution = solve(
                    formulation, self.X, self.y, kernel=self.kernel, finish=finish, time_limit=PATIENCE
                )
                self.picture.show_answer(self.solution)
            except NotCertified as error:
                if isinstance(error.solution, Solution):
                    self.solution = error.solution
                    self.picture.show_answer(self.solution)
                self.picture.say(f"Not proved optimal within {PATIENCE:g} s. A softer margin is easier to find.")
            except SVMError as error:
                self.picture.say(f"No answer: {error}.")
                if isinstance(error, Infeasible) and error.witness is not None:
                    self.picture.show_weights(error.witness.weights)  # the proof's, in place of the multipliers
        self._blitter.show()

    def _moving(self) -> list[Artist]:
        dots = [choice.ax.collections[0] for choice in (self.formulations, self.kernels, self.classes)]
        return [*self.picture.artists(), *dots, self.parameter.slider.ax, self.kernel_parameter.slider.ax]

    def _switched(self, _: str | None = None) -> None:
        fields = FORMULATIONS[self.formulations.value_selected].__dataclass_fields__
        self.parameter.serve(next((name for name in fields if name in SETTINGS), None))
        self.kernel_parameter.serve(KERNELS[self.kernels.value_selected][1])
        self.update()

    def _cleared(self, _: Event) -> None:
        self._keep(np.zeros(len(self.y), bool))

    def _keep(self, kept: Array) -> None:
        self.X = self.X[kept]
        self.y = self.y[kept]
        self._held = None
        self.update()

    def _pressed(self, event: MouseEvent) -> None:
        if event.inaxes is not self.picture.field:
            return
        place = self._place(event)
        distances = np.linalg.norm(self.X - place, axis=1)
        near = int(distances.argmin()) if distances.min(initial=math.inf) <= GRAB else None
        if event.button == MouseButton.RIGHT and near is not None:
            self._keep(np.arange(len(self.y)) != near)
        elif event.button != MouseButton.LEFT:
            return
        elif near is not None:
            self._held = near
        elif len(self.y) >= MOST_POINTS:
            self.picture.say(f"The demo takes {MOST_POINTS} points: right-click one to remove it.")
            self._blitter.show()
        else:
            self._held = len(self.y)
            self.X = np.vstack([self.X, place])
            self.y = np.append(self.y, 1 if self.classes.value_selected == CLASSES[1] else -1)
            self.update()

    def _dragged(self, event: MouseEvent) -> None:
        if self._held is not None:
            self.X = self.X.copy()  # the last solution keeps its own
            self.X[self._held] = self._place(event)
            self.update()

    def _released(self, _: MouseEvent) -> None:
        self._held = None

    def _place(self, event: MouseEvent) -> Array:
        """The mouse's place in the field, or the nearest to it."""
        return on_grid(self.picture.field.transData.inverted().transform((event.x, event.y)))


def on_grid(places: Array) -> Array:
    """The nearest places in the field at which points may stand."""
    return np.round(np.clip(places, -EDGE, EDGE) * GRID) / GRID


def _choice(
    figure: Figure, place: tuple[float, float, float, float], title: str, names: list[str], first: str
) -> RadioButtons:
    ax = figure.add_axes(place, frame_on=False)
    ax.set_title(title, loc="left", fontsize=10, fontweight="bold", color=style.INK, pad=0)
    buttons = RadioButtons(ax, names, names.index(first), activecolor=style.INK, useblit=False)
    buttons.drawon = False
    return buttons


def _warm_up(X: Array, y: Array) -> None:
    """Compile and import now what each kind of solve needs, so that no click has to wait for it."""
    for kind, _ in KERNELS.values():
        solve(HardMargin(), X, y, kernel=kind()).decision_function(X)
    solve(L1(), X, y)
    with suppress(Infeasible):
        solve(HardMargin(), [[0], [1], [2]], [1, -1, 1])
