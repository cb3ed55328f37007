from dataclasses import dataclass

import cvxpy as cp
import highspy
import numpy as np
import pytest
from scipy import io, sparse

import svmforms as sf

RANDOM = np.random.default_rng(0)
LABELS = np.arange(24) % 2
X = RANDOM.normal(size=(24, 3)) + 1.5 * LABELS[:, None] + 1
WEIGHTS = RANDOM.integers(0, 3, 24)
Y = {"classification": LABELS, "regression": X[:, 0] ** 2, "one-class": None}


@dataclass
class Awkward(sf.Formulation):
    """It maximises, has a constant, and names two variables alike, with a space."""

    def problem(self, model):
        slack = cp.Variable(len(model.y), name="my slack", nonneg=True)
        spare = cp.Variable(2, name="my slack")
        objective = 7 - cp.sum_squares(model.w) - cp.norm1(model.w) - model.weights @ slack - cp.sum(spare)
        return cp.Problem(cp.Maximize(objective), [model.margins >= 1 - slack, spare >= 1, 2 * spare >= 3, spare <= 9])


CASES = [
    (sf.HardMargin(), sf.RBF(1)),
    (sf.Budget(8), None),
    (sf.Penalised(2), None),
    (sf.Penalised(2, intercept=False), sf.RBF()),
    (sf.KernelDual(2), None),
    (sf.KernelDual(2), sf.RBF()),
    (sf.Nu(0.6), None),
    (sf.NearestPoints(0.15), sf.RBF()),
    (sf.SquaredHinge(), None),
    (sf.LeastSquares(), None),
    (sf.PenalisedBias(), None),
    (sf.L1(), None),
    (sf.EpsilonSVR(), None),
    (sf.NuSVR(), sf.RBF()),
    (sf.OneClass(0.3), sf.RBF()),
    (sf.SVDD(0.2), None),
    (Awkward(), None),
]


def solved_by_highs(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(path))
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue(), dict(zip(highs.getLp().col_names_, highs.getSolution().col_value, strict=True))


@pytest.mark.parametrize(("formulation", "kernel"), CASES, ids=repr)
def test_highs_finds_our_objective(formulation, kernel, tmp_path):
    given = {"kernel": kernel, "sample_weight": WEIGHTS}
    y = Y[formulation.learns]
    sf.export(formulation, X, y, tmp_path / "p.mps", **given)
    ours = sf.solve(formulation, X, y, tol=1e-8, **given).objective
    assert solved_by_highs(tmp_path / "p.mps")[0] == pytest.approx(ours, rel=1e-7)


def test_the_columns_are_named_for_the_users_own_weights(tmp_path):
    sf.export(sf.SquaredHinge(), X, LABELS, tmp_path / "P.MPS")
    values = solved_by_highs((tmp_path / "P.MPS").rename(tmp_path / "p.mps"))[1]
    ours = sf.solve(sf.SquaredHinge(), X, LABELS)
    assert [values[name] for name in ("w_0", "w_1", "w_2", "b")] == pytest.approx([*ours.w, ours.b], abs=1e-5)


def loaded(path):
    if path.suffix == ".mat":
        return io.loadmat(path, squeeze_me=True)
    with np.load(path) as file:
        parts = {name: tuple(file[f"{name}_{part}"] for part in ("data", "indices", "indptr")) for name in "PA"}
        return dict(file) | {name: sparse.csc_array(parts[name], file[f"{name}_shape"]) for name in "PA"}


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("formulation", [sf.KernelDual(), sf.L1(), Awkward()], ids=repr)
def test_the_arrays_state_our_problem(formulation, suffix, tmp_path):
    sf.export(formulation, X, LABELS, tmp_path / f"p{suffix}")
    qp = loaded(tmp_path / f"p{suffix}")
    x = cp.Variable(len(qp["names"]))
    below = np.isfinite(qp["l"])
    objective = cp.quad_form(x, cp.psd_wrap(qp["P"].toarray())) / 2 + qp["q"] @ x + qp["r"]
    limits = [qp["A"] @ x <= qp["u"], (qp["A"] @ x)[below] >= qp["l"][below]]
    value = cp.Problem(cp.Minimize(objective), limits[: 1 + below.any()]).solve("CLARABEL")
    assert qp["sign"] * value == pytest.approx(sf.solve(formulation, X, LABELS).objective, rel=1e-6)


@pytest.mark.parametrize(
    ("formulation", "scale", "name", "cause"),
    [
        (sf.MaxMargin(1), 1, "p.mps", "cone program"),
        (sf.Penalised(), 1, "p.lp", "must end in"),
        (sf.Penalised(), 1e-13, "p.mps", "drops entries"),
        (sf.Penalised(1e20), 1, "p.mps", "infinite in MPS"),
        (sf.Penalised(), np.nan, "p.npz", "X"),
    ],
)
def test_a_refusal_leaves_the_old_file(formulation, scale, name, cause, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(sf.InputError, match=cause):
        sf.export(formulation, X * scale, LABELS, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
