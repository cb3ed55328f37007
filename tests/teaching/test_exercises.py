import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import svmforms as sf
from svmforms.cli import main
from svmforms.teaching.exercises import exercises, sheet
from svmforms.teaching.exercises.working import work


@pytest.fixture(scope="module")
def thirty():
    return exercises(30)


def evaluated(formula, values):
    """A printed formula, read back as Python on fractions."""
    code = formula.replace("−", "-").replace("½", "(1/2)")
    code = re.sub(r"(?<=[\d)])(?=[αbλuvx])|(?<=u)(?=v)", "*", code).replace("²", "**2")
    code = re.sub("α[₀-₉]|[bλuvx]", lambda match: f"({values[match[0]]})", code)
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", code), {"Fraction": Fraction})


def test_each_worked_solution_as_printed_agrees_with_exact(thirty):
    for one in thirty:
        solution = sf.solve(one.formulation, one.X, one.y, kernel=one.kernel)
        exact = solution.exact()
        assert one.answer == exact
        assert (one.working.alpha, one.working.b) == (exact.alpha, exact.b)
        text = one.to_markdown(solution=True)
        values = {f"α{'₁₂₃₄₅₆'[i]}": alpha for i, alpha in enumerate(exact.alpha)} | {"b": exact.b, "λ": exact.C}

        equations = re.findall(r"```text\n(.*?)\n```", text, re.DOTALL)[1].splitlines()
        unknowns = re.findall(r"(\S+) = ([−\d/]+)", re.search("only solution is (.*)", text)[1])
        assert len(equations) == len(unknowns) >= 3
        for left, right in [*unknowns, *(equation.split(" = ") for equation in equations)]:
            assert evaluated(left, values) == evaluated(right, values)

        table = {row[0]: row[1:] for row in (line.strip("| ").split(" | ") for line in text.splitlines())}
        printed = {
            name: [evaluated(cell, {}) for cell in table.get(name, [])] for name in ("yᵢf(xᵢ)", "αᵢ", "ξᵢ", "μᵢ")
        }
        margins = one.y * (one.kernel(one.X).astype(int).astype(object) @ np.multiply(exact.alpha, one.y) + exact.b)
        assert printed["yᵢf(xᵢ)"] == list(margins)
        assert printed["αᵢ"] == list(exact.alpha)
        assert sum(printed["ξᵢ"]) == exact.total_slack
        if exact.total_slack:
            assert printed["μᵢ"] == [Fraction(exact.C or one.formulation.C) - alpha for alpha in exact.alpha]

        answer = text.partition("**Answer.**")[2].replace("objective is", "objective =")
        said = {name: evaluated(value, {}) for name, value in re.findall(r"(\S+) = (\(.*?\)|[−\d/]+)", answer)}
        known = {"w": exact.w, "b": exact.b, "α": exact.alpha, "‖w‖²": exact.norm2, "objective": exact.objective}
        known["λ"] = exact.C if one.kind == "budget" else None
        assert said == {name: value for name, value in known.items() if value is not None}

        if one.kind == "quadratic":
            polynomial = re.search(r"gives f\(x\) = (.*?)\. At", text)[1]
            at = [evaluated(polynomial, {"x": x[0], "u": x[0], "v": x[-1]}) for x in one.X]
            assert at == list(margins * one.y)


def test_the_problems_differ_and_have_small_unique_answers(thirty):
    assert len({(one.X, one.y) for one in thirty}) == 30
    assert {one.kind for one in thirty} == {"hard-margin", "budget", "penalty", "quadratic"}
    for one in thirty:
        answer = one.answer
        assert max(value.denominator for value in [*answer.alpha, answer.b, *(answer.w or ())]) <= 20
        assert answer.b_interval[0] == answer.b_interval[1]
        assert sf.solve(one.formulation, one.X, one.y, kernel=one.kernel).support_is_unique
        assert (answer.total_slack > 0) == (one.kind in ("budget", "penalty"))
        if one.kind == "quadratic":
            rows = -np.c_[one.X, np.ones(len(one.y))] * np.c_[list(one.y)]
            assert linprog(0 * rows[0], rows, -np.ones(len(rows)), bounds=(None, None)).status == 2  # infeasible


def test_the_worked_lagrangian_and_multipliers_are_those_of_kkt(thirty):
    for one in thirty[:2]:
        report = sf.solve(one.formulation, one.X, one.y).kkt()
        assert f"L = {report.lagrangian}" in one.to_markdown(solution=True)
        assert report.multipliers["alpha"] == one.working.alpha


def test_a_wrong_guess_or_a_choice_of_multipliers_gives_no_working():
    square = np.array([[0, 0], [0, 1], [2, 0], [2, 1]])
    assert work((square @ square.T).tolist(), [-1, -1, 1, 1], (0, 1, 2, 3), (), None, None) is None
    line = np.array([[0], [2], [3]])
    assert work((line @ line.T).tolist(), [-1, 1, 1], (0, 2), (), None, None) is None
    assert work((line @ line.T).tolist(), [-1, 1, 1], (0, 1), (), None, None).b == -1


def test_a_seed_gives_one_linear_problem_whose_question_keeps_the_answer_back():
    drawn = [sf.exercise(seed=seed) for seed in range(3)]
    assert [type(one.formulation) for one in drawn] == [sf.HardMargin, sf.Budget, sf.Penalised]
    assert all(sf.solve(one.formulation, one.X, one.y).exact() == one.answer for one in drawn)
    assert sf.exercise(seed=np.int64(1)).to_latex() == drawn[1].to_latex()
    assert "Answer" not in drawn[0].to_latex()
    assert "Answer" in drawn[0].to_latex(solution=True)


@pytest.mark.parametrize("options", [{"seed": 0.5}, {"seed": None}, {"kind": "cubic"}])
def test_bad_settings_are_refused(options):
    with pytest.raises(sf.InputError, match=next(iter(options))):
        sf.exercise(**options)


def test_the_command_writes_four_files_and_replaces_none_unasked(tmp_path, capsys):
    command = ["exercises", "--count", "2", "--kind", "Hard-Margin", "--output", str(tmp_path / "week 1")]
    assert main(command) == 0
    files = {path.name: path for path in (tmp_path / "week 1").iterdir()}
    assert sorted(files) == ["questions.md", "questions.tex", "solutions.md", "solutions.tex"]
    for name, path in files.items():
        text = path.read_text(encoding="utf-8")
        assert (text.count("The hard margin"), text.count("Answer.")) == (2, 2 * name.startswith("solutions"))
    files["solutions.md"].write_text("edited")
    assert main(command) == 2
    assert "--force" in capsys.readouterr().err
    assert files["solutions.md"].read_text() == "edited"
    assert main([*command, "--force"]) == 0
    assert "Answer." in files["solutions.md"].read_text(encoding="utf-8")


@pytest.mark.parametrize("count", ["0", "401"])
def test_a_count_out_of_range_writes_nothing(count, tmp_path):
    assert main(["exercises", "--count", count, "--output", str(tmp_path / "sheet")]) == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_fits_the_page(thirty, tmp_path):
    one = thirty[1]
    report = sf.solve(one.formulation, one.X, one.y).kkt(w=[1, np.pi], b=0)
    more = report.to_latex() + sf.osqp_form(sf.program(one.formulation, one.X, one.y)).to_latex()
    document = sheet(thirty, solutions=True, latex=True).replace(r"\end{document}", more + r"\end{document}")
    (tmp_path / "sheet.tex").write_text(document, encoding="ascii")
    subprocess.run(["pdflatex", "-interaction=batchmode", "sheet.tex"], cwd=tmp_path, check=True, timeout=120)
    assert "Overfull" not in (tmp_path / "sheet.log").read_text(encoding="latin-1")
