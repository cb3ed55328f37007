"""Time svmforms beside its peers, in one run, and print the table in Markdown.

    python -m experiments.benchmark [PART ...]

It needs the `bench` extra and the real data, and a machine with nothing else to do. Our times include the input
checks and the certificate, at the default gap of 1e-6. The peers run at their default tolerances.
"""

import sys
import warnings

import svmforms as sf

from .. import figures
from . import declarative, fits, linear, resources

PARTS = [fits.seven, fits.others, fits.estimator, fits.mnist, fits.prediction, fits.selection, fits.searches]
PARTS += [declarative.one_solve, declarative.sweeps, declarative.path]
PARTS += [linear.tall, linear.wide, linear.nystroem, linear.sequences]
NAMES = [*(part.__name__ for part in PARTS), "resources", "plot"]


def main(wanted):
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"unknown part {unknown.pop()}: choose from {', '.join(NAMES)}")
    warnings.simplefilter("ignore")
    print("| Work | Ours, s | Peer | Peer, s | Ratio | Target | Gaps and notes |\n|---|--:|---|--:|--:|--:|---|")
    for part in PARTS:
        for line in part() if part.__name__ in wanted else ():
            target = f"{line.target:.2g}" + ("" if line.ratio >= line.target else " **missed**")
            cells = (
                line.work,
                f"{line.ours:.3g}",
                line.peer,
                f"{line.theirs:.3g}",
                f"{line.ratio:.3g}",
                target,
                line.note,
            )
            print("|", " | ".join(cells), "|", flush=True)
    if "resources" in wanted:
        print("\n| Resource | Measured |\n|---|---|")
        for fact in resources.facts():
            print("|", " | ".join(fact), "|", flush=True)
    if "plot" in wanted:
        axes = sf.plots.gap_against_time(fits.gap_against_time())
        axes.set_title("magic04, RBF, C = 10: each point is one whole fit")
        figures.save(axes.figure, "gap-against-time")


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
