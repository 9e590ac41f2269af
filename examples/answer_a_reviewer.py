"""Why these UMAP settings, are the gaps real, and what makes them? Needs scanpy, which brings umap-learn."""

import scanpy as sc
from umap import UMAP

import corank

cells = sc.datasets.pbmc68k_reduced()
components, types = cells.obsm["X_pca"][:, :30], cells.obs["bulk_labels"]

print("1. Why these settings, and is it more than UMAP would draw from noise?")
grid = {"n_neighbors": [5, 15, 50], "min_dist": [0.1, 0.5]}
runs = corank.sweep(UMAP(n_jobs=1), components, grid, seeds=3, null=True, labels=types, cache="fits")
print(runs)
corank.plot.runs(runs).figure.savefig("settings.pdf")
chosen = runs.choice

print(f"\n2. Does {chosen} hold with another seed?")
print(f"Two runs share {runs.stability(chosen).mean():.0%} of a cell's 20 nearest in the picture.")
for finding in runs.findings(chosen).itertuples():
    print(f"In {finding.share:.0%} of the runs: {finding.text}")

print("\n3. Which gaps are real, and does one follow the depth of sequencing or the cell cycle?")
diagnosis = corank.diagnose(components, runs.embedding(chosen), types, metadata=cells.obs)
print(diagnosis)
print(diagnosis.groups().query("kind == 'island'")[["size", "verdict", "neighbors_kept"]].to_string())
corank.plot.findings(diagnosis).figure.savefig("figure.pdf")

print("\n4. Are the two kinds of CD4+ T cells two groups, or one that was cut in two?")
print(diagnosis.between("CD4+/CD25 T Reg", "CD4+/CD45RO+ Memory").text)

print("\n5. Which genes part the B cells from the monocytes?")
explanation = diagnosis.explain("CD19+ B", "CD14+ Monocyte", features=cells.raw)
print(explanation)
corank.plot.explain(explanation).figure.savefig("genes.pdf")

print("\n6. What may the paper say?")
print(f"Caption: {diagnosis.caption()}\n\nMethods: {runs.methods()}\n\n{diagnosis.methods()}")
corank.report(diagnosis, "supplement.html")
runs.save("runs.corank")
