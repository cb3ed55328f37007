"""Prove how far from optimal a LIBSVM, LIBLINEAR or scikit-learn model is."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

import svmforms as sf

from ..data.output import check_outputs, write_csv
from ..errors import InputError
from .inputs import add_file_arguments, read_file, with_names
from .lists import SEVERAL
from .printing import print_json
from .progress import working

if TYPE_CHECKING:
    from .._util.arrays import Matrix
    from ..data.records import Dataset


PASSED_ON = ("tol", "C", "nu", "epsilon", "fit_tol", "trust_data", "assume_definite")  # to `audit`, as they are


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file written by LIBSVM's svm-train or LIBLINEAR's train")
    add("file", metavar="FILE", help="the data that it was fitted to")
    add("--tol", type=float, default=1e-6, help="the relative gap within which it is optimal (default: 1e-6)")
    add("--test", metavar="FILE", help="count the predictions that differ on this file too")
    add("--gap-only", action="store_true", help="do not solve for the optimum to count the predictions that differ")
    add("--trust-data", action="store_true", help="give the gap even if it suggests other data or settings")
    add("--assume-definite", action="store_true", help="skip the slow check of a precomputed kernel")
    add("--unpickle", action="store_true", help="MODEL is a pickled estimator. Loading one runs its author's code")
    add("--json", action="store_true", help="print the audit as JSON")
    add("--csv", metavar="FILE", help="write each problem's row")
    add = parser.add_argument_group("how it was trained", "A model file does not hold these.").add_argument
    add("--C", "-C", "-c", type=float, help="the option -c (default: from LIBSVM's multipliers, or 1)")
    add("--nu", type=float, help="the option -n (default: from LIBSVM's multipliers, or 0.5)")
    add("--epsilon", type=float, help="the option -p (default: from LIBSVM's support vectors, or 0.1)")
    add("--fit-tol", type=float, help="the option -e, by which the data are checked more closely")
    add("--class-weight", metavar="LABEL=WEIGHT", type=_weight, help="the options -w", **SEVERAL)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Print the audit. The status is 1 unless the model is optimal."""
    from ..verification.auditing.problems import widened

    check_outputs([args.csv], [args.model, args.file, args.label_file, args.test])
    if args.test and args.gap_only:
        raise InputError("--test counts the predictions that differ, which --gap-only leaves out")
    model = _loaded(args)
    data = read_file(args.file, args)
    test = read_file(args.test, args, data.schema, label_file=None) if args.test else None
    if test and data.schema["format"] == "libsvm" and not args.unpickle:  # it may have features that FILE lacks
        data = replace(data, X=widened(data.X, test.X.shape[1]))
    settings = {name: getattr(args, name) for name in PASSED_ON}
    weights = dict(args.class_weight) if args.class_weight else None
    with working("Certifying"):
        result = sf.audit(model, _samples(model, data), data.y, class_weight=weights, **settings)
    differences = {}
    if not args.gap_only:
        with working("Solving"):
            differences["training"] = result.differences()
            if test:
                differences["test"] = result.differences(_samples(model, test))
    if args.csv:
        write_csv(result.table, args.csv)
    if args.json:
        summary = {"gap": result.gap, "optimal": result.optimal, "notes": result.notes}
        counts = {name: found._asdict() for name, found in differences.items()}
        print_json(summary | {"rows": result.table.to_dict("records"), "differences": counts})
    else:
        print(result, *(f"On the {name} rows, {found}." for name, found in differences.items()), sep="\n")
    return int(not result.optimal)


def _weight(text: str) -> tuple[float, float]:
    try:
        label, weight = map(float, text.split("="))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a label and a weight, such as 1=5") from None
    return label, weight


def _loaded(args: argparse.Namespace) -> object:
    """The model. What it learns and whether its kernel is precomputed go into `args`, for reading the files."""
    from ..data.model_files import read_model
    from ..verification.auditing.audit import learnt_by
    from ..verification.auditing.estimators import Unwrapped

    if args.unpickle:
        model = _unpickled(args.model)
        estimator = Unwrapped.of(model)
        numbers = estimator.model(0)
    else:
        model = numbers = read_model(args.model)
    args.learns = learnt_by(numbers)
    args.kernel = getattr(estimator.svm if args.unpickle else numbers, "kernel", None)
    return model


def _unpickled(path: str) -> object:
    import joblib

    with open(path, "rb") as stream:
        try:
            return joblib.load(stream)
        except Exception as error:  # a pickle can raise anything
            raise InputError(f"{path} is no pickle that can be loaded here: {error!r}") from None


def _samples(model: object, data: Dataset) -> Matrix:
    """With their names, for an estimator that was fitted to named columns."""
    return with_names(data.X, data.feature_names if hasattr(model, "feature_names_in_") else None)
