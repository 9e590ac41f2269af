"""What `corank.draw` gains and what it costs. docs/draw.md has the tables that this prints.

python benchmarks/drawing.py quality        beside default UMAP, t-SNE and PaCMAP, on real data
python benchmarks/drawing.py mending        the calibration's torn pictures, counted by their known truth
python benchmarks/drawing.py time 5000      beside a default openTSNE fit, on that many images of Fashion-MNIST
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import corank
import inputs
import shapes

UNUSED_BY_THE_CHOICE = ["spearman_r", "knn_accuracy"]


def fashion(rows):
    pixels = inputs._idx("images-idx3", 16).reshape(-1, 784)[:rows] / 255
    return PCA(50, svd_solver="covariance_eigh").fit_transform(pixels), inputs._idx("labels-idx1", 8)[:rows]


def real_data():
    import scanpy

    for name, load in (("Wine", datasets.load_wine), ("Breast cancer", datasets.load_breast_cancer)):
        data, labels = load(return_X_y=True)
        yield name, scale(data), labels
    cells = scanpy.datasets.pbmc68k_reduced()
    yield "Blood cells", np.array(cells.obsm["X_pca"], float), cells.obs["bulk_labels"].to_numpy()
    yield "Digits", *datasets.load_digits(return_X_y=True)
    yield "Fashion-MNIST", *fashion(3000)


def quality(options):
    from openTSNE import TSNE
    from pacmap import PaCMAP
    from umap import UMAP

    methods = {"t-SNE": TSNE(), "UMAP": UMAP(), "PaCMAP": PaCMAP()}
    print("| Data | Picture | False gaps | Area | " + " | ".join(f"`{name}`" for name in UNUSED_BY_THE_CHOICE) + " |")
    for name, data, labels in real_data():
        runs = corank.sweep(methods, data, seeds=1, **options)
        pictures = {"`draw`": corank.draw(data, **options).embedding} | {each: runs.embedding(each) for each in methods}
        scored = corank.compare(data, pictures, labels=labels, extra=UNUSED_BY_THE_CHOICE)
        scores = pd.DataFrame(
            {each: [scored[each].score(m) for m in ["auc_log_rnx", *UNUSED_BY_THE_CHOICE]] for each in scored}
        )
        title = f"{name}, {len(data):,} x {data.shape[1]}"
        for method, picture in pictures.items():
            splits = [each for each in corank.diagnose(data, picture).findings if each.kind == "split"]
            cells = [
                f"**{score:.3f}**" if round(score, 3) == round(best, 3) else f"{score:.3f}"
                for score, best in zip(scores[method], scores.max(axis=1), strict=True)
            ]
            gaps = sum(len(each.groups) - 1 for each in splits)
            print(f"| {title} | {method} | {gaps} | {' | '.join(cells)} |", flush=True)
            title = ""


def groups_drawn_apart(picture, truth):
    """The pairs of true groups whose points mostly lie in different pieces."""
    pieces = shapes.pieces(picture)
    shares = [
        np.array([np.sum(truth[own] == group) for own in pieces]) / np.sum(truth == group) for group in np.unique(truth)
    ]
    return {(a, b) for a, b in combinations(range(len(shares)), 2) if np.minimum(shares[a], shares[b]).sum() < 0.5}


def mending(options, which, most_points):
    rows = {}
    for case in shapes.cases(which):
        if len(case.data) > most_points or not (before := shapes.false_gaps(case.picture, case.truth)):
            continue
        drawing = corank.draw(case.data, start=case.picture, **options)
        both = corank.compare(case.data, {"before": case.picture, "after": drawing.embedding})
        near, far = (both["after"].qnx(k) - both["before"].qnx(k) for k in (20, len(case.data) // 4))
        old, new = (groups_drawn_apart(each, case.truth) for each in (case.picture, drawing.embedding))
        after = shapes.false_gaps(drawing.embedding, case.truth)
        rows[case.name, case.method] = before, after, near, far, len(old), len(old - new), not drawing.changed
        print(f"{case.name}, {case.method}: {before} false gaps to {after}, qnx {near:+.3f} and {far:+.3f}, ", end="")
        print(f"{len(old - new)} of {len(old)} true gaps closed, {drawing.chosen}", flush=True)
    table = pd.DataFrame(rows.values(), columns=["before", "after", "near", "far", "true", "closed", "unchanged"])
    print(f"\n{len(table)} pictures")
    print(table.agg(["sum", "min", "mean"]).round(3))


def timed(job, rows, n_jobs):
    from openTSNE import TSNE

    data = fashion(rows)[0]
    corank.diagnose(data[:3000], data[:3000, :2], engine="compiled")  # which loads the kernels
    started = time.perf_counter()
    if job == "draw":
        job += f" ({len(corank.draw(data, n_jobs=n_jobs).tried) - 1} fits)"
    else:
        TSNE(n_jobs=n_jobs, random_state=0).fit(data)
    return job, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timing(rows, n_jobs):
    seconds = []
    for job in ("openTSNE", "draw"):
        with ProcessPoolExecutor(1) as own_process:
            name, taken, megabytes = own_process.submit(timed, job, rows, n_jobs).result()
        print(f"{rows:,} points, {name}: {taken:.1f} s, {megabytes:,.0f} MB", flush=True)
        seconds.append(taken)
    print(f"{seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["quality", "mending", "time"])
    parser.add_argument("points", type=int, nargs="?", help="for time, how many; for mending, the most")
    parser.add_argument("--shapes", choices=list(shapes.SHAPES), default="held-out")
    parser.add_argument("--jobs", type=int, default=1, help="threads, of both; openTSNE's default is 1")
    parser.add_argument("--cache", default=inputs.CACHE / "fits")
    given = parser.parse_args()
    shared = {"cache": given.cache, "n_jobs": given.jobs}
    if given.what == "quality":
        quality(shared)
    elif given.what == "mending":
        mending(shared, given.shapes, given.points or np.inf)
    else:
        timing(given.points or 5000, given.jobs)
