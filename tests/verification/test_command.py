import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "svmforms", "verify"]


def solver(body, name="solve"):
    return (
        f"import os, sys, time\nimport numpy as np\nfrom svmforms import textbook_smo\ndef {name}(K, y, C):\n  {body}\n"
    )


RIGHT = "return textbook_smo(K, y, C)"
CLASS = {  # the source, and words of its message; none if it passes
    "right": (solver(RIGHT), ""),
    "=1+1": (solver(RIGHT, "my_smo"), ""),
    "guarded": (solver(f"print('step'); {RIGHT}") + "if __name__ == '__main__': sys.exit()", ""),
    "neighbour": ("from right import solve", ""),
    "wrong": (solver("a, b = textbook_smo(K, y, C); return a, -b"), "b has the wrong sign"),
    "loops": (solver("while True: pass"), "does not finish"),
    "prints": (solver("while True: print('x' * 1000)"), "does not finish"),
    "sleeps": (solver("time.sleep(100)"), "does not finish"),
    "compiled": (solver("sum(range(10**15))"), "does not finish"),
    "swallows": (solver("while True:\n    try: time.sleep(9)\n    except: pass"), "does not finish"),
    "exits": (solver("sys.exit(0)"), "exits instead"),
    "vanishes": (solver("os._exit(0)"), "exits instead"),
    "aborts": (solver("os.abort()"), "crashes"),
    "interrupts": (solver("raise KeyboardInterrupt"), "raises KeyboardInterrupt"),
    "reads": (solver("input()"), "raises EOFError"),
    "red\x1b[31m": (solver("raise type('=A1', (Exception,), {'__module__': 'builtins'})('\\x1b[2J')"), "raises =A1"),
    "syntax": ("def solve(", "cannot be imported: raises SyntaxError"),
    "missing": ("import no_such_library", "cannot be imported: raises ModuleNotFoundError"),
    "stuck": ("while True: pass", "cannot be imported: does not finish"),
    "quits": ("import os; os._exit(0)", "cannot be imported: exits"),
    "empty": ("", "has no solver"),
    "unclear": (solver(RIGHT, "one") + solver(RIGHT, "two"), "has no solver"),
}
if sys.platform == "linux":
    CLASS["greedy"] = (solver(f"np.empty(10**8); {RIGHT}"), "runs out of memory")


def run(folder, *arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for name, (source, _) in CLASS.items():
        (folder / f"{name}.py").write_text(source)
    return folder, run(folder, ".", "--timeout=0.3", "--memory=300", "--csv=marks.csv", "--json=marks.json")


def test_each_submission_costs_only_its_own_row(graded):
    folder, done = graded
    rows = {row["file"]: row for row in json.loads((folder / "marks.json").read_text())["rows"]}
    assert len(rows) == len(CLASS)
    for name, (_, words) in CLASS.items():
        row = rows[repr(name)[1:-1] + ".py"]
        assert row["passed"] == (not words), row
        assert words in row["message"], row
    assert "solver(K, y, C)" in rows["aborts.py"]["failures"][0]["code"]
    assert (done.returncode, done.stderr) == (1, "")
    assert {path.name for path in folder.iterdir() if path.suffix != ".py"} == {"marks.csv", "marks.json"}


def test_the_table_has_one_plain_row_each(graded):
    lines = graded[1].stdout.splitlines()
    assert len(lines) == len(CLASS) + 3
    assert lines[-1] == f"4 of {len(CLASS)} passed, 2 unsupported"
    assert all(line.isprintable() for line in lines)


def test_names_and_messages_stay_text_in_a_spreadsheet(graded):
    with (graded[0] / "marks.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    cells = [cell for row in rows for cell in row.values()]
    assert len(rows) == len(CLASS)
    assert "'=1+1.py" in cells
    assert any(cell.startswith("'=A1") for cell in cells)
    assert "cases" not in rows[0]
    assert {row["score"] for row in rows if row["file"] in ("right.py", "syntax.py", "empty.py")} == {"1.0", "0.0", ""}
    assert not any(cell.startswith("=") or "\x1b" in cell for cell in cells)


def test_macos_grades_without_forking(graded, tmp_path):
    for name in ("right", "aborts", "stuck"):
        (tmp_path / f"{name}.py").write_text(CLASS[name][0])
    script = """if True:
        import os, sys, types
        from svmforms.cli import main
        from svmforms.verification import isolation
        isolation.sys = types.SimpleNamespace(platform="darwin")
        os.fork = None
        sys.exit(main(["verify", sys.argv[1], "--timeout=0.3", "--json"]))
    """
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, timeout=300)
    forked = {row["file"]: row["message"] for row in json.loads((graded[0] / "marks.json").read_text())["rows"]}
    spawned = {row["file"]: row["message"] for row in json.loads(done.stdout)["rows"]}
    assert spawned == {name: forked[name] for name in ("aborts.py", "right.py", "stuck.py")}
    assert done.stderr == ""


def test_one_file(graded):
    right = run(graded[0], "unclear.py:two", "--json")
    wrong = run(graded[0], "wrong.py:solve")
    assert (right.returncode, json.loads(right.stdout)["rows"][0]["passed"]) == (0, True)
    assert wrong.returncode == 1
    assert "right answer: alpha = [1, 1], b = -0.5" in wrong.stdout


@pytest.mark.parametrize(
    "arguments",
    ["none.py:f", "right.py --jobs=0", "right.py --csv --json", "right.py --csv=no/a.csv", ". --csv=right.py", ""],
)
def test_bad_input_is_one_line(graded, arguments):
    done = run(graded[0], *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_no_process_and_keeps_the_old_output(tmp_path, stop):
    (tmp_path / "marks.csv").write_text("old")
    (tmp_path / "slow.py").write_text(
        "import os, pathlib, subprocess, time\n"
        "child = subprocess.Popen(['sleep', '60'])\n"
        "pathlib.Path('draft').write_text(f'{os.getpid()} {child.pid}')\n"
        "os.rename('draft', 'ids')\n"
        "time.sleep(60)\n"
    )
    with subprocess.Popen(
        [*COMMAND, ".", "--timeout=60", "--csv=marks.csv"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    ) as command:
        while command.poll() is None and not (tmp_path / "ids").exists():
            time.sleep(0.02)
        ids = (tmp_path / "ids").read_text().split()
        assert all(map(alive, ids))
        command.send_signal(stop)
        assert command.wait(30) == 130
    assert not any(map(alive, ids))
    assert (tmp_path / "marks.csv").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["ids", "marks.csv", "slow.py"]
