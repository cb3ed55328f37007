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
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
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
    for target, anchor in LINK.findall(page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / target for target, _ in LINK.findall(PAGES[0].read_text(encoding="utf-8"))}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("reference.md", [*sf.__all__, *COMMANDS, *sf.plots.__all__, "kkt", "exact"]),
        ("plots.md", sf.plots.__all__),
        ("architecture.md", [name for name in sf.__all__ if name.islower()]),
    ],
)
def test_a_page_names_everything_of_its_kind(page, names):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
