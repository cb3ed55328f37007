import numpy as np
import osqp
import pytest

import svmforms as sf

X = [[1, 1], [2, 3], [3, 2], [4, 4], [5, 3], [2, 2]]
Y = [-1, -1, -1, 1, 1, 1]


@pytest.mark.parametrize("formulation", [sf.Budget(3), sf.KernelDual(1), sf.LeastSquares(1), sf.L1(1)], ids=repr)
def test_the_arrays_are_those_that_osqp_gets(formulation, monkeypatch):
    calls = []
    setup = osqp.OSQP.setup
    monkeypatch.setattr(osqp.OSQP, "setup", lambda self, *args, **kw: calls.append(args) or setup(self, *args, **kw))
    form = sf.osqp_form(sf.program(formulation, X, Y))
    sf.program(formulation, X, Y).solve("OSQP")
    for ours, given in zip((form.P, form.q, form.A, form.l, form.u), calls[0], strict=True):
        assert np.array_equal(*(one.toarray() if one.ndim == 2 else one for one in (ours, given)))
    assert len(form.x) == len(form.q)
    assert form.to_latex().isascii()


def test_the_names_and_the_constant_give_the_solution():
    class Shifted(sf.LossFormulation):
        def loss(self, margins):
            return np.maximum(0, 1 - margins) + 0.25

    form = sf.osqp_form(sf.program(Shifted(), X, Y))
    solver = osqp.OSQP()
    solver.setup(form.P, form.q, form.A, form.l, form.u, verbose=False, eps_abs=1e-9, eps_rel=1e-9)
    result = solver.solve(raise_error=True)
    solution = sf.solve(Shifted(), X, Y)
    x = dict(zip(form.x, result.x, strict=True))
    assert [x["w₁"], x["w₂"], x["b"]] == pytest.approx([*solution.w, solution.b])
    assert result.info.obj_val + form.r == pytest.approx(solution.objective)
    assert "qᵀx + 3/2" in str(form)


def test_it_prints_fractions_and_only_the_shape_of_a_large_matrix():
    assert "q = (0, 0, 1/3, 1/3" in str(sf.osqp_form(sf.program(sf.Penalised(1 / 3), X, Y)))
    assert "A has the shape (120, 63)" in str(sf.osqp_form(sf.program(sf.Penalised(), X * 10, Y * 10)))


def test_what_is_no_quadratic_program_is_refused():
    with pytest.raises(sf.Unsupported, match="quadratic"):
        sf.osqp_form(sf.program(sf.MaxMargin(3), X, Y))
    with pytest.raises(sf.InputError, match="program"):
        sf.osqp_form(sf.Penalised())
