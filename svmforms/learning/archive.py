"""Plain values, arrays and built-in settings objects, as a zip of JSON and .npy files. Nothing in it is run."""

import inspect
import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._util.arrays import Array
from ..data.output import atomic
from ..errors import InputError
from ..kernels.custom import Custom
from .stored_names import built_in

FORMAT = "svmforms model"
VERSION = 2  # format 1 only lacks parts that have defaults, so it is read as it is
INDEX = "model.json"
ZIP64_FROM = 2**30  # bytes: a member's size must be declared large beforehand, with room to spare under zip's 2 GiB
MOST_SPARSE_SIDE = 2**31  # the compiled kernels index a sparse matrix with 32 bits
MOST_BYTES = 2**32  # unpacked, in all: a small file may not claim all the memory
MOST_INDEX_BYTES = 2**27  # parsed JSON takes many times its length

Json: TypeAlias = "str | int | float | list[Json] | Mapping[str, Json] | None"


def write(content: Mapping[str, object], path: str | os.PathLike[str]) -> None:
    """Write the named values to `path`, whole or not at all. One that cannot be stored is an `InputError`."""
    arrays: list[Array] = []
    index = {"format": FORMAT, "version": VERSION} | {name: _encoded(value, arrays) for name, value in content.items()}
    text = json.dumps(index, allow_nan=False).encode()
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(INDEX, "w") as member:
            member.write(text)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=array.nbytes > ZIP64_FROM) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
        _require_small(archive)  # never write what could not be read


def read(archive: zipfile.ZipFile) -> dict[str, Any]:
    """The named values that `write` stored. Their types are whatever the file says, so the caller must check them."""
    _require_small(archive)
    index = json.loads(_member(archive, INDEX))
    if index.pop("format") != FORMAT:
        raise ValueError("it has another format's name")
    if (version := index.pop("version")) not in range(1, VERSION + 1):
        raise Refused(f"it has format version {version:d}, and this release reads up to {VERSION}: upgrade svmforms")
    unread = set(archive.namelist())

    def array(name: str) -> Array:
        unread.remove(name)  # once each, or the limit on size would mean nothing
        content = _member(archive, name)
        stream = io.BytesIO(content)
        np.lib.format.read_magic(stream)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
        values = np.frombuffer(content, dtype, offset=stream.tell())  # which refuses objects, and believes no shape
        return values.reshape(shape, order="F" if by_column else "C").astype(dtype.newbyteorder("="), order="C")

    return {name: _decoded(value, array) for name, value in index.items()}


class Refused(InputError):
    """The file may be sound, but this release does not take it."""


def _require_small(archive: zipfile.ZipFile) -> None:
    limits = [
        ("model", sum(member.file_size for member in archive.infolist()), MOST_BYTES),
        ("model's text", archive.getinfo(INDEX).file_size, MOST_INDEX_BYTES),
    ]
    for part, size, most in limits:
        if size > most:
            raise Refused(
                f"the {part} unpacks to {size:,} bytes, over the limit of {most:,}: "
                "use fewer rows, or a Nystroem kernel"
            )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
        raise ValueError(f"{name} is packed by an unknown method")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _encoded(value: object, arrays: list[Array]) -> Json:
    """JSON's own scalars and lists stand for themselves. Anything else is an object whose `type` says what it is."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encoded(part, arrays) for part in value]
    parts: dict[str, object]
    if isinstance(value, tuple | range):
        kind = "tuple"
        parts = {"items": list(value)}
    elif isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"type": "record", "fields": {key: _encoded(part, arrays) for key, part in value.items()}}
    elif isinstance(value, dict):
        kind = "dict"
        parts = {"keys": list(value), "values": list(value.values())}
    elif sparse.issparse(value):
        M = sparse.csr_array(value)
        kind = "csr"
        parts = {"shape": list(M.shape), "data": M.data, "indices": M.indices, "indptr": M.indptr}
    elif hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype != object:
            arrays.append(array)
            return {"type": "array", "file": f"{len(arrays) - 1}.npy"}
        kind = "objects"
        parts = {"shape": list(array.shape), "items": array.ravel().tolist()}
    elif is_dataclass(value) and built_in(kind := type(value).__name__) is type(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    else:
        what = "a kernel function" if isinstance(value, Custom) or inspect.isroutine(value) else type(value).__name__
        raise InputError(
            f"cannot save {what}: a model file holds no code, only numbers, text and the built-in kernels and "
            "formulations. Use Precomputed(), or pickle the model for your own use"
        )
    return {"type": kind} | {name: _encoded(part, arrays) for name, part in parts.items()}


def _decoded(value: Any, array: Callable[[str], Array]) -> object:
    """The inverse of `_encoded`, for JSON of any shape. `array` reads the member of that name."""
    if isinstance(value, list):
        return [_decoded(part, array) for part in value]
    if not isinstance(value, dict):
        return value
    kind = value.pop("type")
    stored = value["fields"] if kind == "record" else value
    parts: dict[str, Any] = {name: _decoded(part, array) for name, part in stored.items()}
    match kind:
        case "record":
            return parts
        case "float":
            return float(parts["value"])
        case "tuple":
            return tuple(parts["items"])
        case "dict":
            return dict(zip(parts["keys"], parts["values"], strict=True))
        case "array":
            return array(parts["file"])
        case "objects":
            return np.fromiter(parts["items"], object).reshape(parts["shape"])
        case "csr":
            M = sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))
            M.check_format(full_check=True)
            if (np.diff(M.indptr) < 0).any() or max(M.shape) >= MOST_SPARSE_SIDE:
                raise ValueError("a sparse matrix is malformed")
            return M
    if (named := built_in(kind)) is None:
        raise Refused(f"it uses {kind!r:.40}, which this release does not have: upgrade svmforms")
    return named(**parts)
