"""Writing files: whole or not at all, and with users' text left as text."""

from __future__ import annotations

import bz2
import csv
import gzip
import lzma
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from .._util.interrupts import checkpoint
from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Target = str | os.PathLike[str] | IO[str]

PACKED: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
FORMULA = re.compile(r"[\t\n]|\s*[-+=@＝＋－＠]")
HARMLESS = re.compile(r"[-+]((\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?)?")  # a signed number, or a bare sign


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with its suffix, which replaces it if the block succeeds."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    if os.path.isdir(target):
        raise InputError(f"cannot write {path}: it is a folder")
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
        yield Path(path)
        return
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    temporary = target.with_name(f".{secrets.token_hex(6)}-{Path(path).name[-50:]}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as stream:
            os.fsync(stream.fileno())
        checkpoint()
        temporary.replace(target)
    except OSError as error:
        if error.errno is None or str(error.filename) not in ("None", str(temporary), str(target)):
            raise  # about some other file
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


class _Rehearsal(Exception):
    """Leaves `atomic` without replacing anything."""


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input or another."""
    sources = [path for path in inputs if path and os.path.isfile(path)]
    seen = set()
    for path in filter(None, outputs):
        if os.path.isfile(path) and any(os.path.samefile(path, source) for source in sources):
            raise InputError(f"the output would replace the input {path}: choose another name")
        if os.path.realpath(path) in seen:
            raise InputError(f"two outputs name the same file, {path}")
        seen.add(os.path.realpath(path))
        with suppress(_Rehearsal), atomic(path):
            raise _Rehearsal


def write_csv(frame: pd.DataFrame, target: Target) -> None:
    """Write a table as `write_columns` does, with its index if that has a name."""
    frame = frame.reset_index(drop=all(name is None for name in frame.index.names), allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), None)
    write_columns([(str(name), column.tolist()) for name, column in cells.items()], target)


def write_columns(columns: Sequence[tuple[str, Sequence[object]]], target: Target) -> None:
    """Write named columns as CSV, with None as an empty cell. Text that a spreadsheet would run gets a leading '."""
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike):
            path = stack.enter_context(atomic(target))
            opener = PACKED.get(path.suffix.lower(), open)
            target = stack.enter_context(opener(path, "wt", encoding="utf-8", newline=""))
        writer = csv.writer(target, lineterminator="\n")  # a stream on Windows adds its own \r
        writer.writerow(_as_text(name) for name, _ in columns)
        writer.writerows(zip(*(map(_as_text, cells) for _, cells in columns), strict=True))


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    cell = re.sub("\r\n?", "\n", cell)  # a bare return may go unquoted, and would then start a new row
    return "'" + cell if FORMULA.match(cell) and not HARMLESS.fullmatch(cell) else cell
