"""Files in and out, public data sets and saved models."""


def __getattr__(name: str) -> object:
    """Load `datasets` on first use, so that `svmforms.datasets` works and this package imports nothing."""
    if name != "datasets":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return import_module(".datasets", __name__)
