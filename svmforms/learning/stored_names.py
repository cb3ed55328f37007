"""The classes that a saved model may name. No other class is ever made from a file.

These names, and each class's fields, are part of the file format: a class may move, but its name here stays, and a new
field needs a default.
"""

from pkgutil import resolve_name

_KERNELS = (
    "Linear Polynomial RBF Precomputed Spectrum MixedSpectrum WeightedDegree Diffusion Nystroem "
    "Sum Product Scaled Normalised Columns Window Clipped"
)
_FORMULATIONS = (
    "HardMargin Budget Penalised KernelDual MaxMargin InverseMargin Nu NearestPoints "
    "SquaredHinge LeastSquares PenalisedBias L1 EpsilonSVR NuSVR OneClass SVDD"
)
_SOLVERS = "SMO HillClimbing"

_HOMES = dict.fromkeys(f"{_KERNELS} {_FORMULATIONS} {_SOLVERS}".split(), "svmforms")
_HOMES |= {"Cvxpy": "svmforms.solvers.declarative", "Interior": "svmforms.solvers.interior"}


def built_in(name: str) -> type | None:
    """The class of this name, if a file may name it. Only that one is imported."""
    return resolve_name(f"{_HOMES[name]}:{name}") if name in _HOMES else None
