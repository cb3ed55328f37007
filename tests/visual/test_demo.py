"""The demo, driven as a toolkit drives it: by mouse events at pixels."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import FigureCanvasBase, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.testing import assert_allclose, assert_array_equal

import svmforms as sf
from svmforms.cli import main
from svmforms.visual.demo import FORMULATIONS, KERNELS, SIZE, Demo

PIXEL = 0.03  # in the field's units, at this figure's resolution


@pytest.fixture(autouse=True)
def _no_hurry(monkeypatch):
    monkeypatch.setattr("svmforms.visual.demo.PATIENCE", np.inf)


@pytest.fixture
def demo():
    made = Demo(plt.figure(figsize=SIZE, dpi=50))
    made.picture.field.figure.canvas.draw()
    return made


def send(ax, name, place, button=1):
    canvas = ax.figure.canvas
    canvas.callbacks.process(name, MouseEvent(name, canvas, *ax.transData.transform(place), button=button))


def drag(ax, start, *through, button=1):
    send(ax, "button_press_event", start, button)
    for place in through:
        send(ax, "motion_notify_event", place, button)
    send(ax, "button_release_event", (start, *through)[-1], button)


def choose(buttons, name):
    (label,) = (label for label in buttons.labels if label.get_text() == name)
    drag(buttons.ax, buttons.ax.transData.inverted().transform(label.get_window_extent().get_points().mean(axis=0)))


def message(demo):
    return " ".join(demo.picture.message.get_text().split())


def assert_shows(demo, formulation, kernel=None):
    """The boundary, margins, multipliers and gap on the screen are those of this problem on the demo's points."""
    expected = sf.solve(formulation, demo.X, demo.y, kernel=kernel)
    picture = demo.picture
    for level, lines in picture.lines.items():
        assert_allclose(expected.decision_function(np.vstack(lines.get_segments())), level, atol=0.02)
    assert_array_equal(picture.rings.get_offsets(), demo.X[expected.support])
    size = np.abs(expected.alpha[expected.support])
    assert_allclose(sorted(bar[1, 1] for bar in picture.bars.get_segments()), np.sort(size / size.max()))
    shown = {name: text.get_text() for name, text in picture.values.items()}
    assert float(shown["primal bound"]) == pytest.approx(expected.objective, rel=1e-5)
    assert shown["proved gap"] == f"{expected.certificate.gap:.1e}"


def test_points_are_added_dragged_and_removed(demo):
    field = demo.picture.field
    start = demo.X.copy()
    drag(field, (-1, 1.2))
    choose(demo.classes, "blue, y = −1")
    drag(field, (2, -1))
    assert_allclose(np.c_[demo.X, demo.y][-2:], [[-1, 1.2, 1], [2, -1, -1]], atol=PIXEL)
    assert_shows(demo, sf.Penalised(C=1))

    drag(field, (2.05, -1), (2, -2), (4, -2.5))  # which is outside the field
    send(field, "motion_notify_event", (0, 0), None)
    assert_allclose(demo.X[-1], [3, -2.5], atol=PIXEL)
    assert_shows(demo, sf.Penalised(C=1))

    for place in [(-1, 1.2), (2.95, -2.5), (-2.5, 2.5)]:  # nothing is at the last
        drag(field, place, button=3)
    assert_array_equal(demo.X, start)


def test_every_formulation_and_kernel_can_be_chosen(demo):
    for name, kind in FORMULATIONS.items():
        choose(demo.formulations, name)
        assert type(demo.solution.formulation) is kind
    for name in ["Polynomial", "RBF"]:
        choose(demo.kernels, name)
        assert "takes Linear()" in message(demo)
    choose(demo.formulations, "HardMargin")
    for name, kernel in zip(KERNELS, [sf.Linear(), sf.Polynomial(2, gamma=0.25), sf.RBF(gamma=0.5)], strict=True):
        choose(demo.kernels, name)
        assert_shows(demo, sf.HardMargin(), kernel)


def test_the_sliders_move_their_parameters_and_remember_them(demo):
    slider = demo.parameter.slider
    drag(slider.ax, (0.4, 0.5), (0.6, 0.5))
    assert (slider.label.get_text(), slider.valtext.get_text()) == ("C", "10")
    assert_shows(demo, sf.Penalised(C=10))
    choose(demo.formulations, "Budget")
    assert_shows(demo, sf.Budget(1))
    choose(demo.formulations, "HardMargin")
    drag(slider.ax, (0.1, 0.5))  # which is hidden
    choose(demo.formulations, "KernelDual")
    choose(demo.kernels, "RBF")
    drag(demo.kernel_parameter.slider.ax, (0.5, 0.5))
    assert_shows(demo, sf.KernelDual(C=10), sf.RBF(gamma=1))


def test_a_problem_with_no_answer_says_why_and_recovers(demo):
    choose(demo.formulations, "HardMargin")
    drag(demo.picture.field, (-1.2, -1.2))
    assert "hulls share a point" in message(demo)
    assert not demo.picture.lines[0].get_segments()
    assert demo.X[-1].tolist() in demo.picture.rings.get_offsets().tolist()
    drag(demo.picture.field, (-1.2, -1.2), (2, 2.5))
    assert not message(demo)
    assert_shows(demo, sf.HardMargin())


def test_an_answer_that_ran_out_of_time_is_shown_with_its_gap(demo, monkeypatch):
    choose(demo.formulations, "Budget")
    monkeypatch.setattr("svmforms.visual.demo.PATIENCE", 1e-9)
    drag(demo.picture.field, (-0.5, 0.3))
    assert message(demo).startswith("Not proved optimal")
    assert not demo.solution.certificate
    assert demo.picture.values["proved gap"].get_text() == f"{demo.solution.certificate.gap:.1e}"


def test_clearing_and_the_most_points(demo, monkeypatch):
    monkeypatch.setattr("svmforms.visual.demo.MOST_POINTS", 2)
    drag(demo.clear.ax, (0.5, 0.5))
    drag(demo.picture.field, (1, 0))
    assert message(demo) == "Add a point of each class."
    choose(demo.classes, "blue, y = −1")
    drag(demo.picture.field, (-1, 0))
    assert_allclose(demo.solution.w, [1, 0], atol=PIXEL)
    drag(demo.picture.field, (2, 2))
    assert (len(demo.y), message(demo)[:23]) == (2, "The demo takes 2 points")


def test_a_change_needs_no_full_drawing_and_looks_like_one(demo):
    figure = demo.picture.field.figure
    first = np.array(figure.canvas.buffer_rgba())
    full_drawings = []
    figure.canvas.mpl_connect("draw_event", full_drawings.append)
    choose(demo.kernels, "RBF")
    drag(demo.parameter.slider.ax, (0.4, 0.5), (0.6, 0.5))
    drag(demo.picture.field, (0, -0.5), (1, 0))
    assert not full_drawings
    quick = np.array(figure.canvas.buffer_rgba(), int)
    saved = io.BytesIO()
    figure.savefig(saved, format="rgba")
    afresh = np.frombuffer(saved.getvalue(), np.uint8).reshape(quick.shape)
    assert (np.abs(quick - first) > 8).mean() > 0.05
    assert (np.abs(quick - afresh) > 8).mean() < 0.003  # the field's frame is under the shading in one of them


def test_a_canvas_that_cannot_blit_is_drawn_in_full(monkeypatch):
    monkeypatch.setattr(FigureCanvasAgg, "supports_blit", False)
    demo = Demo(plt.figure(figsize=SIZE, dpi=30))
    canvas = demo.picture.field.figure.canvas
    first = np.array(canvas.buffer_rgba())
    drag(demo.picture.field, (-2, -2.5))
    assert (np.array(canvas.buffer_rgba()) != first).mean() > 0.01


def test_the_command_shows_a_live_window_or_says_that_it_cannot(monkeypatch, capsys):
    assert main(["demo"]) == 2
    assert "needs a display" in capsys.readouterr().err

    def show(block):
        field = plt.gcf().axes[0]
        drag(field, (-2, 2))
        print(sum(len(markers.get_xdata()) for markers in field.lines), "points")

    monkeypatch.setattr(FigureCanvasBase, "required_interactive_framework", "headless")
    monkeypatch.setattr(plt, "show", show)
    assert main(["demo"]) == 0
    assert capsys.readouterr().out == "15 points\n"
