"""The notebooks run from top to bottom, and their answers are the ones that a student should reach on paper."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

LESSONS = sorted((Path(__file__).parents[2] / "docs" / "lessons").glob("*.ipynb"))
EXPECTED = {
    "1-margins": ["hulls share a point", "the same w: True", "w = 1/2, with a slack of 1", "C = 3/8", "becomes 1/16"],
    "2-duality": ["NOT optimal", "α = 1/2, so w = 1 and b = -1", "from -1 to 0", "-22/15, but b = -29/20", "1/16250"],
    "3-kernels": ["the same scores: True", "['yes', 'no']", "x² = 5/2", "α = 1/8", "α = 3/2 1/2 1/2 1/2"],
    "4-smo": ["accuracy: 1.0", "b is wrong", "data:image/gif", "α = 0 1 9/13 0 9/13 1 0 and b = -11/13"],
}


@pytest.fixture(scope="module")
def kernel():
    """One kernel for all the lessons, since the imports take longer than any of them."""
    manager = AsyncKernelManager()
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson(path, kernel, tmp_path, monkeypatch):
    monkeypatch.delenv("SVMFORMS_DATA", raising=False)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells), "clear the output"

    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=300, resources={"metadata": {"path": tmp_path}})
    client.execute()
    client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("text") or "".join(output.data.values()) for output in outputs)
    assert [text for text in EXPECTED[path.stem] if text not in shown] == []
    assert any("image/png" in output.get("data", {}) for output in outputs)
