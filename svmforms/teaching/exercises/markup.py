"""A page of paragraphs, formulae and tables, written once and set as LaTeX or as Markdown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...solution.latex import typeset

PREAMBLE = r"""\documentclass[a4paper,11pt]{article}
\usepackage{amsmath}
\usepackage[margin=22mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\renewcommand{\arraystretch}{1.25}
\raggedbottom
\begin{document}
"""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Display:
    """Formulae, one under another."""

    lines: list[str]


@dataclass(frozen=True)
class Table:
    """Each cell is a formula. The first column has the rows' names."""

    rows: list[list[str]]


Part = str | Heading | Display | Table  # in a paragraph, $…$ encloses a formula in the package's plain-text notation


def as_latex(parts: Iterable[Part]) -> str:
    return "\n\n".join(map(_latex, parts)) + "\n"


def as_markdown(parts: Iterable[Part]) -> str:
    """Formulae stay in plain text, which reads the same in an editor and on any code host."""
    return "\n\n".join(map(_markdown, parts)) + "\n"


def latex_document(title: str, parts: Iterable[Part]) -> str:
    return f"{PREAMBLE}\n\\section*{{{title}}}\n\n{as_latex(parts)}\n\\end{{document}}\n"


def _latex(part: Part) -> str:
    if isinstance(part, Heading):
        return rf"\filbreak\subsection*{{{part.text}}}"  # which starts a page rather than split an exercise
    if isinstance(part, Display):
        rows = " \\\\\n".join(map(typeset, part.lines))
        return f"\\nopagebreak\\centerline{{$\\begin{{array}}{{l}}\n{rows}\n\\end{{array}}$}}"
    if isinstance(part, Table):
        head, *body = (" & ".join(map(typeset, row)) + r" \\" for row in part.rows)
        columns = "l|" + "c" * (len(part.rows[0]) - 1)
        return "\n".join(
            [rf"\nopagebreak\centerline{{$\begin{{array}}{{{columns}}}", head, r"\hline", *body, r"\end{array}$}"]
        )
    text = re.sub(r"\$(.+?)\$", lambda match: f"${typeset(match[1])}$", part)
    return re.sub(r"\*\*(.+?)\*\*", r"\\textbf{\1}", text)


def _markdown(part: Part) -> str:
    if isinstance(part, Heading):
        return f"## {part.text}"
    if isinstance(part, Display):
        return "\n".join(["```text", *part.lines, "```"])
    if isinstance(part, Table):
        head, *body = (f"| {' | '.join(row)} |" for row in part.rows)
        return "\n".join([head, "|---" * len(part.rows[0]) + "|", *body])
    return part.replace("$", "")
