"""A sample of the cases here. experiments/verifier_trials.py runs them all, over 20 seeds."""

from functools import cache

import numpy as np
import pytest
from sklearn.svm import SVR, NuSVC, OneClassSVM

import svmforms as sf
from svmforms.verification.adapters import adapt
from svmforms.verification.calling import Caller
from svmforms.verification.cases import cases
from svmforms.verification.conditions import judge_primal
from svmforms.verification.families import Family
from svmforms.verification.options import VerifierOptions
from svmforms.verification.suiting import _cases_for, cases_for

from .formulations import FAULTY, SOUND, ElasticNet, right


@cache
def sample(formulation, kernels):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("svmforms.verification.suiting.cases", lambda *level: cases(*level)[:14] + cases(*level)[21:22])
        patch.setattr("svmforms.verification.suiting._cases_for", _cases_for.__wrapped__)
        return cases_for(Family.of(formulation), 0, False, kernels, False)


def faults(formulation, solver, kind, step=1, gap=None):
    call = Caller(adapt(solver, formulation, kind), VerifierOptions(kind, gap=gap))
    return (call(case).fault for case in sample(formulation, kind == "dual")[::step])


def named(key):
    return f"{key[0].__name__}: {key[1]}"


@pytest.mark.parametrize("key", SOUND, ids=named)
def test_no_false_alarm(key):
    assert set(faults(key[0], *SOUND[key], step=3)) == {None}


@pytest.mark.parametrize("key", FAULTY, ids=named)
def test_a_planted_fault_is_caught_in_the_answer(key):
    assert any(fault and fault.condition != "raises" for fault in faults(key[0], *FAULTY[key]))


@pytest.mark.parametrize(("estimator", "name"), [(NuSVC(), "Nu"), (SVR, "EpsilonSVR"), (OneClassSVM(), "OneClass")])
def test_an_estimator_says_what_it_solves(estimator, name):
    assert adapt(estimator).family.name == name


def test_our_estimators_say_what_they_solve():
    assert adapt(sf.SVMClassifier(sf.Budget(1))).family.name == "Budget"
    assert adapt(sf.SVMRegressor()).family.name == "EpsilonSVR"
    assert set(faults(sf.SVDD, sf.SVMOutlierDetector(sf.SVDD()), "estimator", step=3)) == {None}


def test_a_report_names_the_formulation_and_its_code_repeats_the_call():
    def solver(K, y, epsilon, C):
        model = SVR(kernel="precomputed", C=C, epsilon=epsilon).fit(K, y)
        return np.bincount(model.support_, model.dual_coef_[0], len(y)), -model.intercept_

    report = sf.verify(solver, formulation="epsilon-svr")
    (failure,) = report.failures
    assert "for EpsilonSVR" in str(report)
    assert (failure.message, len(failure.case.y)) == ("b has the wrong sign", 2)
    names = {"solver": solver}
    exec(failure.code, names)
    assert names["b"] == failure.answer[1]


def test_a_setting_that_the_solver_does_not_take_keeps_its_value():
    family = adapt(lambda X, y, C, tol=1e-3: None, ElasticNet(sparsity=2)).family
    assert (family.arguments, family.settings(C=5)) == (("C",), {"C": 5, "sparsity": 2})


@pytest.mark.parametrize("formulation", [sf.Penalised, sf.HardMargin, sf.Nu, sf.EpsilonSVR])
def test_a_huge_answer_is_not_excused_as_rounding(formulation):
    for case in sample(formulation, False)[:3]:
        assert judge_primal(case, case.solution.w * 1e20, case.solution.b * 1e20, 3e-3)
        assert judge_primal(case, 0 * case.solution.w, 1e20, 3e-3).condition not in ("b", "sign of b")


def test_one_class_needs_no_y():
    assert set(faults(sf.OneClass, lambda K, nu: right(sf.OneClass, K, K[0], nu), "dual", step=3)) == {None}


def test_the_gap_forgives_what_the_conditions_do_not():
    def rough(share):
        return lambda K, y, C, epsilon: right(sf.EpsilonSVR, K, y, C * share, epsilon)

    assert any(faults(sf.EpsilonSVR, rough(0.95), "dual"))
    assert not any(faults(sf.EpsilonSVR, rough(0.95), "dual", gap=0.01))
    assert any(faults(sf.EpsilonSVR, rough(0.5), "dual", gap=0.01))


def test_our_nu_svr_keeps_to_its_allowance_where_w_is_0():
    found = sf.solve(sf.NuSVR(C=1, nu=0.3), [[0, 0], [0, 1], [0, 0], [-1, 0]], [-1, -1, 1, 1], solver="smo")
    assert np.abs(found.alpha).sum() == pytest.approx(1.2)
