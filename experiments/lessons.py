"""Run the lessons and store their outputs, so that they can be read on a code host: `python -m experiments.lessons`.

Give the start of a name, such as 5, for some of them. Only plain text and pictures are stored, and a cell that is
tagged "live" stores nothing. An output that still holds is left as it is, so that the repository does not grow.
"""

import base64
import copy
import io
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from PIL import Image

import svmforms
from svmforms.cli.lessons import LESSONS

COLOURS = 192  # in a stored picture, to make it small. Fewer would merge the pale tints of the two margins
SHADE = 64  # of 255: a pixel that changes by less may only have been rounded to one of those colours
STRAY_PIXELS = 5  # fewer than one changed digit alters
DRAWN_BY = ".".join(matplotlib.__version__.split(".")[:2])  # another release lays out the same picture differently


@contextmanager
def kernel(folder):
    """One kernel for all the lessons, since the imports take longer than any of them. It works in `folder`."""
    environment = {name: value for name, value in os.environ.items() if name not in ("SVMFORMS_DATA", "MPLBACKEND")}
    environment["PYTHONPATH"] = str(Path(svmforms.__file__).resolve().parents[1])
    manager = AsyncKernelManager()
    run_sync(manager.start_kernel)(cwd=str(folder), env=environment)
    try:
        yield manager
    finally:
        run_sync(manager.shutdown_kernel)(now=True)


def executed(notebook, manager):
    """A copy of the notebook, run from top to bottom with no variable left from the last."""
    fresh = copy.deepcopy(notebook)
    fresh.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(fresh, km=manager, timeout=300, record_timing=False, coalesce_streams=True)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    del fresh.cells[0]
    return fresh


def kept(cell):
    """The outputs of a cell that belong in the stored notebook."""
    return [] if "live" in cell.metadata.get("tags", []) else cell.get("outputs", [])


def text(outputs):
    """What the outputs print, with a mark for each picture."""
    parts = ["[picture]\n" if pictures([one]) else one.get("text") or one.data["text/plain"] + "\n" for one in outputs]
    return "".join(parts)


def pictures(outputs):
    """The outputs' pictures, as images."""
    encoded = [output.data["image/png"] for output in outputs if "image/png" in output.get("data", {})]
    return [Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB") for png in encoded]


def alike(first, second):
    """Whether two images show the same thing."""
    if first.size != second.size:
        return False
    change = np.abs(np.asarray(first, int) - np.asarray(second, int)).max(axis=2)
    return np.count_nonzero(change > SHADE) <= STRAY_PIXELS


def small(output):
    """An output as it is stored: its plain text, and its picture in few colours."""
    if "data" in output:
        data = {"text/plain": output.data["text/plain"]}
        for picture in pictures([output]):
            png = io.BytesIO()
            picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(png, "PNG", optimize=True)
            data["image/png"] = base64.b64encode(png.getvalue()).decode()
        return nbformat.v4.new_output("display_data", data)
    return output


def refresh(path, manager):
    """Run one lesson, and replace each stored output that is stale."""
    notebook = nbformat.read(path, 4)
    cells = zip(notebook.cells, executed(notebook, manager).cells, strict=True)
    for count, (stored, fresh) in enumerate((pair for pair in cells if pair[0].cell_type == "code"), 1):
        old, new = stored.outputs, kept(fresh)
        holds = text(old) == text(new) and all(map(alike, pictures(old), pictures(new)))
        stored.outputs = [small(output) for output in new] if not holds or is_foreign(old) else old
        stored.execution_count = count
    notebook.metadata["matplotlib"] = DRAWN_BY
    nbformat.write(notebook, path)


def is_foreign(outputs):
    """Whether Jupyter saved these outputs, with their HTML and their pictures in full colour."""
    encoded = [output.data for output in outputs if "data" in output]
    files = [Image.open(io.BytesIO(base64.b64decode(data["image/png"]))) for data in encoded if "image/png" in data]
    return any(set(data) - {"text/plain", "image/png"} for data in encoded) or any(file.mode != "P" for file in files)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, kernel(folder) as manager:
        for path in sorted(LESSONS.glob("*.ipynb")):
            if path.name.startswith(tuple(sys.argv[1:]) or ""):
                refresh(path, manager)
                print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB", flush=True)
