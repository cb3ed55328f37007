"""Write a sheet of problems to solve by hand, and their worked solutions, as LaTeX and Markdown."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError

FILES = ("questions.tex", "solutions.tex", "questions.md", "solutions.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    parser.add_argument("--count", type=int, default=12, help="how many problems, all different (default: 12)")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other problems (default: 0)")
    parser.add_argument(
        "--kind",
        action="append",
        type=str.lower,
        help="hard-margin, budget, penalty or quadratic; it may be repeated (default: each in turn)",
    )
    parser.add_argument("--output", default="exercises", metavar="FOLDER", help="where to write (default: exercises)")
    parser.add_argument("--force", action="store_true", help="replace the sheets that are in the folder")


def run(args: argparse.Namespace) -> None:
    """Write the four files, or none."""
    from ..data.output import atomic
    from ..teaching.exercises import exercises, sheet
    from ..teaching.exercises.drawing import KINDS

    folder = Path(args.output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: --output names a folder")
    paths = [folder / name for name in FILES]
    if not args.force and (there := next((path for path in paths if path.exists()), None)):
        raise InputError(f"{there} exists: choose another --output, or give --force to replace it")
    problems = exercises(args.count, args.seed, args.kind or KINDS)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for path in paths:
            text = sheet(problems, solutions=path.stem == "solutions", latex=path.suffix == ".tex")
            stack.enter_context(atomic(path)).write_text(text, encoding="utf-8")
    print(f"Wrote {len(problems):,} exercise{'s' * (len(problems) > 1)} to {folder}: {', '.join(FILES)}")
