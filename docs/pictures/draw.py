"""Draw the pictures in this folder, and print the numbers that docs/choosing.md quotes. Needs the dev extra."""

import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import corank

HERE = Path(__file__).parent
GALLERY = HERE.parents[1] / "tests" / "data" / "gallery"
K = 10
METHODS = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(max_iter=500, random_state=0)}


def three_panels():
    return plt.subplots(1, 3, figsize=(12, 3.7), layout="constrained")


def save(figure, name):
    figure.savefig(HERE / f"{name}.png", dpi=110)
    plt.close(figure)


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
    data, embedding = (np.loadtxt(GALLERY / f"{name}.{part}.csv", delimiter=",") for part in "XY")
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
    """PCA of the digits, and t-SNE of one Gaussian."""
    pixels, digits = load_digits(return_X_y=True)
    noise = np.random.default_rng(0).normal(size=(500, 10))
    figure, axes = plt.subplots(1, 2, figsize=(13, 6.4), layout="constrained")
    corank.plot.findings(corank.diagnose(pixels, PCA(2, random_state=0).fit_transform(pixels), digits), ax=axes[0])
    corank.plot.findings(corank.diagnose(noise, TSNE(perplexity=3, random_state=0).fit_transform(noise)), ax=axes[1])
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


if __name__ == "__main__":
    reports()
    diagnosis()
    overview()
    fault("circle_cut", lambda analysis, ax: corank.plot.persistence(analysis, 1, ax=ax))
    fault("density_flattened", radii)
    fault("group_split", lambda analysis, ax: corank.plot.persistence(analysis, 0, ax=ax))
