"""Where each measure and method was published. An entry has only the fields that could be checked."""

import re
import unicodedata
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Citation:
    measures: tuple[str, ...]  # or the diagrams and methods that it is the source of
    written_by: str  # as BibTeX has it: "Surname, Given names and ..."
    year: int
    title: str
    fields: dict[str, str] = field(default_factory=dict)  # of BibTeX
    is_original: bool = True  # if not, it is a library whose definition is followed

    @property
    def authors(self) -> list[str]:
        """Their surnames."""
        return [name.partition(",")[0] for name in self.written_by.split(" and ")]

    @property
    def in_text(self) -> str:
        names = " and ".join(self.authors) if len(self.authors) < 3 else f"{self.authors[0]} et al."
        return f"{'' if self.is_original else 'as in '}{names}, {self.year}"

    @property
    def bibtex(self) -> str:
        kind = "article" if "journal" in self.fields else "inproceedings" if "booktitle" in self.fields else "misc"
        words = f"{self.authors[0]}{self.year}{re.findall(r'[A-Za-z]{4,}', self.title)[0]}"
        key = re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", words.lower()))
        # The braces keep a style from changing the case of ROC, t-SNE or Procrustes.
        title = re.sub(r"\b[\w-]*[A-Z]{2,}\b|Procrustes|Python", r"{\g<0>}", self.title)
        fields = {"author": self.written_by, "title": title, **self.fields, "year": self.year}
        body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
        return f"@{kind}{{{key},\n{body}\n}}\n"


def _in(journal: str, volume: object = None, pages: object = None, doi: str | None = None) -> dict[str, str]:
    fields = {"journal": journal, "volume": volume, "pages": pages, "doi": doi}
    return {name: str(value) for name, value in fields.items() if value is not None}


_TVCG = "IEEE Transactions on Visualization and Computer Graphics"

SOURCES = (
    Citation(("trustworthiness", "continuity"), "Venna, Jarkko and Kaski, Samuel", 2006,
             "Local multidimensional scaling", _in("Neural Networks", 19, "889--899", "10.1016/j.neunet.2006.05.014")),
    Citation(("lcmc",), "Chen, Lisha and Buja, Andreas", 2009,
             "Local multidimensional scaling for nonlinear dimension reduction, graph drawing, and proximity analysis",
             _in("Journal of the American Statistical Association", 104, "209--219", "10.1198/jasa.2009.0111")),
    Citation(("qnx", "bnx", "mrre_false", "mrre_missing", "coranking"), "Lee, John A. and Verleysen, Michel", 2009,
             "Quality assessment of dimensionality reduction: rank-based criteria",
             _in("Neurocomputing", 72, "1431--1443", "10.1016/j.neucom.2008.12.017")),
    Citation(("q_local", "q_global"), "Lee, John A. and Verleysen, Michel", 2010,
             "Scale-independent quality criteria for dimensionality reduction",
             _in("Pattern Recognition Letters", 31, "2248--2257", "10.1016/j.patrec.2010.04.013")),
    Citation(("rnx", "auc_log_rnx"), "Lee, John A. and Peluffo-Ordóñez, Diego H. and Verleysen, Michel", 2015,
             "Multi-scale similarities in stochastic neighbour embedding: reducing dimensionality while preserving "
             "both local and global structure", _in("Neurocomputing", 169, "246--261", "10.1016/j.neucom.2014.12.095")),
    Citation(("pr_auc",), "Davis, Jesse and Goadrich, Mark", 2006,
             "The relationship between precision-recall and ROC curves",
             {"booktitle": "Proceedings of the 23rd International Conference on Machine Learning", "pages": "233--240",
              "doi": "10.1145/1143844.1143874"}),
    Citation(("neighborhood_hit",),
             "Paulovich, Fernando V. and Nonato, Luis Gustavo and Minghim, Rosane and Levkowitz, Haim", 2008,
             "Least square projection: a fast high-precision multidimensional projection technique and its application "
             "to document mapping", _in(_TVCG, 14, "564--575", "10.1109/TVCG.2007.70443")),
    Citation(("steadiness", "cohesiveness"),
             "Jeon, Hyeon and Ko, Hyung-Kwon and Jo, Jaemin and Kim, Youngtaek and Seo, Jinwook", 2022,
             "Measuring and explaining the inter-cluster reliability of multidimensional projections",
             _in(_TVCG, 28, doi="10.1109/TVCG.2021.3114833")),
    Citation(("stress", "non_metric_stress"), "Kruskal, J. B.", 1964,
             "Multidimensional scaling by optimizing goodness of fit to a nonmetric hypothesis",
             _in("Psychometrika", 29, "1--27", "10.1007/BF02289565")),
    Citation(("sammon_stress",), "Sammon, J. W.", 1969, "A nonlinear mapping for data structure analysis",
             _in("IEEE Transactions on Computers", "C-18", "401--409", "10.1109/T-C.1969.222678")),
    Citation(("topographic_product",), "Bauer, H.-U. and Pawelzik, K. R.", 1992,
             "Quantifying the neighborhood preservation of self-organizing feature maps",
             _in("IEEE Transactions on Neural Networks", 3, "570--579", "10.1109/72.143371")),
    Citation(("neighbor_dissimilarity",),
             "Fujiwara, Takanori and Kuo, Yun-Hsin and Ynnerman, Anders and Ma, Kwan-Liu", 2023,
             "Feature learning for nonlinear dimensionality reduction toward maximal extraction of hidden patterns",
             {"booktitle": "2023 IEEE 16th Pacific Visualization Symposium (PacificVis)",
              "doi": "10.1109/PacificVis56936.2023.00021"}),
    Citation(("silhouette",), "Rousseeuw, Peter J.", 1987,
             "Silhouettes: a graphical aid to the interpretation and validation of cluster analysis",
             _in("Journal of Computational and Applied Mathematics", 20, "53--65", "10.1016/0377-0427(87)90125-7")),
    Citation(("class_neighbors",), "Kobak, Dmitry and Berens, Philipp", 2019,
             "The art of using t-SNE for single-cell transcriptomics",
             _in("Nature Communications", 10, 5416, "10.1038/s41467-019-13056-x")),
    Citation(("class_trustworthiness", "class_continuity"),
             "Colange, Benoît and Peltonen, Jaakko and Aupetit, Michaël and Dutykh, Denys and Lespinats, Sylvain", 2020,
             "Steering distortions to preserve classes and neighbors in supervised dimensionality reduction",
             {"booktitle": "Advances in Neural Information Processing Systems"}),
    Citation(("distance_consistency",), "Sips, Mike and Neubert, Boris and Lewis, John P. and Hanrahan, Pat", 2009,
             "Selecting good views of high-dimensional data using class consistency",
             _in("Computer Graphics Forum", 28, "831--838", "10.1111/j.1467-8659.2009.01467.x")),
    Citation(("calinski_harabasz",), "Caliński, T. and Harabasz, J.", 1974, "A dendrite method for cluster analysis",
             _in("Communications in Statistics", 3, "1--27", "10.1080/03610927408827101")),
    Citation(("davies_bouldin",), "Davies, David L. and Bouldin, Donald W.", 1979, "A cluster separation measure",
             _in("IEEE Transactions on Pattern Analysis and Machine Intelligence", "PAMI-1", "224--227",
                 "10.1109/TPAMI.1979.4766909")),
    Citation(("cluster_ari",), "Hubert, Lawrence and Arabie, Phipps", 1985, "Comparing partitions",
             _in("Journal of Classification", 2, "193--218", "10.1007/BF01908075")),
    Citation(("tsne_kl", "tsne"), "van der Maaten, Laurens and Hinton, Geoffrey", 2008, "Visualizing data using t-SNE",
             _in("Journal of Machine Learning Research", 9, "2579--2605")),
    Citation(("procrustes",), "Gower, J. C.", 1975, "Generalized Procrustes analysis",
             _in("Psychometrika", 40, "33--51", "10.1007/BF02291478")),
    Citation(("gap_index",), "Ros, Jaume and Arleo, Alessio and Paulovich, Fernando", 2026,
             "Measuring distortion in the empty regions of dimensionality reduction scatterplots with the gap index",
             {"howpublished": "arXiv:2607.28324"}),
    Citation(("class_angular_distortion",), "Gunaratne, Kaviru and Kobourov, Stephen and Miller, Jacob", 2026,
             "Class angular distortion index for dimensionality reduction",
             {"booktitle": "Proceedings of the EuroVis 2026 Conference", "doi": "10.1111/cgf.70465"}),
    # These follow the library, where it departs from the papers that it cites, or applies a common statistic.
    Citation(("label_trustworthiness", "label_continuity", "kl_divergence", "distance_to_measure",
              "scale_normalized_stress", "pearson_r", "spearman_r", "cluster_nmi"),
             "Jeon, Hyeon and Cho, Aeri and Jang, Jinhwa and Lee, Soohyun and Hyun, Jake and Ko, Hyung-Kwon and "
             "Jo, Jaemin and Seo, Jinwook", 2023,
             "ZADU: a Python library for evaluating the reliability of dimensionality reduction embeddings",
             {"booktitle": "2023 IEEE Visualization and Visual Analytics (VIS)", "pages": "196--200",
              "doi": "10.1109/VIS54172.2023.00048"}, is_original=False),
    Citation(("paga",),
             "Wolf, F. Alexander and Hamey, Fiona K. and Plass, Mireya and Solana, Jordi and Dahlin, Joakim S. and "
             "Göttgens, Berthold and Rajewsky, Nikolaus and Simon, Lukas and Theis, Fabian J.", 2019,
             "PAGA: graph abstraction reconciles clustering with trajectory inference through a topology preserving "
             "map of single cells", _in("Genome Biology", 20, 59, "10.1186/s13059-019-1663-x")),
    Citation(("opentsne",), "Poličar, Pavlin G. and Stražar, Martin and Zupan, Blaž", 2024,
             "openTSNE: a modular Python library for t-SNE dimensionality reduction and embedding",
             _in("Journal of Statistical Software", 109, "1--30", "10.18637/jss.v109.i03") | {"number": "3"}),
    Citation(("umap",), "McInnes, Leland and Healy, John and Melville, James", 2018,
             "UMAP: uniform manifold approximation and projection for dimension reduction",
             {"howpublished": "arXiv:1802.03426", "doi": "10.48550/arXiv.1802.03426"}),
    Citation(("densmap",), "Narayan, Ashwin and Berger, Bonnie and Cho, Hyunghoon", 2021,
             "Assessing single-cell transcriptomic variability through density-preserving data visualization",
             _in("Nature Biotechnology", 39, "765--774", "10.1038/s41587-020-00801-7")),
)  # fmt: skip

# What can be cited besides the measures and diagrams.
METHODS = ("paga", "tsne", "opentsne", "umap", "densmap")


def source_of(name: str) -> Citation | None:
    """Of a measure, a diagram or a method."""
    return next((source for source in SOURCES if name.removesuffix("_data") in source.measures), None)
