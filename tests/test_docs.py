"""The manual says what the code does."""

import dataclasses
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from typer.main import get_command

import corank
from corank._cli.app import app
from corank._core.options import Options
from corank._diagnosis.kinds import KINDS
from support import blobs

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}
# Examples that need scanpy, a cluster or a GPU.
NOT_RUNNABLE = ("sc.pl.", "tcp://", 'device="cuda"')


def python_examples(page):
    blocks = re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL)
    return [block for block in blocks if not any(sign in block for sign in NOT_RUNNABLE)]


def words_in_code(*pages):
    return {word for page in pages for word in re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGES[page])))}


@pytest.mark.parametrize("page", [page for page in PAGES if python_examples(page)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, embedding, labels = blobs(330)
    names = {"corank": corank, "data": data, "embedding": embedding, "labels": labels, "pca": data[:, :2]}
    names["a"] = corank.analyze(data, embedding)
    for example in python_examples(page):
        exec(example, names)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_index_has_every_public_name_and_option():
    public = {*corank.__all__, *corank.sneer.__all__, *(field.name for field in dataclasses.fields(Options))}
    assert public - words_in_code("docs/api.md") == {"__version__"}
    assert set(corank.plot.__all__) <= words_in_code("docs/papers.md")


def test_the_command_has_every_flag_that_the_manual_names():
    options = [option for command in get_command(app).commands.values() for option in command.params]
    flags = {flag for option in options for flag in option.opts + option.secondary_opts}
    named = {flag for text in PAGES.values() for flag in re.findall(r"[ `](--[a-z][a-z-]*)", text)}
    assert named - flags == {"--help"}


def test_every_measure_is_defined():
    assert {name.removesuffix("_data") for name in corank.MEASURES} <= words_in_code("docs/measures.md")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_finding_has_a_rule_and_a_picture(kind):
    assert f"\n| [`{kind}`](gallery.md#{kind}) | {KINDS[kind].title} |" in PAGES["docs/diagnosis.md"]
    assert f"(pictures/gallery/{kind}.png)" in PAGES["docs/gallery.md"]
