"""What the page calls each measure. Its name in Python stands beside it only in the table of all scores."""

from corank._measures.measure import Measure

# These are offered at once. All others are one step further in.
_MAIN = {
    "trustworthiness": "Drawn neighbors are real",
    "continuity": "Real neighbors stay near",
    "qnx": "Neighbors kept",
    "neighborhood_hit": "Neighbors of the same class",
    "density_preservation": "Density kept",
    "stability": "Same with another seed",
    "novelty": "Unlike the reference set",
}
_OTHERS = {
    "rnx": "Neighbors kept, from chance to perfect",
    "lcmc": "Neighbors kept, less chance",
    "mrre_false": "Order of drawn neighbors",
    "mrre_missing": "Order of real neighbors",
    "auc_log_rnx": "Neighbors kept at every size",
    "bnx": "Pulled in or pushed out",
    "q_local": "Near neighbors kept",
    "q_global": "Far neighbors kept",
    "tsne_kl": "Cost to t-SNE",
    "roc_auc": "Own class is nearer",
    "pr_auc": "Own class comes first",
    "knn_accuracy": "Neighbors vote for its class",
    "distance_consistency": "Nearest to its class's center",
    "calinski_harabasz": "Calinski-Harabasz index",
    "davies_bouldin": "Davies-Bouldin index",
    "cluster_ari": "Clusters pair points as classes do",
    "cluster_nmi": "Clusters tell the class",
    "kl_divergence": "Divergence of density",
    "pearson_r": "Correlation of distances",
    "spearman_r": "Order of all distances",
    "order_r": "Order of a point's distances",
    "topological_h0": "Change in gaps",
    "topological_h1": "Change in loops",
}


def title_of(measure: Measure) -> str:
    """A measure that is not listed here has a name that reads as words."""
    name = measure.name.removesuffix("_data") if measure._is_of_data else measure.name
    title = _MAIN.get(name) or _OTHERS.get(name) or name.replace("_", " ").capitalize()
    return title + ", in the data" * measure._is_of_data


def is_main(measure: Measure) -> bool:
    return measure.name in _MAIN
