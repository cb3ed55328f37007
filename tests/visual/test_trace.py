import base64

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image

import svmforms as sf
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
    assert_allclose([text.xy[0] for text in still(trace, 1)[0].texts], scores[list(trace.steps[0][:2])], atol=1e-12)


def test_a_long_trace_is_thinned():
    frames = sf.Animation(sf.smo_trace(*blobs(40), C=100, steps=150)).frames
    assert (len(frames), frames[:3], frames[-1]) == (40, [1, 2, 3], 150)
    assert (np.diff(frames) > 0).all()


def test_refusals(tmp_path):
    with pytest.raises(sf.InputError, match="smo_trace"):
        sf.Animation(SEVEN)
    with pytest.raises(sf.InputError, match=r"\.gif"):
        sf.Animation(sf.smo_trace(*SEVEN)).save(tmp_path / "smo.mp4")
    assert not list(tmp_path.iterdir())
