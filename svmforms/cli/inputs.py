"""The options of every command that reads a data file."""

from __future__ import annotations

import argparse
import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..data.files import Dataset


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the reading options. The command adds its own FILE."""
    add = parser.add_argument_group(
        "reading the file", "Most files need none of these. A COLUMN is a name, or a number from 1."
    ).add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    either = argparse.BooleanOptionalAction
    add("--label", metavar="COLUMN", help="the column of labels; in FASTA, the field of the title line")
    add("--classes", metavar="LABEL", help="keep only the rows with these labels", **several)
    add("--ignore", metavar="COLUMN", help="leave these columns out", **several)
    add("--keep", metavar="COLUMN", help="use these columns although they look like an index", **several)
    add("--categorical", metavar="COLUMN", help="take these columns' values as categories", **several)
    add("--drop-missing", action="store_true", help="leave out the rows that have a missing cell")
    add("--merge-case", action="store_true", help="take texts that differ only in case as the same")
    add("--header", action=either, help="whether the first row names the columns")
    add("--transpose", action=either, help="whether the samples are in columns")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--zero-based", action=either, help="whether a LIBSVM file's indices start at 0")
    add("--encoding", metavar="NAME", help="the text's encoding, such as cp1252 (default: utf-8)")


def read_file(path: str, args: argparse.Namespace, schema: dict[str, Any] | None = None) -> Dataset:
    """Read the file as the options ask, and say on stderr what was read."""
    from ..data.files import read
    from ..data.records import Options

    data = read(path, schema=schema, **{field.name: getattr(args, field.name) for field in fields(Options)})
    print(f"Read {path}: {data.summary()}", file=sys.stderr)
    return data
