"""Files in and out, public data sets and saved models."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["datasets"])[0]  # for `svmforms.datasets`
