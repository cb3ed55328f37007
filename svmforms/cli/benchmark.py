"""Time solvers on problems, and count their false claims of success. This runs their code, and is not a sandbox."""

from __future__ import annotations

import argparse
import itertools
from typing import TYPE_CHECKING

import svmforms as sf

from ..errors import InputError
from .inputs import add_file_arguments, load_problem
from .lists import SEVERAL
from .models import SETTINGS, add_setting_arguments, formulation_names
from .options import KERNEL_SETTINGS, add_kernel_arguments, build
from .pictures import add_plot_argument, check_picture, drawing

if TYPE_CHECKING:
    from ..verification.problems import Problem

KEYWORDS = ("timeout", "tol", "gaps", "finish", "kind", "repeats", "jobs", "memory")
SETS = ("hard", "degenerate", "strict")
FOR_FILES = ("formulation", "kernel", "standardise", *SETTINGS, *KERNEL_SETTINGS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add = parser.add_argument
    add(
        "solvers",
        nargs="+",
        metavar="SOLVER",
        help='a name such as smo, FILE.py[:NAME], or "./solver {input} {output}"',
    )
    add(
        "--problems",
        nargs="*",  # since "+" makes a list that ends at a file's name
        action="extend",
        metavar="SET_OR_FILE",
        help="hard, degenerate, strict (degenerate, with bad scaling too), or data files (default: hard)",
    )
    add("--seed", type=int, default=0, help="chooses the sets' drawn problems (default: 0)")
    add("--timeout", type=float, metavar="SECONDS", help="for each call (default: 10)")
    add("--tol", type=float, help="the relative duality gap within which a problem is solved (default: 1e-6)")
    add("--gaps", type=float, metavar="GAP", help="the gaps to time (default: 1e-2 1e-4 1e-6)", **SEVERAL)
    add("--finish", action="store_true", help="let the named solvers have the polish")
    add("--kind", choices=["dual", "primal", "linear-dual"], help="as for verify (default: found by a trial call)")
    add("--repeats", type=int, metavar="N", help="the most calls of which the quickest is taken (default: 3)")
    add("--jobs", type=int, metavar="N", help="solvers at a time (default: 1)")
    add("--memory", type=int, metavar="MB", help="for each solver (default: 4000)")
    add("--csv", metavar="FILE", help="write the table as CSV")
    add("--details", metavar="FILE", help="write a row for each solver and problem, as CSV")
    add("--latex", metavar="FILE", help="write the table as LaTeX")
    add_plot_argument(parser, "the Dolan–Moré profiles at --tol")
    group = parser.add_argument_group("the problems of a data file", "Each value of a setting makes a problem.")
    group.add_argument("--formulation", metavar="NAME", help="see `svmforms formulations` (default: Penalised)")
    add_setting_arguments(group, several=True)
    add_kernel_arguments(parser)
    add_file_arguments(parser)
    parser.set_defaults(file=None)


def run(args: argparse.Namespace) -> int:
    """Print the table, and write what was asked for. Returns 1 if a solver answered no problem, and otherwise 0."""
    from tqdm import tqdm

    from ..data.output import atomic, check_outputs
    from ..verification.benchmarking.running import python_file

    sources = args.problems or ["hard"]
    code = [str(file[0]) for file in map(python_file, args.solvers) if file is not None]
    check_picture(args.plot, args)
    check_outputs([args.csv, args.details, args.latex, args.plot], [*sources, *code, args.label_file])
    given = [name for name in FOR_FILES if getattr(args, name) not in (None, False)]
    if given and set(sources) <= set(SETS):
        raise InputError(f"--{given[0]} is for a data file, and --problems names none")
    problems = [problem for source in sources for problem in _problems(source, args)]
    keywords = {name: getattr(args, name) for name in KEYWORDS if getattr(args, name) is not None}
    tqdm.monitor_interval = 0  # it would start a thread, and we are about to fork
    with tqdm(total=len(args.solvers), unit="solver", leave=False, disable=None) as bar:
        result = sf.benchmark(args.solvers, problems, done=bar.update, **keywords)
    print(result)
    if args.csv:
        result.to_csv(args.csv)
    if args.details:
        result.to_csv(args.details, details=True)
    if args.latex:
        with atomic(args.latex) as file:
            file.write_text(result.to_latex(), encoding="utf-8")
    if args.plot:
        with drawing(args.plot):
            sf.plots.profile(result)
    table = result.table()
    return int((table["errors"] == table["problems"]).any())


def _problems(source: str, args: argparse.Namespace) -> list[Problem]:
    """A set, or a file's data under each combination of the settings."""
    from ..formulations.catalogue import by_name

    if source == "hard":
        return sf.problems.hard(args.seed)
    if source in SETS:
        return sf.problems.degenerate(args.seed, strict=source == "strict")
    kind = by_name(args.formulation or formulation_names(args)[0])
    combinations = itertools.product(*(getattr(args, name) or [None] for name in SETTINGS))
    settings = [argparse.Namespace(**dict(zip(SETTINGS, values, strict=True))) for values in combinations]
    formulations = [build(kind, one, SETTINGS) for one in settings]
    args.file = source
    X, y, kernel, _ = load_problem(args, kind.learns)
    return [sf.problems.Problem(formulation, X, y, kernel, name=source) for formulation in formulations]
