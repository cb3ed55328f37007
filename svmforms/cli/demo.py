"""Open a window in which you move points and watch the boundary, the multipliers and the gap follow."""

import argparse
import signal

from ..errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This command has no options: every choice is in the window."""
    parser.epilog = "Click to add a point, drag to move one, and right-click to remove one."


def run(args: argparse.Namespace) -> None:
    """Show the window until it is closed."""
    import matplotlib.pyplot as plt

    from ..visual.demo import SIZE, Demo

    remedy = "the demo needs a display, and either Python's tkinter or `pip install PyQt6`"
    try:
        figure = plt.figure("svmforms demo", SIZE)
    except ImportError as error:  # the backend that the user chose is not to be had
        raise InputError(f"{remedy}: {error}") from None
    if figure.canvas.required_interactive_framework is None:
        plt.close(figure)
        raise InputError(f"{remedy}: matplotlib's backend is {plt.get_backend()}, which opens no window")
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)  # a toolkit's loop would hold Ctrl-C back, or swallow it
    try:
        demo = Demo(figure)  # noqa: F841  (matplotlib holds its callbacks only weakly)
        plt.show(block=True)
    finally:
        signal.signal(signal.SIGINT, usual)
