"""Solve each formulation with each solver, prove each answer optimal, and check that they agree."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import svmforms as sf

from .inputs import add_problem_arguments, load_problem, with_names
from .lists import SEVERAL
from .models import add_setting_arguments
from .pictures import add_plot_argument, check_picture, drawing
from .printing import print_json
from .progress import working

if TYPE_CHECKING:
    from ..formulations.base import Formulation

WINE_C = 0.1  # small enough for some rows of the wine data, which are separable, to have slack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add_setting_arguments(parser, "C", "budget", "epsilon", "nu")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="every classifier, not only the main four")
    which.add_argument(
        "--formulation",
        metavar="NAME",
        help="see `svmforms formulations`; one for regression or for one class brings its counterpart",
        **SEVERAL,
    )
    parser.add_argument("--solvers", metavar="NAME", help="smo, or any of cvxpy's (default: osqp smo)", **SEVERAL)
    parser.add_argument("--tol", type=float, default=1e-6, help="the relative duality gap to prove (default: 1e-6)")
    parser.add_argument(
        "--details", action="store_true", help="show every column, with each solver's own gap and its time"
    )
    parser.add_argument("--json", action="store_true", help="print the rows as JSON, with every field")
    add_plot_argument(parser, "the formulations side by side")
    parser.add_argument(
        "--report", metavar="FILE", help="write a page with the plots and a slider along the path (.html)"
    )
    add_problem_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Print the comparison, and write what was asked for. Returns 1 if it found a fault, and otherwise 0."""
    from ..analysis.counterparts import one_kind

    kinds = _formulations(args)
    learns = one_kind(kinds)
    check_picture(args.plot, args)
    check_picture(args.report, args, (".html", ".htm"))
    X, y, kernel, data = load_problem(args, learns)
    X = with_names(X, data.feature_names) if args.plot or args.report else X
    settings = {"formulations": kinds, "solvers": args.solvers, "tol": args.tol, **_parameters(args, kinds[0])}
    with working("Solving") as progress:
        comparison = sf.compare(X, y, kernel=kernel, progress=progress, **settings)
    if args.json:
        print_json({"rows": [row.as_dict() for row in comparison.rows], "agree": comparison.agree})
    else:
        print(comparison.to_text(args.details))
        if not args.details:
            print("Add --details for each solver's own gap and time, and how far their answers differ.")
    if args.plot:
        with working("Drawing"), drawing(args.plot):
            sf.plots.side_by_side(comparison)
    if args.report:
        with working("Writing the report"):
            source = Path(args.file).name if args.file else "wine"
            standardised = ", standardised" if args.standardise else ""
            title = f"SVM formulations compared on {source}{standardised}"
            sf.write_report(comparison, args.report, title, left_out=data.notes)
    return 1 if comparison.faults else 0


def _formulations(args: argparse.Namespace) -> list[type[Formulation]]:
    """Those that were named, with their counterparts, or else those that the options imply."""
    from ..formulations.catalogue import ALL, MAIN, ONE_CLASS, REGRESSION, by_name

    if not args.formulation:
        return list(REGRESSION if args.epsilon is not None else ALL if args.all else MAIN)
    named = [by_name(name) for name in args.formulation]
    counterparts = [kind for kind in (*REGRESSION, *ONE_CLASS) if kind.learns == named[0].learns]
    return list(dict.fromkeys(named + counterparts))


def _parameters(args: argparse.Namespace, first: type[Formulation]) -> dict[str, float | None]:
    """The given parameters. Where they leave the problem open, the first formulation has its default."""
    given = {name: getattr(args, name) for name in ("C", "budget", "epsilon", "nu")}
    if first.learns == "classification" and args.file is None and args.C is None and args.budget is None:
        given["C"] = WINE_C
    elif first is sf.NuSVR and args.epsilon is None and args.nu is None:
        given["nu"] = sf.NuSVR.nu
    elif first is sf.SVDD and args.C is None and args.nu is None:
        given["C"] = sf.SVDD.C
    return given
