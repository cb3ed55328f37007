"""Timing a fit beside its peers: through `solve`, through an estimator, and through the command."""

import multiprocessing
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import dump_svmlight_file

import svmforms as sf

from .peers import peer_command, settings_of
from .timing import REPEATED_UNDER, Result, command, run, timed

SLOW = 4.0  # seconds: a fit that takes longer is timed through one interface, since they differ by milliseconds


def contest(fits):
    """Each fit's results. The first fit, and the first with ten times its rows, also go through the command."""
    sizes = None
    for fit in fits:
        sizes = [fit.X.shape[0], 10 * fit.X.shape[0]] if sizes is None else sizes
        yield from in_process(fit)
        if fit.X.shape[0] in sizes:
            sizes.remove(fit.X.shape[0])
            yield by_command(fit)


def in_process(fit):
    runs = {}
    for name, peer in fit.peers().items():
        best = min((seconds for _, seconds in runs.values()), default=0)
        if best < REPEATED_UNDER or _finishes_within(best, partial(peer.fit, fit.X, fit.y)):
            runs[name] = timed(lambda: peer.fit(fit.X, fit.y))
    peer = min(runs, key=lambda name: runs[name][1])
    model, theirs = runs[peer]
    estimator, ours = timed(lambda: fit.estimator().fit(fit.X, fit.y))
    gaps = max(certificate.gap for certificate in estimator.certificates_), peer_gap(model, fit, estimator)
    yield Result(str(fit), "estimator", ours, peer, theirs, *gaps)
    if fit.classes <= 2 and ours < SLOW:
        yield Result(str(fit), "solve", timed(fit.solve)[1], peer, theirs, *gaps)


def _finishes_within(seconds, function):
    """A second peer can take minutes, so it is stopped once it has lost to the first."""
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join(seconds)
    finished = not process.is_alive()
    process.kill()
    return finished


def peer_gap(model, fit, ours):
    """The worst of its problems. A linear model is measured against the optimum of ours, whose b is not penalised."""
    if isinstance(fit.formulation, sf.L1):
        return np.nan  # it solves another problem
    if isinstance(fit.kernel, sf.Linear):
        weights = np.atleast_2d(model.coef_)
        scores = fit.X @ weights.T + model.intercept_
        if fit.classes:
            arguments = np.where(fit.y[:, None] == ours.classes_[-len(weights) :], scores, -scores)
        else:
            arguments = fit.y[:, None] - scores
        objectives = (weights**2).sum(axis=1) / 2 + fit.formulation.loss(arguments).sum(axis=0)
        return float(np.max(1 - [certificate.dual for certificate in ours.certificates_] / objectives))
    parts = [(model, fit.y)]
    if hasattr(model, "estimators_"):
        parts = [(part, (fit.y == label) * 1) for part, label in zip(model.estimators_, model.classes_, strict=True)]
    try:
        return max(sf.audit(part, fit.X, y, trust_data=True, assume_definite=True).gap for part, y in parts)
    except sf.SVMError:
        return np.nan


def by_command(fit):
    """Whole processes, from a file in LIBSVM's format to a saved model."""
    options = {"formulation": type(fit.formulation).__name__, "kernel": type(fit.kernel).__name__.lower()}
    options |= settings_of(fit.formulation) | fit.kernel.get_params()
    options |= {"multiclass": fit.multiclass} if fit.classes > 2 else {}
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.svm"), Path(folder, "model")
        dump_svmlight_file(fit.X, fit.y * 1, str(data), zero_based=False)
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        ours = timed(lambda: command("fit", data, "-o", model.with_suffix(".npz"), *flags))[1]
        peer = peer_command(fit.formulation, fit.kernel)
        return Result(str(fit), "command", ours, peer[0], timed(lambda: run(*peer, data, model))[1])
