"""Predict a file's samples with a saved model, as CSV."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from ..data.output import check_outputs, write_columns
from .inputs import add_file_arguments, read_file
from .progress import working

if TYPE_CHECKING:
    from .._util.arrays import Array, Matrix
    from ..data.records import Label, Schema
    from ..learning.predictors import Predictor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    parser.add_argument("model", metavar="MODEL", help="a file from `svmforms fit` or `svmforms.save`")
    parser.add_argument("file", metavar="FILE", help="the samples. Columns are matched by name; labels are optional")
    parser.add_argument("--output", "-o", metavar="CSV", help="write to this file, not to standard output")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Write a row of CSV for each sample and, on stderr, how good the predictions are, as far as the file can say."""
    import numpy as np

    from ..learning.loading import load_predictor
    from ..learning.predictors import ClassPredictor
    from ..learning.widening import with_unseen_features

    check_outputs([args.output], [args.model, args.file, args.label_file])
    with working("Loading"):
        model = load_predictor(args.model)
    schema = model.schema_ or _schema(model, args)
    schema["options"]["learns"] = model.learns
    if isinstance(model, ClassPredictor):
        schema["classes"] = model.classes_.tolist()
    data = read_file(args.file, args, schema)
    with working("Predicting"):
        predicted, scores = _predictions(*with_unseen_features(model, data.X))
    truth = "target" if model.learns == "regression" else "label"
    columns = {"row": data.rows, "id": data.ids, truth: data.y, "prediction": predicted} | scores
    present = [(name, np.asarray(cells, object).tolist()) for name, cells in columns.items() if cells is not None]
    write_columns(present, args.output or sys.stdout)
    if model.learns == "one-class":
        print(f"Outliers: {_share(int((predicted < 0).sum()), len(predicted))}", file=sys.stderr)
    elif data.y is not None and isinstance(model, ClassPredictor):
        _report(data.y.tolist(), predicted.tolist(), model.classes_.tolist())
    elif data.y is not None:
        from ..learning.selection.errors import RegressionEstimate

        print(RegressionEstimate.of("Errors:", predicted, data.y), file=sys.stderr)


def _predictions(model: Predictor, X: Matrix) -> tuple[Array, dict[str, Array]]:
    """The predictions, and the columns of scores or probabilities behind them."""
    from ..learning.calibration import probabilities
    from ..learning.predictors import ClassPredictor, OutlierPredictor

    if not isinstance(model, ClassPredictor | OutlierPredictor):
        return model.predict(X), {}
    scores = model.decision_function(X)
    predicted = model.labels_of(scores)
    if isinstance(model, OutlierPredictor):
        return predicted, {"score": scores}
    calibrated = model._calibration is not None
    kind = "probability" if calibrated else "score"
    values = probabilities(scores) if calibrated else scores
    if values.ndim == 1:
        return predicted, {kind: values}
    return predicted, {f"{kind} {label}": values[:, at] for at, label in enumerate(model.classes_)}


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({100 * part / whole:.5g}%)"


def _report(truth: list[Label], predicted: list[Label], classes: list[Label]) -> None:
    """Print the accuracy, and any labels that the model could never have given."""
    from ..data.records import listing

    right = sum(one == other for one, other in zip(truth, predicted, strict=True))
    unknown = sorted(set(truth) - set(classes), key=str)
    note = f"; the model has no class {listing(unknown)}" if unknown else ""
    print(f"Accuracy: {_share(right, len(truth))}{note}", file=sys.stderr)


def _schema(model: Predictor, args: argparse.Namespace) -> Schema:
    """For a model that was fitted in Python: columns by name if it has names, and otherwise by position."""
    from pathlib import Path

    from ..data.formats import open_file
    from ..data.records import Column, Options, Schema

    blank = model._inputs.X
    width = model.n_features_in_
    named = hasattr(model, "feature_names_in_")
    if not named and blank.dtype != object:
        form, _ = open_file(Path(args.file), Options(encoding=args.encoding, sheet=args.sheet))
        if form == "libsvm":
            precomputed = model.kernel_.takes_matrix
            return Schema(format=form, label=None, columns=[], n_features=width, options={"precomputed": precomputed})
    names = model.feature_names_in_ if named else [f"column {j + 1}" for j in range(width)]
    columns = [Column(name=str(name), kind="number") for name in names]
    for j, cell in enumerate(blank.ravel() if blank.dtype == object else ()):
        if isinstance(cell, str):
            columns[j]["kind"] = "sequence"
            columns[j]["case"] = "mixed"  # as written: the kernel knows its own case
    form = "fasta" if blank.ndim == 1 else "table"
    return Schema(format=form, label=None, header=named, columns=columns, n_features=width, options={})
