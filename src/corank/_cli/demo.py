"""What `corank demo` shows."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from corank._api.analyze import compare
from corank._api.diagnose import diagnose
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis


def examine_digits() -> tuple[Diagnosis, Comparison]:
    """A diagnosis of their t-SNE picture, and its scores beside PCA's."""
    pixels, digits = load_digits(return_X_y=True)
    methods = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(max_iter=500, random_state=0)}
    pictures = {name: method.fit_transform(pixels) for name, method in methods.items()}
    return diagnose(pixels, pictures["t-SNE"], digits, engine="array"), compare(
        pixels, pictures, labels=digits, engine="array"
    )
