"""Options and output that several commands share."""

from __future__ import annotations

import argparse
import json
import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import svmforms as sf

from ..errors import InputError
from .inputs import add_file_arguments, read_file

KERNELS = {
    "linear": "Linear",
    "polynomial": "Polynomial",
    "poly": "Polynomial",
    "rbf": "RBF",
    "precomputed": "Precomputed",
    "spectrum": "Spectrum",
    "mixed-spectrum": "MixedSpectrum",
    "weighted-degree": "WeightedDegree",
}
KERNEL_SETTINGS = {
    "gamma": (float, "of the polynomial (default 1) or RBF kernel (default 1/(features × variance))"),
    "degree": (int, "of the polynomial or weighted degree kernel"),
    "coef0": (float, "the polynomial kernel's constant (default 1)"),
    "k": (int, "the length of the spectrum kernels' k-mers"),
}
PARAMETERS = {
    "C": "the penalty on slack: larger allows fewer violations",
    "budget": "the bound on total slack: larger allows more violations",
    "nu": "the ν of the ν-SVM",
    "mu": "the greatest weight of a row in its reduced hull",
}


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    """An optional FILE of two classes, how to read it, and the kernel."""
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="a table, LIBSVM or FASTA file (default: wine, standardised)"
    )
    add_kernel_arguments(parser)
    add_file_arguments(parser)


def add_kernel_arguments(parser: argparse.ArgumentParser, **more: Any) -> None:
    """`more` goes to each option that takes a value, such as nargs="+"."""
    add = parser.add_argument_group("the kernel").add_argument
    add(
        "--kernel",
        type=str.lower,
        choices=KERNELS,
        metavar="NAME",
        help=f"{', '.join(KERNELS)} (default: linear)",
        **more,
    )
    for name, (kind, meaning) in KERNEL_SETTINGS.items():
        add(f"--{name}", type=kind, help=meaning, **more)
    add("--standardise", "--standardize", action="store_true", help="give each feature mean 0 and variance 1")


def add_parameter_arguments(parser: argparse.ArgumentParser, *names: str) -> None:
    group = parser.add_mutually_exclusive_group()
    for name in names or PARAMETERS:
        group.add_argument(f"--{name}", *["-C"] * (name == "C"), type=float, help=PARAMETERS[name])


def build(kind: Any, args: argparse.Namespace, names: Any) -> Any:
    """An instance of a formulation or kernel, from those of the named options that were given."""
    given = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    known = [field.name for field in fields(kind)]
    if stray := [name for name in given if name not in known]:
        takes = " and ".join(f"--{name}" for name in known if name in names) or "no parameter"
        raise InputError(f"--{stray[0]} does not apply to {kind.__name__}, which takes {takes}")
    try:
        return kind(**given)
    except TypeError:
        raise InputError(f"{kind.__name__} needs --{known[0]}") from None


def kernel_from(args: argparse.Namespace) -> Any:
    return build(getattr(sf, KERNELS[args.kernel or "linear"]), args, KERNEL_SETTINGS)


def load_problem(args: argparse.Namespace) -> tuple[Any, Any, Any, Any]:
    """X, y, the kernel and the features' names."""
    kernel = kernel_from(args)
    data: Any
    if args.file is None:
        data = sf.datasets.load("wine")
        print(
            "No file given: using the first two wine cultivars (130 rows, 13 features), standardised", file=sys.stderr
        )
    else:
        data = read_file(args.file, args)
    if (count := len(set(data.y))) > 2:
        raise InputError(f"the file has {count} classes, and this command takes two: choose them with --classes")
    X = standardised(data.X, kernel) if args.standardise or args.file is None else data.X
    return X, data.y, kernel, data.feature_names


def standardised(X: Any, kernel: Any) -> Any:
    from sklearn.preprocessing import StandardScaler

    from ..arrays import dense

    if isinstance(kernel, sf.Precomputed) or X.dtype == object:
        raise InputError("--standardise applies to numeric features, not to sequences or a precomputed kernel")
    small = X.shape[0] * X.shape[1] <= 10**8 or not hasattr(X, "nnz")
    if not small and isinstance(kernel, sf.Polynomial):
        raise InputError("--standardise would make this sparse file dense, which is too large: leave it out")
    return StandardScaler(with_mean=small).fit_transform(dense(X) if small else X)  # the other kernels ignore the mean


def print_json(value: Any) -> None:
    """Strict JSON: a number that is not finite becomes null."""

    def plain(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: plain(inner) for key, inner in part.items()}
        if isinstance(part, list | tuple):
            return [plain(inner) for inner in part]
        if hasattr(part, "tolist"):
            return plain(part.tolist())
        return None if isinstance(part, float) and not math.isfinite(part) else part

    print(json.dumps(plain(value), indent=1, default=repr))


@contextmanager
def working(title: str) -> Iterator[Any]:
    """Show on stderr that long work is going on, or that it is compiling. Yields a wrapper for a list of jobs."""
    from numba.core import event
    from tqdm import tqdm

    class Notice(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                print("\rCompiling the solvers. This happens once, and takes a few seconds.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    often = 0.5 if sys.stderr.isatty() else 10
    bar = tqdm(
        desc=title, bar_format="{desc}: {elapsed}", delay=4 * min(often, 1), leave=False, mininterval=often, miniters=0
    )
    done = threading.Event()

    def tick() -> None:
        while not done.wait(often):
            bar.update(0)

    def counted(jobs: Any) -> Iterator[Any]:
        bar.total, bar.bar_format = len(jobs), "{desc}: {n} of {total} done, {elapsed}"
        for job in jobs:
            yield job
            bar.update()

    threading.Thread(target=tick, daemon=True).start()
    try:
        with event.install_listener("numba:compile", Notice()):
            yield counted
    finally:
        done.set()
        bar.close()
