"""Where each measure was published. An entry has only the fields that could be checked."""

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Source:
    measures: tuple[str, ...]
    authors: tuple[str, ...]  # their surnames
    year: int
    title: str
    fields: dict[str, str] = field(default_factory=dict)  # of BibTeX
    is_original: bool = True  # if not, it is a library whose definition is followed

    @property
    def in_text(self) -> str:
        names = " and ".join(self.authors) if len(self.authors) < 3 else f"{self.authors[0]} et al."
        return f"{'' if self.is_original else 'as in '}{names}, {self.year}"


def _journal(name: str, volume: object) -> dict[str, str]:
    return {"journal": name, "volume": str(volume)}


_TVCG = "IEEE Transactions on Visualization and Computer Graphics"

SOURCES = (
    Source(("trustworthiness", "continuity"), ("Venna", "Kaski"), 2006,
           "Local multidimensional scaling", _journal("Neural Networks", 19)),
    Source(("lcmc",), ("Chen", "Buja"), 2009,
           "Local multidimensional scaling for nonlinear dimension reduction, graph drawing, and proximity analysis",
           _journal("Journal of the American Statistical Association", 104)),
    Source(("qnx", "bnx", "mrre_false", "mrre_missing", "coranking"), ("Lee", "Verleysen"), 2009,
           "Quality assessment of dimensionality reduction: rank-based criteria", _journal("Neurocomputing", 72)),
    Source(("rnx", "auc_log_rnx"), ("Lee", "Peluffo-Ordóñez", "Verleysen"), 2015,
           "Multi-scale similarities in stochastic neighbour embedding", _journal("Neurocomputing", 169)),
    Source(("pr_auc",), ("Davis", "Goadrich"), 2006,
           "The relationship between precision-recall and ROC curves", {"booktitle": "ICML"}),
    Source(("neighborhood_hit",), ("Paulovich", "Nonato", "Minghim", "Levkowitz"), 2008,
           "Least square projection", _journal(_TVCG, 14)),
    Source(("steadiness", "cohesiveness"), ("Jeon", "Ko", "Jo", "Kim", "Seo"), 2022,
           "Measuring and explaining the inter-cluster reliability of multidimensional projections",
           _journal(_TVCG, 28)),
    Source(("stress", "non_metric_stress"), ("Kruskal",), 1964,
           "Multidimensional scaling by optimizing goodness of fit to a nonmetric hypothesis",
           _journal("Psychometrika", 29)),
    Source(("sammon_stress",), ("Sammon",), 1969,
           "A nonlinear mapping for data structure analysis", _journal("IEEE Transactions on Computers", "C-18")),
    Source(("silhouette",), ("Rousseeuw",), 1987,
           "Silhouettes: a graphical aid to the interpretation and validation of cluster analysis",
           _journal("Journal of Computational and Applied Mathematics", 20)),
    Source(("class_neighbors",), ("Kobak", "Berens"), 2019,
           "The art of using t-SNE for single-cell transcriptomics", _journal("Nature Communications", 10)),
    # From the documentation of scikit-learn and SciPy.
    Source(("calinski_harabasz",), ("Calinski", "Harabasz"), 1974,
           "A dendrite method for cluster analysis", {"journal": "Communications in Statistics"}),
    Source(("davies_bouldin",), ("Davies", "Bouldin"), 1979, "A Cluster Separation Measure",
           _journal("IEEE Transactions on Pattern Analysis and Machine Intelligence", "PAMI-1")),
    Source(("cluster_ari",), ("Hubert", "Arabie"), 1985,
           "Comparing Partitions", {"journal": "Journal of Classification"}),
    Source(("tsne_kl", "tsne"), ("van der Maaten", "Hinton"), 2008,
           "Visualizing High-Dimensional Data Using t-SNE", _journal("Journal of Machine Learning Research", 9)),
    Source(("procrustes",), ("Gower",), 1975, "Generalized procrustes analysis"),
    # From zadu's.
    Source(("gap_index",), ("Ros", "Arleo", "Paulovich"), 2026,
           "Measuring Distortion in the Empty Regions of Dimensionality Reduction Scatterplots with the Gap Index",
           {"howpublished": "arXiv:2607.28324"}),
    Source(("class_angular_distortion",), ("Gunaratne", "Kobourov", "Miller"), 2026,
           "Class Angular Distortion Index for Dimensionality Reduction",
           {"booktitle": "Proceedings of the EuroVis 2026 Conference"}),
    Source(("class_trustworthiness", "class_continuity", "label_trustworthiness", "label_continuity",
            "distance_consistency", "kl_divergence", "distance_to_measure", "topographic_product",
            "neighbor_dissimilarity", "scale_normalized_stress", "pearson_r", "spearman_r", "cluster_nmi"),
           ("Jeon", "Cho", "Jang", "Lee", "Hyun", "Ko", "Jo", "Seo"), 2023,
           "ZADU: A Python Library for Evaluating the Reliability of Dimensionality Reduction Embeddings",
           {"booktitle": "2023 IEEE Visualization and Visual Analytics (VIS)", "pages": "196--200",
            "doi": "10.1109/VIS54172.2023.00048"}, is_original=False),
    Source(("paga",), ("Wolf", "Hamey", "Plass", "Solana", "Dahlin", "Göttgens", "Rajewsky", "Simon", "Theis"), 2019,
           "PAGA: graph abstraction reconciles clustering with trajectory inference through a topology preserving map "
           "of single cells", {"journal": "Genome Biology", "doi": "10.1186/s13059-019-1663-x"}),
    Source(("opentsne",), ("Poličar", "Stražar", "Zupan"), 2024,
           "openTSNE: A Modular Python Library for t-SNE Dimensionality Reduction and Embedding",
           _journal("Journal of Statistical Software", 109)),
    Source(("umap",), ("McInnes", "Healy", "Melville"), 2018,
           "UMAP: Uniform Manifold Approximation and Projection for Dimension Reduction",
           {"howpublished": "arXiv:1802.03426"}),
    Source(("densmap",), ("Narayan", "Berger", "Cho"), 2021,
           "Assessing single-cell transcriptomic variability through density-preserving data visualization",
           _journal("Nature Biotechnology", 39)),
)  # fmt: skip


def source_of(name: str) -> Source | None:
    """Of a measure, a diagram or a method."""
    return next((source for source in SOURCES if name.removesuffix("_data") in source.measures), None)
