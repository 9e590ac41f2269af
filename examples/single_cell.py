"""Check a single-cell map, and find the cells that it misplaces. Needs the anndata extra.

The cells are simulated so that this runs anywhere. With your own, start from `anndata.read_h5ad`.
"""

import anndata
import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import corank

random = np.random.default_rng(0)
kinds = random.choice(4, size=500, p=[0.5, 0.3, 0.15, 0.05])
counts = random.poisson(np.exp(random.normal(scale=0.3, size=(4, 300)))[kinds])
adata = anndata.AnnData(np.log1p(counts))
adata.obs["cell_type"] = np.array(["T", "B", "monocyte", "NK"])[kinds]
adata.obsm["X_pca"] = PCA(20, random_state=0).fit_transform(adata.X)
adata.obsm["X_tsne"] = TSNE(max_iter=300, random_state=0).fit_transform(adata.obsm["X_pca"])

analysis = corank.analyze_anndata(adata, "tsne", labels="cell_type")
print(analysis.by_label()[["size", "trustworthiness", "roc_auc", "roc_auc_data"]])
print(adata.obs.nsmallest(5, "corank_trustworthiness_k20")[["cell_type", "corank_trustworthiness_k20"]])
# With scanpy: sc.pl.tsne(adata, color="corank_trustworthiness_k20")
adata.write_h5ad("scored.h5ad")
