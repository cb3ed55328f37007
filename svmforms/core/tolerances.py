"""The thresholds that several parts share. None of them enters a proof: they steer solvers, and tidy answers."""

# The relative gap that is proved unless another is asked for.
USUAL_TOL = 1e-6

# A relative difference of this size is a few dozen roundings, which is all that a short calculation can promise.
LAST_DIGITS = 1e-14

# A relative error of this size is as good as float64 allows after a linear solve. No further step is worth taking.
MACHINE_ACCURACY = 1e-13

# A multiplier is on its bound if putting it there moves no score by more than this.
BOUND_TOLERANCE = 1e-12

# A row is on the margin, and an interval is a point, to within this: well above rounding, and well below any usual tol.
MARGIN_TOLERANCE = 1e-9

# A parameter within this of an end of its range, relatively, is meant to be at that end, as 8/3 written as a float is.
RANGE_TOLERANCE = 1e-12
