"""Judge anyone's solver by feasibility and the KKT conditions, since α and b are not unique."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["problems", "strategies"])[0]  # for `svmforms.problems` and the like
