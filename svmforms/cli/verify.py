"""Verify a solver in any language, or grade a class's. This runs their code, and is not a security sandbox."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..verification.families import GivenFormulation
    from ..verification.options import VerifierOptions
    from ..verification.report import VerificationReport

SETTINGS = ("kind", "strict", "tol", "gap", "seed", "timeout")
FORMATS = ("csv", "json", "gradescope")
MEMORY = 2000  # megabytes: room for a submission that imports scikit-learn or cvxpy, on cases of a few rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add = parser.add_argument
    add("target", nargs="?", metavar="PATH[:NAME]", help="a Python file or a notebook, or a folder or zip of them")
    add("--command", help='a program in place of PATH, as in "./solver {input} {output}"; it is run with no shell')
    add("--formulation", metavar="NAME", help="a built-in one, or FILE.py:NAME for your own (default: Penalised)")
    add("--no-intercept", action="store_true", help="the formulation holds b at 0")
    add(
        "--kind",
        choices=["dual", "primal", "linear-dual", "estimator"],
        help="dual: (K, y, C) -> (alpha, b); primal: (X, y, C) -> (w, b); linear-dual: (X, y, C) -> (alpha, b) "
        "(default: found by a trial call)",
    )
    add("--strict", action="store_true", help="add bad scaling, large offsets and large C")
    add("--tol", type=float, help="the KKT tolerance (default: 0.003, for solvers that stop at 0.001)")
    add("--gap", type=float, help="judge by the objective instead, to this share of the optimum, as for Pegasos")
    add("--seed", type=int, help="chooses the drawn cases (default: 0)")
    add("--timeout", type=float, metavar="SECONDS", help="for the import, and for each call (default: 2)")
    add("--memory", type=int, default=MEMORY, metavar="MB", help="for each submission (default: %(default)s)")
    add("--jobs", type=int, metavar="N", help="submissions at a time (default: one for each core)")
    for name in ("csv", "json"):
        add(f"--{name}", nargs="?", const="-", metavar="FILE", help=f"write {name.upper()} to FILE, or else print it")
    add("--gradescope", nargs="?", const="results.json", metavar="FILE", help="write one student's results.json")
    add("--points", type=float, default=100, help="a full mark on Gradescope (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    """Print or write the reports. Returns 0 if all passed, 1 if any failed, and otherwise 2."""
    from .._util.parameters import require_number
    from ..data.output import atomic, check_outputs
    from ..verification.gradebook import Gradebook, full_text
    from ..verification.options import VerifierOptions
    from ..verification.submissions import verify_command

    if (args.target is None) == (args.command is None):
        raise InputError("give either a PATH or --command")
    require_number("points", args.points)
    settings = {name: getattr(args, name) for name in SETTINGS if getattr(args, name) is not None}
    options = VerifierOptions(**settings, formulation=_formulation(args.formulation, args.no_intercept))
    target, function = (None, None) if args.target is None else _path_and_name(args.target)
    outputs = {name: place for name in FORMATS if (place := getattr(args, name)) is not None}
    if list(outputs.values()).count("-") > 1:
        raise InputError("only one format can be printed: give the others a file")
    if code := [place for place in outputs.values() if place.lower().endswith((".py", ".ipynb", ".zip"))]:
        raise InputError(f"will not write the results to {code[0]}, which is named like a submission")
    check_outputs((place for place in outputs.values() if place != "-"), [str(target)])

    if target is None:
        book = Gradebook({args.command: verify_command(args.command, options, args.memory)}, {}, args.points)
    else:
        book = Gradebook(*_graded(target, function, options, args), args.points)
    for name, place in outputs.items():
        if place == "-":
            getattr(book, f"write_{name}")(sys.stdout)
            continue
        with atomic(place) as file, file.open("w", encoding="utf-8", newline="") as stream:
            getattr(book, f"write_{name}")(stream)
    if "-" not in outputs.values():
        is_class = target is not None and (target.is_dir() or target.suffix.lower() == ".zip")
        print(book.table() if is_class else full_text(*book.reports.values()))
    verdicts = {report.verdict for report in book.reports.values()}
    return 0 if verdicts == {"passed"} else 1 if "failed" in verdicts else 2


def _graded(
    target: Path, function: str | None, options: VerifierOptions, args: argparse.Namespace
) -> tuple[dict[str, VerificationReport], dict[str, str]]:
    from joblib import cpu_count
    from tqdm import tqdm

    from ..verification.collecting import collect
    from ..verification.submissions import grade

    with tempfile.TemporaryDirectory(prefix="svmforms-") as scratch:
        files = collect(target, Path(scratch))
        if not (files.code or files.skipped or args.gradescope):
            raise InputError(f"there are no files in {target}")
        tqdm.monitor_interval = 0  # it would start a thread, and we are about to fork
        with tqdm(total=len(files.code), unit="file", leave=False, disable=len(files.code) < 2 or None) as bar:
            jobs = cpu_count() if args.jobs is None else args.jobs
            return grade(files, function, options, jobs, args.memory, bar.update)


def _path_and_name(text: str) -> tuple[Path, str | None]:
    before, _, after = text.rpartition(":")
    named = before and after.isidentifier() and not Path(text).exists()
    path = Path(before if named else text)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"there is no file or folder named {path}")
    return path, after if named else None


def _formulation(text: str | None, no_intercept: bool) -> GivenFormulation | None:
    from ..verification.families import Family
    from ..verification.loading import new_module, run_source

    given: GivenFormulation | None = text
    if text is not None and (":" in text or text.endswith(".py")):
        path, name = _path_and_name(text)
        module = new_module(path, "formulation")
        try:
            run_source(path, module)
        except Exception as error:
            raise InputError(f"{path} cannot be imported: {type(error).__name__}: {error}") from None
        if name is None or not hasattr(module, name):
            raise InputError(f"name a formulation that {path} defines, as in --formulation {path}:MyFormulation")
        given = getattr(module, name)
    if not no_intercept:
        return given
    family = Family.of(given or "Penalised")
    if "intercept" not in dict(family.values):
        raise InputError(f"{family.name} always has an intercept")
    return family.build(dict(family.values) | {"intercept": False})  # type: ignore[arg-type]
