"""Draw the pictures in this folder, renew the tutorial's output, and print the numbers that docs/choosing.md quotes.

It needs the dev extra. Without a name, it does all of them:

python docs/pictures/draw.py [gallery] [tutorial] [diagnosis] [reports] [overview] [faults]
"""

import contextlib
import io
import re
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import corank
from corank._diagnosis.kinds import KINDS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FAULTS = ROOT / "tests" / "data" / "gallery"
K = 10
METHODS = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(max_iter=500, random_state=0)}


def three_panels():
    return plt.subplots(1, 3, figsize=(12, 3.7), layout="constrained")


def shrink(path):
    """With a palette, a file is about a third of the size."""
    with Image.open(path) as image:
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            path, optimize=True
        )


def save(figure, name):
    path = HERE / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    plt.close(figure)
    shrink(path)


def filling(case):
    """The spread of the median group over that of the whole picture. Where it is small, a fault is hard to see."""
    spreads = [case.picture[case.groups == group].var(axis=0).sum() for group in np.unique(case.groups)]
    return np.median(spreads) / case.picture.var(axis=0).sum()


def plain_case(kind):
    """The diagnosis of a flat planted case with few groups, which fill the picture, and this as its worst finding."""
    sys.path.append(str(ROOT / "benchmarks"))
    import planted

    cases = (planted.planted(kind, seed, largest=1200) for seed in range(80))
    simple = [case for case in cases if case.picture.shape[1] == 2 and 2 <= case.groups.max() + 1 <= 4]
    for case in sorted(simple, key=filling, reverse=True):
        d = corank.diagnose(case.data, case.picture, np.array([*"ABCD"])[case.groups])
        if d.findings and d.findings[0].kind == kind and planted.is_located(case, d.findings[0]):
            print(kind, case.about, [finding.kind for finding in d.findings], sep=": ")
            return d
    raise SystemExit(f"No planted case has {kind} as its worst finding.")


def gallery():
    for name, kind in KINDS.items():
        figure, ax = plt.subplots(figsize=(6.6, 4.8), layout="constrained")
        corank.plot.findings(plain_case(name), most=1, ax=ax).set(title=kind.title, xlabel="", ylabel="")
        save(figure, f"gallery/{name}")


def tutorial():
    """Run the page's code. Keep the figures that it saves, and put what each block prints into the page."""
    page, names = ROOT / "docs" / "tutorial.md", {}

    def run(block):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block["code"], names)
        lines = [textwrap.fill(line, 100) for line in printed.getvalue().splitlines()]
        return f"```python\n{block['code']}```\n" + "\n".join(["", "```text", *lines, "```\n"]) * bool(lines)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        blocks = re.compile(r"```python\n(?P<code>.*?)```\n(\n```text\n.*?```\n)?", re.DOTALL)
        page.write_text(blocks.sub(run, page.read_text(encoding="utf-8")), encoding="utf-8")
        (HERE / "tutorial").mkdir(exist_ok=True)
        for path in Path().glob("*.png"):
            shrink(shutil.copy(path, HERE / "tutorial"))


def overview():
    pixels = load_digits().data
    comparison = corank.compare(pixels, {name: method.fit_transform(pixels) for name, method in METHODS.items()})
    figure, axes = three_panels()
    corank.plot.scatter(comparison, "trustworthiness", ax=axes[:2])
    corank.plot.curves(comparison, "rnx", ax=axes[2])
    save(figure, "overview")


def radii(analysis, ax):
    density = analysis.density_preservation()
    ax.scatter(density.data_radius, density.embedding_radius, s=12, c=analysis.embedding[:, 0])
    ax.set(xscale="log", yscale="log", xlabel=f"mean distance to the {K} nearest, in the data")
    ax.set_ylabel("the same, in the embedding")
    ax.spines[["top", "right"]].set_visible(False)


def fault(name, diagram):
    data, embedding = (np.loadtxt(FAULTS / f"{name}.{part}.csv", delimiter=",") for part in "XY")
    extra = ("topological_h0", "topological_h1", "steadiness", "scale_normalized_stress")
    analysis = corank.analyze(data, embedding, local_k=K, extra=extra)
    shown = ("trustworthiness", "continuity", "density_preservation", *extra, "cohesiveness")
    print(name, {measure: round(analysis.score(measure), 3) for measure in shown})

    figure, axes = three_panels()
    for ax, points, title in ((axes[0], data, "data (first two columns)"), (axes[1], embedding, "embedding")):
        ax.scatter(*points[:, :2].T, s=12, c=embedding[:, 0])
        ax.set(title=title, xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
    diagram(analysis, axes[2])
    save(figure, name)


def diagnosis():
    pixels, digits = load_digits(return_X_y=True)
    figure, axes = plt.subplots(1, 2, figsize=(13, 7), layout="constrained")
    for ax, name in zip(axes, ("t-SNE", "PCA"), strict=True):
        corank.plot.findings(corank.diagnose(pixels, METHODS[name].fit_transform(pixels), digits), ax=ax)
        ax.set_title(f"{name} of 1,797 handwritten digits")
    save(figure, "diagnosis")


def reports():
    """The first screens of a comparison of the digits, and of a diagnosis of a t-SNE whose zeros were torn apart."""
    pixels, digits = load_digits(return_X_y=True)
    pictures = {name: method.fit_transform(pixels) for name, method in METHODS.items()}
    torn = pictures["t-SNE"].copy()
    torn[(digits == 0) & (torn[:, 0] > np.median(torn[digits == 0, 0]))] += [45, 5]
    results = {
        "report": corank.compare(pixels, pictures, labels=digits),
        "report_finding": corank.diagnose(pixels, torn, digits),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, result in results.items():
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_content(corank.report(result).html)
            page.wait_for_selector("body[aria-busy=false]")
            box = page.locator("#pictures").bounding_box()
            clip = {"x": 20, "y": 0, "width": 1240, "height": box["y"] + box["height"] + 12}
            page.screenshot(path=HERE / f"{name}.png", clip=clip)
            shrink(HERE / f"{name}.png")


def faults():
    fault("circle_cut", lambda analysis, ax: corank.plot.persistence(analysis, 1, ax=ax))
    fault("density_flattened", radii)
    fault("group_split", lambda analysis, ax: corank.plot.persistence(analysis, 0, ax=ax))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (gallery, tutorial, diagnosis, reports, overview, faults)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
