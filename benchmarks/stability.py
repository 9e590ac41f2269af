"""Whether verdicts hold under another order of the rows, another seed, and a subsample.

python benchmarks/stability.py [TRIALS] [FILE.npz ...]

It takes real methods' pictures of the digits, and each picture Y... of the data X in any further file.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import corank
import shapes


def pictures(files):
    pixels = load_digits().data
    yield "digits, pca", pixels, PCA(2).fit_transform(pixels)
    for method in ("umap", "tsne", "pacmap"):
        yield f"digits, {method}", pixels, shapes.Case("digits", pixels, None, method).picture
    for file in files:
        with np.load(file) as arrays:
            yield from ((f"{file}, {key}", arrays["X"], arrays[key]) for key in arrays if key.startswith("Y"))


def verdicts(diagnosis):
    return [claim.verdict for claim in diagnosis.claims.values()]


def main(trials=20, *files):
    for name, data, picture in pictures(files):
        first, changed, reversed_ = corank.diagnose(data, picture), 0, 0
        for seed in range(int(trials)):
            order = np.random.default_rng(seed).permutation(len(data))
            again, some = corank.diagnose(data[order], picture[order], seed=seed), order[: len(order) * 9 // 10]
            changed += (verdicts(again), list(again.gaps()["verdict"])) != (
                verdicts(first),
                list(first.gaps()["verdict"]),
            )
            pairs = zip(verdicts(first), verdicts(corank.diagnose(data[some], picture[some])), strict=True)
            reversed_ += any(set(pair) == {"yes", "no"} for pair in pairs)
        print(f"{name}: {', '.join(verdicts(first))}. Of {trials}, {changed} changed and {reversed_} reversed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
