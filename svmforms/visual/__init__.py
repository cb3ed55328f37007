"""Plots and the HTML report."""


def __getattr__(name: str) -> object:
    """Load `plots` on first use, so that `svmforms.plots` works and this package does not import matplotlib."""
    if name != "plots":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return import_module(".plots", __name__)
