"""Fit a classifier to a file of two or more classes, prove it optimal, and save it."""

import argparse
import os

import svmforms as sf

from ..errors import InputError
from .inputs import add_file_arguments, read_file
from .options import PARAMETERS, add_kernel_arguments, add_parameter_arguments, build, kernel_from, working


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table, LIBSVM or FASTA file")
    add("--output", "-o", required=True, metavar="MODEL", help="the model file to write")
    add(
        "--formulation",
        metavar="NAME",
        help="see `svmforms formulations` (default: the one that the parameter implies)",
    )
    add_parameter_arguments(parser)
    add("--multiclass", default="ovo", metavar="NAME", help="ovo (default), ovr, crammer-singer or weston-watkins")
    add("--balanced", action="store_true", help="give each class the same total weight")
    add("--probability", action="store_true", help="calibrate class probabilities by cross-validation")
    add("--solver", default="auto", metavar="NAME", help="smo, interior, or any of cvxpy's (default: auto)")
    add("--tol", type=float, default=1e-6, help="the relative duality gap to prove (default: 1e-6)")
    add_kernel_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from ..data.records import count
    from ..formulations.catalogue import by_name
    from .convert import USUAL

    implied = next((name for key, name in USUAL.items() if getattr(args, key) is not None), "Penalised")
    model = sf.SVMClassifier(
        build(by_name(args.formulation or implied), args, PARAMETERS),
        kernel_from(args),
        args.multiclass,
        solver=args.solver,
        tol=args.tol,
        class_weight="balanced" if args.balanced else None,
        standardise=args.standardise,
        probability=args.probability,
    )
    check_output(args.output, args.file)
    data = read_file(args.file, args)
    if data.X.ndim == 1 and args.kernel is None:
        raise InputError("the file holds sequences: choose --kernel spectrum, mixed-spectrum or weighted-degree")
    X = data.X if data.feature_names is None else pd.DataFrame(data.X, columns=data.feature_names, copy=False)
    with working("Fitting"):
        model.fit(X, data.y)
    model.schema_ = data.schema
    sf.save(model, args.output)
    gap = max(certificate.gap for certificate in model.certificates_)
    print(
        f"Saved {args.output}: {model.formulation!r} with {model.kernel_!r}, "
        f"{count(len(model.support_), 'support vector')}; "
        f"{count(len(model.certificates_), 'problem')} proved optimal to a gap of {gap:.1e}"
    )


def check_output(output: str, *inputs: str) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    if not os.path.isdir(folder := os.path.dirname(os.path.realpath(output))):
        raise InputError(f"cannot write {output}: the folder {folder} does not exist")
    if os.path.isfile(output) and any(os.path.exists(path) and os.path.samefile(output, path) for path in inputs):
        raise InputError(f"--output would replace the input {output}: choose another name")
