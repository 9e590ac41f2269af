"""Three methods on two data sets: a table in paper.tex, its references.bib, and a paragraph of methods."""

from pathlib import Path

from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, Isomap
from sklearn.preprocessing import scale

import corank

digits, wine = load_digits(), load_wine()
data_sets = {
    "digits, first 25%": (digits.data[:450], digits.target[:450]),
    "wine_scaled": (scale(wine.data), wine.target),
}
methods = {"PCA": PCA(2), "Isomap": Isomap(n_neighbors=30), "PCA & t-SNE": TSNE(max_iter=400, random_state=0)}
measures = ["trustworthiness", "knn_accuracy", "spearman_r"]

comparisons = {}
for name, (data, labels) in data_sets.items():
    embeddings = {title: method.fit_transform(data) for title, method in methods.items()}
    comparisons[name] = corank.compare(data, embeddings, labels=labels, local_k=7, extra=measures)

table = corank.table(comparisons, measures, k=7)
print(table, table.methods(), sep="\n\n")

latex = table.to_latex(caption="Neighbors, classes & distances", label="tab:scores")
opening = "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{booktabs}\n\\begin{document}\n"
Path("paper.tex").write_text(opening + latex + "\\end{document}\n", encoding="utf-8")
Path("references.bib").write_text(corank.cite(measures), encoding="utf-8")
