"""Why these UMAP settings, and does the picture hold with another seed? Needs scanpy, which brings umap-learn."""

import numpy as np
import scanpy as sc
from umap import UMAP

import corank

cells = sc.datasets.pbmc68k_reduced()
components, types = cells.obsm["X_pca"][:, :30], cells.obs["bulk_labels"].to_numpy()

print("1. Why these settings?")
grid = {"n_neighbors": [5, 15, 50], "min_dist": [0.1, 0.5]}
runs = corank.sweep(UMAP(n_jobs=1), components, grid, seeds=3, null=True, labels=types, cache="fits")
print(runs)
corank.plot.runs(runs).figure.savefig("settings.pdf")
chosen = runs.best("qnx")[0]

print(f"\n2. Does {chosen} hold with another seed?")
print(f"Two runs share {runs.stability(chosen).mean():.0%} of a cell's 20 nearest in the picture.")
for finding in runs.findings(chosen).itertuples():
    print(f"In {finding.share:.0%} of the runs: {finding.text}")

print("\n3. Is it more than UMAP would draw from noise?")
is_reliable = runs.reliability(chosen) == "reliable"
for name in np.unique(types):
    print(f"{is_reliable[types == name].mean():4.0%} reliable of {np.sum(types == name):3} {name}")

print("\n4. What may the paper claim from the figure?")
diagnosis = runs.diagnosis(chosen)
print(diagnosis)
corank.plot.findings(diagnosis).figure.savefig("figure.pdf")
runs.save("runs.corank")
