"""Try the verifier itself: false alarms and missed faults over 20 seeds, and the time to grade 40 submissions."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import svmforms as sf

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the solvers are those of the test suite

from verification.faulty import FAULTY
from verification.sound import SOUND

SOLVER = "from svmforms import textbook_smo\n\ndef solve(K, y, C):\n    {}\n"
RIGHT, WRONG = SOLVER.format("return textbook_smo(K, y, C)"), SOLVER.format("return textbook_smo(K, y, C, 0.05)")
HANGS = [
    SOLVER.format("while True: pass"),
    SOLVER.format("while True: print('step')"),
    SOLVER.format("import time; time.sleep(1000)"),
    SOLVER.format("sum(range(10**15))"),
    "while True: pass",
]


def grade(sources):
    """The seconds that the command takes on a folder of these files, and the last line that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            Path(folder, f"{number}.py").write_text(source)
        began = time.monotonic()
        done = subprocess.run([sys.executable, "-m", "svmforms", "verify", folder], capture_output=True, text=True)
        return f"{time.monotonic() - began:.1f} s, {done.stdout.splitlines()[-1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed, and no timing")
    quick = parser.parse_args().quick
    seeds = range(1 if quick else 20)
    wrong = {name: [] for name in SOUND | FAULTY}
    for seed in seeds:
        for name, (solver, kind, *_) in (SOUND | FAULTY).items():
            if sf.verify(solver, kind=kind, seed=seed).passed != (name in SOUND):
                wrong[name].append(seed)
    for title, names in {"false alarms": SOUND, "missed faults": FAULTY}.items():
        found = {name: wrong[name] for name in names if wrong[name]}
        print(f"{title}: {sum(map(len, found.values()))} in {len(names)} solvers × {len(seeds)} seeds", found or "")
    if not quick:
        print("one right solver:", grade([RIGHT]))
        print("one wrong solver:", grade([WRONG]))
        print("40 submissions, of which 10 hang:", grade([RIGHT] * 15 + [WRONG] * 15 + HANGS * 2))
        print("40 submissions that all hang:", grade(HANGS * 8))
    return any(wrong.values())


if __name__ == "__main__":
    sys.exit(main())
