"""Public data sets, raw and unscaled: `load("a9a")`.

Files are downloaded once, checked against the hashes in `sources.txt` and cached. If SVMFORMS_DATA names a
folder, they are read from there as they are, and nothing is downloaded.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pooch

from ..errors import InputError
from .files import read

__all__ = ["NAMES", "Data", "load"]

REGISTRY = Path(__file__).with_name("sources.txt")

Parts = tuple[Any, Any, Any, Any, list[str] | None]  # the fields of Data, up to its credit


@dataclass(frozen=True, eq=False)
class Data:
    """A data set. The test part is None where it has none, as are names that its makers did not give."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray | None
    feature_names: list[str] | None
    credit: str


def load(name: str) -> Data:
    """The data set with this name, one of `NAMES`."""
    if name not in _SETS:
        raise InputError(f"there is no data set {name!r}; there are {', '.join(NAMES)}")
    loader, credit = _SETS[name]
    return Data(*loader(), credit)


def _fetch(file: str) -> Path:
    if folder := os.environ.get("SVMFORMS_DATA"):
        if not Path(folder, file).is_file():
            raise InputError(f"SVMFORMS_DATA is set, but {folder} has no {file}; add it, or unset the variable")
        return Path(folder, file)
    store = pooch.create(pooch.os_cache("svmforms"), base_url="")
    store.load_registry(REGISTRY)
    try:
        return Path(store.fetch(file))
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is not the expected one" if type(error) is ValueError else str(error)
        raise InputError(
            f"cannot download {store.get_url(file)}: {cause}; or set SVMFORMS_DATA to a folder that holds {file}"
        ) from error


def _files(train: str, test: str | None = None, names: str = "") -> Parts:
    data = read(_fetch(train))
    if test is None:
        return data.X, data.y, None, None, names.split() or None
    held_out = read(_fetch(test), schema=data.schema)
    return data.X, data.y, held_out.X, held_out.y, names.split() or None


def _golub() -> Parts:
    cancer = pd.read_csv(_fetch("golub/actual.csv"), index_col="patient")["cancer"]

    def part(name: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
        table = pd.read_csv(_fetch(f"golub/data_set_ALL_AML_{name}.csv"), index_col="Gene Accession Number")
        patients = sorted(filter(str.isdecimal, table.columns), key=int)  # the file has them out of order
        labels = cancer.loc[[int(patient) for patient in patients]]
        return table[patients].to_numpy(np.float64).T.copy(), labels.to_numpy(object), list(table.index)

    (X, y, probes), (X_test, y_test, _) = part("train"), part("independent")
    return X, y, X_test, y_test, probes


def _khan() -> Parts:
    X, y, X_test, y_test = (
        pd.read_csv(_fetch(f"khan/Khan_{part}.csv"), index_col=0) for part in ("xtrain", "ytrain", "xtest", "ytest")
    )
    return np.array(X), np.array(y["x"]), np.array(X_test), np.array(y_test["x"]), list(X.columns)


def _mnist() -> Parts:
    with np.load(_fetch("mnist/mnist.npz")) as arrays:
        X, X_test = (arrays[name].reshape(-1, 28 * 28).astype(np.float64) for name in ("x_train", "x_test"))
        return X, arrays["y_train"].astype(np.int64), X_test, arrays["y_test"].astype(np.int64), None


def _wine() -> Parts:
    from sklearn.datasets import load_wine

    wine = load_wine()
    rows = wine.target < 2
    return wine.data[rows], wine.target[rows], None, None, list(wine.feature_names)


def _splice(part: str, names: str = "") -> tuple[Callable[[], Parts], str]:
    return partial(_files, f"splice/C_elegans_acc_{part}.csv", names=names), "Ben-Hur et al. 2008"


_GUIDE = "Hsu, Chang and Lin, A Practical Guide to Support Vector Classification"
_SETS: dict[str, tuple[Callable[[], Parts], str]] = {
    "wine": (_wine, "Forina et al., as shipped with scikit-learn"),
    "heart_scale": (partial(_files, "heart/heart_scale"), "Detrano et al. 1989; scaled by Chang and Lin"),
    "svmguide1": (partial(_files, "svmguide/svmguide1", "svmguide/svmguide1.t"), _GUIDE),
    "svmguide2": (partial(_files, "svmguide/svmguide2.txt"), _GUIDE),
    "a9a": (partial(_files, "a9a/a9a", "a9a/a9a.t"), "Kohavi and Becker (UCI Adult); encoded by Platt 1998"),
    "w8a": (partial(_files, "w8a/w8a"), "Web pages, encoded by Platt 1998"),
    "ijcnn1": (
        partial(_files, "ijcnn1/ijcnn1.trn.bz2", "ijcnn1/ijcnn1.tst.bz2"),
        "Prokhorov 2001; encoded by Chang and Lin",
    ),
    "magic04": (partial(_files, "magic04/magic04.data"), "Bock et al. 2004"),
    "mnist": (_mnist, "LeCun, Cortes and Burges"),
    "golub": (_golub, "Golub et al. 1999"),
    "khan": (_khan, "Khan et al. 2001"),
    "splice_gc": _splice("gc"),
    "splice_seq": _splice("seq", "sequence"),
    "splice_gc_modsel": _splice("modsel_gc"),
    "splice_seq_modsel": _splice("modsel_seq", "sequence"),
}
NAMES = tuple(_SETS)
