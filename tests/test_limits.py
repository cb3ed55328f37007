"""Input past a stated limit is refused without the memory that it would need, and Ctrl-C damages nothing."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

import svmforms as sf
from svmforms._util.interrupts import checkpoint
from svmforms._util.machine import compiled
from svmforms.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits and signals")

PATIENCE = 120  # seconds: enough to compile on a slow machine
CAPPED = """
import json, re, resource, sys
import cvxpy, numpy as np, sklearn.datasets
import svmforms as sf
from svmforms.data.files import read

X = np.random.default_rng(0).normal(size=(30_000, 2))  # whose kernel matrix would take 7 GB
y = X[:, 0] > 0
solution = sf.solve(sf.Penalised(1), X[:201], y[:201])
sf.load, sf.regularisation_path
held = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_DATA, (held + 300 * 2**20,) * 2)
outcomes = {}
for call in sys.argv[1:]:
    try:
        eval(call)
        outcomes[call] = "accepted"
    except Exception as error:
        kind = next((kind for kind in (sf.InputError, MemoryError) if isinstance(error, kind)), type(error))
        outcomes[call] = f"{kind.__name__}: {error}"
print(json.dumps(outcomes))
"""
REFUSALS = {
    "sf.solve(sf.KernelDual(1), X, y, kernel=sf.RBF(), solver='osqp')": "5,000.*smo",
    "sf.solve(sf.Penalised(1), X[:5001], y[:5001], kernel=sf.RBF(), solver='osqp')": "5,000.*smo",
    "sf.regularisation_path(X, y, kernel=sf.RBF())": "3,000.*solve at each C",
    "sf.regularisation_path(X[:3001], y[:3001])": "3,000.*solve at each C",
    "solution.exact()": "200 rows.*Use the solution's certificate",
    "read('index.txt')": "16,777,216 features; renumber",
    "sf.Spectrum(101)": "to 100.*use a length",
    "sf.MixedSpectrum(10**9)": "to 100.*use a length",
    "sf.WeightedDegree(101)": "to 100.*use a length",
    "sf.load('arrays.svm')": "4,294,967,296: use fewer rows",
    "sf.load('text.svm')": "134,217,728: use fewer rows",
    "read('bomb.csv.gz')": "1,073,741,824 bytes.*pass arrays",
}
TOO_MUCH = "np.ones(2**26)"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """What each call ends in, with 300 MiB to spare. One process makes them all, as it takes seconds to start."""
    folder = tmp_path_factory.mktemp("limits")
    (folder / "index.txt").write_text("1 1:1\n-1 2000000000:1\n")
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20) * 1000)
    for name, member, size in ("arrays.svm", "0.npy", 2**32), ("text.svm", "model.json", 2**27 + 1):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("model.json", "{}")
            archive.writestr("0.npy", "")
            archive.getinfo(member).file_size = size  # the listed size, past which the loader never reads
    command = [sys.executable, "-c", CAPPED, *REFUSALS, TOO_MUCH]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # each thread's buffers count
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_cap_holds(outcomes):
    assert outcomes[TOO_MUCH].startswith("MemoryError")


@pytest.mark.parametrize("call", REFUSALS)
def test_a_refusal_gives_the_limit_and_another_way(outcomes, call):
    assert re.match(f"InputError: .*{REFUSALS[call]}", outcomes[call])


ANNOUNCED = """
import pkgutil, signal, sys
from svmforms.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
owner, _, name = sys.argv.pop(1).rpartition(".")
owner = pkgutil.resolve_name(owner)
method = getattr(owner, name)

def announced(*args, **options):
    print("solving", flush=True)
    return method(*args, **options)

setattr(owner, name, announced)
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("line", "rows", "solver", "statuses"),
    [
        ("fit --solver smo -C 1e4 --output old.png", 40_000, "svmforms.SMO.solve", [130]),
        ("compare --solvers osqp --plot old.png", 2_500, "osqp.OSQP.setup", [130, -signal.SIGINT]),
    ],
)
def test_ctrl_c_stops_a_long_solve_and_changes_no_file(tmp_path, line, rows, solver, statuses):
    rng = np.random.default_rng(0)
    noise = np.column_stack([rng.normal(size=(rows, 10)), rng.integers(2, size=rows)])
    np.savetxt(tmp_path / "noise.csv", noise, "%.4g", ",")
    (tmp_path / "old.png").write_text("kept")
    command = [sys.executable, "-c", ANNOUNCED, solver, *line.split(), "--kernel", "rbf", "noise.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "solving\n", process.stderr.read()
            time.sleep(0.5)  # so that the signal comes amid the work
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode in statuses
    assert "Traceback" not in errors
    assert sorted(os.listdir(tmp_path)) == ["noise.csv", "old.png"]
    assert (tmp_path / "old.png").read_text() == "kept"


@pytest.fixture
def usual_ctrl_c():
    """A background job would ignore it. Whatever the test does, it must leave the handlers as they were."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    hook = sys.unraisablehook
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert sys.unraisablehook is hook
    checkpoint()


@pytest.mark.parametrize(("callback", "cached"), [("_object_cache_notify", False), ("_object_cache_getbuffer", True)])
def test_ctrl_c_while_llvm_calls_back_is_raised_and_spoils_no_code(
    usual_ctrl_c, tmp_path, monkeypatch, callback, cached
):
    """A signal that comes while LLVM writes machine code is handled in the next Python to run, which is a callback."""
    from numba.core.registry import cpu_target

    def double(x):
        return 2 * x

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    compiled(double)(1.0)  # numba's own start-up is over
    if cached:
        compiled(double)(1)
    engine = cpu_target.target_context.codegen()._engine._ee
    usual = getattr(engine, callback)

    def pressed(*args):
        setattr(engine, callback, usual)
        signal.raise_signal(signal.SIGINT)
        return usual(*args)

    monkeypatch.setattr(engine, callback, pressed)
    function = compiled(double)
    with pytest.raises(KeyboardInterrupt):
        function(1)
    assert function(2) == compiled(double)(2) == 4


class PressedInItsDestructor:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def pressed_while_returning():
    """As when numba calls Python to wrap the arrays that a compiled function returns."""
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt as interrupt:
        raise SystemError("a function returned a result with an exception set") from interrupt


def pressing_before(function, press, returned):
    def pressing(*args, **options):
        press()
        returned.append(function(*args, **options))
        return returned[-1]

    return pressing


@pytest.mark.parametrize("press", [PressedInItsDestructor, pressed_while_returning])
def test_ctrl_c_that_python_drops_or_wraps_stops_a_solve(usual_ctrl_c, monkeypatch, press):
    returned = []
    monkeypatch.setattr(sf.SMO, "solve", pressing_before(sf.SMO.solve, press, returned))
    with pytest.raises(KeyboardInterrupt):
        sf.solve(sf.Penalised(1), [[0], [1], [2], [3]], [0, 1, 0, 1], solver="smo")
    assert not returned


@pytest.mark.parametrize("press", [PressedInItsDestructor, pressed_while_returning])
def test_ctrl_c_that_python_drops_or_wraps_stops_a_command(usual_ctrl_c, tmp_path, monkeypatch, capsys, press):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("x,label\n0.5,a\n1.5,b\n2.1,a\n3.7,b\n")
    (tmp_path / "old.svm").write_text("kept")
    monkeypatch.setattr(sf, "save", pressing_before(sf.save, press, []))
    assert main(["fit", "rows.csv", "--output", "old.svm"]) == 130
    assert capsys.readouterr().err.endswith("svmforms: interrupted\n")
    assert sorted(os.listdir(tmp_path)) == ["old.svm", "rows.csv"]
    assert (tmp_path / "old.svm").read_text() == "kept"
