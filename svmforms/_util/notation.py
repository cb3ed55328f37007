"""Numbers and sums as a textbook writes them: in fractions where a float stands for one."""

import math
from collections.abc import Iterable
from fractions import Fraction

Number = Fraction | float
Term = tuple[Number, str]  # a coefficient, and what it multiplies

LARGEST_DENOMINATOR = 10**6  # float64 cannot tell a longer fraction from its neighbours
ROUNDING = 1e-15  # relative: what a few operations leave of a fraction
LARGEST_WHOLE = 1e12  # a larger number reads better with an exponent


def simplest(value: float, within: float) -> Fraction | None:
    """The first convergent of the value's continued fraction that is this near to it, unless that is too long."""
    if not abs(value) < LARGEST_WHOLE:
        return None
    rest = Fraction(value)
    top, earlier_top = 1, 0
    bottom, earlier_bottom = 0, 1
    while True:
        whole = math.floor(rest)
        top, earlier_top = whole * top + earlier_top, top
        bottom, earlier_bottom = whole * bottom + earlier_bottom, bottom
        if bottom > LARGEST_DENOMINATOR:
            return None
        if abs(top / bottom - value) <= within or rest == whole:
            return Fraction(top, bottom)
        rest = 1 / (rest - whole)


def as_meant(value: float) -> Number:
    """The fraction that the float was rounded from, or else the float."""
    fraction = simplest(value, ROUNDING * abs(value))
    return value if fraction is None else fraction


def number(value: Number) -> str:
    """A fraction in full, or a float to six digits."""
    text = str(value) if isinstance(value, Fraction | int) else f"{value + 0.0:.6g}"
    return text.replace("inf", "∞").replace("-", "−")


def vector(values: Iterable[Number]) -> str:
    return f"({', '.join(map(number, values))})"


def total(terms: Iterable[Term]) -> str:
    """A sum such as ½‖w‖² − (3/4)ρ + 2, without its zero terms and its factors of 1."""
    text = ""
    for factor, body in terms:
        if not factor:
            continue
        size = number(factor).removeprefix("−")
        if body:
            plain = size.replace(".", "").isdigit()
            size = {"1": "", "1/2": "½"}.get(size, size if plain else f"({size})")
        signs = (" − ", " + ") if text else ("−", "")
        text += signs[bool(factor > 0)] + size + body
    return text or "0"
