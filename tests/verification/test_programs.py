import json
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import svmforms as sf
from svmforms.cli import main
from svmforms.verification.adapters import Faulted, adapt
from svmforms.verification.clock import Overdue
from svmforms.verification.isolation import run_isolated

from .test_command import alive

needs_libsvm = pytest.mark.skipif(not shutil.which("svm-train"), reason="libsvm-tools is not installed")


@pytest.fixture(scope="module")
def smo(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    program = tmp_path_factory.mktemp("c") / "my smo; $HOME"
    subprocess.run(["cc", "-o", program, Path(__file__).with_name("smo.c"), "-lm"], check=True)
    return shlex.quote(str(program)) + " {input} {output}"


def test_a_c_solver_passes(smo, capsys):
    assert main(["verify", "--command", smo]) == 0
    assert capsys.readouterr().out.startswith("PASSED all 131 cases")


def test_a_fault_is_shrunk_and_its_script_repeats_it(smo, tmp_path):
    (failure,) = sf.verify(f"{smo} b").failures
    assert (failure.message, len(failure.case.y)) == ("b has the wrong sign", 2)
    subprocess.run(["sh", "-c", failure.code], cwd=tmp_path, check=True)
    assert np.loadtxt(tmp_path / "output.txt").tolist() == [*failure.answer[0], failure.answer[1]]


@pytest.mark.parametrize(
    ("fault", "message"), [("crash", "crashes when two points coincide"), ("hang", "does not finish when C is large")]
)
def test_a_crash_or_a_hang_costs_only_its_own_cases(smo, fault, message, capsys):
    assert main(["verify", "--command", f"{smo} {fault}", "--timeout=0.3", "--json"]) == 1
    (row,) = json.loads(capsys.readouterr().out)["rows"]
    assert row["message"] == message
    assert 0.8 < row["score"] < 1


@needs_libsvm
@pytest.mark.parametrize(
    ("options", "formulation", "status"),
    [
        ("-t 4 -c {C}", "Penalised", 0),
        ("-t 0 -s 3 -c {C} -p {epsilon}", "EpsilonSVR", 0),
        ("-t 4 -c {C} -e 0.1", "Penalised", 1),
        ("-t 2 -c {C}", "Penalised", 2),
    ],
)
def test_svm_train(options, formulation, status):
    command = f"svm-train {options} {{libsvm}} {{output}}"
    assert main(["verify", "--command", command, "--formulation", formulation]) == status


def answer(script, timeout=30):
    command = adapt(f"sh -c {shlex.quote(script)} {{output}} {{input}}")
    return command.solve("dual", np.eye(2), np.array([1.0, -1.0]), {"C": 0.5}, timeout)


@pytest.mark.parametrize("text", [r"1 2 3", r"1,2,3\r\n", r"\357\273\2771\n2\n\n3.0e+00\n", r"  1\t2\t+3  "])
def test_output_as_programs_write_it(text):
    alpha, b = answer(f"printf '{text}' > $0")
    assert [*alpha, b] == [1, 2, 3]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 0,5 0,5 1,0 > $0", "not a decimal point"),
        ("echo alpha 1 2 3 > $0", "it writes 'alpha'"),
        ("true", "no output file"),
        ("cat $1 >&2; exit 3", "status 3, and said: 2 2 0.5 1 1 0 -1 0 1"),
    ],
)
def test_what_is_no_answer_is_named(script, words):
    with pytest.raises(Faulted, match=words):
        answer(script)


@pytest.mark.parametrize(
    "command",
    ["", "sh {input}", "no-such-solver {input} {output}", "sh '{input} {output}", "cat {input} > {output}"],
)
def test_a_bad_command_is_refused(command):
    with pytest.raises(sf.InputError):
        sf.verify(command)


@pytest.mark.parametrize("isolated", [False, True])
def test_a_time_limit_ends_whatever_the_program_started(isolated, tmp_path):
    script = f"sleep 60 & echo $! > {tmp_path}/id; wait"
    if isolated:
        (ending,) = run_isolated([lambda note: (note("begun"), answer(script))], seconds=2, jobs=1, memory=500)
        assert ending == (False, "begun", None)
    else:
        with pytest.raises(Overdue):
            answer(script, timeout=0.5)
    child = (tmp_path / "id").read_text().strip()
    assert any(not alive(child) or time.sleep(0.1) for _ in range(100))
