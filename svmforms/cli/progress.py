"""Signs of life during long work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def working(title: str) -> Iterator[Any]:
    """Show on stderr that long work is going on, or that it is compiling. Yields a wrapper for a list of jobs."""
    from numba.core import event
    from tqdm import tqdm

    class Notice(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                print("\rCompiling the solvers. This happens once, and takes a few seconds.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    live = sys.stderr.isatty()  # a log gets a line every ten seconds instead
    often, end = (0.5, "") if live else (10, "\n")
    bar = tqdm(
        desc=title,
        bar_format="{desc}: {elapsed}" + end,
        delay=4 * min(often, 1),
        leave=False,
        mininterval=often,
        miniters=0,
    )
    done = threading.Event()

    def tick() -> None:
        while not done.wait(often):
            bar.update(0)

    def counted(jobs: Any) -> Iterator[Any]:
        bar.total, bar.bar_format = len(jobs), "{desc}: {n} of {total} done, {elapsed}" + end
        for job in jobs:
            yield job
            bar.update()

    threading.Thread(target=tick, daemon=True).start()
    try:
        with event.install_listener("numba:compile", Notice()):
            yield counted
    finally:
        done.set()
        bar.close()
