"""What the text of a cell means: a number, a missing value, a sequence or a name."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .records import show

TEXT = np.dtypes.StringDType()
MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"])
NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,'’ \xa0\u202f]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?")
SEQUENCE = re.compile(r"[A-Za-z*.-]+")

Where = Callable[[int], str]  # from a cell's index to its place in the file, for a message


def is_number(cell: str) -> bool:
    """Whether the cell is written like a number, in any country's way."""
    return NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether the cell holds something other than a number."""
    return cell not in MISSING and not is_number(cell)


def tidy(cell: str) -> str:
    """One spelling for texts that look the same."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def fold(cell: str) -> str:
    """What is left of a text without its letter case, the width of its letters and a closing full stop."""
    return tidy(unicodedata.normalize("NFKC", cell)).casefold().removesuffix(".")


def key(name: object) -> str:
    """What names are matched by: spaces and letter case do not count."""
    return tidy(str(name).replace("_", " ")).casefold()


def most(flags: Iterable[bool]) -> bool:
    """Whether more than half are true."""
    return sum(1 if flag else -1 for flag in flags) > 0


def are_sequences(cells: list[str]) -> bool:
    """Whether the cells look like DNA, RNA or protein, and not like the names of categories."""
    varied = 2 * len(set(cells)) > len(cells)
    pattern = r"(?i:[ACGTUN-]{4,})|[A-Z*.-]{25,}|[a-z*.-]{25,}"
    if varied:
        pattern += r"|[ACGTU]{3}|[AC-IK-NP-TV-Y*-]{8,}|[ac-ik-np-tv-y*-]{8,}|[A-Za-z*.-]{25,}"
    return most(re.fullmatch(pattern, cell) is not None for cell in cells)


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers. `sure` means that the other mark can only group thousands."""

    decimal: str = "."
    sure: bool = False

    def parse(self, cells: np.ndarray) -> np.ndarray:
        """The cells' values, NaN wherever one is not a finite number."""
        whole = "".join(cells.tolist())
        values = None
        if "_" not in whole and (self.decimal == "." or "." not in whole):  # float() takes 1_0 for ten
            plain = cells if self.decimal == "." else np.strings.replace(cells, ",", ".")
            with contextlib.suppress(ValueError), np.errstate(over="ignore"):
                values = plain.astype(np.float64)
        if values is None:
            known = {cell: self._value(cell) for cell in set(cells.tolist())}
            values = np.array([known[cell] for cell in cells.tolist()], dtype=np.float64)
        return np.where(np.isfinite(values), values, np.nan)

    def _value(self, cell: str) -> float:
        other = "," if self.decimal == "." else "."
        if not is_number(cell):
            return np.nan
        cell = cell.replace("−", "-")
        grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}(\D)\d{3}(?:\1\d{3})*([.,]\d+)?", cell)
        if grouped and grouped[1] not in self.decimal + "eE" and (grouped[2] or "")[:1] != grouped[1]:
            lone = grouped[1] == other and cell.count(other) == 1 and not grouped[2]  # 1.234
            if self.sure or not lone:
                cell = cell.replace(grouped[1], "")
        try:
            return np.nan if other in cell else float(cell.replace(",", "."))
        except ValueError:
            return np.nan


def find_notation(cells: np.ndarray, separator: str, decimal: str | None, where: Where) -> Notation:
    """The decimal mark of a flat array of cells. A file that leaves it open, as 1,234 does, is refused."""
    if decimal is not None:
        if decimal not in (".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {show(decimal)}")
        return Notation(decimal, sure=True)

    def numbers_with(mark: str) -> dict[int, str]:
        found = np.flatnonzero(np.strings.find(cells, mark) >= 0)
        found = found[:: len(found) // 5000 + 1]
        return {int(i): cells[i] for i in found if is_number(cells[i])}

    commas = numbers_with(",")
    if not commas:
        return Notation()
    marked = [*commas.values(), *numbers_with(".").values()]
    telling = [cell for cell in marked if not re.fullmatch(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", cell)]
    if telling:
        return Notation("," if most(cell.rfind(",") > cell.rfind(".") for cell in telling) else ".")
    if separator == ";" and len(marked) == len(commas):
        return Notation(",")
    index, cell = next(iter(commas.items()))
    raise InputError(
        f"{where(index)}: the comma in {show(cell)} could mark decimals or thousands; "
        "give the decimal mark, as --decimal , or --decimal ."
    )
