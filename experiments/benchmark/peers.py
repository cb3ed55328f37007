"""The other libraries, set up for our problem, at their default tolerances."""

from functools import partial

import numpy as np
import sklearn.svm
from scipy import sparse
from sklearn.multiclass import OneVsRestClassifier

import svmforms as sf

CACHE_MB = 2000
KERNELS = {sf.RBF: "rbf", sf.Polynomial: "poly", sf.Precomputed: "precomputed"}
# In the order of LIBSVM's option -s.
ESTIMATORS = {sf.Penalised: "SVC", sf.Nu: "NuSVC", sf.EpsilonSVR: "SVR", sf.NuSVR: "NuSVR", sf.OneClass: "OneClassSVM"}


def settings_of(formulation):
    return {name: value for name, value in formulation.get_params().items() if name != "intercept"}


def kernel_peers(formulation, kernel, multiclass="ovo"):
    """LIBSVM and Intel's extension, unfitted, by name."""
    import sklearnex.svm

    name = ESTIMATORS[type(formulation)]
    kind = KERNELS[type(kernel)]
    settings = settings_of(formulation) | ({} if kind == "precomputed" else kernel.get_params())
    libraries = {"Intel": sklearnex.svm} if kind != "precomputed" and hasattr(sklearnex.svm, name) else {}
    libraries["LIBSVM"] = sklearn.svm
    make = {
        peer: partial(getattr(library, name), kernel=kind, cache_size=CACHE_MB) for peer, library in libraries.items()
    }
    wrap = OneVsRestClassifier if multiclass == "ovr" else lambda model: model
    return {peer: wrap(model(**settings)) for peer, model in make.items()}


def linear_peers(formulation, X):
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
    if sparse.issparse(X):
        return {"LIBLINEAR": liblinear}
    return {"ReHLine": ReHLine(loss, C), "LIBLINEAR": liblinear}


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


def peer_command(formulation, kernel):
    """LIBLINEAR's or LIBSVM's own program, with its options for this problem."""
    kind = type(formulation)
    options = {"-c": getattr(formulation, "C", 1), "-p": getattr(formulation, "epsilon", 0.1)}
    if isinstance(kernel, sf.Linear):
        program = "liblinear-train"
        options |= {"-s": {sf.SquaredHinge: 1, sf.Penalised: 3, sf.L1: 5, sf.EpsilonSVR: 13}[kind], "-B": 1}
    else:
        program = "svm-train"
        options |= {"-s": list(ESTIMATORS).index(kind), "-n": getattr(formulation, "nu", 0.5), "-m": CACHE_MB}
        options |= {"-t": 2 if isinstance(kernel, sf.RBF) else 1, "-g": kernel.gamma}
        options |= {"-d": getattr(kernel, "degree", 3), "-r": getattr(kernel, "coef0", 0)}
    return [program, "-q", *(word for option in options.items() for word in option)]
