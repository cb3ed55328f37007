"""The model files that LIBSVM's `svm-train` and LIBLINEAR's `train` write."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._util.arrays import Array, Matrix
from ..errors import InputError
from .formats import _lines, _unpack
from .libsvm import read_libsvm
from .records import Options, count, listing, show

SVM_TYPES = ("c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr")
KERNEL_TYPES = {  # each with scikit-learn's name for it, and the settings that the file must give
    "linear": ("linear", ()),
    "polynomial": ("poly", ("degree", "gamma", "coef0")),
    "rbf": ("rbf", ("gamma",)),
    "sigmoid": ("sigmoid", ("gamma", "coef0")),
    "precomputed": ("precomputed", ()),
}
SOLVER_TYPES = (
    "L2R_L2LOSS_SVC_DUAL",
    "L2R_L2LOSS_SVC",
    "L2R_L1LOSS_SVC_DUAL",
    "MCSVM_CS",
    "L1R_L2LOSS_SVC",
    "L2R_L2LOSS_SVR",
    "L2R_L2LOSS_SVR_DUAL",
    "L2R_L1LOSS_SVR_DUAL",
    "ONECLASS_SVM",
)
LOGISTIC = ("L2R_LR", "L1R_LR", "L2R_LR_DUAL")
LAST_LINE = {"svm_type": "SV", "solver_type": "w"}  # of the header, by its first word


@dataclass(frozen=True, eq=False)
class KernelModel:
    """LIBSVM's model. The function of each pair of `labels` is Σ coef·k − rho, and is positive for the earlier label.

    The support vectors are grouped by label, with `counts` of each. `coef` has a column for each of them, and a row for
    each label but its own. With no labels, there is one function. A precomputed kernel's vectors are serial numbers.
    """

    svm_type: str
    kernel: str
    settings: dict[str, float]  # the kernel's
    labels: Array
    counts: Array
    coef: Array
    rho: Array
    vectors: Matrix


@dataclass(frozen=True, eq=False)
class LinearModel:
    """LIBLINEAR's model. `w` has a row for each function, and a single one is positive for the first of `labels`.

    If `bias` is not negative, the samples have one more feature of that value, and its weight is the last.
    """

    solver_type: str
    labels: Array
    bias: float
    w: Array
    rho: float = 0.0  # of a one-class model


def read_model(path: str | os.PathLike[str]) -> KernelModel | LinearModel:
    """The model in a LIBSVM or LIBLINEAR file, which is unpacked if its name ends in `.gz` or `.bz2`."""
    try:
        content = _unpack(Path(path))
        if content.startswith(b"PK\x03\x04"):
            raise InputError("it is an archive. A model that svmforms saved holds its own proofs, in `certificates_`")
        if content.startswith(b"\x80"):
            raise InputError("it is a pickle: load it in Python, or if you trust it give the command --unpickle")
        lines = [line.strip() for line in _lines(content, None)]
        header = _Header(lines)
        body = [""] * header.length + lines[header.length :]  # so that each line keeps its number
        return _kernel_model(header, body) if "svm_type" in header.fields else _linear_model(header, body)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class _Header:
    """The lines up to `SV` or `w`, each of which is a name and its values."""

    def __init__(self, lines: list[str]) -> None:
        first = next((line.split()[0] for line in lines if line), "")
        if not first:
            raise InputError("the file is empty")
        if first not in LAST_LINE:
            raise InputError(
                f"it starts with {show(first)}, but a LIBSVM model starts with svm_type and a LIBLINEAR one with "
                "solver_type"
            )
        if LAST_LINE[first] not in lines:
            raise InputError(f"no line {LAST_LINE[first]!r} ends the header, so the file is cut short or changed")
        self.length = lines.index(LAST_LINE[first]) + 1
        self.fields: dict[str, list[str]] = {}
        for name, *values in map(str.split, filter(None, lines[: self.length])):
            if name in self.fields:
                raise InputError(f"the header gives {show(name)} twice")
            self.fields[name] = values

    def _values(self, name: str, size: int) -> list[str]:
        if name not in self.fields:
            raise InputError(f"the header has no line for {name}")
        if len(self.fields[name]) != size:
            raise InputError(f"{name} has {count(len(self.fields[name]), 'value')}, but should have {size:,}")
        return self.fields[name]

    def word(self, name: str, known: Collection[str]) -> str:
        (word,) = self._values(name, 1)
        if word not in known:
            raise InputError(f"{name} is {show(word)}, which is not one of {listing(list(known))}")
        return word

    def numbers(self, name: str, size: int) -> Array:
        return _finite(self._values(name, size), name)

    def counts(self, name: str, size: int) -> Array:
        numbers = self.numbers(name, size)
        if ((numbers < 0) | (numbers % 1 > 0) | (numbers > np.iinfo(np.int32).max)).any():
            raise InputError(f"{name} is not a count: {listing(self.fields[name])}")
        return numbers.astype(int)

    def labels(self) -> Array:
        labels = self.numbers("label", self.counts("nr_class", 1)[0])
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise InputError(f"a classifier needs two or more different labels, not {listing(self.fields['label'])}")
        return labels if (labels % 1).any() else labels.astype(int)


def _finite(words: list[str], place: str) -> Array:
    try:
        numbers = np.array(words, float)
    except ValueError:
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"{place} should hold finite numbers, not {listing(words)}")
    return numbers


def _table(lines: list[list[str]], height: int, width: int) -> Array:
    """The numbers in the lines that have any, which must make a table of this shape."""
    filled = {number: words for number, words in enumerate(lines, 1) if words}
    if len(filled) != height:
        raise InputError(f"the header calls for {count(height, 'line')} after it, but there are {len(filled):,}")
    for number, words in filled.items():
        if len(words) != width:
            raise InputError(f"line {number} has {count(len(words), 'coefficient')}, but should have {width:,}")
    return np.array([_finite(words, f"line {number}") for number, words in filled.items()]).reshape(height, width)


def _kernel_model(header: _Header, body: list[str]) -> KernelModel:
    svm_type = header.word("svm_type", SVM_TYPES)
    kernel, needed = KERNEL_TYPES[header.word("kernel_type", KERNEL_TYPES)]
    settings = {name: (header.counts if name == "degree" else header.numbers)(name, 1).item() for name in needed}
    total = header.counts("total_sv", 1).item()
    labels = header.labels() if svm_type.endswith("svc") else np.zeros(0)
    counts = header.counts("nr_sv", len(labels)) if len(labels) else np.array([total])
    if counts.sum() != total:
        raise InputError(f"nr_sv adds up to {counts.sum():,}, but total_sv is {total:,}")
    rivals = max(len(labels) - 1, 1)
    rho = header.numbers("rho", rivals * (rivals + 1) // 2)
    parts = [line.split(None, rivals) for line in body]
    coef = _table([words[:rivals] for words in parts], total, rivals).T
    vectors = np.zeros((0, 1))
    if total:
        rows = [" ".join(["0", *words[rivals:]]) if words else "" for words in parts]
        vectors = read_libsvm(rows, Options(zero_based=True, learns="regression"), None).X
    is_zero_based = any(words[rivals].startswith("0:") for words in parts if len(words) > rivals)
    return KernelModel(svm_type, kernel, settings, labels, counts, coef, rho, vectors[:, 1 - is_zero_based :])


def _linear_model(header: _Header, body: list[str]) -> LinearModel:
    solver_type = header.word("solver_type", SOLVER_TYPES + LOGISTIC)
    if solver_type in LOGISTIC:
        raise InputError(f"{solver_type} is logistic regression, which is no SVM")
    is_one_class = solver_type == "ONECLASS_SVM"
    labels = np.zeros(0) if is_one_class or "SVR" in solver_type else header.labels()
    functions = len(labels) if len(labels) > 2 or solver_type == "MCSVM_CS" else 1
    bias = header.numbers("bias", 1).item()
    w = _table([line.split() for line in body], header.counts("nr_feature", 1).item() + (bias >= 0), functions)
    return LinearModel(solver_type, labels, bias, w.T.copy(), header.numbers("rho", 1).item() if is_one_class else 0.0)
