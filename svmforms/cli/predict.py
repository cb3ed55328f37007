"""Classify a file's samples with a saved model, as CSV."""

import argparse
import sys
from typing import Any

import svmforms as sf

from ..data.output import check_outputs, write_csv
from .inputs import add_file_arguments, read_file
from .progress import working


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from `svmforms fit` or `svmforms.save`")
    parser.add_argument("file", metavar="FILE", help="the samples. Columns are matched by name; labels are optional")
    parser.add_argument("--output", "-o", metavar="CSV", help="write to this file, not to standard output")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from ..learning.calibration import probabilities
    from ..learning.widening import with_unseen_features

    check_outputs([args.output], [args.model, args.file, args.label_file])
    with working("Loading"):
        model = sf.load(args.model)
    data = read_file(args.file, args, model.schema_ or _schema(model, args))
    with working("Predicting"):
        model, X = with_unseen_features(model, data.X)
        scores = model.decision_function(X)
    labels, kind = model.labels_of(scores), "probability" if model.probability else "score"
    values = probabilities(scores) if model.probability else scores
    table = pd.DataFrame(values, columns=[kind] if values.ndim == 1 else [f"{kind} {c}" for c in model.classes_])
    first = {"row": data.rows, "id": data.ids, "label": data.y, "prediction": labels}
    write_csv(pd.DataFrame({k: v for k, v in first.items() if v is not None}).join(table), args.output or sys.stdout)
    if data.y is not None:
        _report(data.y.tolist(), labels.tolist(), model.classes_.tolist())


def _report(truth: list[Any], predicted: list[Any], classes: list[Any]) -> None:
    """The file's labels may have been read as numbers where the model's are text, or the other way round."""
    from ..data.records import listing

    known = {str(label): label for label in classes} | {label: label for label in classes}
    matched = [known.get(label, known.get(str(label))) for label in truth]
    right = sum(one == other for one, other in zip(matched, predicted, strict=True))
    unknown = sorted({label for label, match in zip(truth, matched, strict=True) if match is None})
    note = f"; the model has no class {listing(unknown)}" if unknown else ""
    print(f"Accuracy: {right:,} of {len(truth):,} ({100 * right / len(truth):.5g}%){note}", file=sys.stderr)


def _schema(model: Any, args: argparse.Namespace) -> dict[str, Any]:
    """For a model that was fitted in Python: columns by name if it has names, and otherwise by position."""
    from pathlib import Path

    from ..data.libsvm import is_libsvm
    from ..data.text import read_lines

    blank, width, named = model._inputs.X, model.n_features_in_, hasattr(model, "feature_names_in_")
    schema = {"format": "libsvm", "label": None, "columns": [], "n_features": width, "options": {}}
    if not named and blank.dtype != object and is_libsvm(read_lines(Path(args.file), args.encoding)):
        return schema
    if not named and args.label and not args.label_file:
        args.ignore = [*(args.ignore or ()), args.label]
    names = model.feature_names_in_ if named else [f"column {j + 1}" for j in range(width)]
    cells = blank.ravel() if blank.dtype == object else [0.0] * width
    kinds = ["sequence" if isinstance(cell, str) else "number" for cell in cells]
    columns = [{"name": name, "kind": kind} for name, kind in zip(names, kinds, strict=True)]
    return schema | {"format": "fasta" if blank.ndim == 1 else "table", "header": named, "columns": columns}
