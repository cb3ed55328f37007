"""compare, convert, path and formulations, as a user runs them."""

import json

import numpy as np
import pytest

import svmforms as sf
from svmforms.cli import main
from svmforms.formulations.catalogue import EVERY
from tests.support import SEVEN, blobs


@pytest.fixture
def seven(tmp_path):
    lines = [f"{a},{b},{'red' if label > 0 else 'blue'}" for (a, b), label in zip(*SEVEN, strict=True)]
    (tmp_path / "seven.csv").write_text("\n".join(["x1,x2,colour", *lines]))
    return str(tmp_path / "seven.csv")


@pytest.fixture
def rows(capsys):
    def run(*argv, status=0):
        assert main([*argv, "--json"]) == status
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["rows"]

    return run


def test_with_no_file_all_four_are_feasible_and_the_margins_differ(rows):
    table = rows("compare")
    assert [(row["formulation"], row["solver"]) for row in table] == [
        (name, solver) for name in ("HardMargin", "Budget", "Penalised", "KernelDual") for solver in ("osqp", "smo")
    ]
    assert all(row["status"] == "optimal" and row["gap_before_finish"] <= 1e-6 for row in table)
    assert [row["classifier"] for row in table] == ["other"] * 2 + ["same"] * 6
    assert all(row["unaided"] for row in table)
    assert max(row["difference"] for row in table) < 1e-4  # no polish has made the two answers one


def test_the_first_table_fits_a_terminal_and_an_option_gives_the_rest(seven, capsys):
    assert main(["compare", seven, "--solvers", "smo"]) == 0
    short = capsys.readouterr().out.splitlines()
    assert (
        " ".join(short[0].split()) == "formulation parameter solver status objective margin SVs errors gap classifier"
    )
    assert max(map(len, short)) <= 100
    assert "--details" in short[-1]
    assert main(["compare", seven, "--solvers", "smo", "--details"]) == 0
    assert " ".join(capsys.readouterr().out.splitlines()[0].split()) == (
        "formulation parameter solver status unaided objective margin SVs slack errors raw gap gap seconds differ "
        "classifier"
    )


def test_json_has_every_field_with_or_without_details(rows, seven):
    command = ["compare", seven, "--formulation", "penalised", "--solvers", "smo"]
    assert list(rows(*command)[0]) == list(rows(*command, "--details")[0])
    assert {"unaided", "slack", "gap_before_finish", "seconds", "difference"} <= set(rows(*command)[0])


def test_a_budget_finds_its_penalty(rows, seven):
    assert rows("compare", seven, "--budget", "1")[4]["parameter"] == {"C": pytest.approx(27 / 16)}


def test_heart_scale_has_no_hard_margin_and_that_is_no_failure(rows, data_folder):
    table = rows("compare", str(data_folder / "heart" / "heart_scale"), "--all")
    assert "hulls" in table[0]["reason"]
    assert [row["status"] for row in table] == ["infeasible"] * 2 + ["optimal"] * 21 + ["unsupported"]
    assert [row["classifier"] for row in table[2::2]] == ["same"] * 6 + ["same w"] + ["other"] * 4


def test_an_uncertified_answer_fails_the_command(rows, seven, monkeypatch):
    monkeypatch.setattr(sf.Budget, "dual", lambda self, point: 0 * point.linear)
    monkeypatch.setattr("svmforms.solving._further", lambda *_: ())
    assert rows("compare", seven, status=1)[2]["status"] == "not certified"


def test_solvers_that_disagree_fail_the_comparison():
    class Defeatist(sf.Solver):
        def solve(self, task):
            raise sf.Infeasible("no")

    assert "disagree" in sf.compare(*SEVEN, solvers=["smo", Defeatist()]).faults[0]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["compare", "--C", "-1"], "C must be"),
        (["compare", "--gamma", "2"], "--gamma does not apply to Linear"),
        (["compare", "--budget", "1000"], "useful budgets"),
        (["compare", "--solvers", "nope"], "unknown solver"),
        (["convert"], "give the parameter"),
        (["convert", "--C", "1", "--to", "l1"], "another classifier"),
        (["convert", "--from", "nu", "--C", "1"], "takes --nu"),
    ],
)
def test_bad_input_is_one_line(argv, message, seven, capsys):
    assert main([argv[0], seven, *argv[1:]]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_too_large_for_osqp_is_refused_at_once():
    with pytest.raises(sf.InputError, match="smo"):
        sf.compare(*blobs(6000), kernel=sf.RBF(1))


def test_convert(rows, seven):
    (match,) = rows("convert", seven, "--from", "max-margin", "--budget", "1", "--to", "C")
    assert match["interval"] == pytest.approx([27 / 16] * 2)
    assert rows("convert", seven, "--budget", "0", "--to", "penalised")[0]["interval"][1] is None


def test_path(rows, seven, capsys):
    table = rows("path", seven)
    assert np.interp(27 / 16, [row["C"] for row in table], [row["budget"] for row in table]) == pytest.approx(1)
    assert all(row["events"] for row in table)
    assert main(["path", seven, "--budget", "1"]) == 0
    assert "[-1.25  1.5 ]" in capsys.readouterr().out


def test_formulations(capsys):
    assert main(["formulations"]) == 0
    out = capsys.readouterr().out
    assert all(f"{kind.__name__}(" in out for kind in EVERY)
    assert out.count("dual:") == len(EVERY)
