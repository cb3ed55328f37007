"""Time svmforms beside its peers, in one run, and print the tables of docs/benchmarks.md.

It needs the `bench` extra, the real data, LIBSVM's and LIBLINEAR's programs, and a machine with nothing else to do.
Each case's own line goes to the standard error as it is measured.
"""

import argparse
import sys
import warnings
from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

import svmforms as sf
from svmforms.visual import style

from .. import figures
from . import fits, problems, resources, workflows
from .contests import contest, in_process
from .timing import geometric_mean

REPORTED_SEED = 1  # which played no part in tuning the solvers
CONTESTS = [fits.two_classes, fits.classes, fits.other_forms, fits.dense, fits.text, fits.l1]
IN_PROCESS = [fits.public, fits.precomputed]
WORKFLOWS = [
    workflows.selection,
    workflows.leave_one_out,
    workflows.prediction,
    workflows.spectrum,
    workflows.declarative,
]
KINDS = {kind.__name__: kind for kind in (*CONTESTS, *IN_PROCESS, *WORKFLOWS)}


def compile_everything():
    """Each kind of work once, on small data, so that no run which is timed only once includes numba's compiling."""
    rng = np.random.default_rng(0)
    for n in (100, 3000):
        X, y = problems.clusters(rng, n, 200, 3)
        for kernel in (sf.RBF(), sf.Linear()):
            sf.SVMClassifier(kernel=kernel).fit(X, y)
            sf.solve(sf.Penalised(), X, y > 0, kernel=kernel, solver="smo" if n == 100 else "auto", tol=1e-10)
    for formulation in (sf.Penalised(), sf.L1()):
        sf.solve(formulation, *problems.text(rng, 2000))


def measured(kind, seed):
    drawn = kind(np.random.default_rng(seed))
    if kind not in WORKFLOWS:
        drawn = contest(drawn) if kind in CONTESTS else (result for fit in drawn for result in in_process(fit))
    for result in drawn:
        ours = f"{result.ours:.3g} s at {result.our_gap:.0e}"
        theirs = f"{result.peer} {result.theirs:.3g} s at {result.their_gap:.0e}"
        print(f"{result.ratio:7.2f}  {result.case}, {result.interface}: {ours}, {theirs}", file=sys.stderr, flush=True)
        yield result


def by_case(results):
    """One ratio for each case, over the interfaces that timed it within this process."""
    ratios = defaultdict(list)
    for result in results:
        if result.interface != "command":
            ratios[result.case].append(result.ratio)
    return [geometric_mean(own) for own in ratios.values()]


def row(title, results):
    called = [result for result in results if result.interface != "command"]
    ratios = by_case(results)
    commands = " and ".join(f"{result.ratio:.2g}" for result in results if result.interface == "command")
    gaps = [result.their_gap for result in called if np.isfinite(result.their_gap)]
    their_gaps = f"{np.median(gaps):.0e}, up to {max(gaps):.0e}" if gaps else ""
    cells = f"**{geometric_mean(ratios):.3g}**", f"{min(ratios):.2g} to {max(ratios):.3g}", commands, their_gaps
    return f"| {title} | {len(ratios)} | {' | '.join(cells)} |"


def picture(results):
    figure = Figure(figsize=(8, 0.36 * len(results) + 0.9), layout="constrained")
    axes = figure.subplots()
    for height, own in enumerate(results.values()):
        ratios = by_case(own)
        axes.plot(ratios, [height] * len(ratios), "o", color=style.PALETTE[0], alpha=0.35, markeredgewidth=0)
        axes.plot(geometric_mean(ratios), height, "|", color=style.INK, markersize=15, markeredgewidth=2)
    axes.axvline(1, color=style.GREY, linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Peer's time over ours: each case, and their mean")
    axes.set_yticks(range(len(results)), [title.replace("`", "") for title in results])
    axes.invert_yaxis()
    axes.grid(axis="y", color=style.FAINT)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(KINDS)} and resources (default: all)")
    parser.add_argument("--seed", type=int, default=REPORTED_SEED, help="which draws the shapes and the data")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*KINDS, "resources"}:
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore")
    compile_everything()
    print("| Work | Cases | Ratio | Range | The command | The peer's gap |\n|---|--:|--:|---|---|---|")
    results = {}
    for name, kind in KINDS.items():
        if name in args.parts or not args.parts:
            results[kind.__doc__] = list(measured(kind, args.seed))
            print(row(kind.__doc__, results[kind.__doc__]), flush=True)
    if not args.parts:
        figures.save(picture(results), "speed")
    if "resources" in args.parts or not args.parts:
        print("\n| Work | Seconds | Megabytes |\n|---|--:|--:|")
        for name, seconds, megabytes in resources.facts(args.seed):
            print(f"| {name} | {seconds:.2g} | {'' if np.isnan(megabytes) else f'{megabytes:,.0f}'} |", flush=True)


if __name__ == "__main__":
    main()
