"""Whether k-means, with a cluster for each class, finds the classes."""

import warnings

import numpy as np

from corank._core.options import Options
from corank._measures.centroids import NEEDS, Arrays, Classes, in_one_space
from corank._measures.measure import Formula, Measure, constant, in_both_spaces, of_space, of_survey


def _agreements(classes: Classes, options: Options) -> Arrays:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
    from threadpoolctl import threadpool_limits

    # One thread keeps k-means reproducible. Duplicates may leave clusters empty.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(classes.count, n_init=1, random_state=options.seed % 2**32).fit(classes.points).labels_
    return {
        "cluster_ari": np.array(adjusted_rand_score(classes.codes, clusters)),
        "cluster_nmi": np.array(normalized_mutual_info_score(classes.codes, clusters)),
    }


def _rows(space: str) -> list[Measure]:
    survey = in_one_space("cluster_ari", space, _agreements)

    def formula(name: str, chance: float) -> Formula:
        method = "from one random start of k-means, with a cluster for each class"
        return of_survey(survey, of_space(name, space), chance=constant(chance), method=lambda record: method)

    return [
        Measure("cluster_ari", f"Does k-means in the {space} pair up points as the labels do?",
                (-0.5, 1), "higher", "0", NEEDS, formula("cluster_ari", 0.0)),
        Measure("cluster_nmi", f"How much does k-means in the {space} tell of the labels?",
                (0, 1), "higher", "near 0", NEEDS, formula("cluster_nmi", np.nan)),
    ]  # fmt: skip


ROWS = in_both_spaces(_rows)
