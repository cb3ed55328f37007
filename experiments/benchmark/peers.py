"""The other libraries, set up for our problem, at their default tolerances."""

from functools import partial

import numpy as np
import sklearn.svm
from sklearn.multiclass import OneVsRestClassifier

import svmforms as sf

CACHE_MB = 2000
MOST_LIBSVM_ROWS = 12_000  # of one problem. Beyond them it takes several times as long as Intel's, and minutes in all
KERNELS = {sf.RBF: "rbf", sf.Polynomial: "poly", sf.Precomputed: "precomputed"}
ESTIMATORS = {sf.Penalised: "SVC", sf.Nu: "NuSVC", sf.EpsilonSVR: "SVR", sf.NuSVR: "NuSVR", sf.OneClass: "OneClassSVM"}


def settings_of(formulation):
    return {name: value for name, value in formulation.get_params().items() if name != "intercept"}


def kernel_peers(formulation, kernel, rows, multiclass="ovo"):
    """LIBSVM and Intel's extension, unfitted, by name. `rows` are those of the largest problem that they will solve."""
    import sklearnex.svm

    name = ESTIMATORS[type(formulation)]
    kind = KERNELS[type(kernel)]
    settings = settings_of(formulation) | ({} if kind == "precomputed" else kernel.get_params())
    libraries = {"Intel": sklearnex.svm} if kind != "precomputed" and hasattr(sklearnex.svm, name) else {}
    if rows <= MOST_LIBSVM_ROWS or not libraries:
        libraries["LIBSVM"] = sklearn.svm
    make = {peer: partial(getattr(library, name), kernel=kind, cache_size=CACHE_MB) for peer, library in libraries.items()}
    wrap = OneVsRestClassifier if multiclass == "ovr" else lambda model: model
    return {peer: wrap(model(**settings)) for peer, model in make.items()}


def linear_peers(formulation, is_dense):
    """LIBLINEAR and, for dense data, ReHLine. Both penalise b, which makes their problem the easier."""
    C = formulation.C
    if isinstance(formulation, sf.L1):  # it has no 1-norm with the hinge, so it gets its own smooth loss
        return {"LIBLINEAR": sklearn.svm.LinearSVC(C=C, penalty="l1", random_state=0)}
    if isinstance(formulation, sf.EpsilonSVR):
        liblinear = sklearn.svm.LinearSVR(C=C, epsilon=formulation.epsilon, random_state=0)
        loss = {"name": "svr", "epsilon": formulation.epsilon}
    elif isinstance(formulation, sf.SquaredHinge):
        liblinear = sklearn.svm.LinearSVC(C=C, random_state=0)
        loss = {"name": "squared hinge"}
    else:
        liblinear = sklearn.svm.LinearSVC(C=C, loss="hinge", random_state=0)
        loss = {"name": "svm"}
    return {"LIBLINEAR": liblinear} | ({"ReHLine": ReHLine(loss, C)} if is_dense else {})


class ReHLine:
    """Its estimator, with the result under scikit-learn's names."""

    def __init__(self, loss, C):
        self.loss = loss
        self.C = C

    def fit(self, X, y):
        import rehline

        kind = rehline.plq_Ridge_Regressor if self.loss["name"] == "svr" else rehline.plq_Ridge_Classifier
        model = kind(loss=self.loss, C=self.C).fit(X, y)
        self.coef_ = np.ravel(model.coef_)
        self.intercept_ = float(np.ravel(model.intercept_)[0])
        return self
