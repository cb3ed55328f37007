import csv
import io
import math
import os
import shutil
import sys
import time

import matplotlib.pyplot as plt
import numba
import numpy as np
import pytest
from sklearn.svm import SVC, SVR, OneClassSVM

import svmforms as sf
from svmforms.cli import main
from svmforms.verification.benchmarking import timing
from svmforms.verification.benchmarking.judging import gap_of_answer
from svmforms.verification.benchmarking.result import Benchmark, Record
from svmforms.verification.benchmarking.timing import Attempt, Run
from tests.support import SEVEN, blobs

Problem = sf.problems.Problem
ONE = [(sf.Penalised(1), *SEVEN)]
OVERLAP = [[0], [1], [2]], [0, 1, 0]


def statuses(solvers, problems, **options):
    details = sf.benchmark(solvers, problems, repeats=1, **options).details()
    return {name: rows.status.tolist() for name, rows in details.groupby("solver")}


def exact(K, y, C):
    return sf.textbook_smo(K, y, C, tol=1e-10)


def zeros(K, y, C):
    return np.zeros(len(y)), 0.0


class Idle(sf.Solver):
    def solve(self, task):
        return sf.Candidate(np.zeros(len(task.samples)))


def test_claims_are_judged_and_a_solver_has_no_polish_unless_asked():
    solvers = {
        "smo": "smo",
        "exact": exact,
        "zeros": zeros,
        "nan": lambda K, y, C: (y * np.nan, 0),
        "huge": lambda problem: ([1e300, 1e300], 0),
        "idle": Idle(),
        "loose": SVC(tol=1.5),
        "tight": SVC(tol=1e-9),
        "cut short": SVC(max_iter=1),
    }
    assert statuses(solvers, ONE) == {
        **{name: ["solved"] for name in ("smo", "exact", "tight")},
        **{name: ["false claim"] for name in ("zeros", "nan", "huge", "loose")},
        **{name: ["gave up"] for name in ("idle", "cut short")},
    }
    assert statuses({"idle": Idle()}, ONE, finish=True) == {"idle": ["solved"]}


def test_a_hang_a_crash_or_an_error_costs_only_its_own_problem():
    def frail(K, y, C):
        if C == 2:
            time.sleep(60)
        if C == 3:
            os.abort()
        return exact(K, y, C + 0 / (C - 4))

    result = sf.benchmark([frail], [(sf.Penalised(C), *SEVEN) for C in (1, 2, 3, 4, 5)], timeout=0.3, repeats=1)
    assert result.details().status.tolist() == ["solved", "timeout", "error", "error", "solved"]
    assert "ZeroDivisionError" in result.details().detail[3]
    assert "ended by a signal" in repr(result)


def test_each_solver_is_given_only_the_problems_that_it_was_written_for():
    formulations = [sf.Penalised(1), sf.KernelDual(1), sf.Budget(1), sf.HardMargin(), sf.SquaredHinge(1)]
    found = statuses([exact, SVC(tol=1e-9)], [(one, *SEVEN) for one in formulations])
    assert list(found.values()) == [["solved"] * 2 + ["unsupported"] * 3] * 2
    assert statuses([exact], [(sf.Budget(1), *SEVEN)]) == {"exact": ["unsupported"]}


def test_kernels_regression_and_any_labels():
    X, y = blobs(20)
    kernel = sf.RBF(0.5)
    solvers = {"exact": exact, "svc": SVC(tol=1e-9)}
    problem = Problem(sf.Penalised(2), X, np.where(y > 0, "no", "yes"), kernel)
    assert statuses(solvers, [problem], tol=1e-5) == {"exact": ["solved"], "svc": ["solved"]}
    assert statuses({"w": lambda X, y, C: (X[0], 0)}, [problem], kind="primal") == {"w": ["unsupported"]}
    problems = [(sf.EpsilonSVR(2, 0.2), X, X[:, 0] ** 2, one) for one in (None, kernel)]
    assert statuses({"svr": SVR(tol=1e-9)}, problems, tol=1e-5) == {"svr": ["solved"] * 2}


def test_an_answer_may_be_in_any_scale_that_verify_allows():
    X, y = blobs(20)
    nu = sf.solve(sf.Nu(0.55), X, y)
    ball = sf.solve(sf.SVDD(0.2), X)
    problems = [(sf.OneClass(0.3), X + 5), (sf.OneClass(0.3), X, None, sf.RBF(1))]
    assert statuses({"libsvm": OneClassSVM(tol=1e-9)}, problems, tol=1e-5) == {"libsvm": ["solved"] * 2}
    for problem, vector, b in [
        (Problem(sf.Nu(0.55), X, y), nu.alpha / nu.alpha.max(), nu.b / nu.alpha.max()),
        (Problem(sf.SVDD(0.2), X), ball.alpha, ball.radius**2),
    ]:
        assert gap_of_answer(problem, (vector, b), True, 1e-6) <= 1e-6
        assert gap_of_answer(problem, (vector, b + 1), True, 1e-6) > 1e-3


def test_infeasibility_is_a_claim_too():
    def denies(problem):
        raise sf.Infeasible("no")

    problems = [(sf.HardMargin(), *OVERLAP), (sf.HardMargin(), *SEVEN)]
    assert statuses({"smo": "smo", "denies": denies, "answers": lambda problem: (problem.X[0] * 0, 1)}, problems) == {
        "smo": ["solved", "solved"],
        "denies": ["solved", "false claim"],
        "answers": ["false claim", "false claim"],
    }


def test_an_open_tolerance_is_tightened_until_each_gap_is_met():
    best = sf.solve(*ONE[0])

    def optimist(problem, tol):
        return best.w * (1 + 3 * tol), best.b

    result = sf.benchmark([optimist], ONE, repeats=1)
    (record,) = result.records["optimist"]
    assert [run.tol for run in record.runs[:3]] == [1e-2, 1e-4, 1e-6]
    assert record.runs[-2].gap > 1e-6 >= record.runs[-1].gap
    assert result.details().status.tolist() == ["false claim"]
    assert result.table()["seconds to 1e-6"][0] == record.runs[-1].seconds


def test_start_up_imports_and_compiling_are_not_timed(monkeypatch):
    def scripted(seconds, first=lambda: None):
        def attempt(tol):
            first()
            return Attempt(seconds.pop(0), True, lambda: 0.0)

        return attempt

    assert timing.quickest(scripted([9, 2]), 1e-6, 3, is_first=True).seconds == 2
    imports = scripted([9, 2], lambda: monkeypatch.setitem(sys.modules, "just_imported", math))
    assert timing.quickest(imports, 1e-6, 1, is_first=False).seconds == 2
    assert timing.quickest(scripted([9, 2], numba.njit(lambda: 1)), 1e-6, 1, is_first=False).seconds == 2
    assert timing.quickest(scripted([9, 2]), 1e-6, 3, is_first=False).seconds == 9


@pytest.mark.skipif(not shutil.which("svm-train"), reason="LIBSVM's svm-train is not installed")
def test_a_command_is_given_each_tolerance():
    command = "svm-train -t 4 -c {C} -e {tol} {libsvm} {output}"
    problems = [(sf.Penalised(3), *blobs(30), sf.RBF(1)), (sf.Budget(1), *SEVEN)]
    result = sf.benchmark([command], problems, tol=1e-4, kind="dual", repeats=1)
    first, second = result.records[command]
    assert first.runs[0].gap > 1e-4 >= first.runs[-1].gap
    assert second.stop == "unsupported"


def known(names=("a", "b")):
    """Times of 1, 4 and never against 2, 1 and 3, and a problem that neither takes."""
    solved = [Record((Run(1e-6, seconds, 0.0, True),)) for seconds in (1.0, 4.0, 2.0, 1.0, 3.0)]
    refused = Record((), "unsupported", "no")
    records = [*solved[:2], Record((), "timeout"), refused], [*solved[2:], refused]
    return Benchmark((Problem(*ONE[0]),) * 4, dict(zip(names, records, strict=True)), 1e-6, (1e-6,))


def test_the_table_and_the_profile_of_known_times():
    table = known().table().set_index("solver")
    assert table.loc["a"].tolist() == [3, 2, 0, 0, 1, 0, 2, 4]
    assert table.loc["b"].tolist() == [3, 3, 0, 0, 0, 0, 3, 2]
    assert known().ratios().to_numpy().tolist() == [[1, 2], [4, 1], [math.inf, 1]]
    a, b = sf.plots.profile(known()).lines
    plt.close()
    assert a.get_xydata().tolist() == [[1, 1 / 3], [4, 2 / 3], [8, 2 / 3]]
    assert b.get_xydata().tolist() == [[1, 2 / 3], [2, 1], [8, 1]]


def test_names_stay_text():
    result = known(["=1+1", r"[ν] \input{x} 5% a_b & $"])
    stream = io.StringIO()
    result.to_csv(stream)
    assert list(csv.reader(io.StringIO(stream.getvalue())))[1][0] == "'=1+1"
    assert r"{[$\nu$] \textbackslash{}input\{x\} 5\% a\_b \& \$} & 3 & 3 & 0" in result.to_latex()
    assert "<b>" not in known(["<b>", "c"])._repr_html_()


def test_the_sets():
    hard = sf.problems.hard()
    assert (len(hard), sum(not problem.feasible for problem in hard)) == (160, 14)
    assert [len(sf.problems.degenerate(strict=strict)) for strict in (False, True)] == [131, 238]
    sf.problems.degenerate()[0].X[:] = 7
    assert sf.problems.degenerate()[0].X.tolist() == [[0], [2]]


@pytest.mark.parametrize(
    ("solvers", "problems", "options", "cause"),
    [
        ("smo", ONE, {}, "must be a list"),
        (["smoo"], ONE, {}, "unknown solver"),
        ([3], ONE, {}, "a solver is"),
        (["absent.py"], ONE, {}, "no file named"),
        (["./absent {input} {output}"], ONE, {}, "no program"),
        (["smo"], [], {}, "one or more"),
        (["smo"], ONE[0], {}, "but one is a Penalised"),
        (["smo"], [(sf.Penalised(), [[0], [1], [2]], [0, 1, 2])], {}, "problem 1: .*3 classes"),
        (["smo"], ONE, {"timeout": 0}, "timeout must"),
        (["smo"], ONE, {"gaps": [2]}, "below 1"),
    ],
)
def test_refusals(solvers, problems, options, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.benchmark(solvers, problems, **options)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def solve(K, y, C):\n    return 0 * y, 0\n")
    (tmp_path / "broken.py").write_text("import absent_library\n")
    (tmp_path / "data.csv").write_text("x,label\n0.5,a\n1.5,b\n1.7,a\n3.1,b\n")
    data = ["--problems", "data.csv", "--C", "1", "10"]
    assert main(["benchmark", "smo", "mine.py", *data, "--csv", "t.csv", "--latex", "t.tex"]) == 0
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [(row["solver"], row["solved"], row["false claims"]) for row in rows] == [
        ("smo", "2", "0"),
        ("mine.py", "0", "2"),
    ]
    assert "{mine.py} & 2 & 0 & 2" in (tmp_path / "t.tex").read_text()
    assert main(["benchmark", "broken.py", *data]) == 1
    assert "absent_library" in capsys.readouterr().out
    assert main(["benchmark", "mine.py", *data, "--csv", "mine.py"]) == 2
    assert main(["benchmark", "smo", "--C", "1"]) == 2
