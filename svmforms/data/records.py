"""What every reader takes and returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Options:
    """The choices that settle an ambiguous file. A column is given by its name, or its number from 1."""

    label: str | int | None = None
    label_file: str | os.PathLike[str] | None = None
    classes: Sequence[Any] | None = None
    ignore: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    drop_missing: bool = False
    merge_case: bool = False
    allow_rare: bool = False
    header: bool | None = None
    transpose: bool | None = None
    decimal: str | None = None
    zero_based: bool | None = None
    encoding: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """The samples of one file.

    `X` is a float64 array, a CSR matrix (LIBSVM), a 1-D object array of sequences, or a 2-D object array
    of numbers and sequences. `y` is None when a file read for prediction lacks labels. `feature_names` is
    None for LIBSVM, whose features have only numbers. `ids` are the file's own names for the samples, if
    any, and `rows` their places among all its samples, from 1. `notes` say what was left out.
    """

    X: Any
    y: np.ndarray | None
    feature_names: list[str] | None
    ids: list[str] | None
    rows: np.ndarray
    schema: dict[str, Any]
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        """What was read and what was left out, in one line."""
        parts = [count(len(self.rows), "row"), count(self.X.shape[1] if self.X.ndim == 2 else 1, "feature")]
        if self.y is not None:
            classes, sizes = np.unique(self.y, return_counts=True)
            parts.append(count(len(classes), "class", "classes"))
            if self.schema["label"]:
                parts[-1] += f" in {self.schema['label']!r}"
            if sizes.min() == 1 and sizes.max() >= 5:
                parts[-1] += f" (a single row of {listing(classes[sizes == 1].tolist())})"
        return ", ".join(parts) + ("; left out " + "; ".join(self.notes) if self.notes else "")


def count(number: int, one: str, many: str = "") -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def show(text: Any) -> str:
    """A user's text, quoted, short and on one line."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listing(items: Sequence[Any]) -> str:
    """The first few of a user's names."""
    more = f" and {len(items) - 6:,} more" if len(items) > 6 else ""
    return ", ".join(show(item) for item in items[:6]) + more
