"""Reading a saved model. A file is checked in full, since the compiled kernels take shapes on trust."""

import os
import warnings
import zipfile
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from .._util.arrays import Array, Matrix
from .._util.text import CASES, case_of
from ..certificates.certificate import Certificate
from ..core.data import Learns
from ..core.functions import MOST_BITS, CentredHyperplane, Function, PreciseSum, Sphere
from ..data.columns import FEATURES
from ..errors import InputError
from ..kernels.base import Kernel
from ..kernels.composite import Composite
from ..kernels.features import Hyperplane
from ..kernels.functions import KernelSum
from ..kernels.landmarks import LandmarkKernel
from ..kernels.letter_case import StringKernel
from ..kernels.nystroem import Nystroem
from . import archive
from .calibration import Calibration, Levelling
from .inputs import Inputs
from .predictors import PREDICTORS, ClassPredictor, Predictor
from .scaling import Scaling
from .scoring import Functions

Model = TypeVar("Model", bound=Predictor)

EXCEPTIONS: dict[str, type] = {  # by `kind`
    "plane": Hyperplane,
    "centred": CentredHyperplane,
    "precise": PreciseSum,
    "sum": KernelSum,
    "sphere": Sphere,
}
LONGEST_CAUSE = 200  # characters: another library's message may quote the whole file


def load_predictor(path: str | os.PathLike[str]) -> Predictor:
    """As much of a saved model as it takes to predict."""
    return load_as(lambda learns, _: PREDICTORS[learns](), path)


def load_as(make: Callable[[Learns, dict[str, Any]], Model], path: str | os.PathLike[str]) -> Model:
    """The saved model, in the object that `make` gives for what it learns and its settings, or an `InputError`."""
    try:
        stream = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with stream, zipfile.ZipFile(stream) as opened, warnings.catch_warnings(action="ignore"):
            return _model(make, archive.read(opened))
    except archive.Refused as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # zipfile, zlib, json, NumPy and SciPy each have their own ways to reject a file
        cause = f"no {error}" if isinstance(error, KeyError) and " " not in str(error) else str(error)
        raise InputError(
            f"{path} is damaged, or is not a model file: {' '.join(cause.split())[:LONGEST_CAUSE]}"
        ) from error


def _model(make: Callable[[Learns, dict[str, Any]], Model], content: dict[str, Any]) -> Model:
    kernel = content["kernel"]
    names = content["feature_names"]
    _require(isinstance(kernel, Kernel), "kernel")
    scaling = None if content["scaling"] is None else Scaling(**content["scaling"])
    inputs = Inputs(kernel, names, kernel.check(content["blank"]), scaling)
    stored = content["functions"].pop("exceptions", [])
    exceptions = {one.pop("column"): _function(kernel, one) for one in stored}
    functions = Functions(kernel, **content["functions"], exceptions=exceptions)
    _require(inputs.X.shape[0] == 1, "blank sample")
    _require(names is None or (isinstance(names, tuple) and [*map(type, names)] == [str] * inputs.width), "names")
    _check_landmarks(kernel, inputs.X)
    if scaling:
        width = inputs.width if scaling.columns is None else len(scaling.columns)
        _require(_numbers(scaling.mean, width) and _numbers(scaling.scale, width) and scaling.scale.all(), "scaling")
    for one in content["certificates"]:
        _require(all(type(v) in ((str,) if k == "caveat" else (int, float)) for k, v in one.items()), "certificates")

    model = make(content.get("learns", "classification"), content["settings"])
    model._keep(inputs, functions, [Certificate(**one) for one in content["certificates"]])
    if isinstance(model, ClassPredictor):
        calibration = content["calibration"]
        model.classes_ = content["classes"]
        model._calibration = None if calibration is None else _calibration(calibration, len(functions.b))
        _check_classes(model.classes_, model._calibration)
        _check_functions(functions, len(model.classes_), inputs.X)
    else:
        for name in model._numbers:
            _require(_numbers(np.array(content["numbers"][name])), "numbers")
            setattr(model, name, content["numbers"][name])
        _require(functions.pairwise is False, "functions")
        _check_functions(functions, 1, inputs.X)
    _recover_case(kernel, functions.samples)
    if content["schema"] is not None:
        _check_schema(content["schema"], inputs.width)
        model.schema_ = content["schema"]
    _require(model.predict(inputs.X).shape == (1,), "functions")
    return model


def _function(kernel: Kernel, record: object) -> Function:
    """One of the `EXCEPTIONS`, from its record."""
    if not isinstance(record, dict):
        raise ValueError("a function is not a record")
    kind = EXCEPTIONS[record.pop("kind")]
    if kind is Sphere:
        record["linear"] = _function(kernel, record["linear"])
    return kind(kernel, **record)


def _check_classes(classes: Array, calibration: Calibration | None) -> None:
    _require(classes.ndim == 1 and len(classes) >= 2 and np.array_equal(np.unique(classes), classes), "classes")
    _require(classes.dtype != object or all(isinstance(label, str | int | float) for label in classes), "classes")
    if calibration:
        width = 1 if len(classes) == 2 else len(classes)
        _require(_numbers(calibration.slope, width) and _numbers(calibration.offset, width), "calibration")


def _calibration(record: dict[str, Any], functions: int) -> Calibration:
    """Format 1 has no levelling."""
    levelling = Levelling(*record.pop("levelling", Levelling.none(functions)))
    _require(all(_numbers(part, functions) for part in levelling), "calibration")
    return Calibration(**record, levelling=levelling)


def _require(sound: object, part: str) -> None:
    if not sound:
        raise ValueError(f"its {part} and the rest do not fit together")


def _numbers(array: object, *shape: int) -> bool:
    """Whether this is a finite float64 array of that shape."""
    if not isinstance(array, np.ndarray):
        return False
    return array.dtype == float and array.shape == shape and bool(np.isfinite(array).all())


def _like(kernel: Kernel, samples: Matrix, blank: Matrix) -> bool:
    """Whether these are checked samples of the blank one's form."""
    checked = kernel.check(samples)
    same = type(checked) is type(samples) and (checked.dtype, checked.shape) == (samples.dtype, samples.shape)
    return same and samples.shape[1:] == blank.shape[1:]


def _check_landmarks(kernel: Kernel, blank: Matrix) -> None:
    if isinstance(kernel, Nystroem):
        _require(_like(kernel, kernel.landmarks, blank), "landmarks")
        _require(_numbers(kernel.projection, *kernel.landmarks.shape[:1] * 2), "landmarks")
    if isinstance(kernel, Composite):
        for part in kernel.parts.values():
            _check_landmarks(part, kernel.seen_by(part, blank))


def _recover_case(kernel: Kernel, samples: Matrix | None) -> None:
    """Format 1 does not store a string kernel's case, so it is taken from the training rows that the model keeps."""
    if isinstance(kernel, LandmarkKernel):
        samples = kernel.landmarks
    if isinstance(kernel, Composite):
        for part in kernel.parts.values():
            _recover_case(part, None if samples is None else kernel.seen_by(part, samples))
    elif isinstance(kernel, StringKernel) and kernel.case is None and samples is not None:
        kernel.case = case_of(samples)


def _check_functions(functions: Functions, classes: int, blank: Matrix) -> None:
    counts = functions.counts
    rows = len(functions.support)
    count = classes * (classes - 1) // 2 if functions.pairwise else classes
    _require(counts.shape == (classes,) and counts.dtype.kind == functions.support.dtype.kind == "i", "support")
    _require(counts.min() >= 0 and sum(counts.tolist()) == rows, "support")
    _require(_numbers(functions.coef, rows, classes - functions.pairwise) and _numbers(functions.b, count), "functions")
    for column, function in functions.exceptions.items():
        _require(type(column) is int and 0 <= column < count and _is_sound(function, blank), "functions")
    if functions.w is None:
        samples: Matrix = functions.samples
        _require(samples.shape[0] == rows and _like(functions.kernel, samples, blank), "samples")
    elif sparse.issparse(functions.w):
        _require(_numbers(functions.w.data, functions.w.nnz) and functions.w.shape[1:] == (count,), "weights")
        _require(functions.samples is None, "weights")
    else:
        _require(_numbers(functions.w, len(functions.w), count) and functions.samples is None, "weights")


def _is_sound(function: Function, blank: Matrix) -> bool:
    if isinstance(function, Sphere):
        has_diagonal = function.diagonal is None or _numbers(np.array(function.diagonal))
        return has_diagonal and _is_sound(function.linear, blank)
    if isinstance(function, KernelSum):
        return _like(function.kernel, function.samples, blank) and _numbers(function.coef, function.samples.shape[0])
    if isinstance(function, PreciseSum):
        shaped = function.kernel.takes_matrix or _like(function.kernel, function.samples, blank)
        terms = len(function.offset)
        sized = _numbers(function.offset, terms) and _numbers(function.coef, terms, function.samples.shape[0])
        return shaped and sized and type(function.bits) is int and 2 <= function.bits <= MOST_BITS
    assert isinstance(function, Hyperplane | CentredHyperplane)
    origin = function.origin if isinstance(function, CentredHyperplane) else function.w
    return _numbers(function.w, len(function.w)) and _numbers(origin, len(function.w))


def _check_schema(schema: dict[str, Any], width: int) -> None:
    """The readers take a schema on trust."""
    kinds = {
        "transpose": bool,
        "decimal": str,
        "zero_based": bool,
        "field": str,
        "precomputed": bool,
        "merge_case": bool,
        "learns": str,
    }
    options = schema["options"]
    columns = schema["columns"]
    _require(schema["format"] in ("table", "libsvm", "fasta") and isinstance(schema["label"], str | None), "schema")
    _require(type(schema["n_features"]) is int and schema["n_features"] == width, "schema")
    _require(all(value is None or type(value) is kinds[name] for name, value in options.items()), "schema")
    _require(options.get("decimal") in (None, ".", ",") and isinstance(columns, list), "schema")
    _require(isinstance(classes := schema.get("classes", []), list), "schema")
    _require(all(isinstance(label, str | int | float) for label in classes), "schema")
    _require(isinstance(serials := schema.get("serials", []), list) and len(serials) in (0, width), "schema")
    _require(all(type(serial) is int and 0 < serial < 2**31 for serial in serials), "schema")  # a sparse index
    features = 0
    for column in columns:
        levels = column["levels"] if column["kind"] == "category" else [""]
        _require(
            isinstance(levels, list) and {*map(type, [column["name"], column["kind"], *levels])} == {str}, "schema"
        )
        _require(column["kind"] and column.get("case", "upper") in CASES, "schema")
        features += (len(levels) - (len(levels) == 2)) * (column["kind"] in FEATURES)
    _require(features == (0 if schema["format"] == "libsvm" else width), "schema")
