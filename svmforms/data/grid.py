"""A table's cells: its separator, its title and its header."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..errors import InputError
from .cells import MISSING, TEXT, Notation, are_sequences, find_notation, is_number, is_word, key, most, tidy
from .labels import LABEL_NAMES
from .records import Options, count, show

HEAD = 60  # rows that decide the layout
MAX_CELLS = 200_000_000
MAX_COLUMNS = 1_000_000

Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Grid:
    """Stripped cells with one sample a row, and the file's line and column numbers for messages."""

    cells: np.ndarray
    header: list[str] | None
    row_numbers: np.ndarray
    column_numbers: np.ndarray
    transposed: bool
    notation: Notation
    notes: list[str]
    named: bool = False  # whether the first column is known to hold the samples' names

    def name(self, column: int) -> str:
        """The column's name in the header, or else one made from its number."""
        return (self.header and self.header[column]) or f"column {self.column_numbers[column]}"

    def where(self, row: int, column: int) -> str:
        """A cell's place in the file."""
        name = show(self.header[column]) if self.header and self.header[column] else None
        if self.transposed:
            line = f"line {self.column_numbers[column]}"
            return f"{line}{f' ({name})' if name else ''}, column {self.row_numbers[row]}"
        return f"line {self.row_numbers[row]}, column {name or self.column_numbers[column]}"


def read_grid(lines: list[str], options: Options, known: set[str]) -> Grid:
    """Split the lines into cells. `known` holds the keys of names that a header is expected to have."""
    separator = _separator(lines)
    head = list(islice(_rows(lines, separator), HEAD))
    if not head:
        raise InputError("the file has no rows")
    width = _width(head)
    titles = _titles(head, width)
    notes = [f"{count(titles, 'line')} of title"] if titles else []
    cells, row_numbers = _cells(islice(_rows(lines, separator), titles, None), width)
    column_numbers = np.arange(1, cells.shape[1] + 1)
    if not (filled := (cells != "").any(axis=0)).all():
        cells, column_numbers = cells[:, filled], column_numbers[filled]
    if options.transpose:
        cells, row_numbers, column_numbers = cells.T.copy(), column_numbers, row_numbers
        _check_size(*cells.shape)
    header = None
    first = f"{'column' if options.transpose else 'line'} {row_numbers[0]}"
    sample = cells[:HEAD].tolist()
    if _has_header(sample, known, first) if options.header is None else options.header:
        header = [tidy(name) for name in sample[0]]
        header[0] = header[0].removeprefix("#").strip()  # as numpy.savetxt writes it
        cells, row_numbers = cells[1:], row_numbers[1:]
    if not len(cells):
        raise InputError("the file has a header and no rows")
    parts = cells, header, row_numbers, column_numbers, bool(options.transpose)
    where = Grid(*parts, Notation(), notes).where
    notation = find_notation(cells.ravel(), separator, options.decimal, lambda i: where(*divmod(i, cells.shape[1])))
    return Grid(*parts, notation, notes)


def _rows(lines: list[str], separator: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold anything."""
    source = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    ended = (line + "\n" for line in source)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {start}: a quote is out of place, or a cell is too long ({error})") from None


def _separator(lines: list[str]) -> str:
    """Of the marks that split most rows, the one that leaves most text as numbers. Spaces come last."""
    scores: dict[str, int] = {}
    for mark in "\t;,| ":
        try:
            rows = [row for _, row in islice(_rows(lines, mark, strict=False), HEAD)]
        except InputError:
            continue
        rows = [row for row in rows if not row[0].startswith("#")] or rows
        if rows and most(len(row) > 1 for row in rows[len(rows) // 3 :]) and not (mark == " " and scores):
            sample = [cell.strip() for row in rows for cell in row[:50]]
            scores[mark] = sum(map(len, filter(is_number, sample)))
    return max(scores, key=scores.__getitem__, default=",")


def _length(row: list[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return next(i for i in range(len(row), 0, -1) if row[i - 1].strip())


def _width(head: list[Row]) -> int:
    """The usual number of cells, less the empty ones that separators at the ends of lines make."""
    rows = [row for _, row in reversed(head) if not row[0].startswith("#")] or [head[-1][1]]
    times = Counter(map(len, rows))
    usual = max(times, key=lambda length: (length > 1, times[length]))
    return max(_length(row) for row in rows if len(row) == usual)


def _titles(head: list[Row], width: int) -> int:
    """How many rows stand above the table: comments, and text that fills at most half a row."""
    rows = [[cell.strip() for cell in row] for _, row in head]
    for index, row in enumerate(rows[:-1]):
        filled = [cell for cell in row if cell]
        if row[0].startswith("#"):
            below = [cell for cell in rows[index + 1] if cell]
            title = _length(row) != width or below[0].startswith("#") or not any(map(is_number, below))
        else:
            header_below = any(_length(r) >= width - 1 and not any(map(is_number, r)) for r in rows[index + 1 :])
            short = 2 * len(filled) <= width and _length(row) < width
            alone = len(filled) == 1 and (len(row) == 1 or width > 2)
            title = short and is_word(filled[0]) and (header_below or alone)
        if not title:
            return index
    return len(rows) - 1


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"the table is past the limit of {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns; "
            "use the LIBSVM format, or pass arrays to svmforms.solve"
        )


def _cells(rows: Iterator[Row], width: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells and their line numbers, packed a block at a time to spare memory."""
    blocks, block = [], []
    numbers: list[int] = []
    short_header = False
    for number, row in rows:
        if not numbers and len(row) == width - 1 and not any(is_number(cell.strip()) for cell in row):
            row, short_header = ["", *row], True  # R writes no cell above its row names
        if len(row) != width:
            if len(row) < width or _length(row) > width:
                raise InputError(f"line {number} has {count(len(row), 'cell')} where other lines have {width:,}")
            row = row[:width]
        numbers.append(number)
        block.extend(row)
        if len(block) > 100_000:
            _check_size(len(numbers), width)
            blocks.append(np.array(list(map(str.strip, block)), dtype=TEXT))
            block = []
    _check_size(len(numbers), width)
    blocks.append(np.array(list(map(str.strip, block)), dtype=TEXT))
    cells = np.concatenate(blocks).reshape(-1, width)
    if short_header:
        names = cells[1:, 0].tolist()
        if len(set(names)) < len(names) or any(is_number(name) and not name.isdecimal() for name in names):
            raise InputError(f"line {numbers[0]} names {count(width - 1, 'column')} of {width:,}; name them all")
    return cells, np.array(numbers)


def _has_header(rows: list[list[str]], known: set[str], where: str) -> bool:
    """Whether the first row names the columns. A doubt is refused, since a wrong guess loses a sample."""
    first = rows[0]
    if len(rows) == 1:
        return any(key(cell) in known | LABEL_NAMES for cell in first if is_word(cell) and len(cell) > 1)
    columns = [[cell for cell in column if cell not in MISSING] for column in zip(*rows[1:], strict=True)]
    over_numbers, over_words, named = [], [], False
    for cell, column in zip(first, columns, strict=True):
        numeric = most(map(is_number, column[:15]))
        repeats = not numeric and key(cell) in map(key, set(column))
        if numeric:
            over_numbers.append(cell)
        elif cell not in MISSING and column:
            belongs = repeats or (are_sequences(column) and are_sequences([cell]))
            over_words.append((cell, column, belongs))
        if is_word(cell) and not repeats and (key(cell) in known or key(cell) in LABEL_NAMES):
            named = named or numeric or len(cell) > 1
    counted = [cell for cell in first if is_number(cell)]
    counts = counted == [str(i) for i in range(len(counted))]  # pandas's default names
    words = [cell for cell in over_numbers if is_word(cell)]
    unnamed_index = first[0] == "" and len(set(columns[0])) == len(rows) - 1
    if named or (counted and counts and unnamed_index):
        return True
    like_a_sample = any(belongs for *_, belongs in over_words)
    if not any(map(is_number, over_numbers)):
        if len(words) != 1 or not like_a_sample:  # one mistyped number beside ordinary cells is no header
            return bool(words) or not (like_a_sample or (over_numbers and not any(over_numbers)))
    elif not words:
        stranger = any(not r and len(column) >= 5 * len(set(column)) for _, column, r in over_words)
        if len(rows) == HEAD:  # a rare class may come only further down
            stranger = stranger and len(set(counted)) == len(counted) and all(map(str.isdecimal, counted))
        if not stranger and not (counts and len(counted) > 2):
            return False
    elif 2 * len(words) > len(over_numbers) and not like_a_sample:
        return True
    odd = f", or hold a mistyped number ({show(words[0])})" if words else " or a sample"
    raise InputError(f"{where} could be a header{odd}; say which with --header or --no-header")
