"""A printed comparison fits in 100 columns, however long its numbers and notes are."""

import pytest

from svmforms.analysis.table import Comparison, Row

LONG = 1.23456789e-5
REASON = "the convex hulls of the two classes meet, so that no hyperplane separates them; " * 3


@pytest.mark.parametrize(
    ("learns", "name", "parameter", "last"),
    [
        ("classification", "NearestPoints", {"budget": LONG}, "classifier"),
        ("regression", "EpsilonSVR", {"C": LONG, "epsilon": LONG}, "function"),
        ("one-class", "OneClass", {"nu": LONG}, "detector"),
    ],
)
def test_long_cells_cost_only_optional_columns(learns, name, parameter, last):
    numbers = dict.fromkeys(["objective", "margin", "epsilon", "rho", "radius", "gap"], -LONG)
    row = Row(name, parameter, "clarabel", "not certified", support=12345, errors=1234, reason=REASON, **numbers)
    comparison = Comparison([row], [], [], [], learns)
    lines = repr(comparison).splitlines()
    assert max(map(len, lines)) <= 100
    assert {"formulation", "parameter", "solver", "status", "objective", "gap", last} <= set(lines[0].split())
    assert REASON.strip() in " ".join(repr(comparison).split())
    assert "12345 " in comparison.to_text(details=True)
