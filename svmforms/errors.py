"""Every error that the package raises on purpose."""

from typing import Any


class SVMError(Exception):
    """The root of the package's errors."""


class InputError(SVMError, ValueError):
    """The data or a setting cannot be used. The message names the cause."""


class Unsupported(InputError):
    """This solver or kernel does not take this formulation. The message names those that do."""


class Infeasible(SVMError):
    """No classifier meets the constraints. `witness` is the checked proof, a `Witness`."""

    def __init__(self, message: str, witness: Any = None) -> None:
        super().__init__(message)
        self.witness = witness


class NotCertified(SVMError):
    """The solver stopped short of the tolerance. `solution` is the best `Solution` that it found."""

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution
