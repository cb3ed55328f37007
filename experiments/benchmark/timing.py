"""What every part of the benchmark shares: the clock, and the form of a result."""

import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np

REPEATED_UNDER = 1.5  # seconds: a longer run is timed once
REPEATS_FILL = 0.3  # seconds


@dataclass
class Result:
    """One case through one interface. A gap is relative, and is NaN where none applies."""

    case: str
    interface: str
    ours: float
    peer: str
    theirs: float
    our_gap: float = np.nan
    their_gap: float = np.nan

    @property
    def ratio(self):
        return self.theirs / self.ours


def timed(function):
    """The result, and the least time of as many runs as are worth making."""
    time.sleep(0.05)  # so that the last contender's threads stop spinning
    times = []
    while not times or (sum(times[1:]) < REPEATS_FILL and times[0] < REPEATED_UNDER):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def run(*words, **options):
    """A program's output."""
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, **options).stdout


def command(*words):
    return run(sys.executable, "-m", "svmforms", *words)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))
