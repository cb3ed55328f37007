"""Solvers for explicit features. They keep w = Σβφ, so a step reads rows of the data and never the Gram matrix."""

from .coordinate import Coordinate as Coordinate
from .newton import Newton as Newton
