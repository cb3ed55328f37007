"""When a solver may stop: the duality gap as it sees it, and how much of that is allowed."""

from .._util.machine import compiled, compiled_part

NORM_SHARE = 10  # the gap is also held to the accuracy times this many ‖w‖², since at small C the loss dwarfs that
ZERO_NORM = 1e-4  # but no further than this share of the objective, in case w is 0


@compiled_part
def piece_gap(slope: float, beta: float, lower: float, upper: float, ridge: float) -> float:
    """One piece's part of the gap: all that β could gain by itself, where the dual's slope is residual − ridge·β."""
    room = upper - beta if slope > 0 else beta - lower
    move = min(room, abs(slope) / ridge) if ridge > 0 else room
    return move * (abs(slope) - ridge * move / 2) if slope != 0 else 0.0


@compiled
def gap_scale(objective: float, norm2: float) -> float:
    """What a relative gap is relative to."""
    return min(abs(objective), max(NORM_SHARE * norm2, ZERO_NORM * abs(objective)))
