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
