"""Tables: from cells to features."""

from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from .cells import MISSING, SEQUENCE, Where, fold, is_number, key
from .columns import FEATURES, assign, match
from .grid import MAX_CELLS, Grid, read_grid
from .label_files import with_labels
from .labels import check_rare, read_labels, spell
from .records import Dataset, Options, count, listing, show


def read_table(lines: list[str], options: Options, schema: dict[str, Any] | None) -> Dataset:
    """The table's features, with a 0/1 column for each level of a text column."""
    known = {key(column["name"]) for column in schema["columns"]} if schema else set()
    grid = read_grid(lines, options, known | ({key(options.label)} if options.label else set()))
    if options.label_file:
        grid, options = with_labels(grid, options)
    columns = match(grid, options, schema) if schema else dict(enumerate(assign(grid, options)))
    features = {j: column for j, column in columns.items() if column["kind"] in FEATURES}
    label = next((j for j, column in columns.items() if column["kind"] == "label"), None)
    notes = list(grid.notes)
    unused = sorted(j for j in columns if j not in features and j != label)
    if unused:
        notes.append(listing([columns[j]["name"] for j in unused]))

    def label_place(row: int) -> str:
        if options.label_file and grid.named:
            return f"sample {show(grid.cells[row, 0])} in {options.label_file}"
        return f"row {row + 1}" if label is None or options.label_file else grid.where(row, label)

    y, rows, dropped = read_labels(
        [""] * len(grid.cells) if label is None else grid.cells[:, label].tolist(),
        label_place,
        options,
        grid.notation,
        optional=bool(schema),
    )
    notes += dropped
    numbers = {j: grid.notation.parse(grid.cells[:, j]) for j in features if features[j]["kind"] == "number"}
    complete = _complete(grid, rows, list(features), numbers, options.drop_missing)
    if not complete.all():
        notes.append(f"{count(int((~complete).sum()), 'row')} with missing cells")
        y, rows = None if y is None else y[complete], rows[complete]

    def where(column: int, index: int) -> str:
        return grid.where(rows[index], column)

    blocks, names = [], []
    for j, column in features.items():
        if j in numbers:
            blocks.append(numbers.pop(j)[rows])
            if np.isnan(blocks[-1]).any():
                raise _not_a_number(grid, rows[np.isnan(blocks[-1])][0], j)
            names.append(column["name"])
            continue
        cells = grid.cells[:, j][rows].tolist()
        if column["kind"] == "sequence":
            blocks.append(_sequences(cells, partial(where, j)))
            names.append(column["name"])
            continue
        if not schema:
            spelt = spell(cells, partial(where, j), options.merge_case)
            if not options.allow_rare:
                check_rare(spelt, partial(where, j))
            column["levels"] = sorted(set(spelt))
        levels = column["levels"]
        shown = range(len(levels) == 2, len(levels))  # two levels need only one column
        if len(rows) * (len(names) + len(shown)) > MAX_CELLS:
            raise InputError(f"{show(column['name'])} has too many levels: the limit is {MAX_CELLS:,} cells")
        codes = _codes(cells, levels, partial(where, j))
        blocks += [(codes == code).astype(np.float64) for code in shown]
        names += [f"{column['name']}={levels[code]}" for code in shown]

    X = blocks[0] if len(blocks) == 1 and blocks[0].dtype == object else np.array(blocks).T.copy()
    named_by = next((j for j in unused if columns[j]["kind"] == "id"), None)
    ids = None if named_by is None else grid.cells[:, named_by][rows].tolist()
    schema = schema or {
        "format": "table",
        "label": None if label is None else columns[label]["name"],
        "header": grid.header is not None,
        "columns": list(columns.values()),
        "n_features": len(names),
        "options": {"transpose": grid.transposed, "decimal": options.decimal},
    }
    return Dataset(X, y, names, ids, rows + 1, schema, tuple(notes))


def _complete(
    grid: Grid, rows: np.ndarray, features: list[int], numbers: dict[int, np.ndarray], drop: bool
) -> np.ndarray:
    """Which of the rows have every feature. Unless `drop` is set, all must."""
    gaps: dict[int, int] = {}
    for j in features:
        suspects = rows[np.isnan(numbers[j][rows])] if j in numbers else rows
        if len(suspects):
            cells = grid.cells[:, j][suspects].tolist()
            gaps |= {row: j for row, cell in zip(suspects.tolist(), cells, strict=True) if cell in MISSING}
    if gaps and (not drop or len(gaps) == len(rows)):
        remedy = "--drop-missing leaves such rows out" if len(gaps) < len(rows) else "--ignore leaves a column out"
        raise InputError(
            f"{grid.where(min(gaps), gaps[min(gaps)])}: the cell is missing "
            f"({len(gaps):,} of {count(len(rows), 'row')} incomplete); {remedy}"
        )
    return ~np.isin(rows, list(gaps))


def _not_a_number(grid: Grid, row: int, column: int) -> InputError:
    text, decimal = grid.cells[row, column], grid.notation.decimal
    remedy = "correct it, or name the column after --categorical or --ignore"
    if is_number(text) and ("," if decimal == "." else ".") in text:
        remedy = f"the decimal mark is taken to be '{decimal}', and --decimal states it"
    return InputError(f"{grid.where(row, column)}: {show(text)} is not a finite number; {remedy}")


def _sequences(cells: list[str], where: Where) -> np.ndarray:
    for index, cell in enumerate(cells):
        if not SEQUENCE.fullmatch(cell):
            raise InputError(f"{where(index)}: {show(SEQUENCE.sub('', cell)[0])} cannot be in a sequence")
    return np.array([cell.upper() for cell in cells], dtype=object)


def _codes(cells: list[str], levels: list[str], where: Where) -> np.ndarray:
    """Each cell's place among the levels."""
    places = {fold(level): code for code, level in enumerate(levels)}
    codes = {cell: places.get(fold(cell)) for cell in dict.fromkeys(cells)}
    for cell, code in codes.items():
        if code is None:
            raise InputError(
                f"{where(cells.index(cell))}: the model never saw {show(cell)}; it knows {listing(levels)}"
            )
    return np.array([codes[cell] for cell in cells])
