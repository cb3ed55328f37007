"""Fit a classifier, a regression or an outlier detector to a file, prove it optimal, and save it."""

import argparse

import svmforms as sf

from ..data.output import check_outputs
from ..errors import InputError
from .groups import GROUPS_HELP, read_grouped
from .inputs import add_file_arguments, read_file, with_names
from .models import SETTINGS, add_setting_arguments, formulation_names
from .options import add_kernel_arguments, build, kernel_from
from .progress import working

FOR_CLASSIFIERS = ("multiclass", "balanced", "probability", "groups")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add = parser.add_argument
    add("file", metavar="FILE", help="a table, LIBSVM or FASTA file")
    add("--output", "-o", required=True, metavar="MODEL", help="the model file to write")
    add(
        "--formulation",
        metavar="NAME",
        help="see `svmforms formulations` (default: the one that the parameter implies)",
    )
    add_setting_arguments(parser)
    add("--multiclass", metavar="NAME", help="ovo (default), ovr, crammer-singer or weston-watkins")
    add("--balanced", action="store_true", help="give each class the same total weight")
    add("--probability", action="store_true", help="calibrate class probabilities by cross-validation")
    add("--groups", metavar="COLUMN", help=f"for --probability, {GROUPS_HELP}")
    add(
        "--solver",
        default="auto",
        metavar="NAME",
        help="smo, coordinate, newton, interior, or any of cvxpy's (default: auto)",
    )
    add("--tol", type=float, default=1e-6, help="the relative duality gap to prove (default: 1e-6)")
    add("--time-limit", type=float, metavar="SECONDS", help="give up if there is no proof by then")
    add_kernel_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Fit and save the model, and print one line about it."""
    from ..data.records import count
    from ..formulations.catalogue import by_name
    from ..learning.saving import ESTIMATORS

    formulation = build(by_name(args.formulation or formulation_names(args)[0]), args, SETTINGS)
    args.learns = formulation.learns
    classifies = formulation.learns == "classification"
    if not classifies and (stray := [name for name in FOR_CLASSIFIERS if getattr(args, name)]):
        raise InputError(f"--{stray[0]} is for classifiers, and does not apply to {formulation!r}")
    check_outputs([args.output], [args.file, args.label_file])
    data, groups = read_grouped(args) if args.probability else (read_file(args.file, args), None)
    model = ESTIMATORS[formulation.learns](
        formulation,
        kernel_from(args, data.X),
        solver=args.solver,
        tol=args.tol,
        standardise=args.standardise,
        time_limit=args.time_limit,
    )
    if classifies:
        weight = "balanced" if args.balanced else None
        model.set_params(multiclass=args.multiclass or "ovo", class_weight=weight, probability=args.probability)
    with working("Fitting"):
        model.fit(with_names(data.X, data.feature_names), data.y, **({"groups": groups} if classifies else {}))
    model.schema_ = data.schema
    sf.save(model, args.output)
    gap = max(certificate.gap for certificate in model.certificates_)
    print(
        f"Saved {args.output}: {model.formulation!r} with {model.kernel_!r}, "
        f"{count(len(model.support_), 'support vector')}; "
        f"{count(len(model.certificates_), 'problem')} proved optimal to a gap of {gap:.1e}"
    )
