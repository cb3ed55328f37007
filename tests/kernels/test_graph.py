import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import svmforms as sf
from svmforms.kernels import graph
from tests.kernels.definitions import GRAPH, HEAT, heat

PATH = sparse.diags_array([np.ones(199)] * 2, offsets=[-1, 1])


@pytest.mark.parametrize("beta", [1e-9, 1, 300])
@pytest.mark.parametrize("adjacency", [GRAPH, PATH.toarray(), np.zeros((3, 3)), np.ones((4, 4))])
def test_it_is_the_exponential_of_the_laplacian(adjacency, beta):
    kernel, nodes = sf.Diffusion(sparse.coo_array(adjacency), beta), np.arange(len(adjacency))
    assert_allclose(kernel(nodes), heat(adjacency, beta), atol=1e-12)


def test_labels_spread_along_a_path_of_named_nodes():
    kernel = sf.Diffusion(PATH, 50, tuple(f"n{i}" for i in range(200)))
    solution = sf.solve(sf.HardMargin(), ["n90", "n110"], ["left", "right"], kernel=kernel)
    assert solution.predict(["n80", "n99", "n101", "n120"]).tolist() == ["left", "left", "right", "right"]


def test_too_many_rows_to_hold(monkeypatch):
    nodes, kernel = np.arange(45) * 7 % 40, sf.Diffusion(GRAPH, 0.7)
    held = sf.solve(sf.KernelDual(), nodes, nodes % 2, kernel=kernel)
    monkeypatch.setattr(graph, "MOST_HELD", 10)
    gram, K = kernel.gram(kernel.check(nodes), np.arange(45)), HEAT[np.ix_(nodes, nodes)]
    assert isinstance(gram, graph.HeatGram)
    assert_allclose(gram.whole(), K, atol=1e-13)
    assert_allclose(gram.times(np.arange(45.0)), K @ np.arange(45), atol=1e-11)
    assert sf.solve(sf.KernelDual(), nodes, nodes % 2, kernel=kernel).objective == pytest.approx(held.objective)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: sf.Diffusion([[0, 1]]), "square"),
        (lambda: sf.Diffusion([[0, 1], [0, 0]]), "symmetric"),
        (lambda: sf.Diffusion(-GRAPH), "negative"),
        (lambda: sf.Diffusion(GRAPH, 1e9), "lower beta"),
        (lambda: sf.Diffusion(np.eye(2), nodes=("a", "a")), "different strings"),
        (lambda: sf.Diffusion(np.eye(2), nodes=("a", "b"))(["c"]), "no node 'c'"),
        (lambda: sf.Diffusion(GRAPH)([40]), "no node 40"),
        (lambda: sf.Diffusion(GRAPH)([-1]), "no node -1"),
        (lambda: sf.Diffusion(GRAPH)([0.5]), "no node 0.5"),
        (lambda: sf.Diffusion(GRAPH)([[0, 1]]), "one column"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(sf.InputError, match=message):
        attempt()
