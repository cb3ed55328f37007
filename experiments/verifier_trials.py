"""Try the verifier itself: false alarms and missed faults over 20 seeds, students' marks, and the time to grade."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numba
import numpy as np

import svmforms as sf
from svmforms.verification.adapters import adapt
from svmforms.verification.calling import Caller
from svmforms.verification.options import VerifierOptions
from svmforms.verification.suiting import cases_for

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the solvers are those of the test suite

from verification import formulations
from verification.faulty import FAULTY
from verification.sound import SOUND
from verification.students import pegasos, simplified_smo

PATIENCE = 30  # seconds for a call, so that a verdict is on the answer and not on the machine
SVM_TRAIN = {
    sf.Penalised: "-s 0 -c {C}",
    sf.Nu: "-s 1 -n {nu}",
    sf.OneClass: "-s 2 -n {nu}",
    sf.EpsilonSVR: "-s 3 -c {C} -p {epsilon}",
    sf.NuSVR: "-s 4 -c {C} -n {nu}",
}
SOLVER = "from svmforms import textbook_smo\n\ndef solve(K, y, C):\n    {}\n"
RIGHT, WRONG = SOLVER.format("return textbook_smo(K, y, C)"), SOLVER.format("return textbook_smo(K, y, C, 0.05)")
HANGS = [
    SOLVER.format("while True: pass"),
    SOLVER.format("while True: print('step')"),
    SOLVER.format("import time; time.sleep(1000)"),
    SOLVER.format("sum(range(10**15))"),
    "while True: pass",
]


def remembering(solver):
    """Every seed has the same fixed cases, and these solvers draw nothing at random."""
    answers = {}

    def remembered(matrix, y, *settings):
        key = (matrix.tobytes(), y.tobytes(), settings)
        if key not in answers:
            answers[key] = solver(matrix, y, *settings)
        return answers[key]

    return remembered


def solvers():
    """For each formulation, its correct solvers and its planted faults, each by name as the solver and its kind."""
    found = defaultdict(lambda: ({}, {}), {sf.Penalised: (dict(SOUND), FAULTY)})
    for (formulation, name), (solver, kind) in formulations.SOUND.items():
        found[formulation][0][name] = (solver if kind == "estimator" else remembering(solver), kind)
    for (formulation, name), entry in formulations.FAULTY.items():
        found[formulation][1][name] = entry
    for formulation, options in SVM_TRAIN.items() if shutil.which("svm-train") else ():
        found[formulation][0]["svm-train"] = (f"svm-train -t 4 {options} {{libsvm}} {{output}}", "dual")
    return found


def is_caught(solver, formulation, kind, seed):
    """Whether `verify` would fail it. This stops at the first fault, since marks and shrinking are the slow part."""
    adapter = adapt(solver, formulation, kind)
    call = Caller(adapter, VerifierOptions(adapter.kinds[0], seed=seed, timeout=PATIENCE))
    faults = (call(case).fault for case in cases_for(adapter.family, seed, False, kind == "dual", False))
    by_accident = () if formulation is sf.Penalised else ("raises",)  # only the penalised faults raise on purpose
    return any(fault and fault.condition not in by_accident for fault in faults)


def verdicts(seeds, only):
    """Print each wrong verdict as it is found, and then a row for each formulation."""
    chosen = {kind: tables for kind, tables in solvers().items() if not only or kind.__name__ in only}
    alarms = Counter()
    misses = Counter()
    for seed in seeds:
        for formulation, (sound, faulty) in chosen.items():
            for name, (solver, kind, *_) in sound.items():
                report = sf.verify(solver, formulation=formulation, kind=kind, seed=seed, timeout=PATIENCE)
                if not report.passed:
                    alarms[formulation] += 1
                    print(f"false alarm on {name}: {report}", file=sys.stderr)
            for name, (solver, kind, *_) in faulty.items():
                if not is_caught(solver, formulation, kind, seed):
                    misses[formulation] += 1
                    print(f"missed {name}", file=sys.stderr)
            print(f"done: {formulation.__name__}, seed {seed}", file=sys.stderr)
    print("| Formulation | Correct solvers | False alarms | Planted faults | Missed |\n|---|--:|--:|--:|--:|")
    for kind, (sound, faulty) in chosen.items():
        print(f"| `{kind.__name__}` | {len(sound)} | {alarms[kind]} | {len(faulty)} | {misses[kind]} |", flush=True)
    return alarms.total() + misses.total()


def marks():
    """Print each student's score."""
    compiled = numba.njit(pegasos)
    by_gap = {"formulation": sf.Penalised(intercept=False), "gap": 0.05}
    students = {
        "CS229's simplified SMO": (simplified_smo, {}),
        "the same, with a wrong sign in b's update": (partial(simplified_smo, sign=-1), {}),
        "the same, returning −b": (lambda K, y, C: (lambda alpha, b: (alpha, -b))(*simplified_smo(K, y, C)), {}),
        "zeros": (lambda K, y, C: (np.zeros(len(y)), 0.0), {}),
        "Pegasos, by the gap": (compiled, by_gap),
        "Pegasos with λ = 1/C, by the gap": (lambda X, y, C: compiled(X, y, C / len(y)), by_gap),
    }
    for name, (solver, options) in students.items():
        print(f"{name}: {sf.verify(solver, **options).score:.2f}", flush=True)


def grade(sources):
    """The seconds that the command takes on a folder of these files, and the last line that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            Path(folder, f"{number}.py").write_text(source)
        began = time.monotonic()
        done = subprocess.run([sys.executable, "-m", "svmforms", "verify", folder], capture_output=True, text=True)
        return f"{time.monotonic() - began:.1f} s, {done.stdout.splitlines()[-1]}"


def times():
    print("one right solver:", grade([RIGHT]))
    print("one wrong solver:", grade([WRONG]))
    print("40 submissions, of which 10 hang:", grade([RIGHT] * 15 + [WRONG] * 15 + HANGS * 2))
    print("40 submissions that all hang:", grade(HANGS * 8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed, and no timing")
    parser.add_argument("only", nargs="*", help="formulations by name, marks or times (default: all)")
    args = parser.parse_args()
    seeds = range(1 if args.quick else 20)
    wrong = verdicts(seeds, args.only)
    if "marks" in args.only or not args.only:
        marks()
    if "times" in args.only or not (args.only or args.quick):
        times()
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
