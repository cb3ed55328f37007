"""Every Python example in the README and the manual runs, and so does every `svmforms` command."""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest

import svmforms as sf
from svmforms.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SVMFORMS_DATA", raising=False)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), module.__dict__)
            continue
        for command in re.findall(r"^svmforms (.*)", code.replace("\\\n", " "), re.MULTILINE):
            assert main(shlex.split(command, comments=True)) == 0, command


@each_page
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_names_everything():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in [*sf.__all__, *COMMANDS] if not re.search(rf"`{name}\b", reference)] == []
