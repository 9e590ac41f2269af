"""Compare three methods by their R_NX curves, as a figure and a table."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, Isomap

import corank

pixels = load_digits().data[:600]
methods = {"PCA": PCA(2), "Isomap": Isomap(n_neighbors=30), "t-SNE": TSNE(max_iter=400, random_state=0)}
comparison = corank.compare(pixels, {name: method.fit_transform(pixels) for name, method in methods.items()})

corank.plot.curves(comparison, "rnx").figure.savefig("rnx.pdf")
print(comparison.summary()[["trustworthiness_k20", "continuity_k20", "auc_log_rnx", "wins"]].round(3))
print(corank.cite("rnx"))
