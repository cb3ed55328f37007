"""Judge anyone's solver by feasibility and the KKT conditions, since α and b are not unique."""


def __getattr__(name: str) -> object:
    """`svmforms.strategies` is looked up here, and Hypothesis is loaded only then."""
    if name != "strategies":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return import_module(".strategies", __name__)
