"""Copy the lessons, which are Jupyter notebooks, to a folder, with or without the answers to their exercises."""

import argparse
import json
import os
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError

LESSONS = Path(__file__).parents[1] / "teaching" / "lessons"
ANSWER = "answer"  # the tag of each cell that --no-answers leaves out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    parser.add_argument("folder", metavar="FOLDER", help="where to copy them; it is made if it does not exist")
    parser.add_argument("--no-answers", action="store_true", help="leave out the answers, to set the exercises")
    parser.add_argument("--force", action="store_true", help="replace lessons in the folder, and any work in them")


def run(args: argparse.Namespace) -> None:
    """Write every lesson, or none."""
    from ..data.output import atomic

    folder = Path(args.folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder for the lessons")
    copies = {folder / lesson.name: lesson for lesson in sorted(LESSONS.glob("*.ipynb"))}
    for copy, lesson in copies.items():
        if copy.exists() and copy.samefile(lesson):
            raise InputError(f"{copy} is the package's own lesson: choose another folder")
        if os.path.lexists(copy) and not args.force:
            raise InputError(f"{copy} exists: choose another folder, or give --force to replace it and any work in it")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for copy, lesson in copies.items():
            notebook = json.loads(lesson.read_bytes())
            if args.no_answers:
                notebook["cells"] = [c for c in notebook["cells"] if ANSWER not in c["metadata"].get("tags", [])]
            text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
            stack.enter_context(atomic(copy)).write_text(text, encoding="utf-8")
    print(f"Copied {len(copies)} lessons to {folder}, {'without' if args.no_answers else 'with'} their answers.")
    print(f"Open {next(iter(copies)).name} in Jupyter to begin.")
