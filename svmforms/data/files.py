"""The one way in for data files: tables, LIBSVM files and FASTA."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import InputError
from .fasta import is_fasta, read_fasta
from .libsvm import is_libsvm, read_libsvm
from .records import Dataset, Options
from .tables import read_table
from .text import read_lines

__all__ = ["Dataset", "read"]

READERS = {"table": read_table, "libsvm": read_libsvm, "fasta": read_fasta}
TITLES = {"table": "a table", "libsvm": "a LIBSVM file", "fasta": "a FASTA file"}
REPEATED = ("transpose", "decimal", "zero_based")  # the options that a schema carries
TABLE_ONLY = ("ignore", "keep", "categorical", "header", "transpose", "decimal")
NOT_FOR = {
    "table": ("zero_based",),
    "libsvm": ("label", "label_file", *TABLE_ONLY),
    "fasta": ("zero_based", *TABLE_ONLY),
}


def read(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = None,
    classes: Iterable[Any] | None = None,
    schema: dict[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """Read a table, a LIBSVM file or a FASTA file; plain, or packed as `.gz` or `.bz2`.

    `label` names the label's column and `classes` the labels to keep; `Options` lists the rest. With the
    `schema` of an earlier `Dataset`, the file is read for prediction: it gets that one's features, in that
    one's order, and needs no labels.
    """
    options |= {"label": label, "classes": classes}
    for name in ("classes", "ignore", "keep", "categorical"):
        value = options.get(name)
        options[name] = () if value is None else [value] if isinstance(value, str | int) else list(value)
    given = {name: value for name, value in options.items() if value not in (None, (), [])}
    try:
        lines = read_lines(Path(path), given.get("encoding"))
        form = "fasta" if is_fasta(lines) else "libsvm" if is_libsvm(lines) else "table"
        for name in NOT_FOR[form]:
            if name in given:
                raise InputError(f"--{name.replace('_', '-')} does not apply to {TITLES[form]}")
        if schema:
            _check_format(form, schema)
            given = {name: schema["options"].get(name) for name in REPEATED} | given
        return READERS[form](lines, Options(**given), schema)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_format(form: str, schema: dict[str, Any]) -> None:
    """Only sequences can come in another format than the one that the model learnt from."""
    sequences = schema["n_features"] == 1 and any(c["kind"] == "sequence" for c in schema["columns"])
    if form != schema["format"] and (form == "libsvm" or not sequences):
        raise InputError(f"this is {TITLES[form]}, but the model learnt from {TITLES[schema['format']]}")
