"""`--plot FILE` and `--report FILE`: checked before the work, and written whole after it."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..data.output import atomic
from ..errors import InputError
from .fit import check_output

PICTURES = (".png", ".svg", ".pdf")


class _Rehearsal(Exception):
    """Leaves `atomic` without replacing anything."""


def add_plot_argument(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {what} ({', '.join(PICTURES)})")


def check_picture(file: str | None, source: str | None, endings: tuple[str, ...] = PICTURES) -> None:
    """Refuse now a file that could not be written later, or that is the data's `source`."""
    if file is None:
        return
    if Path(file).suffix.lower() not in endings:
        raise InputError(f"cannot write {file}: its name must end in {' or '.join(endings)}")
    check_output(file, *filter(None, [source]))
    with suppress(_Rehearsal), atomic(file):
        raise _Rehearsal


def with_names(X: Any, names: Any) -> Any:
    """The samples with their columns' names, for the axes and legends, where a data frame can hold them."""
    import numpy as np
    import pandas as pd

    return pd.DataFrame(X, columns=names) if names and isinstance(X, np.ndarray) and X.dtype == float else X


@contextmanager
def drawing(file: str) -> Iterator[None]:
    """Save the figure that the block makes. No window is opened."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    try:
        yield
        with atomic(file) as temporary:
            plt.savefig(temporary, format=Path(file).suffix[1:].lower(), dpi=150, bbox_inches="tight")
    finally:
        plt.close()
