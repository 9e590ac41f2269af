"""`corank.widget`. The last test needs JupyterLab, and is skipped without it."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import corank

from .cases import CODES, N, comparison

pytestmark = pytest.mark.engines("array")

CELLS = [
    """import corank, numpy as np
data = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0, 0], [20, 0]], 100, axis=0)
d = corank.diagnose(data, data)
w = corank.widget(d)
w.selection = [1, 2, 3]
w""",
    "print(w.selection.tolist() == list(range(100)), d.between(w.selection, np.arange(100, 200)).verdict)",
    "w.selection = np.arange(200) >= 150",
    'print("left", len(w.selection))',
]


@pytest.fixture(scope="module")
def widget():
    return corank.widget(comparison())


@pytest.mark.parametrize(
    ("chosen", "rows"),
    [
        ([9, 2, 9], [2, 9]),
        (np.arange(N) > N - 3, [N - 2, N - 1]),
        (range(2), [0, 1]),
        ([], []),
        (None, []),
        (np.zeros(N, bool), []),
        ("birch", np.flatnonzero(CODES[1:] == 1) + 1),
    ],
)
def test_the_selection_takes_positions_a_mask_or_a_name(widget, chosen, rows):
    widget.selection = chosen
    sent = widget.get_state("selection")
    widget.selection = [0]
    widget.set_state(sent)
    assert widget.selection.tolist() == list(rows)
    assert not widget.selection.flags.writeable


@pytest.mark.parametrize("chosen", [[N], [-1], [0.5], [True, False], [[1, 2]], "no such group"])
def test_a_bad_selection_is_refused_and_changes_nothing(widget, chosen):
    widget.selection = [5]
    with pytest.raises(corank.InputError, match="selection"):
        widget.selection = chosen
    assert widget.selection.tolist() == [5]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "corank._report.widget", raising=False)
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match="notebook extra"):
        corank.widget(comparison())


@pytest.fixture
def notebook_url(tmp_path):
    """Of a JupyterLab on loopback, which keeps all its files in this test's folder."""
    pytest.importorskip("jupyterlab")
    import nbformat

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "test.ipynb")
    settings = tmp_path / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text(json.dumps({"fetchNews": "false"}))
    folders = {f"JUPYTER_{name.upper()}_DIR": str(tmp_path / name) for name in ("config", "data", "runtime")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | folders | {"IPYTHONDIR": str(tmp_path / "ipython")},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            found = (re.search(r"(http://127\.0\.0\.1:[1-9]\d*/lab)(\?token=\w+)", line) for line in server.stderr)
            address, token = next(filter(None, found)).groups()
            yield f"{address}/tree/test.ipynb{token}"
        finally:
            server.terminate()
            server.communicate()


def test_in_jupyterlab_a_lasso_reaches_python_and_python_selects_on_the_page(notebook_url, browser):
    with browser.new_page(viewport={"width": 1500, "height": 1600}) as page:
        page.set_default_timeout(120_000)
        page.goto(notebook_url)
        page.get_by_text(re.compile(r"Python 3.*\| Idle")).wait_for()

        def run(number):
            cell = page.locator(".jp-Notebook .jp-Cell").nth(number)
            cell.locator(".jp-InputPrompt").click()
            page.keyboard.press("Control+Enter")
            return cell

        frame = run(0).frame_locator("iframe")
        frame.get_by_text("Python selected 3 points").wait_for()
        frame.locator("#lasso").click()
        box = frame.locator("canvas").bounding_box()
        corners = np.array([[0.5, 0.01], [0.003, 0.01], [0.003, 0.99], [0.5, 0.99]])
        corners = corners * [box["width"], box["height"]] + [box["x"], box["y"]]
        page.mouse.move(*corners[0])
        page.mouse.down()
        for corner in corners[1:]:
            page.mouse.move(*corner)
        page.mouse.up()
        frame.get_by_text("The lasso holds 100 points").wait_for()
        expect(run(1).locator(".jp-OutputArea-output")).to_have_text("True separate", timeout=60_000)
        run(2)
        frame.get_by_text("Python selected 50 points").wait_for()
        frame.locator("#clear").click()
        frame.get_by_text("Click a point").wait_for()
        expect(run(3).locator(".jp-OutputArea-output")).to_have_text("left 0", timeout=60_000)
