"""scikit-learn's five kernel SVMs, with its arguments, attributes, signs and scales, and a certificate for each fit."""

from ..kernels.named import sigmoid
from .classifiers import SVC, NuSVC
from .one_function import SVR, NuSVR, OneClassSVM

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "sigmoid"]
