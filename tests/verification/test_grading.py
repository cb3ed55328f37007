import json
import zipfile

import numpy as np
import pytest

import svmforms as sf
from svmforms.cli import main
from svmforms.verification.collecting import Collection, collect

from .students import simplified_smo

RIGHT = "from svmforms import textbook_smo as solve\n"
NEEDS_DATA = f"assert open('data.csv').read() + open('teacher.txt').read() == '1,2,3'\n{RIGHT}"
ONLY_CLASS = """
from svmforms import textbook_smo
def clip(value, low, high): ...
class Machine:
    def __init__(self, C): self.C = C
    def fit(self, X, y):
        alpha, self.b = textbook_smo(X @ X.T, y, self.C)
        self.w = (alpha * y) @ X
"""


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_faithful_smo_ranks_above_a_slip_in_b_and_both_far_above_zeros():
    def forgets_b(K, y, C):
        return simplified_smo(K, y, C)[0], 0.0

    faithful = sf.verify(simplified_smo, timeout=10)
    zeros = sf.verify(lambda K, y, C: (np.zeros(len(y)), 0.0))
    assert 1 > faithful.score > sf.verify(forgets_b, timeout=10).score + 0.15 > zeros.score + 0.45
    assert zeros.score == 0
    assert min(faithful.groups, key=lambda group: group.score).name in ("coincident points", "many rows")
    assert all(group.name in str(faithful) for group in faithful.groups)


def test_one_line_marks_an_nbgrader_cell(capsys):
    assert repr(sf.verify(sf.textbook_smo).nbgrader(10)) == "10.0"
    nearly = sf.verify(lambda K, y, C: sf.textbook_smo(K, y, min(C, 5e4) if C > 1 else max(C, 2e-4)))
    assert 9 < float(repr(nearly.nbgrader(10))) < 10
    with pytest.raises(AssertionError):
        sf.verify(lambda K, y, C: None).nbgrader(10)
    assert "does not return" in capsys.readouterr().out


def test_every_file_of_an_export_is_graded_or_listed(tmp_path, capsys):
    cells = ["%matplotlib inline\n!ls", "1 / 0\nimport svmforms as sf", "%%time\nsolve = sf.textbook_smo", "def ("]
    graded = {
        "ada_12_34_smo.py": NEEDS_DATA,
        "Brian B_7_assignsubmission_file_/SMO.PY": f"import helpers\n{ONLY_CLASS}",
        "HW_cy_attempt_2026-01-02-03-04-05_smo.ipynb": notebook(*cells),
    }
    skipped = {
        "ada_12_35_data.csv": "1,2",
        "Brian B_7_assignsubmission_file_/helpers.py": "def clip(value, low, high): ...",
        "teacher.txt": ",3",
        "broken.zip": "no zip",
        "../outside.py": RIGHT,
        str(tmp_path / "absolute.py"): RIGHT,
    }
    inner = zipped(tmp_path / "inner.zip", {"smo.ipynb": "no notebook"}).read_bytes()
    export = zipped(tmp_path / "export.zip", graded | skipped | {"dee.zip": inner, "__MACOSX/._smo.py": ""})
    assert main(["verify", str(export), "--json"]) == 1
    results = json.loads(capsys.readouterr().out)
    assert {row["file"]: row["score"] for row in results["rows"]} == dict.fromkeys(graded, 1) | {"dee.zip/smo.ipynb": 0}
    assert {row["file"] for row in results["skipped"]} == {*skipped, "__MACOSX/"}


def test_a_member_cannot_land_outside_its_folder(tmp_path):
    (scratch := tmp_path / "a" / "scratch").mkdir(parents=True)
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    names = ["../../up.py", "..\\..\\up.py", str(tmp_path / "up.py"), "link/up.py"]
    files = collect(zipped(tmp_path / "a" / "x.zip", {link: str(tmp_path)} | dict.fromkeys(names, "")), scratch)
    assert (files.code, set(files.skipped)) == ({}, {*names, "link"})
    assert not list(tmp_path.rglob("up.py"))


def test_the_unpacked_size_is_limited_across_nested_zips(tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"big.py": " " * 3000}).read_bytes()
    outer = zipped(tmp_path / "outer.zip", {"a.zip": inner, "b.zip": inner})
    (scratch := tmp_path / "scratch").mkdir()
    with pytest.raises(sf.InputError, match="would unpack to"):
        Collection(scratch, bytes_left=100).add_zip(outer)
    assert not list(scratch.iterdir())
    files = Collection(scratch, bytes_left=5000)
    files.add_zip(outer)
    assert (list(files.code), list(files.skipped)) == (["a.zip/big.py"], ["b.zip"])


@pytest.mark.parametrize(
    ("source", "least", "most"),
    [
        ("import svmforms as sf\ndef smo(K, y, C): return sf.textbook_smo(K, y, C)[0], 0", 5, 9),
        (
            "import os, svmforms as sf\n"
            "def smo(K, y, C): return os.abort() if len(y) > 20 else sf.textbook_smo(K, y, C)",
            1,
            6,
        ),
        (None, 0, 0),
    ],
)
def test_gradescope(source, least, most, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "submission").mkdir()
    if source:
        (tmp_path / "submission" / "smo.py").write_text(source)
    assert main(["verify", "submission", "--gradescope", "--points=10"]) > 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert least <= results["score"] <= most
    assert sum(test["score"] for test in results["tests"]) == pytest.approx(results["score"], abs=1e-3)
    assert not source or sum(test["max_score"] for test in results["tests"]) == pytest.approx(10, abs=1e-3)
