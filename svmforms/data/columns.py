"""The part that each column of a table plays: label, id, feature, or none."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .cells import MISSING, are_sequences, is_number, key, most
from .grid import HEAD, Grid
from .labels import LABEL_NAMES, could_be_labels
from .records import Options, listing, show

FEATURES = ("number", "category", "sequence")
UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|\.\.\.1")
ID_NAME = re.compile(r"(.+[ .-])?id|index|idx|row[ .]?names?|(sample|patient|subject|row)id")
COUNTER_NAME = re.compile(r"|(sample|patient|subject|case|row|obs|record|name|no|nr)( no| number| name)?\.?")
DRESSED = re.compile(r"[-+−(<>=~'\"$€£¥\s]*[.,]?\d")  # starts like a number: $5, 5 kg, a date
SEQUENCE_NAMES = frozenset(["seq", "sequence", "peptide"])


def names_of(grid: Grid) -> list[str]:
    """The columns' names. Repeats are numbered: 'a', 'a (2)'."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(grid.name, range(grid.cells.shape[1])):
        while seen[key(name)]:
            seen[key(name)] += 1
            name = f"{name} ({seen[key(name)]})"
        seen[key(name)] = 1
        names.append(name)
    return names


def find(grid: Grid, wanted: Sequence[str | int], option: str) -> list[int]:
    """The columns with these names or, failing that, these numbers."""
    found = []
    names = names_of(grid) if wanted else []
    for name in wanted:
        match = [j for j in range(len(names)) if key(name) in (key(grid.name(j)), key(names[j]))]
        if not match or isinstance(name, int):
            match = [j for j, number in enumerate(grid.column_numbers) if str(number) == str(name)]
            match = {"first": [0], "last": [len(names) - 1], "-1": [len(names) - 1]}.get(key(name), match)
        if not match:
            _check_orientation(grid, {key(name)})
            raise InputError(f"{option}: there is no column {show(name)}; there are {listing(names)}")
        found += match
    return found


def sample(grid: Grid, column: int) -> list[str]:
    """Some of a column's values, spread over the file."""
    cells = grid.cells[:: len(grid.cells) // HEAD + 1, column].tolist()
    return [cell for cell in cells if cell not in MISSING]


def holds_sequences(grid: Grid, column: int) -> bool:
    """Whether the column's name or its values say that it holds sequences."""
    cells = sample(grid, column)
    if most(map(is_number, cells[:5])):
        return False
    return key(grid.name(column)) in SEQUENCE_NAMES or are_sequences(cells)


def is_id(grid: Grid, column: int) -> bool:
    """Whether the column names or numbers the rows."""
    if grid.named and column == 0:
        return True
    name = key(grid.header[column]) if grid.header else None
    if name is not None and UNNAMED.fullmatch(name) and (name or column == 0):
        return True
    named = name is not None and bool(ID_NAME.fullmatch(name) or re.search("[a-z](ID|Id)$", grid.name(column)))
    if named and grid.transposed and column >= 10 and any(map(is_number, grid.cells[:HEAD, column].tolist())):
        return False  # a gene far down an expression table, such as 'Transcription Factor Lsf-Id'
    counter = name is not None and bool(COUNTER_NAME.fullmatch(name))
    if not (named or counter or column == 0):
        return False
    values = grid.notation.parse(grid.cells[:, column])
    if named or len(set(grid.cells[:, column].tolist())) < len(values):
        return named and not (name == "index" and np.any(values % 1 > 0))  # a refractive index, say
    if np.isnan(values).all():
        dressed = not counter and most(DRESSED.match(cell) is not None for cell in sample(grid, column))
        return len(values) > 2 and name not in LABEL_NAMES and not dressed and not holds_sequences(grid, column)
    renamed = grid.name(column) == "X" and values[0] == 1 and np.all(np.diff(values) == 1)  # by R's read.csv
    return bool(renamed or (counter and np.all(values % 1 == 0)))


def assign(grid: Grid, options: Options) -> list[dict[str, Any]]:
    """Each column's name and kind, for a file that is read to learn from."""
    names = names_of(grid)
    kinds = dict.fromkeys(find(grid, options.ignore, "--ignore"), "ignored")
    kinds |= dict.fromkeys(find(grid, options.categorical, "--categorical"), "category")
    keep = find(grid, options.keep, "--keep")
    kinds |= {j: "id" for j in range(len(names)) if j not in kinds and j not in keep and is_id(grid, j)}
    found = _label_candidates(grid, kinds) if options.label is None else find(grid, [options.label], "--label")
    if len(found) > 1:
        choices = " or ".join(f"{show(grid.name(j))} (--label {grid.column_numbers[j]})" for j in found[:4])
        raise InputError(f"the label could be {choices}; say which")
    if not found:
        raise InputError(
            f"no column is plainly the label; name it with --label (there are {listing(names)}), "
            "give --label-file if the labels are in another file, or add --transpose if the samples are in columns"
        )
    kinds[found[0]] = "label"
    free = [j for j in range(len(names)) if j not in kinds]
    for j in free:
        if j not in keep and _could_be_index(grid, j):
            number = grid.column_numbers[j]
            raise InputError(
                f"{show(names[j])} looks like an index; add --ignore {number} if it is one, "
                f"or --keep {number} if it is a feature"
            )
    kinds |= {j: _kind(grid, j) for j in free}
    if not set(kinds.values()) & set(FEATURES):
        raise InputError(f"there is no feature column beside the label {show(names[found[0]])}")
    return [{"name": name, "kind": kinds[j]} for j, name in enumerate(names)]


def match(grid: Grid, options: Options, schema: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """The schema's columns, in its order, by their places in a file that is read for prediction."""
    columns = schema["columns"]
    features = [column for column in columns if column["kind"] in FEATURES]
    names = names_of(grid)
    ignored = find(grid, options.ignore, "--ignore")
    free = [j for j in range(len(names)) if j not in ignored]
    label = next((column for column in columns if column["kind"] == "label"), None)
    placed = {}
    if grid.header and schema.get("header"):
        places = {key(names[j]): j for j in free}
        placed = {places[key(c["name"])]: c for c in [*features, label] if c and key(c["name"]) in places}
        wanted = {key(column["name"]) for column in features}
        for j in free:
            if key(grid.name(j)) in wanted and key(names[j]) not in wanted and names[j] != grid.name(j):
                raise InputError(f"two columns are named {show(grid.name(j))}; rename one")
    else:
        unlabelled = [column for column in columns if column is not label]
        labelled = [column for column in columns if column is label or column["kind"] in FEATURES]
        if grid.header or (len(free) > len(features) and not any(c["kind"] == "id" for c in columns)):
            free = [j for j in free if not is_id(grid, j)]
        layouts = [layout for layout in (columns, labelled, unlabelled, features) if len(layout) == len(free)]
        layouts = layouts[:1] if grid.header else layouts
        if layouts and all(layout == layouts[0] for layout in layouts):
            placed = dict(zip(free, layouts[0], strict=True))
    present = {column["name"] for column in placed.values()}
    absent = [column["name"] for column in features if column["name"] not in present]
    if [column["kind"] for column in features] == ["sequence"] and (absent or schema["format"] == "fasta"):
        found = [j for j in free if holds_sequences(grid, j)]
        if len(found) == 1:
            placed, absent = placed | {found[0]: features[0]}, []
    if absent and grid.header and schema.get("header"):
        raise InputError(f"the model needs a column that the file lacks: {listing(absent)}")
    if absent:
        raise InputError(
            f"the file's {len(free):,} columns cannot be matched by position to the model's "
            f"{listing([column['name'] for column in columns])}; give those, or leave some out with --ignore"
        )
    if options.label is not None:
        j = find(grid, [options.label], "--label")[0]
        if j in placed and placed[j]["kind"] in FEATURES:
            raise InputError(f"--label: {show(names[j])} is one of the model's features")
        placed = {i: column for i, column in placed.items() if column is not label}
        placed[j] = {"name": names[j], "kind": "label"}
    others = (j for j in range(len(names)) if j not in placed)
    return placed | {j: {"name": names[j], "kind": "id" if is_id(grid, j) else "ignored"} for j in others}


def _could_be_index(grid: Grid, column: int) -> bool:
    """Whether the column counts the rows for longer than a toy problem's feature would.

    The first column may also be a shuffled or filtered index or, with no header, any serial number.
    """
    if len(grid.cells) < 8 or (column > 0 and grid.cells[7, column][:1] not in ("7", "8")):
        return False
    values = grid.notation.parse(grid.cells[:, column])
    if column > 0 or len(values) < 30:
        return bool(values[0] in (0, 1) and np.all(np.diff(values) == 1))
    serial = np.all(values % 1 == 0) and values.min() >= 0 and len(np.unique(values)) == len(values)
    return bool(serial and (not grid.header or np.ptp(values) < 2 * len(values) or np.all(np.diff(values) > 0)))


def _check_orientation(grid: Grid, names: set[str] | frozenset[str]) -> None:
    """Refuse a table whose first column holds the label's name, as one with samples in columns does."""
    cells = grid.cells[:, 0].tolist()
    if not grid.transposed and 2 * len(set(cells)) > len(cells) and not most(map(is_number, cells[:HEAD])):
        for row, cell in enumerate(cells):
            if key(cell) in names and len(cell) > 1:
                raise InputError(
                    f"line {grid.row_numbers[row]} is named {show(cell)}: add --transpose if the samples "
                    "are in columns, or else name the label's column with --label"
                )


def _label_candidates(grid: Grid, kinds: dict[int, str]) -> list[int]:
    """The columns named like a label or, without any, the first and last if they look like one."""

    def plausible(j: int) -> bool:
        return could_be_labels(grid.cells[:, j].tolist(), grid.notation) and not holds_sequences(grid, j)

    keys = {j: key(grid.name(j)) for j in range(grid.cells.shape[1]) if kinds.get(j) in (None, "category")}
    if named := [j for j, name in keys.items() if name in LABEL_NAMES - {"y"}]:
        return named + [j for j, name in keys.items() if name == "y" and "x" not in keys.values() and plausible(j)]
    _check_orientation(grid, LABEL_NAMES)
    named = [j for j, name in keys.items() if name == "y" and plausible(j)]
    if named and "x" not in keys.values():  # beside x, y may be a coordinate
        return named
    ends = {min(keys), max(keys)} if keys else set()
    if grid.transposed:  # the classes may stand where the samples' names would
        ends |= {0} if kinds.get(0) == "id" else set()
    return sorted({*named, *filter(plausible, ends)})


def _kind(grid: Grid, column: int) -> str:
    """One number makes a column numeric, so that a typo is an error and never a category."""
    if any(map(is_number, grid.cells[:3, column].tolist())):
        return "number"
    values = set(grid.cells[:, column].tolist()) - MISSING
    if not values:
        return "number" if any(grid.cells[:, column].tolist()) else "ignored"
    if holds_sequences(grid, column):
        return "sequence"
    if any(map(is_number, values)) or most(DRESSED.match(value) is not None for value in values):
        return "number"
    if len(values) > 1000 or (len(values) > 5 and 2 * len(values) > len(grid.cells)):
        number = grid.column_numbers[column]
        raise InputError(
            f"{show(grid.name(column))} holds {len(values):,} different texts, like names or notes; "
            f"add --ignore {number} to leave it out, or --categorical {number} to use them as categories"
        )
    return "category"
