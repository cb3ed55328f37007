"""Formulae with numbers in them, as LaTeX."""

import re

from ..formulations.statement import latex

LETTERS = {  # the symbol for a variable or multiplier of each name
    "slack": "ξ",
    "alpha": "α",
    "beta": "β",
    "delta": "δ",
    "epsilon": "ε",
    "eta": "η",
    "lambda": "λ",
    "mu": "μ",
    "rho": "ρ",
    "tau": "τ",
    "xi": "ξ",
}

_MORE = {"λ": "lambda", "δ": "delta", "η": "eta", "∂": "partial", "…": "dots", "≈": "approx"}
_COMMANDS = str.maketrans({sign: f"\\{name} " for sign, name in _MORE.items()} | {"⁽": "^{(", "⁾": ")}", "*": "^*"})
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789" * 2)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def superscript(count: int) -> str:
    """⁽²⁾, which tells apart symbols that share a letter."""
    return f"⁽{str(count).translate(_SUPERSCRIPTS)}⁾"


def letter_for(name: str) -> str | None:
    """The symbol for a cvxpy variable, or None if it has no name that is a plain word, and so safe in LaTeX."""
    word = re.fullmatch(r"(?!var\d+$)([A-Za-z]+)([0-9]*)", name)
    return LETTERS.get(word[1], word[1]) + (word[2] and superscript(int(word[2]))) if word else None


def typeset(formula: str) -> str:
    """A formula in the package's plain-text notation, with its fractions stacked and its exponents raised."""
    text = re.sub("⁽.+?⁾", lambda match: match[0].translate(_DIGITS), formula)
    text = re.sub("[₀-₉]+", lambda match: "_{" + match[0].translate(_DIGITS) + "}", text)
    text = re.sub(r"(?<=\d)e([−+])0*(\d+)", lambda match: f"·10^{{{match[1].strip('+')}{match[2]}}}", text)
    text = re.sub("(?<!‖)∞", "§", text)  # `latex` lowers ∞, as the name of a norm
    text = latex(text).translate(_COMMANDS).replace("§", r"\infty ").replace(r"\sum ", r"{\textstyle\sum}")
    text = re.sub(r"(?<![\w}])\((\d+/\d+)\)", r"\1", text)
    return re.sub(r"(\d+)/(\d+)", r"\\tfrac{\1}{\2}", text).replace(r"\frac", r"\tfrac")
