"""The `svmforms` command. Each subcommand is a module with `add_arguments` and `run`, which imports what it needs."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from .._util import interrupts
from ..errors import InputError, SVMError
from .lists import one_by_one

COMMANDS = [
    "compare",
    "formulations",
    "convert",
    "path",
    "fit",
    "predict",
    "select",
    "verify",
    "lessons",
    "exercises",
    "demo",
    "audit",
    "benchmark",
]
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, searching the libraries' objects takes a fifth of a short run


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command.

    Parameters
    ----------
    argv : the words after `svmforms`, or None for those of this process.

    Returns
    -------
    The exit status: 0 on success, 1 if something could not be proved, 2 for bad input and 130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected output on Windows is cp1252, which has no ν or ‖
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="svmforms", description="Textbook SVMs, with every answer proved optimal.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    words = sys.argv[1:] if argv is None else argv
    args = parser.parse_args(one_by_one(words, commands.choices[words[0]]) if words and words[0] in COMMANDS else words)
    interrupts.abrupt = argv is None
    if argv is None:  # the process is ours
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # which spares them the searches at exit too
    try:
        with interrupts.ctrl_c_kept():
            status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `svmforms ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # what a shell reports after SIGPIPE
    except (SVMError, OSError, MemoryError) as error:
        print("svmforms:", " ".join(str(error).split()) or "out of memory", file=sys.stderr)
        return 2 if isinstance(error, InputError | OSError) else 1
    except KeyboardInterrupt:
        print("svmforms: interrupted", file=sys.stderr)
        return 130
