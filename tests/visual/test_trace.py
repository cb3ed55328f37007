import base64

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image

import svmforms as sf
from svmforms.teaching.methods import METHODS
from tests.support import SEVEN, blobs, line


def still(trace, step):
    return sf.Animation(trace).draw(step, Figure().subplots(1, 3))


def test_the_gif_is_saved_and_shown(tmp_path):
    animation = sf.Animation(sf.smo_trace(*SEVEN, steps=2))
    animation.save(tmp_path / "smo.gif")
    with Image.open(tmp_path / "smo.gif") as film:
        assert (film.format, film.n_frames) == ("GIF", 2)
    assert base64.b64encode((tmp_path / "smo.gif").read_bytes()).decode() in animation._repr_html_()


def test_a_still_shows_the_pair_the_clipping_and_the_bounds():
    trace = sf.smo_trace(*SEVEN)
    classifier, box, bounds = still(trace, 6)
    assert {text.get_text(): tuple(text.xy) for text in classifier.texts} == {"2": (4, 4), "0": (3, 4)}
    marks = {mark.get_label(): mark.get_xydata()[0] for mark in box.lines}
    assert_allclose(marks["before"], trace.steps[4].alpha[[2, 0]])
    assert_allclose(marks["after"], trace.steps[5].alpha[[2, 0]])
    assert marks["unclipped"][1] < 0
    assert box.get_title().endswith("at α[0] = 0")
    assert_allclose([curve.get_ydata() for curve in bounds.lines], trace.table()[["primal", "dual"]][:6].T)


@pytest.mark.parametrize("data", [line([1, 1], "+-"), blobs(9, p=3), blobs(9, p=5)])
def test_other_data_are_drawn_by_score(data):
    trace = sf.smo_trace(*data, steps=1)
    scores = trace.at(1).decision_function(data[0])
    assert_allclose(
        [text.xy[0] for text in still(trace, 1)[0].texts], scores[trace.table().loc[1, ["i", "j"]].tolist()], atol=1e-12
    )


@pytest.mark.parametrize("method", [name for name in METHODS if name != "smo"])
def test_the_other_methods_show_every_multiplier(method):
    trace = sf.trace(sf.Penalised(C=1), *SEVEN, method=method, steps=3)
    _, multipliers, bounds = still(trace, 3)
    assert_allclose([bar[1, 1] for bar in multipliers.collections[0].get_segments()], trace.at(3).alpha, atol=1e-5)
    assert_allclose(multipliers.lines[0].get_ydata(), trace.at(2).alpha, atol=1e-5)
    assert_allclose([curve.get_ydata() for curve in bounds.lines], trace.table()[["primal", "dual"]].T)


def test_gilberts_algorithm_is_drawn_on_the_hulls():
    """It starts from (3, 4) and (2, 1), and goes 3/5 of the way to (2, 2) and (4, 3)."""
    classifier, _, _ = still(sf.trace(sf.HardMargin(), *SEVEN, method="frank-wolfe", steps=1), 1)
    assert len(classifier.patches) == 2
    assert_allclose([text.xy for text in classifier.texts], [(3.2, 2.2), (2.4, 2.8)])


def test_a_hard_margin_has_no_primal_bound_until_it_separates():
    _, box, bounds = still(sf.trace(sf.HardMargin(), *SEVEN, steps=1), 1)
    assert bounds.get_title() == "The classes are not yet separated\nthe optimum is at least 0.2"
    assert box.patches[0].get_width() > box.get_xlim()[1]


def test_the_gaps_are_drawn_against_the_iterations():
    traces = [sf.trace(sf.HardMargin(), *SEVEN, method=method, steps=20) for method in ("smo", "admm")]
    gaps = traces[0].table().gap
    assert gaps[1] == np.inf
    assert not gaps.is_monotonic_decreasing
    for best, expected in [(True, gaps.cummin()), (False, gaps)]:
        ax = sf.plots.gap_against_iterations(traces, Figure().subplots(), best=best)
        assert [curve.get_label() for curve in ax.lines] == ["smo", "admm"]
        assert_allclose(ax.lines[0].get_xydata(), np.c_[gaps.index, expected][expected < np.inf])
    for given, names in [(traces[0], ["smo"]), ({"a": traces[0]}, ["a"]), (traces[:1] * 2, ["smo (1)", "smo (2)"])]:
        assert [curve.get_label() for curve in sf.plots.gap_against_iterations(given).lines] == names


def test_a_long_trace_is_thinned():
    frames = sf.Animation(sf.smo_trace(*blobs(40), C=100, steps=150)).frames
    assert (len(frames), frames[:3], frames[-1]) == (40, [1, 2, 3], 150)
    assert (np.diff(frames) > 0).all()


def test_refusals(tmp_path):
    with pytest.raises(sf.InputError, match="what `trace` returns"):
        sf.plots.gap_against_iterations([])
    with pytest.raises(sf.InputError, match="smo_trace"):
        sf.Animation(SEVEN)
    with pytest.raises(sf.InputError, match=r"\.gif"):
        sf.Animation(sf.smo_trace(*SEVEN)).save(tmp_path / "smo.mp4")
    assert not list(tmp_path.iterdir())
