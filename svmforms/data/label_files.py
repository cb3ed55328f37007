"""Labels that are kept in a file of their own, as those of an expression table usually are."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .cells import TEXT, key
from .columns import find
from .grid import Grid, read_grid
from .labels import LABEL_NAMES
from .records import Options, count, listing, show
from .text import read_lines


def labels_for(names: list[str], options: Options) -> tuple[str, list[str], bool]:
    """The labels' title, each sample's label or an empty text, and whether they were matched by name."""
    names = list(map(key, names))
    try:
        lines = read_lines(Path(options.label_file or ""), options.encoding)
        grid = read_grid(lines, Options(), set())
        corner = key(grid.header[0] if grid.header else grid.cells[0, 0])
        if not corner or corner in names:  # as R heads its row numbers, or else plainly a sample
            grid = read_grid(lines, Options(header=not corner), set())
        if options.label is None and grid.cells.shape[1] > 2:
            raise InputError("it has more than two columns; name the labels' with --label")
        column = find(grid, ["last" if options.label is None else options.label], "--label")[0]
        labels = grid.cells[:, column].tolist()
        listed = list(map(key, grid.cells[:, 0].tolist())) if column else []
        if known := set(listed) & set(names):
            for these, file in (listed, "it"), (names, "the data"):
                if repeated := [name for name, times in Counter(these).items() if times > 1 and name in known]:
                    raise InputError(f"{file} has two samples named {show(repeated[0])}")
            label_of = dict(zip(listed, labels, strict=True))
            return grid.name(column), [label_of.get(name, "") for name in names], True
        if listed not in ([], *([str(i + first) for i in range(len(listed))] for first in (0, 1))):
            raise InputError(
                f"its names ({listing(listed)}) are not the samples' ({listing(names)}); "
                "add --transpose if the samples are in columns"
            )
        if len(labels) != len(names):
            raise InputError(
                f"it has {count(len(labels), 'label')} for {count(len(names), 'sample')}; "
                "add --transpose if the samples are in columns"
            )
        return grid.name(column), labels, False
    except InputError as error:
        raise InputError(f"--label-file {options.label_file}: {error}") from None


def with_labels(grid: Grid, options: Options) -> tuple[Grid, Options]:
    """The table with the labels as its last column, and options that say so."""
    title, labels, named = labels_for(grid.cells[:, 0].tolist(), options)
    chosen = {name: find(grid, getattr(options, name), f"--{name}") for name in ("ignore", "keep", "categorical")}
    for j, name in enumerate(grid.header or ()):
        if key(name) in (LABEL_NAMES | {key(title)}) - {"x", "y"} and not any(j in some for some in chosen.values()):
            raise InputError(f"{show(name)} may hold the labels too; add --ignore or --keep {grid.column_numbers[j]}")
    numbers: dict[str, Any] = {name: grid.column_numbers[some].tolist() for name, some in chosen.items()}
    number = int(grid.column_numbers[-1]) + 1
    joined = replace(
        grid,
        cells=np.column_stack([grid.cells, np.array(labels, dtype=TEXT)]),
        header=grid.header and [*grid.header, title],
        column_numbers=np.append(grid.column_numbers, number),
        named=named,
    )
    return joined, replace(options, label=number, **numbers)
