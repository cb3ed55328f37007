"""Plots on matplotlib axes. Each draws on the axes that it is given, or on a new figure's, and returns them."""

from .along import budget_against_C, path
from .classifier import boundary, scores, side_by_side, tube
from .convex import hulls
from .curves import gap_against_time, roc, selection_grid
from .profiles import profile
from .trace import gap_against_iterations

__all__ = [
    "boundary",
    "budget_against_C",
    "gap_against_iterations",
    "gap_against_time",
    "hulls",
    "path",
    "profile",
    "roc",
    "scores",
    "selection_grid",
    "side_by_side",
    "tube",
]
