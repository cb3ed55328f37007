"""The data that a command works on, and the options for reading it."""

from __future__ import annotations

import argparse
import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import svmforms as sf

from ..errors import InputError
from .lists import SEVERAL
from .options import add_kernel_arguments, kernel_from

if TYPE_CHECKING:
    from ..data.files import Dataset


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    """An optional FILE of two classes, how to read it, and the kernel."""
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="a table, LIBSVM or FASTA file (default: wine, standardised)"
    )
    add_kernel_arguments(parser)
    add_file_arguments(parser)


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the reading options. The command adds its own FILE."""
    add = parser.add_argument_group(
        "reading the file", "Most files need none of these. A COLUMN is a name, or a number from 1."
    ).add_argument
    either = argparse.BooleanOptionalAction
    add("--label", metavar="COLUMN", help="the column of labels; in FASTA, the field of the title line")
    add("--label-file", metavar="FILE", help="a table of the samples' names and labels, if FILE lacks the labels")
    add("--classes", metavar="LABEL", help="keep only the rows with these labels", **SEVERAL)
    add("--ignore", metavar="COLUMN", help="leave these columns out", **SEVERAL)
    add("--keep", metavar="COLUMN", help="use these columns although they look like an index", **SEVERAL)
    add("--categorical", metavar="COLUMN", help="take these columns' values as categories", **SEVERAL)
    add("--drop-missing", action="store_true", help="leave out the rows that have a missing cell")
    add("--merge-case", action="store_true", help="take texts that differ only in case as the same")
    add("--allow-rare", action="store_true", help="accept a rare label or category that looks like a misspelling")
    add("--header", action=either, help="whether the first row names the columns")
    add("--transpose", action=either, help="whether the samples are in columns")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--zero-based", action=either, help="whether a LIBSVM file's indices start at 0")
    add("--encoding", metavar="NAME", help="the text's encoding, such as cp1252 (default: utf-8)")


def read_file(path: str, args: argparse.Namespace, schema: dict[str, Any] | None = None, **other: Any) -> Dataset:
    """Read the file as the options ask, or as `other` does, and say on stderr what was read."""
    from ..data.files import read

    data = read(path, schema=schema, **_reading(args) | other)
    print(f"Read {path}: {data.summary()}", file=sys.stderr)
    return data


def read_or_wine(args: argparse.Namespace) -> Any:
    """The command's FILE or, without one, the wine data, for which --standardise is turned on."""
    if args.file is not None:
        return read_file(args.file, args)
    if given := [name for name, value in _reading(args).items() if value]:
        raise InputError(f"--{given[0].replace('_', '-')} is for reading a FILE, and no file that exists was given")
    print("No file given: using the first two wine cultivars (130 rows, 13 features), standardised", file=sys.stderr)
    args.standardise = True
    return sf.datasets.load("wine")


def load_problem(args: argparse.Namespace) -> tuple[Any, Any, Any, Any]:
    """X, y, the kernel and the features' names."""
    data = read_or_wine(args)
    X, kernel = data.X, kernel_from(args, data.X)
    if (count := len(set(data.y))) > 2:
        raise InputError(f"the file has {count} classes, and this command takes two: choose them with --classes")
    if args.standardise:
        from ..learning.scaling import Scaling

        X = Scaling.of(X, kernel)(X)
    return X, data.y, kernel, data.feature_names


def with_names(X: Any, names: Any) -> Any:
    """The samples as a data frame, if their columns have names."""
    import pandas as pd

    return X if names is None else pd.DataFrame(X, columns=names, copy=False)


def _reading(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.records import Options

    return {field.name: getattr(args, field.name) for field in fields(Options)}
