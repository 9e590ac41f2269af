"""The comparison that `corank demo` shows."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from corank._api.analyze import compare
from corank._results.comparison import Comparison


def compare_digits() -> Comparison:
    pixels, digits = load_digits(return_X_y=True)
    methods = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(max_iter=500, random_state=0)}
    return compare(pixels, {name: method.fit_transform(pixels) for name, method in methods.items()}, labels=digits)
