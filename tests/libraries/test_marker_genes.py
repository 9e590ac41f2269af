"""The genes behind a group, beside scanpy's own ranking."""

import numpy as np
import pytest

import corank

sc = pytest.importorskip("scanpy")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def test_the_genes_behind_the_b_cells_agree_with_scanpy():
    cells = sc.datasets.pbmc68k_reduced()
    diagnosis = corank.diagnose_anndata(cells, "umap", labels="bulk_labels")
    ours = diagnosis.explain("CD19+ B", features=cells.raw).features
    sc.tl.rank_genes_groups(cells, "bulk_labels", groups=["CD19+ B"], method="wilcoxon", use_raw=True)
    scores = sc.get.rank_genes_groups_df(cells, "CD19+ B").set_index("names")["scores"]

    assert list(ours.index[:2]) == list(scores.index[:2]) == ["CD79A", "CD79B"]
    assert len(set(ours.index[:20]) & set(scores.abs().nlargest(20).index)) >= 15
    # Wilcoxon's z is the AUC in other units.
    n_a, n_b = cells.obs["bulk_labels"].eq("CD19+ B").value_counts()
    z = (ours["auc"] - 0.5) * np.sqrt(12 * n_a * n_b / (n_a + n_b + 1))
    np.testing.assert_allclose(z, scores[ours.index], atol=1e-5)
    assert diagnosis.explain("CD19+ B").features.index[0] == "CD79A"
