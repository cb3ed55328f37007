"""The report, in headless Chromium. What the page shows is checked against fresh solves."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import Keys

import svmforms as sf
from svmforms.formulations.catalogue import ALL
from svmforms.visual.slider import slider
from svmforms.visual.typesetting import Typesetter
from tests.support import blobs

LABELS = ["</script><i id=injected>{{ 1 }}", "a & b <!-- $x$"]
COLUMNS = ['<i id="injected">', "'\"$\\nonsense$ 幅"]
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


def report(folder, X, y, **settings):
    sf.write_report(sf.compare(X, y, C=0.5, solvers=["smo"], **settings), folder / "report.html", title=LABELS[0])
    return folder / "report.html"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    X, y = blobs(24, 2)
    X, y = pd.DataFrame(X, columns=COLUMNS), np.array(LABELS)[(y > 0).astype(int)]
    return X, y, report(tmp_path_factory.mktemp("plane"), X, y)


def text(browser, name):
    return browser.find_element("id", name).get_attribute("textContent")


def press(browser, keys):
    browser.find_element("id", "slider").send_keys(keys)
    return [float(text(browser, name)) for name in ("C", "budget", "nu")]


def marks(browser, name):
    """The x and y at which each of a path's shapes starts."""
    outline = browser.find_element("id", name).get_attribute("d")
    return np.array(re.findall(r"M([-\d.e]+) ([-\d.e]+)", outline), float).reshape(-1, 2)


def test_the_page_is_whole_offline_and_keeps_text_as_text(browser, plane):
    browser.get(plane[2].as_uri())
    assert browser.get_log("browser") == []  # a script error or a blocked request would be here
    links = "return [...document.querySelectorAll('[src], [href]')].map(e => e.getAttribute('href') ?? e.src)"
    assert all(link.startswith(("#", "data:")) for link in browser.execute_script(links))
    assert browser.execute_script("return [...document.images].map(image => image.naturalWidth > 0)") == [True] * 7
    assert not browser.find_elements("id", "injected")
    assert browser.title == LABELS[0]
    assert all(label in text(browser, "data") for label in LABELS)
    assert all(name in text(browser, "scene") for name in COLUMNS)
    for table in ("answers", "certificates"):
        assert len(browser.find_elements("css selector", f"#{table} tbody tr")) == 4
    assert f"{sf.solve(sf.Penalised(0.5), *plane[:2]).objective:.12g}"[:9] in text(browser, "certificates")
    formulae = browser.execute_script("return [...document.querySelectorAll('.maths')].map(e => e.getBBox().width)")
    assert len(formulae) > 20
    assert min(formulae) > 0
    assert plane[2].stat().st_size < 1_000_000


def test_the_slider_moves_the_boundary_with_C_the_budget_and_nu(browser, plane):
    X, y, page = plane
    browser.get(page.as_uri())
    assert text(browser, "C") == "0.5"
    seen, boundaries = [], set()
    for keys in (Keys.HOME, Keys.PAGE_UP * 3, Keys.PAGE_UP * 2, Keys.END):
        C, budget, nu = press(browser, keys)
        solution = sf.solve(sf.Penalised(C), X, y)
        assert (budget, nu) == pytest.approx((solution.total_slack, solution.alpha.sum() / (24 * C)), rel=1e-3)
        assert len(marks(browser, "rings")) == int(text(browser, "support"))
        seen.append((C, -budget, -nu))
        boundaries.add(browser.find_element("id", "boundary").get_attribute("d"))
    assert (np.diff(seen, axis=0) > 0).all()
    assert len(boundaries) == 4
    assert browser.get_log("browser") == []


@pytest.mark.parametrize(("p", "kernel"), [(1, sf.Linear()), (2, sf.Linear()), (2, sf.RBF(1)), (5, sf.Linear())])
def test_each_row_lies_in_the_region_of_its_score(browser, tmp_path, monkeypatch, p, kernel):
    monkeypatch.setattr("svmforms.visual.report._picture", lambda text, *_, **__: {"text": text, "source": "data:,"})
    X, y = blobs(20, p)
    browser.get(report(tmp_path, X, y, kernel=kernel, formulations=[sf.Penalised]).as_uri())
    C, *_ = press(browser, Keys.LEFT * 5)
    f = sf.solve(sf.Penalised(C), X, y, kernel=kernel).decision_function(X)
    inside = """const x = scene.frames[byId("slider").value].x ?? scene.x;
        const regions = [...document.querySelectorAll(".above")];
        return x.map((_, i) => regions.map(region => region.isPointInFill(new DOMPoint(x[i], scene.y[i]))))"""
    above = f[np.argsort(X[:, 0]) if p <= 2 else slice(None), None] - [-1, 0, 1]
    clear = np.abs(above) > 0.03
    assert (np.array(browser.execute_script(inside)) == (above > 0))[clear].all()
    assert clear.sum() > 30
    assert (len(marks(browser, "negative")), len(marks(browser, "positive"))) == (13, 7)


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_spills_over_the_side(browser, plane, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(plane[2].as_uri())
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_every_statement_is_typeset_and_what_cannot_be_stays_text():
    maths = Typesetter()
    programs = [program for kind in ALL for program in (kind.statement.primal, kind.statement.dual)]
    formulae = {formula for program in programs for formula in (program.goal, *program.constraints)}
    assert all(maths(formula).startswith("<svg") for formula in formulae)
    assert maths("<b>{") == "<code>&lt;b&gt;{</code>"


def test_the_slider_copes_with_a_zero_w():
    frames = slider(sf.regularisation_path([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]), 1.0)["scene"]["frames"]
    assert {(frame["facts"]["budget"], *frame["lines"]) for frame in frames} == {("4", "", "", "")}
