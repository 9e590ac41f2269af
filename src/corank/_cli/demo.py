"""What `corank demo` shows."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from corank._api.analyze import compare
from corank._api.diagnose import diagnose
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis


def examine_digits() -> tuple[dict[str, Diagnosis], Comparison]:
    """A diagnosis of each picture, and their scores. The job is too small to be worth compiling for."""
    pixels, digits = load_digits(return_X_y=True)
    methods = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(max_iter=500, random_state=0)}
    pictures = {name: method.fit_transform(pixels) for name, method in methods.items()}
    diagnoses = {name: diagnose(pixels, picture, digits, engine="array") for name, picture in pictures.items()}
    return diagnoses, compare(pixels, pictures, labels=digits, local_k=(20, 30, 50), engine="array")
