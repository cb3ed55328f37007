"""Class labels, and the choice of rows by them."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .cells import MISSING, TEXT, Notation, Where, fold, is_number, key, most, tidy
from .records import Options, count, listing, show

LABEL_NAMES = frozenset(["label", "labels", "class", "classes", "class label", "target", "y"])
MAX_GUESSED_CLASSES = 30


def could_be_labels(cells: list[str], notation: Notation) -> bool:
    """Whether the cells are a few names or whole numbers, repeated."""
    present = [cell for cell in cells if cell not in MISSING]
    distinct = list(set(present))
    if len(distinct) <= 10 * MAX_GUESSED_CLASSES:
        distinct = list(set(map(fold, distinct)))
    if not 2 <= len(distinct) <= max(2, min(len(present) // 2, MAX_GUESSED_CLASSES)):
        return False
    values = notation.parse(np.array(distinct, dtype=TEXT))
    return not np.any(values % 1 > 0)


def spell(cells: list[str], where: Where, merge_case: bool) -> list[str]:
    """The cells, tidied. Those that differ only in case take their commonest spelling, or are refused."""
    first: dict[str, str] = {}
    spelling = {}
    for cell, _ in Counter(cells).most_common():
        if "\n" in cell:
            raise InputError(f"{where(cells.index(cell))}: {show(cell)} spans lines; is a quote left open?")
        spelling[cell] = first.setdefault(fold(cell), tidy(cell))
        if spelling[cell] != tidy(cell) and not merge_case:
            raise InputError(
                f"{where(cells.index(cell))}: {show(cell)} and {show(spelling[cell])} differ only in case "
                "or form; add --merge-case if they are the same, or rename one"
            )
    return [spelling[cell] for cell in cells]


def check_rare(cells: list[str], where: Where) -> None:
    """Refuse a rare text that is nearly a common one. Texts that differ only in their digits are not so."""
    times = Counter(cells)
    if not 2 < len(times) <= 100:
        return
    for cell, rows in times.items():
        common = {
            fold(other): other
            for other, many in times.items()
            if many >= (4 if rows <= 2 else 100) * rows and re.sub(r"\d+", "0", other) != re.sub(r"\d+", "0", cell)
        }
        close = difflib.get_close_matches(fold(cell), common, 1, 0.65)
        if close := close or [other for other in common if other.startswith(fold(cell))]:
            meant = common[close[0]]
            raise InputError(
                f"{where(cells.index(cell))}: {show(cell)} ({count(rows, 'row')}) looks like a misspelling of "
                f"{show(meant)} ({count(times[meant], 'row')}); correct it, or add --allow-rare if it is meant"
            )


def read_labels(
    cells: list[str], where: Where, options: Options, notation: Notation, *, optional: bool
) -> tuple[np.ndarray | None, np.ndarray, list[str]]:
    """The labels of the rows to keep, those rows' indices, and notes on the others.

    Optional labels, those of a file read for prediction, are None unless every row has one. With a label file,
    `drop_missing` leaves out the rows that it does not name.
    """
    rows = np.flatnonzero([cell not in MISSING for cell in cells])
    notes = []
    if len(rows) < len(cells):
        if optional and not options.classes and not (options.label_file and options.drop_missing):
            return None, np.arange(len(cells)), ["the labels, as some are missing"] if len(rows) else []
        if not options.drop_missing or not len(rows):
            row = next(i for i, cell in enumerate(cells) if cell in MISSING)
            raise InputError(f"{where(row)}: the label is missing; --drop-missing leaves such rows out")
        notes.append(f"{count(len(cells) - len(rows), 'row')} with no label")
    y = _typed([cells[row] for row in rows], lambda i: where(int(rows[i])), options.merge_case, notation)
    if y.dtype == object and not optional and not options.allow_rare:
        check_rare(y.tolist(), lambda i: where(int(rows[i])))
    if options.classes:
        wanted = _among(y, options.classes)
        if not wanted.all():
            notes.append(f"{count(int((~wanted).sum()), 'row')} of other classes")
        y, rows = y[wanted], rows[wanted]
    return y, rows, notes


def _typed(cells: list[str], where: Where, merge_case: bool, notation: Notation) -> np.ndarray:
    values = notation.parse(np.array(cells, dtype=TEXT))
    words = np.flatnonzero(np.isnan(values))
    if not len(words) and np.abs(values).max() < 2**53:
        return values if np.any(values % 1) else values.astype(np.int64)
    if most(map(is_number, cells)):
        times = Counter(cells)
        for row in words:
            if times[cells[row]] == 1:
                raise InputError(f"{where(int(row))}: the label {show(cells[row])} is not a number like the rest")
    return np.array(spell(cells, where, merge_case), dtype=object)


def _among(y: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    present = sorted(set(y.tolist()))
    known = {key(label): label for label in present} if y.dtype == object else {}
    wanted = set()
    for given in classes:
        for name in [str(given)] if key(given) in known else str(given).split(","):
            if y.dtype == object:
                label = known.get(key(name)) if name not in present else name
            else:
                label = Notation().parse(np.array([name.strip()], dtype=TEXT))[0]
            if label not in present:
                raise InputError(f"--classes: no row has the label {show(name)}; there are {listing(present)}")
            wanted.add(label)
    return np.array([label in wanted for label in y.tolist()])
