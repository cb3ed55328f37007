"""Plots on matplotlib axes. Each draws on the axes that it is given, or on a new figure's, and returns them."""

from .classifier import boundary, scores, side_by_side

__all__ = ["boundary", "scores", "side_by_side"]
