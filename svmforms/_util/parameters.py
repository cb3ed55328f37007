"""Settings objects: dataclasses that check themselves and that scikit-learn can clone and tune."""

import dataclasses
import math
import numbers
from typing import Any, Self

from ..errors import InputError

LARGEST_SETTING = 10**300  # leaves room below float64's 1.8e308 to sum it over the rows


@dataclasses.dataclass
class Parameters:
    """The base of formulations, kernels and solvers. A subclass is a dataclass; its fields are its settings."""

    def __post_init__(self) -> None:
        self.validate()

    def __copy__(self) -> Self:
        """As `copy.copy` would make it, without its detour through pickling, which every solve would pay for."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def validate(self) -> None:
        """Raise `InputError` if a setting is out of range."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name. With `deep`, those of a nested object too, as `outer__inner`."""
        own = {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}
        nested = {
            f"{name}__{inner}": setting
            for name, value in own.items()
            if deep and isinstance(value, Parameters)
            for inner, setting in value.get_params().items()
        }
        return own | nested

    def set_params(self, **settings: object) -> Self:
        """Change settings in place, by the names that `get_params` gives, and check them."""
        known = self.get_params(deep=False)
        for key, value in sorted(settings.items()):
            name, _, inner = key.partition("__")
            if name not in known:
                raise InputError(f"{self!r} has no setting {name!r}; it has {', '.join(known) or 'none'}")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        self.validate()
        return self


def require_number(name: str, value: object, *, zero: bool = False, infinite: bool = False) -> None:
    """Insist on a positive number. `zero` and `infinite` allow those two ends as well."""
    if isinstance(value, bool) or not isinstance(value, float | int | numbers.Real):  # the first two are quick to test
        allowed = False
    elif value == 0:
        allowed = zero
    elif value == math.inf:
        allowed = infinite
    else:  # `int`, since a float32 would overflow in the comparison
        allowed = value > 0 and int(value) < LARGEST_SETTING  # type: ignore[operator, arg-type]
    if not allowed:
        kind = ("" if infinite else "finite ") + ("number of 0 or more" if zero else "positive number")
        raise InputError(f"{name} must be a {kind}, not {value!r}")


def require_whole(name: str, value: object, most: int) -> None:
    """Insist on a whole number from 1 to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")


def require_share(name: str, value: float) -> None:
    """Insist on a number above 0 and at most 1."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < value <= 1:
        raise InputError(f"{name} must be a number above 0 and at most 1, not {value!r}")
