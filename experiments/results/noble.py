"""Noble (2006): the twelve panels of Figure 1, and the leukaemias of Golub et al. (1999) by all of their genes."""

import numpy as np
import pandas as pd

import svmforms as sf
from svmforms.visual import style

from . import drawing

PROBES = {"MARCKSL1": "HG1612-HT1612_at", "ZYX": "X95735_at", "HOXA9": "U82759_at"}
PAIR = ["ZYX", "MARCKSL1"]


def picture(genes, y, unknown):
    X, hard = genes[PAIR], sf.HardMargin()
    widest = sf.solve(hard, X, y)
    wrong, row = y.copy(), np.argsort(X["MARCKSL1"].to_numpy())[-3]  # an ALL patient, far from the boundary
    wrong[row] = "AML"
    soft = sf.solve(sf.Penalised(C=1), X, wrong)
    x = np.array([-3, -2.6, -2.1, -1.1, -0.7, -0.2, 0.3, 0.6, 1.2, 2, 2.4, 2.9])
    made_up, ends = pd.DataFrame({"x (made up)": x, "x²": x**2}), np.where(np.abs(x) > 1.5, "AML", "ALL")

    figure, (a, b, c, d, e, f, g, h, i, j, k, last) = drawing.panels(3, 4, (3.0, 2.9), dpi=86)
    for ax, title in ((a, "a. Which kind is the star?"), (b, "b. A separating line decides")):
        drawing.points(ax, widest, title)
        ax.plot(*unknown, "*", color=style.INK, markersize=11, label="unknown")
    drawing.line(b, *drawing.separating_lines(X, y, 3)[1], **style.BOUNDARY)
    drawing.classifier(c, sf.solve(hard, genes[["ZYX"]], y), "c. One gene: a point")
    drawing.classifier(d, sf.solve(hard, genes, y), "d. Three genes: a plane").locator_params(nbins=2)
    drawing.points(e, widest, "e. Many lines separate")
    for w, intercept in drawing.separating_lines(X, y, 6):
        drawing.line(e, w, intercept)
    drawing.classifier(f, widest, "f. The widest margin")
    drawing.points(g, soft, "g. One label is changed")
    g.annotate("", X.iloc[row], (45, 30), textcoords="offset points", arrowprops={"arrowstyle": "->", "shrinkB": 5})
    drawing.classifier(h, soft, "h. The soft margin gives it up")
    style.samples(i, np.c_[x, 0 * x], ends == "AML", ["ALL", "AML"])
    i.set(xlabel=made_up.columns[0], yticks=[])
    style.title(i, "i. No point separates")
    drawing.classifier(j, sf.solve(hard, made_up, ends), "j. With x², a line does")
    drawing.classifier(k, sf.solve(hard, X, y, kernel=sf.Polynomial(degree=2)), "k. A kernel of degree 2")
    drawing.classifier(last, sf.solve(hard, X, wrong, kernel=sf.RBF(gamma=1)), "l. A Gaussian overfits it")
    drawing.key(figure, a, h)
    return figure


def run(quick):
    data = sf.datasets.load("golub")
    X, X_test = (pd.DataFrame(part / 1000, columns=data.feature_names) for part in (data.X, data.X_test))
    genes, test_genes = (part[list(PROBES.values())].set_axis(list(PROBES), axis=1) for part in (X, X_test))
    every, two = sf.solve(sf.Penalised(C=1), X, data.y), sf.solve(sf.HardMargin(), genes[PAIR], data.y)
    lines = [
        (
            name,
            int((one.predict(train) == data.y).sum()),
            int((one.predict(test) == data.y_test).sum()),
            len(one.support),
        )
        for name, one, train, test in (("All", every, X, X_test), (" and ".join(PAIR), two, genes, test_genes))
    ]
    yield "Leukaemia", pd.DataFrame(lines, columns=["Genes", "Right, of 38", "Right, of 34 unseen", "Support vectors"])
    yield "Leukaemia by two genes", pd.DataFrame([[*two.w, two.b]], columns=[*PAIR, "b"]).round(3)
    yield "noble", picture(genes, data.y, unknown=(4.5, 3.5))
