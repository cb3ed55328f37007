"""A file's lines, unpacked and decoded."""

import bz2
import gzip
import tempfile
import zlib
from pathlib import Path
from typing import Any

from ..errors import InputError
from .records import show

MAX_BYTES = 2**30
MAX_LINES = 50_000_000
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
NOT_TEXT = "save it as UTF-8 text (CSV, LIBSVM or FASTA), or name its encoding, as in --encoding cp1252"


def read_lines(path: Path, encoding: str | None) -> list[str]:
    """The lines of the file, without their ends."""
    try:
        text = _unpack(path).decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {error.encoding} text: {NOT_TEXT} or utf-16") from None
    except (LookupError, UnicodeError):
        raise InputError(f"{show(encoding)} is no encoding for this file: {NOT_TEXT}") from None
    if "\0" in text:
        raise InputError(f"this is not plain text: {NOT_TEXT} or utf-16")
    if not text or text.isspace():
        raise InputError("the file is empty")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"it has over {MAX_LINES:,} lines, the limit: pass arrays to svmforms.solve instead")
    return text.split("\n")


def _unpack(path: Path) -> bytes:
    """The file's bytes. They wait on disk until their size is known, so a refusal costs no memory."""
    too_large = InputError(
        f"it holds over {MAX_BYTES:,} bytes unpacked, the limit: pass arrays to svmforms.solve instead"
    )
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        opener = OPENERS.get(path.suffix.lower(), open)
        with opener(path, "rb") as stream, tempfile.SpooledTemporaryFile(2**26) as spool:
            while block := stream.read(2**22):
                spool.write(block)
                if spool.tell() > MAX_BYTES:
                    raise too_large
            spool.seek(0)
            return spool.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
