"""What a user gets: the wheel's files, and the dependencies that it declares."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
THROUGH_CVXPY = {"clarabel", "highspy"}  # solvers that are asked for by name, and never imported


def plain(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


def imported():
    """The distributions that the package's source imports."""
    modules = set()
    for path in (ROOT / "svmforms").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    tops, owners = {name.partition(".")[0] for name in modules}, packages_distributions()
    return {plain(owners.get(top, [top])[0]) for top in tops - sys.stdlib_module_names - {"svmforms"}}


def test_the_dependencies_are_what_is_used_and_each_has_a_floor():
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dask"]
    assert set(map(plain, declared)) == imported() | THROUGH_CVXPY
    assert [line for line in declared if ">=" not in line] == []


def test_the_wheel_holds_the_whole_package_and_runs_from_another_folder(tmp_path):
    pytest.importorskip("hatchling")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (built,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    with zipfile.ZipFile(built) as wheel:
        wheel.extractall(site)
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    kinds = ("*.py", "*.pyi", "py.typed", "*.txt", "*.html", "*.css", "*.js", "*.ipynb")
    assert shipped == {path.relative_to(ROOT).as_posix() for kind in kinds for path in ROOT.glob(f"svmforms/**/{kind}")}
    assert {"svmforms/py.typed", "svmforms/__init__.pyi"} <= shipped

    code = """if True:
        import svmforms as sf
        from svmforms.cli import main
        print(sf.__file__, sf.verify(sf.textbook_smo))
        main(["lessons", "course"])
        main(["--help"])
    """
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, encoding="utf-8")
    assert printed.startswith(f"{site / 'svmforms' / '__init__.py'} PASSED")
    assert "compare" in printed
    assert (tmp_path / "course" / "1-margins.ipynb").exists()
