"""Choose the formulation, the kernel and their parameters by cross-validation."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING

import svmforms as sf

from ..data.output import check_outputs, write_csv
from ..errors import InputError
from .groups import GROUPS_HELP, read_grouped, read_test
from .inputs import add_file_arguments, read_or_wine, with_names
from .lists import SEVERAL
from .models import SETTINGS, add_setting_arguments, formulation_names
from .options import KERNEL_SETTINGS, KERNELS, add_kernel_arguments
from .pictures import add_plot_argument, check_picture, drawing
from .printing import print_json
from .progress import working

if TYPE_CHECKING:
    from sklearn.model_selection import BaseCrossValidator

    from .._util.arrays import Array, Matrix
    from .._util.parameters import Parameters
    from ..data.files import Dataset
    from ..learning.selection.grids import Values
    from ..learning.selection.result import Estimate, RegressionEstimate, Selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    parser.add_argument("file", nargs="?", metavar="FILE", help="a table, LIBSVM or FASTA file (default: wine)")
    group = parser.add_argument_group("the formulations", "Each takes a list, and one left out gets a grid.")
    add = group.add_argument
    add("--formulation", metavar="NAME", help="see `svmforms formulations` (default: penalised)", **SEVERAL)
    add_setting_arguments(group, several=True)
    add_kernel_arguments(parser, **SEVERAL)
    add = parser.add_argument_group("the selection").add_argument
    add("--folds", type=int, default=5, help="the number of folds, stratified for classes (default: 5)")
    add("--groups", metavar="COLUMN", help=GROUPS_HELP)
    add("--shuffle", type=int, metavar="SEED", help="deal the rows to the folds at random, not in the file's order")
    add(
        "--by",
        choices=["accuracy", "auroc", "rmse", "mae", "r2"],
        help="what the winner is best at (default: accuracy or rmse)",
    )
    add("--test", metavar="FILE", help="score the winner on this file")
    add("--test-label-file", metavar="FILE", help="the labels of the --test file, if it lacks them")
    add("--nested", action=argparse.BooleanOptionalAction, help="give a nested score (default: unless --test)")
    add("--jobs", type=int, metavar="N", help="how many folds to work on at once (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print every candidate, the winner and its scores as JSON")
    add("--csv", metavar="FILE", help="write every candidate's row")
    add("--save", "--output", "-o", metavar="MODEL", help="write the winner, for `svmforms predict`")
    add_plot_argument(parser, "every candidate's score as a grid")
    add_file_arguments(parser)
    parser.epilog = "Without --kernel, numbers get linear and rbf, and sequences weighted-degree or spectrum."


def run(args: argparse.Namespace) -> None:
    """Select, score the winner on unseen rows, and write or print what was asked for."""
    check_outputs([args.csv, args.save, args.plot], [args.file, args.label_file, args.test, args.test_label_file])
    check_picture(args.plot, args)
    if args.file is None and (args.test or args.save or args.groups):
        raise InputError("--test, --save and --groups need a FILE to train on")
    if args.test_label_file and not args.test:
        raise InputError("--test-label-file needs --test")
    kinds = _kinds(args)
    data, groups = (read_or_wine(args), None) if args.file is None else read_grouped(args)
    assert data.y is not None  # only a file that is read for prediction may lack labels
    test, test_groups = read_test(args, data.schema) if args.test else (None, None)
    if test and test.y is None:
        raise InputError(f"{args.test} has no labels to score the winner by, or lacks some: see --test-label-file")
    formulations = _formulations(args, kinds, data.y)
    kernels = _kernels(args, data.X)
    cv = _folds(args, grouped=groups is not None)
    X = with_names(data.X, data.feature_names)

    with _cluster(args.scheduler):
        with working("Cross-validating") as progress:
            selection = sf.select(
                X,
                data.y,
                formulations,
                kernels,
                cv=cv,
                groups=groups,
                standardise=args.standardise,
                by=args.by,
                n_jobs=args.jobs,
                progress=progress,
            )
        estimates = [_held_out(selection, test, test_groups)] if test else []
        if args.nested or (args.nested is None and not test):
            estimates += _nested(selection, insist=bool(args.nested))
    _write(selection, estimates, data, args)


def _write(
    selection: Selection, estimates: list[Estimate | RegressionEstimate], data: Dataset, args: argparse.Namespace
) -> None:
    if args.save:
        selection.winner.schema_ = data.schema
        sf.save(selection.winner, args.save)
    if args.csv:
        write_csv(selection.table, args.csv)
    if args.plot:
        with drawing(args.plot):
            sf.plots.selection_grid(selection)
    if args.json:
        rows = selection.table.astype(object).where(selection.table.notna(), None).to_dict("records")
        scores = {estimate.kind.replace("-", "_"): asdict(estimate) for estimate in estimates}
        print_json({"rows": rows, "winner": rows[selection.best], **scores})
    else:
        print(selection, *(f"Expect instead: {estimate}" for estimate in estimates), sep="\n")


def _held_out(selection: Selection, test: Dataset, groups: list[str] | None) -> Estimate | RegressionEstimate:
    from ..learning.widening import with_unseen_features

    assert test.y is not None
    winner, X = with_unseen_features(selection.winner, test.X)
    return replace(selection, winner=winner).held_out(X, test.y, groups)


def _nested(selection: Selection, insist: bool) -> list[Estimate | RegressionEstimate]:
    """Unless it was asked for, a nested score that the rows are too few for does not cost the user the selection."""
    try:
        with working("Selecting again inside each fold") as progress:
            return [selection.nested(progress)]
    except sf.SVMError as error:
        if insist:
            raise
        print(f"svmforms: {error}", file=sys.stderr)
        return []


def _given(args: argparse.Namespace, names: Iterable[str], kinds: Sequence[type[Parameters]]) -> Values:
    """The lists that the user gave. Each must be of use to one of the classes."""
    given: Values = {name: list(dict.fromkeys(values)) for name in names if (values := getattr(args, name))}
    known = {field.name for kind in kinds for field in fields(kind)}
    if stray := [name for name in given if name not in known]:
        raise InputError(f"--{stray[0]} does not apply to {' or '.join(kind.__name__ for kind in kinds)}")
    return given


def _kinds(args: argparse.Namespace) -> list[type[sf.Formulation]]:
    """The classes of formulation to try. What they learn goes into `args`, for reading the files."""
    from ..formulations.catalogue import by_name
    from ..learning.selection.choosing import learnt_by

    kinds = list(dict.fromkeys(map(by_name, args.formulation or formulation_names(args))))
    args.learns = learnt_by(kinds)
    if args.learns == "regression" and args.file is None:
        raise InputError("a regression needs a FILE with numeric targets")
    return kinds


def _formulations(args: argparse.Namespace, kinds: list[type[sf.Formulation]], y: Array) -> list[sf.Formulation]:
    from ..learning.selection.grids import formulation_values, grid, regression_values

    usual = regression_values(y) if args.learns == "regression" else formulation_values(y)
    values = usual | _given(args, SETTINGS, kinds)
    return [one for kind in kinds for one in grid(kind, values)]


def _kernels(args: argparse.Namespace, X: Matrix) -> list[sf.Kernel]:
    from ..learning.selection.grids import grid, kernel_values, usual_kernels

    kinds: list[type[sf.Kernel]]
    kinds = [getattr(sf, KERNELS[name]) for name in args.kernel] if args.kernel else usual_kernels(X)
    if not args.kernel and sf.RBF in kinds and (args.gamma or args.degree or args.coef0):
        kinds = [sf.Polynomial if args.degree or args.coef0 else sf.RBF]
    elif not args.kernel and sf.RBF not in kinds and (args.degree or args.k):
        kinds = [kind for kind, asked in ((sf.WeightedDegree, args.degree), (sf.Spectrum, args.k)) if asked]
    kinds = list(dict.fromkeys(kinds))
    given = _given(args, KERNEL_SETTINGS, kinds)
    return [one for kind in kinds for one in grid(kind, kernel_values(kind, X, args.standardise) | given)]


def _folds(args: argparse.Namespace, grouped: bool) -> BaseCrossValidator:
    from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

    if args.folds < 2:
        raise InputError(f"--folds must be 2 or more, not {args.folds}")
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    if args.learns == "regression":
        splitter = GroupKFold if grouped else KFold
    return splitter(args.folds, shuffle=args.shuffle is not None, random_state=args.shuffle)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    """Send joblib's work to a Dask cluster, if one is named."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'svmforms[dask]'") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield
