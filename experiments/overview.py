"""The README's picture: three textbook problems give one classifier, which lies on one exact path.

Redraw it with: python -m experiments.overview
"""

import matplotlib.pyplot as plt
import numpy as np

import svmforms as sf

from . import figures

C = 0.5


def main():
    rng = np.random.default_rng(11)
    y = np.repeat([-1, 1], 14)
    X = rng.normal(size=(28, 2)) * [1.0, 1.15] + np.outer(y, [1.25, 0.7])

    penalised = sf.solve(sf.Penalised(C), X, y, solver="osqp")
    budget, nearest = (sf.convert(sf.Penalised(C), X, y, to=to).formulation for to in (sf.Budget, sf.NearestPoints))
    bounded = sf.solve(budget, X, y, solver="smo")
    np.testing.assert_allclose(bounded.w, penalised.w)
    np.testing.assert_allclose(sf.solve(nearest, X, y).w, penalised.w)
    curved = sf.solve(sf.KernelDual(10), X, y, kernel=sf.RBF(gamma=0.25))

    figure, axes = plt.subplots(1, 4, figsize=(12, 3.45), layout="constrained", gridspec_kw={"wspace": 0.06})
    sf.plots.boundary(penalised, axes[0], legend=False)
    sf.plots.hulls(X, y, axes[1], mu=nearest.mu)
    sf.plots.budget_against_C(sf.regularisation_path(X, y), axes[2], C=C)
    sf.plots.boundary(curved, axes[3], legend=False)

    gap = max(solution.certificate.gap for solution in (penalised, bounded, curved))
    bound = 10 ** np.ceil(np.log10(max(gap, 1e-16)))
    captions = {
        "Textbook formulations": f"Penalised(C={C}) by OSQP equals\nBudget({budget.budget:.3g}) by SMO",
        "Their geometry": f"NearestPoints(mu={nearest.mu:.3g}) finds\nthe same w between reduced hulls",
        "One exact path": "Every C has its budget and its ν",
        "Any kernel": "KernelDual(C=10) with\nRBF(gamma=0.25)",
    }
    for ax, (heading, caption) in zip(axes, captions.items(), strict=True):
        ax.set_title(heading, fontsize=13, fontweight="bold")
        ax.set_box_aspect(np.ptp(axes[0].get_ylim()) / np.ptp(axes[0].get_xlim()))
        ax.set_anchor("N")
        ax.set_xlabel(caption, fontsize=10.5)
        if ax is not axes[2]:
            ax.set(xticks=[], yticks=[], ylabel="")
    axes[1].get_legend().remove()
    axes[2].set_ylabel("")
    axes[2].legend(axes[2].lines[1:3], ["budget", "ν (right axis)"], framealpha=1, edgecolor="white", loc="upper right")
    proof = f"Every answer comes with a proof that it is optimal: the duality gaps here are at most {bound:.0e}."
    figure.supxlabel(proof, fontsize=12)
    print(figures.save(figure, "overview", dpi=125))


if __name__ == "__main__":
    main()
