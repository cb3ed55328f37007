"""What `audit` returns."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._util.arrays import Array, Matrix
from ..._util.caching import cached_property
from ..._util.frames import GivenSamples
from ...certificates.certificate import Certificate
from .problems import Fitted

SAME_PREDICTION = 1e-3  # of the targets' standard deviation: regressions that differ by less agree for any use
ON_BOUNDARY = 1e-7  # of a function's largest value: the optimum leaves a row this near to 0 on either side
SHOWN = 10  # problems in a printed audit, which then fits on a screen


class Differences(NamedTuple):
    """The `rows` whose prediction is not the optimum's, of `total` in all, and the `largest` change in any f(x)."""

    rows: Array
    total: int
    largest: float

    def __repr__(self) -> str:
        return (
            f"{len(self.rows):,} of {self.total:,} predictions differ from the optimum's, "
            f"and f(x) differs by up to {self.largest:.2g}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What is proved about a fitted model. As a truth value, it is `optimal`.

    Attributes
    ----------
    certificates : one for each of the model's problems, in the order of `table`. `worst_row` is a row of X.
    """

    certificates: list[Certificate]
    _fitted: Fitted
    _prepared: Callable[[GivenSamples], Matrix]  # new samples, as the problems take them

    @property
    def gap(self) -> float:
        """The largest relative duality gap of any of the problems."""
        return max(certificate.gap for certificate in self.certificates)

    @property
    def optimal(self) -> bool:
        """Whether every problem's answer is proved to be within the tolerance."""
        return all(self.certificates)

    def __bool__(self) -> bool:
        return self.optimal

    @property
    def notes(self) -> list[str]:
        """Each setting that had to be assumed, and whatever else the proofs rest on."""
        caveats = [f"{certificate.caveat}." for certificate in self.certificates if certificate.caveat]
        return list(dict.fromkeys(self._fitted.notes + caveats))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A data frame with a row for each problem: its bounds and gap, and its worst row with that row's residual."""
        columns = ("primal", "dual", "gap", "feasibility", "worst_row", "kkt", "optimal")
        return pd.DataFrame(
            {"problem": problem.name, "formulation": repr(problem.formulation), "rows": len(np.unique(problem.rows))}
            | {name: getattr(certificate, name) for name in columns}
            for problem, certificate in zip(self._fitted.problems, self.certificates, strict=True)
        )

    def differences(self, X: "GivenSamples | None" = None) -> Differences:
        """The predictions that differ from the optimum's, on X or on the training rows. This solves each problem, once.

        A regression's prediction differs if it moves by a thousandth of the targets' standard deviation.
        """
        fitted = self._fitted
        samples = fitted.problems[0].X if X is None else self._prepared(X)
        own = np.column_stack([problem.scores(samples) for problem in fitted.problems])
        best = np.column_stack([problem.optimal_scores(samples) for problem in fitted.problems])
        changes = np.abs(own - best)
        if fitted.rule == "value":
            differs = changes[:, 0] > SAME_PREDICTION * (np.std(np.asarray(fitted.problems[0].y)) or 1.0)
        else:
            size = np.abs(best).max() + abs(fitted.problems[0].b or 0.0)
            settled = np.where(np.abs(best) <= ON_BOUNDARY * size, own, best) if fitted.rule != "greatest" else best
            differs = _choices(fitted, own) != _choices(fitted, settled)
        return Differences(np.flatnonzero(differs), len(differs), float(changes.max()))

    def _worst(self) -> pd.DataFrame:
        worst = self.table.sort_values("gap", ascending=False, kind="stable").head(SHOWN)
        shown = worst[["problem", "formulation", "rows", "primal", "gap", "worst_row", "kkt"]]
        styles = {"primal": "{:.8g}", "gap": "{:.1e}", "kkt": "{:.1e}"}
        return shown.assign(**{name: shown[name].map(style.format) for name, style in styles.items()})

    def _summary(self) -> list[str]:
        count = len(self.certificates)
        more = [f"... and {count - SHOWN:,} more, with smaller gaps"] * (count > SHOWN)
        violation = max(certificate.feasibility for certificate in self.certificates)
        tol = self.certificates[0].tol
        verdict = f"{'Optimal' if self.optimal else 'NOT optimal'} at tolerance {tol:g}: "
        verdict += f"the {'largest ' * (count > 1)}gap is {self.gap:.1e}"
        verdict += f", and a constraint is broken by {violation:.1e}." if violation > tol else "."
        return [*more, *self.notes, verdict]

    def __repr__(self) -> str:
        return "\n".join([self._worst().to_string(index=False), "", *self._summary()])

    def _repr_html_(self) -> str:
        return self._worst().to_html(index=False) + "".join(f"<p>{html.escape(line)}</p>" for line in self._summary())


def _choices(fitted: Fitted, scores: Array) -> Array:
    """A number for each sample's prediction, from a column for each function."""
    if scores.shape[1] == 1:
        return scores[:, 0] > 0
    if fitted.rule == "greatest":
        return scores.argmax(axis=1)
    votes = np.zeros((len(fitted.labels), len(scores)))
    totals = votes.copy()
    for column, first, second in zip(scores.T, *np.triu_indices(len(votes), 1), strict=True):
        votes[first] += column > 0
        votes[second] += column <= 0
        totals[first] += column
        totals[second] -= column
    if fitted.rule == "votes with ties broken":
        return np.where(votes == votes.max(axis=0), totals, -np.inf).argmax(axis=0)
    return votes.argmax(axis=0)
