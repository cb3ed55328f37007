"""The lessons are copied safely, run from top to bottom, give what they store, and reach the answers found on paper."""

import re
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest
from PIL import Image, ImageDraw

import svmforms as sf
from experiments.lessons import DRAWN_BY, alike, executed, is_foreign, kept, kernel, pictures, text
from svmforms.cli import main
from svmforms.cli.lessons import LESSONS

STALE = "stale: read the change, and then run `python -m experiments.lessons`"
MOST_BYTES = 150_000  # for one lesson, since every version of it stays in the repository
EXPECTED = {  # which storing the outputs afresh cannot change
    "1-margins": ["hulls share a point", "the same w: True", "w = 1/2, with a slack of 1", "C = 3/8", "becomes 1/16"],
    "2-duality": ["NOT optimal", "2α − 2α²", "from -1 to 0", "w = (-1/20, 13/20)", "-22/15, but b = -29/20", "1/16250"],
    "3-kernels": ["the same scores: True", "['yes', 'no']", "x² = 5/2", "α = 1/8", "α = 3/2 1/2 1/2 1/2"],
    "4-smo": ["accuracy: 1.0", "b is wrong", "PASSED", "ZeroDivisionError", "α = 0 1 9/13 0 9/13 1 0 and b = -11/13"],
    "5-lagrangian": [
        "wrong scale: multiply w and b by 2",
        "λ = 1: False",
        "λ = 1000: True",
        "At C = 7/8 the slack bought is 2, and w is the same: True",
        "w = 1/2, p = 1/8 and λ = 1/4",
        "1/10 is too low, as a lower bound must be: p = 81/800",
        "even at B = 2: True",
    ],
    "6-algorithms": ["0.5 of the way", "a = 1/4 3/8 7/16", "a = 1 0 1", "C = 1: a = 0.500", "1.3e+13, so the second"],
    "7-regression": ["by 100: the tube's slope is 0.750", "w = 1, b = 1/2", "b from 1/2 to 3/2", "predicts 2/5"],
}
FILES = [f"{name}.ipynb" for name in EXPECTED]


def read(name, folder=LESSONS):
    return nbformat.read(folder / f"{name}.ipynb", 4)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A function from a lesson's name to a user's copy of it, run once in the folder that it was copied to."""
    folder = tmp_path_factory.mktemp("course")
    assert main(["lessons", str(folder)]) == 0
    done = {}

    def run(name):
        if name not in done:
            done[name] = executed(read(name, folder), manager)
        return done[name]

    with kernel(folder) as manager:
        yield run


@pytest.mark.parametrize("name", EXPECTED)
def test_a_lesson_gives_the_right_answers_and_what_it_stores(name, runs):
    stored, fresh = read(name), runs(name)
    assert [words for words in EXPECTED[name] if words not in text(outputs(fresh))] == []
    assert [output.text for output in outputs(fresh) if output.get("name") == "stderr"] == []
    cells = list(zip(stored.cells, fresh.cells, strict=True))
    for old, new in cells:
        assert text(old.get("outputs", [])) == text(kept(new)), STALE
    if name == "4-smo":
        assert "data:image/gif" in str(outputs(fresh))
    if stored.metadata.matplotlib != DRAWN_BY:
        pytest.skip(f"the text holds, but the pictures were drawn by matplotlib {stored.metadata.matplotlib}")
    for old, new in cells:
        assert all(map(alike, pictures(old.get("outputs", [])), pictures(kept(new)))), f"{old.source}\n{STALE}"


def test_one_changed_digit_makes_a_picture_stale():
    def titled(title):
        image = Image.new("RGB", (400, 300), "white")
        ImageDraw.Draw(image).text((10, 10), title, fill="black", font_size=14)
        return image

    assert alike(titled("margin 0.354"), titled("margin 0.354"))
    assert not alike(titled("margin 0.354"), titled("margin 0.355"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_lesson_is_small_has_pictures_and_is_linked_from_the_manual(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert pictures(outputs(notebook))
    assert not is_foreign(outputs(notebook)), STALE
    assert (LESSONS / f"{name}.ipynb").stat().st_size < MOST_BYTES
    assert f"lessons/{name}.ipynb)" in (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")


def test_lesson_1_defines_its_settings_before_it_uses_them():
    cells = read("1-margins").cells
    shown = "\n".join(cell.source + text(cell.get("outputs", [])) for cell in cells)
    assert shown[: re.search(r"\bC\b", shown).start()].endswith("Choose a price $")
    assert shown[: re.search(r"ν|\\nu|budget_against_C", shown).start()].endswith("a third setting, $")


def test_deleting_the_guard_as_lesson_4_asks_fails():
    source = "\n".join(cell.source for cell in read("4-smo").cells if re.match("def (best_step|repaired)", cell.source))
    unguarded, deleted = re.subn(r".*# the guard\n.*\n", "", source.removesuffix("sf.verify(repaired)"))
    assert deleted == 1
    names = {"np": np, "X": np.array([[0], [2]]), "y": np.array([-1, 1])}
    exec(unguarded, names)
    assert "ZeroDivisionError" in str(sf.verify(names["repaired"]))


def test_the_copies_are_the_lessons(tmp_path, capsys):
    folder = tmp_path / "año 1" / "course"
    assert main(["lessons", str(folder)]) == 0
    assert sorted(contents(folder)) == FILES
    assert all(read(name, folder) == read(name) for name in EXPECTED)
    assert "7 lessons" in capsys.readouterr().out


def test_without_answers_a_lesson_ends_with_its_exercises(tmp_path):
    assert main(["lessons", str(tmp_path), "--no-answers"]) == 0
    for name in EXPECTED:
        whole, copy = read(name), read(name, tmp_path)
        nbformat.validate(copy)
        answers = [cell.source for cell in whole.cells].index("### Answers")
        assert copy.cells == whole.cells[:answers]
        assert any("## Exercises" in cell.source for cell in copy.cells)


def test_a_students_work_is_replaced_only_by_force(tmp_path, capsys):
    work = {FILES[-1]: b"my work", "notes.txt": b"my notes"}
    for name, content in work.items():
        (tmp_path / name).write_bytes(content)
    assert main(["lessons", str(tmp_path)]) == 2
    assert f"{FILES[-1]} exists" in capsys.readouterr().err
    assert contents(tmp_path) == work

    assert main(["lessons", str(tmp_path), "--force"]) == 0
    assert all(read(name, tmp_path) == read(name) for name in EXPECTED)
    assert contents(tmp_path)["notes.txt"] == b"my notes"


def test_a_copy_that_fails_changes_nothing(tmp_path, capsys):
    (tmp_path / FILES[0]).write_bytes(b"my work")
    (tmp_path / FILES[-1]).mkdir()
    assert main(["lessons", str(tmp_path), "--force"]) == 2
    assert "it is a folder" in capsys.readouterr().err
    assert main(["lessons", str(tmp_path / FILES[0]), "--force"]) == 2
    assert "is a file" in capsys.readouterr().err
    assert contents(tmp_path) == {FILES[0]: b"my work"}


def test_the_installed_lessons_are_never_replaced(tmp_path, monkeypatch, capsys):
    installed = shutil.copytree(LESSONS, tmp_path / "lessons")
    monkeypatch.setattr("svmforms.cli.lessons.LESSONS", installed)
    assert main(["lessons", str(installed), "--force", "--no-answers"]) == 2
    assert "the package's own" in capsys.readouterr().err
    assert contents(installed) == contents(LESSONS)
