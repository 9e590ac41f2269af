"""Every measure, computed slowly and straight from its definition. Shares no code with corank."""

import itertools
import math

import numpy as np


def _sum_columns(terms):
    total = np.zeros(terms.shape[:-1])
    for column in range(terms.shape[-1]):
        total = total + terms[..., column]
    return total


def distances(points, metric="euclidean"):
    """Squared distances for "euclidean"; the metric's own for "cosine" and "correlation"."""
    points = np.array(points, dtype=np.float64).reshape(len(points), -1)
    if metric == "euclidean":
        if np.abs(points).max() > 0:
            points = np.ldexp(points, 400 - math.frexp(np.abs(points).max())[1])
        return np.array([_sum_columns((points - point) ** 2) for point in points])
    points = np.ldexp(points, -np.frexp(np.abs(points).max(axis=1, keepdims=True))[1])
    if metric == "correlation":
        points = points - (_sum_columns(points) / points.shape[1])[:, None]
    points = points / np.sqrt(_sum_columns(points * points))[:, None]
    return np.array([1 - _sum_columns(points * point) for point in points])


def ranks(matrix):
    n = len(matrix)
    table = np.zeros((n, n), dtype=np.int64)
    for i in range(n):
        others = np.delete(np.arange(n), i)
        table[i, others[np.argsort(matrix[i, others], kind="stable")]] = np.arange(1, n)
    return table


def local(name, r, s, k=None):
    """Per-point values from the data ranks r and the embedding ranks s."""
    n = len(r)
    if name == "continuity":
        return local("trustworthiness", s, r, k)
    if name == "mrre_missing":
        return local("mrre_false", s, r, k)
    if name == "trustworthiness":
        return 1 - 2 / (k * (2 * n - 3 * k - 1)) * ((r - k) * ((s <= k) & (k < r))).sum(axis=1)
    if name == "qnx":
        return ((np.maximum(r, s) <= k).sum(axis=1) - 1) / k
    if name == "lcmc":
        return local("qnx", r, s, k) - k / (n - 1)
    if name == "rnx":
        return ((n - 1) * local("qnx", r, s, k) - k) / (n - 1 - k)
    if name == "bnx":
        return (np.sign(r - s) * (np.maximum(r, s) <= k)).sum(axis=1) / k
    if name == "mrre_false":
        worst = sum(abs(n - 2 * rank + 1) / rank for rank in range(1, k + 1))
        return 1 - (np.abs(r - s) / np.maximum(s, 1) * (s <= k)).sum(axis=1) / worst
    if name == "auc_log_rnx":
        return sum(local("rnx", r, s, k) / k for k in range(1, n - 1)) / sum(1 / k for k in range(1, n - 1))
    assert name == "triplet_accuracy"
    shares = []
    for i in range(n):
        a, b = np.delete(r[i], i), np.delete(s[i], i)
        shares.append(((a[:, None] < a) & (b[:, None] < b)).sum() / math.comb(n - 1, 2))
    return np.array(shares)


def q_local_and_global(r, s):
    from fractions import Fraction

    n = len(r)
    qnx = [Fraction(int((np.maximum(r, s) <= k).sum()) - n, n * k) for k in range(1, n)]
    peak = max(range(1, n - 1), key=lambda k: qnx[k - 1] - Fraction(k, n - 1))
    return float(sum(qnx[:peak]) / peak), float(sum(qnx[peak:]) / (n - 1 - peak))


def neighborhood_hit(table, labels, k):
    def share(i):
        return sum(labels[j] == labels[i] for j in np.flatnonzero(table[i] <= k) if j != i) / k

    return np.array([math.nan if labels[i] is None else share(i) for i in range(len(labels))])


def aucs(matrix, labels):
    """Per-point ROC and precision-recall areas."""
    roc, pr = np.full((2, len(labels)), math.nan)
    for i, own in enumerate(labels):
        others = [j for j, label in enumerate(labels) if j != i and label is not None]
        positives = matrix[i, [j for j in others if labels[j] == own]]
        negatives = matrix[i, [j for j in others if labels[j] != own]]
        if own is None or not len(positives):
            continue
        roc[i] = np.mean((positives[:, None] < negatives) + (positives[:, None] == negatives) / 2)
        area = 0
        for distance in np.unique(positives):
            a, b = (positives == distance).sum(), (negatives == distance).sum()
            tp, fp = (positives < distance).sum(), (negatives < distance).sum()
            p = [(tp + x) / (tp + fp + x + x * b / a) if tp + fp + x else a / (a + b) for x in range(a + 1)]
            area += sum((p[x - 1] + p[x]) / 2 for x in range(1, a + 1))
        pr[i] = area / len(positives)
    return roc, pr


def silhouette(matrix, labels):
    def width(i):
        means = {
            label: np.mean([matrix[i, j] for j, other in enumerate(labels) if other == label and j != i])
            for label in set(labels[:i] + labels[i + 1 :]) - {None}
        }
        if labels[i] not in means:
            return 0
        within, nearest = means.pop(labels[i]), min(means.values())
        return (nearest - within) / max(within, nearest) if max(within, nearest) else 0

    return np.array([math.nan if label is None else width(i) for i, label in enumerate(labels)])


def distance_measures(d, e):
    """From square matrices of true distances."""
    pairs = ~np.eye(len(d), dtype=bool)
    d, e = d[pairs], e[pairs]
    scale = (d * e).sum() / (e * e).sum()
    return {
        "stress": math.sqrt(((d - e) ** 2).sum() / (d * d).sum()),
        "scale_normalized_stress": math.sqrt(((d - scale * e) ** 2).sum() / (d * d).sum()),
        "pearson_r": np.corrcoef(d, e)[0, 1],
    }


def sammon_stress(d, e):
    return ((d - e)[d > 0] ** 2 / d[d > 0]).sum() / d.sum()


def order_r(r, e):
    def correlation(i):
        count = 3 * len(r) // 4
        real, drawn = e[i, np.argsort(r[i])[1 : count + 1]], np.sort(np.delete(e[i], i))[:count]
        return np.corrcoef(real, drawn)[0, 1] if np.ptp(real) and np.ptp(drawn) else math.nan

    return np.array([correlation(i) for i in range(len(r))])


def radii(matrix, k):
    return np.array([np.sort(np.delete(row, i))[:k].mean() for i, row in enumerate(matrix)])


def density_preservation(d, e, k):
    a, b = radii(d, k), radii(e, k)
    both = (a > 0) & (b > 0)
    return np.corrcoef(np.log(a[both]), np.log(b[both]))[0, 1]


def tree_lengths(matrix):
    """Kruskal's algorithm, in units of the diameter."""
    group, lengths = list(range(len(matrix))), []
    for i, j in sorted(itertools.combinations(range(len(matrix)), 2), key=lambda pair: matrix[pair]):
        if group[i] != group[j]:
            group = [group[i] if each == group[j] else each for each in group]
            lengths.append(matrix[i, j])
    return np.array(lengths) / (matrix.max() or 1)


def loops(matrix):
    """The Vietoris-Rips H1 diagram over Z/2, by reducing the boundary matrix, in units of the diameter."""
    matrix = matrix / (matrix.max() or 1)
    edges = sorted(itertools.combinations(range(len(matrix)), 2), key=lambda edge: matrix[edge])
    boundaries = [
        {edges.index(edge) for edge in itertools.combinations(triangle, 2)}
        for triangle in itertools.combinations(range(len(matrix)), 3)
    ]
    reduced, bars = {}, []
    for boundary in sorted(boundaries, key=max):
        death = matrix[edges[max(boundary)]]
        while boundary and max(boundary) in reduced:
            boundary = boundary ^ reduced[max(boundary)]
        if boundary:
            reduced[max(boundary)] = boundary
            if death > (birth := matrix[edges[max(boundary)]]):
                bars.append((birth, death))
    return bars


def bottleneck(first, second):
    """The least cost at which the bars, with a stand-in on the diagonal for each, can all be paired."""
    from scipy.optimize import linear_sum_assignment

    size = len(first) + len(second)
    costs = np.zeros((size, size))
    for i, (birth, death) in enumerate(first):
        costs[i, len(second) :] = (death - birth) / 2
        costs[i, : len(second)] = [max(abs(birth - other[0]), abs(death - other[1])) for other in second]
    for j, (birth, death) in enumerate(second):
        costs[len(first) :, j] = (death - birth) / 2
    for limit in np.unique(costs):
        if not (costs > limit)[linear_sum_assignment(costs > limit)].any():
            return limit
    return 0.0


def similarity(table, k):
    weights = np.where((table >= 1) & (table <= k), k + 2 - table, 0)
    shared = (weights @ weights.T).astype(float)
    np.fill_diagonal(shared, 0)
    return shared / shared.max()


def cluster_score(grown, split, groupings):
    """Steadiness or cohesiveness from both similarity matrices and, for each cluster, its groups of points."""
    largest = (1 / (split + 0.1) - 1 / (grown + 0.1)).max()
    distortions, weights = [], []
    for groups in groupings:
        for a, b in itertools.combinations(groups, 2):
            excess = 1 / (split[np.ix_(a, b)].mean() + 0.1) - 1 / (grown[np.ix_(a, b)].mean() + 0.1)
            if excess > 0:
                distortions.append(excess / largest)
                weights.append(len(a) * len(b))
    return 1 - np.average(distortions, weights=weights)


class Case:
    """One input, with what the twins below need of it."""

    def __init__(self, data, embedding, labels, groupings=()):
        self.labels, self.groupings = list(labels), groupings  # the latter as steadiness drew them, then cohesiveness
        self.d, self.e = (np.sqrt(((points[:, None] - points) ** 2).sum(axis=2)) for points in (data, embedding))
        self.r, self.s = ranks(distances(data)), ranks(distances(embedding))

    def cluster_score(self, which):
        both = [similarity(table, math.isqrt(len(table))) for table in (self.s, self.r)]
        half = len(self.groupings) // 2
        return cluster_score(both[which], both[1 - which], self.groupings[which * half :][:half])


def _of_ranks(name):
    return lambda case, k: local(name, case.r, case.s, k)


def _of_distances(name):
    return lambda case, k: distance_measures(case.d, case.e)[name]


def _bars(matrix):
    return [(0, length) for length in tree_lengths(matrix)]


# For each measure, from a case and k: a value for each point if it has those, and else its score.
TWINS = {
    **{name: _of_ranks(name) for name in ("trustworthiness", "continuity", "qnx", "rnx", "lcmc", "bnx")},
    **{name: _of_ranks(name) for name in ("mrre_false", "mrre_missing", "auc_log_rnx", "triplet_accuracy")},
    **{name: _of_distances(name) for name in ("stress", "scale_normalized_stress", "pearson_r")},
    "sammon_stress": lambda case, k: sammon_stress(case.d, case.e),
    "order_r": lambda case, k: order_r(case.r, case.e),
    "q_local": lambda case, k: q_local_and_global(case.r, case.s)[0],
    "q_global": lambda case, k: q_local_and_global(case.r, case.s)[1],
    "neighborhood_hit": lambda case, k: neighborhood_hit(case.s, case.labels, k),
    "neighborhood_hit_data": lambda case, k: neighborhood_hit(case.r, case.labels, k),
    "roc_auc": lambda case, k: aucs(case.e, case.labels)[0],
    "roc_auc_data": lambda case, k: aucs(case.d, case.labels)[0],
    "pr_auc": lambda case, k: aucs(case.e, case.labels)[1],
    "pr_auc_data": lambda case, k: aucs(case.d, case.labels)[1],
    "silhouette": lambda case, k: silhouette(case.e, case.labels),
    "silhouette_data": lambda case, k: silhouette(case.d, case.labels),
    "density_preservation": lambda case, k: density_preservation(case.d, case.e, k),
    "topological_h0": lambda case, k: bottleneck(_bars(case.d), _bars(case.e)),
    "topological_h1": lambda case, k: bottleneck(loops(case.d), loops(case.e)),
    "steadiness": lambda case, k: case.cluster_score(0),
    "cohesiveness": lambda case, k: case.cluster_score(1),
}
