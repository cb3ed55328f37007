import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color

import svmforms as sf
from svmforms.visual.classifier import CANDIDATE

X = np.array([[0, 0], [1, 2], [3, 3], [4, 2]])
Y = [-1, -1, 1, 1]


@pytest.mark.parametrize(("w", "b"), [([2, 1], -6), ([2], -4)])
def test_a_candidate_is_drawn_at_its_own_three_levels(w, b):
    solution = sf.solve(sf.HardMargin(), X[:, : len(w)], Y)
    ax = sf.plots.boundary(solution, line=(w, b))
    lines = [one for one in ax.findobj(LineCollection) if same_color(one.get_color(), [CANDIDATE])]
    for level, line in zip((-1, 0, 1), lines, strict=True):
        assert np.concatenate(line.get_segments())[:, : len(w)] @ w + b == pytest.approx([level, level])
    assert ax.get_xlim() == sf.plots.boundary(solution).get_xlim()
    assert "candidate" in ax.get_legend_handles_labels()[1]


def test_the_key_says_when_the_line_misses_the_picture():
    ax = sf.plots.boundary(sf.solve(sf.HardMargin(), X, Y), line=([1, 0], 50))
    assert "candidate (out of view)" in ax.get_legend_handles_labels()[1]


@pytest.mark.parametrize(
    ("rows", "line", "words"),
    [
        (X, ([0, 0], 1), "no line"),
        (X, ([1], 1), "2 entries"),
        (X, [1, 2, 3], "pair"),
        (np.c_[X, X], (1, 1), "one or two"),
    ],
)
def test_a_line_that_cannot_be_drawn_is_refused(rows, line, words):
    with pytest.raises(sf.InputError, match=words):
        sf.plots.boundary(sf.solve(sf.HardMargin(), rows, Y), line=line)
