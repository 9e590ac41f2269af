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
    places = {edge: place for place, edge in enumerate(edges)}
    boundaries = [
        {places[edge] for edge in itertools.combinations(triangle, 2)}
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


def _pairs(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def spearman(a, b):
    def middle_ranks(values):
        return np.array([(values < value).sum() + (values == value).sum() / 2 for value in values])

    return np.corrcoef(middle_ranks(a), middle_ranks(b))[0, 1]


def non_metric_stress(d, e):
    """Pool the pairs at equal distances, and then adjacent pools that are out of order."""
    d, e, pools = _pairs(d), _pairs(e), []
    for distance in np.unique(d):
        pools.append(e[d == distance])
        while len(pools) > 1 and pools[-2].mean() > pools[-1].mean():
            pools[-2:] = [np.concatenate(pools[-2:])]
    return math.sqrt(sum(((pool - pool.mean()) ** 2).sum() for pool in pools) / (e * e).sum())


def procrustes(data, embedding):
    width = max(data.shape[1], embedding.shape[1])
    a, b = (np.pad(each - each.mean(axis=0), [(0, 0), (0, width - each.shape[1])]) for each in (data, embedding))
    a, b = a / np.linalg.norm(a), b / np.linalg.norm(b)
    left, values, right = np.linalg.svd(b.T @ a)
    return ((a - values.sum() * b @ left @ right) ** 2).sum()


def gap_index(d, embedding, e):
    from scipy.spatial import Delaunay

    def shares(matrix):
        areas = []
        for i, j, k in Delaunay(embedding).simplices:
            a, b, c = matrix[i, j], matrix[j, k], matrix[i, k]
            areas.append(math.sqrt(max(0, (a + b + c) * (b + c - a) * (a + c - b) * (a + b - c))))
        return np.array(areas) / sum(areas)

    larger = np.maximum(shares(d), shares(e))
    return (np.abs(shares(d) - shares(e)) / np.maximum(larger, 1e-6) * larger).sum() / larger.sum()


def kernel_density(matrix):
    density = np.exp(-((matrix / matrix.max()) ** 2) / 0.1).sum(axis=1)
    return density / density.sum()


def topographic_product(d, e, r, s, k):
    def of(i):
        real, drawn = np.argsort(r[i])[1 : k + 1], np.argsort(s[i])[1 : k + 1]
        if not all(matrix[i, points].all() for matrix in (d, e) for points in (real, drawn)):
            return math.nan
        q = d[i, drawn] / d[i, real] * e[i, drawn] / e[i, real]
        return np.mean([math.log(math.prod(q[:t]) ** (1 / (2 * t))) for t in range(1, k + 1)])

    return np.array([of(i) for i in range(len(d))])


def neighbor_dissimilarity(r, s, k):
    def shared(table):
        joined = ((np.minimum(table, table.T) <= k) & (table > 0)).astype(int)
        return _pairs(joined @ joined)

    excess = (shared(r) - shared(s)) / k
    return max(math.sqrt(2 * (part**2).sum()) for part in (excess[excess > 0], excess[excess < 0]))


def tsne_kl(d, e):
    others, p = ~np.eye(len(d), dtype=bool), np.zeros(d.shape)
    for i, squares in enumerate((d * d)[others].reshape(len(d), -1)):
        low, high = -200.0, 200.0
        for _ in range(60):
            weights = np.exp(-math.exp((low + high) / 2) * (squares - squares.min()))
            p[i, others[i]] = weights = weights / weights.sum()
            is_too_wide = -(weights * np.log(weights + 1e-300)).sum() > math.log(30)
            low, high = ((low + high) / 2, high) if is_too_wide else (low, (low + high) / 2)
    p, e = ((p + p.T) / (2 * len(d)))[others], e[others] / e.max()

    def cost(log_zoom):
        q = 1 / (1 + (math.exp(log_zoom) * e) ** 2)
        return (p * np.log((p + 1e-300) * q.sum() / q)).sum()

    rough = min(np.arange(-15, 15 - math.log(e[e > 0].min()), 0.2), key=cost)
    return min(map(cost, rough + np.linspace(-0.2, 0.2, 101)))


def knn_accuracy(table, labels, k):
    def is_right(i):
        votes = [labels[j] for j in np.argsort(table[i])[1 : k + 1] if labels[j] is not None]
        return bool(votes) and max(votes, key=votes.count) == labels[i]

    return np.array([math.nan if label is None else is_right(i) for i, label in enumerate(labels)], float)


def class_trustworthiness(r, s, labels, k, same=False):
    """With the ranks swapped and `same`, it is class continuity."""
    n = len(r)

    def of(i):
        counted = [j for j in range(n) if labels[j] is not None and (labels[j] == labels[i]) == same]
        return 1 - 2 / (k * (2 * n - 3 * k - 1)) * sum(r[i, j] - k for j in counted if s[i, j] <= k < r[i, j])

    return np.array([math.nan if label is None else of(i) for i, label in enumerate(labels)])


def _classes(points, labels):
    return [points[[each == label for each in labels]] for label in sorted(set(labels) - {None})]


def _is_consistent(point, own, classes):
    return np.argmin([np.linalg.norm(point - members.mean(axis=0)) for members in classes]) == own


def distance_consistency(points, labels):
    names, classes = sorted(set(labels) - {None}), _classes(points, labels)
    return np.array(
        [
            math.nan if label is None else _is_consistent(point, names.index(label), classes)
            for point, label in zip(points, labels, strict=True)
        ]
    )


def label_trustworthiness(data, embedding, labels):
    """With the spaces swapped, it is label continuity."""

    def of_pairs(points):
        pairs = itertools.combinations(_classes(points, labels), 2)
        return [np.mean([_is_consistent(x, own, pair) for own in (0, 1) for x in pair[own]]) for pair in pairs]

    return 1 - np.maximum(np.subtract(of_pairs(data), of_pairs(embedding)), 0).mean()


def calinski_harabasz(points, labels):
    classes = _classes(points, labels)
    everyone = np.concatenate(classes)
    between = sum(len(each) * ((each.mean(axis=0) - everyone.mean(axis=0)) ** 2).sum() for each in classes)
    within = sum(((each - each.mean(axis=0)) ** 2).sum() for each in classes)
    return (between / (len(classes) - 1)) / (within / (len(everyone) - len(classes)))


def _centroid_gaps(points, labels):
    centroids = np.array([each.mean(axis=0) for each in _classes(points, labels)])
    return np.linalg.norm(centroids[:, None] - centroids, axis=2)


def davies_bouldin(points, labels):
    radii = [np.linalg.norm(each - each.mean(axis=0), axis=1).mean() for each in _classes(points, labels)]
    gaps, classes = _centroid_gaps(points, labels), range(len(radii))
    return np.mean([max((radii[a] + radii[b]) / gaps[a, b] for b in classes if b != a) for a in classes])


def class_neighbors(data, embedding, labels):
    r, s = (ranks(_centroid_gaps(points, labels)) for points in (data, embedding))
    return local("qnx", r, s, max(1, (len(r) - 1) // 3)).mean()


def class_angular_distortion(data, embedding, labels):
    """Over all triplets, with each ordered pair of classes weighing the same."""

    def cosines(seeing, seen):
        rays = seen - seeing[:, None]
        rays /= np.maximum(np.linalg.norm(rays, axis=2, keepdims=True), 1e-300)
        return np.array([_pairs(each @ each.T) for each in rays])

    pairs = itertools.permutations(zip(_classes(data, labels), _classes(embedding, labels), strict=True), 2)
    return np.mean([np.mean((cosines(a, b) - cosines(u, v)) ** 2) / 4 for (a, u), (b, v) in pairs if len(b) > 1])


def cluster_agreements(points, labels):
    """The adjusted Rand index and the normalized mutual information. The clusters are scikit-learn's by definition."""
    from sklearn.cluster import KMeans

    known = np.array([label for label in labels if label is not None])
    found = KMeans(len(set(known)), random_state=0).fit_predict(points[[label is not None for label in labels]])
    a, b = (_pairs(each[:, None] == each) for each in (known, found))
    by_chance = a.mean() * b.mean()

    def entropy(*columns):
        shares = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1] / len(known)
        return -(shares * np.log(shares)).sum()

    ari = ((a & b).mean() - by_chance) / ((a.mean() + b.mean()) / 2 - by_chance)
    return ari, 2 - 2 * entropy(known, found) / (entropy(known) + entropy(found))


class Case:
    """One input, with what the twins below need of it."""

    def __init__(self, data, embedding, labels, groupings=()):
        self.data, self.embedding = data, embedding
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


def _in_both_spaces(name, score):
    return {
        name: lambda case, k: score(case.embedding, case.labels),
        f"{name}_data": lambda case, k: score(case.data, case.labels),
    }


def _of_densities(term):
    return lambda case, k: term(kernel_density(case.d), kernel_density(case.e)).sum()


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
    "spearman_r": lambda case, k: spearman(_pairs(case.d), _pairs(case.e)),
    "non_metric_stress": lambda case, k: non_metric_stress(case.d, case.e),
    "procrustes": lambda case, k: procrustes(case.data, case.embedding),
    "gap_index": lambda case, k: gap_index(case.d, case.embedding, case.e),
    "kl_divergence": _of_densities(lambda p, q: p * np.log(p / q)),
    "distance_to_measure": _of_densities(lambda p, q: np.abs(p - q)),
    "topographic_product": lambda case, k: topographic_product(case.d, case.e, case.r, case.s, k),
    "neighbor_dissimilarity": lambda case, k: neighbor_dissimilarity(case.r, case.s, k),
    "tsne_kl": lambda case, k: tsne_kl(case.d, case.e),
    "knn_accuracy": lambda case, k: knn_accuracy(case.s, case.labels, k),
    "knn_accuracy_data": lambda case, k: knn_accuracy(case.r, case.labels, k),
    "class_trustworthiness": lambda case, k: class_trustworthiness(case.r, case.s, case.labels, k),
    "class_continuity": lambda case, k: class_trustworthiness(case.s, case.r, case.labels, k, same=True),
    "label_trustworthiness": lambda case, k: label_trustworthiness(case.data, case.embedding, case.labels),
    "label_continuity": lambda case, k: label_trustworthiness(case.embedding, case.data, case.labels),
    "centroid_correlation": lambda case, k: spearman(
        *(_pairs(_centroid_gaps(points, case.labels)) for points in (case.data, case.embedding))
    ),
    "class_neighbors": lambda case, k: class_neighbors(case.data, case.embedding, case.labels),
    "class_angular_distortion": lambda case, k: class_angular_distortion(case.data, case.embedding, case.labels),
    **_in_both_spaces("distance_consistency", distance_consistency),
    **_in_both_spaces("calinski_harabasz", calinski_harabasz),
    **_in_both_spaces("davies_bouldin", davies_bouldin),
    **_in_both_spaces("cluster_ari", lambda points, labels: cluster_agreements(points, labels)[0]),
    **_in_both_spaces("cluster_nmi", lambda points, labels: cluster_agreements(points, labels)[1]),
}
