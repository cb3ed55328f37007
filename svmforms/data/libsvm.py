"""LIBSVM files: `label index:value index:value ...`, with indices that rise from 1."""

import io
import re
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import InputError
from .cells import Notation, is_number, most
from .labels import read_labels
from .records import Dataset, Options, show

MAX_INDEX = 2**24
BLOCK = 2000  # lines parsed at once


def is_libsvm(lines: list[str]) -> bool:
    """Whether most of the first lines, bare labels aside, are a label and pairs."""
    rows = (line.partition("#")[0].split(None, 20)[:20] for line in lines)
    telling = (row for row in rows if row and not (len(row) == 1 and is_number(row[0])))
    return most(
        not re.search("[,;]", row[0])
        and most(re.fullmatch(r"(-?\d+|qid):[^:;]*", word) is not None for word in row[1:] or row)
        for row in islice(telling, 25)
    )


def read_libsvm(lines: list[str], options: Options, schema: dict[str, Any] | None) -> Dataset:
    """The file's rows as a CSR matrix, which is wider than the schema's if it has values further on."""
    numbers, labels, pairs = [], [], []
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].split(None, 1):
            numbers.append(number)
            labels.append("" if ":" in words[0] else words.pop(0))
            pairs.append(" ".join(words))
    if not pairs:
        raise InputError("the file has no rows")
    zero_based = bool(options.zero_based)
    blocks = []
    for start in range(0, len(pairs), BLOCK):
        block = pairs[start : start + BLOCK]
        try:
            blocks.append(_parse(block, zero_based))
        except (ValueError, OverflowError) as error:
            for number, text in zip(numbers[start:], block, strict=False):
                _check(text, zero_based, f"line {number}")
            raise InputError(f"line {numbers[start]} or soon after: {error}") from None
    width = max(block.shape[1] for block in blocks)
    n_features = schema["n_features"] if schema else width
    for block in blocks:
        block.resize(block.shape[0], max(width, n_features))
    y, rows, notes = read_labels(labels, lambda row: f"line {numbers[row]}", options, Notation(), optional=bool(schema))
    X = sparse.vstack(blocks, format="csr")[rows]
    X.eliminate_zeros()
    X.resize(len(rows), max(n_features, X.indices.max(initial=0) + 1))
    X = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)  # narrows the indices to 32 bits
    schema = schema or {
        "format": "libsvm",
        "label": None,
        "columns": [],
        "n_features": n_features,
        "options": {"zero_based": zero_based},
    }
    return Dataset(X, y, None, None, rows + 1, schema, tuple(notes))


def _parse(pairs: list[str], zero_based: bool) -> Any:
    from sklearn.datasets import load_svmlight_file  # slow to import, and tables do without it

    text = "0 " + "\n0 ".join(pairs)
    X, _ = load_svmlight_file(io.BytesIO(text.encode()), zero_based=zero_based)
    qids = len(re.findall(r"^0 qid:\d+(?!\S)", text, re.MULTILINE)) if "q" in text else 0
    skipped = text.count(":") - X.nnz - qids
    if "_" in text or skipped or text.count("q") != qids or not np.isfinite(X.data).all():
        raise ValueError("a pair is not index:number")
    if X.shape[1] > MAX_INDEX:
        raise ValueError("an index is too large")
    return X


def _check(text: str, zero_based: bool, where: str) -> None:
    """Say what is wrong with a line, if anything: the parser's own errors name neither line nor pair."""
    try:
        _parse([text], zero_based)
        return
    except (ValueError, OverflowError):
        previous = -1
    for pair in re.sub(r"^qid:\d+\s", "", text).split():
        match = re.fullmatch(r"([0-9]{1,99}):([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)", pair)
        if not match or not np.isfinite(float(match[2])):
            raise InputError(f"{where}: {show(pair)} is not an index, a colon and a finite number")
        index = int(match[1])
        if index == 0 and not zero_based:
            raise InputError(f"{where}: indices start at 1; add --zero-based if this file's start at 0")
        if index + zero_based > MAX_INDEX:
            raise InputError(f"{where}: {show(pair)} is past the limit of {MAX_INDEX:,} features; renumber them")
        if index <= previous:
            raise InputError(f"{where}: index {index} follows {previous}; indices must rise, with no repeat")
        previous = index
    raise InputError(f"{where}: {show(text)} is not index:number pairs separated by spaces")
