"""FASTA files, with each record's label in its title line."""

import re
from typing import Any

import numpy as np

from ..errors import InputError
from .cells import SEQUENCE, Notation, key
from .label_files import labels_for
from .labels import LABEL_NAMES, could_be_labels, read_labels
from .records import Dataset, Options, show

COMMENT = (";", "#")


def is_fasta(lines: list[str]) -> bool:
    """Whether the first line that is no comment is a title."""
    content = (line for line in map(str.strip, lines) if line and not line.startswith(COMMENT))
    return next(content, "").startswith(">")


def read_fasta(lines: list[str], options: Options, schema: dict[str, Any] | None) -> Dataset:
    """The file's sequences, in upper case."""
    numbers, titles, sequences = _records(lines)
    fields = [re.findall(r"[^\s|]+", title) for title in titles]
    label = options.label
    ids = [(title.split() or [""])[0] for title in titles]
    if options.label_file:
        label, cells = None, labels_for(ids, options)[1]
    else:
        if label is None:
            label = schema["options"].get("field") if schema else _find_label(fields)
        cells = [_field(words, label) for words in fields]
    y, rows, notes = read_labels(
        cells,
        lambda row: f"line {numbers[row]}" + (f", field {show(label)}" if label else ""),
        options,
        Notation(),
        optional=bool(schema),
    )
    schema = schema or {
        "format": "fasta",
        "label": f"field {label}" if str(label).isdecimal() else label,
        "columns": [{"name": "sequence", "kind": "sequence"}],
        "n_features": 1,
        "options": {"field": None if label is None else str(label)},
    }
    ids = [ids[row] for row in rows]
    names = [column["name"] for column in schema["columns"] if column["kind"] == "sequence"]
    return Dataset(np.array(sequences, dtype=object)[rows], y, names, ids, rows + 1, schema, tuple(notes))


def _records(lines: list[str]) -> tuple[list[int], list[str], list[str]]:
    numbers, titles = [], []
    pieces: list[list[str]] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(">"):
            numbers.append(number)
            titles.append(line[1:])
            pieces.append([])
        elif line and not line.startswith(COMMENT):
            piece = "".join(line.split())
            if not SEQUENCE.fullmatch(piece):
                raise InputError(f"line {number}: {show(SEQUENCE.sub('', piece)[0])} cannot be in a sequence")
            pieces[-1].append(piece.upper())
    if [] in pieces:
        raise InputError(f"line {numbers[pieces.index([])]}: the record has no sequence")
    return numbers, titles, ["".join(record) for record in pieces]


def _field(words: list[str], label: str | int | None) -> str:
    """A title's field, by its number from 1 or by the name in `name=value`; empty if it has none."""
    if re.fullmatch(r"[1-9][0-9]{0,8}", str(label)):
        return "".join(words[int(str(label)) - 1 :][:1])
    pairs = (word.strip("[],;").partition("=") for word in words if "=" in word)
    return next((value for name, _, value in pairs if key(name) == key(label)), "")


def _find_label(fields: list[list[str]]) -> str:
    found = [name for name in sorted(LABEL_NAMES) if any(_field(words, name) for words in fields[:20])]
    if not found:
        for number in range(1, min(max(map(len, fields)), 20) + 1):
            cells = [_field(words, number) for words in fields]
            if could_be_labels(cells, Notation()) and (number > 1 or len(set(cells)) < len(cells)):
                found.append(str(number))
    if len(found) != 1:
        cause = f"fields {' and '.join(found)} could each be the label" if found else "no label was found"
        raise InputError(
            f"{cause} in the title lines; write them as '>name label=VALUE', "
            "give --label the name or the number of a field, or give --label-file"
        )
    return found[0]
