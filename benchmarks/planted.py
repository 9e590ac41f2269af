"""Generated data, an honest picture of it, and the same picture with one planted fault.

Groups have a shape in a plane, or in a space of three. That is turned into many columns, and noise is added to all.
"""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy.spatial import KDTree

SHAPES = ("blob", "round blob", "curve", "sheet")


@dataclass
class Case:
    data: np.ndarray
    picture: np.ndarray
    groups: np.ndarray
    has_labels: bool
    about: str
    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # where the fault is

    @property
    def labels(self):
        return self.groups if self.has_labels else None


def _shape(name, count, dimensions, random):
    """Centered, and within about 3 of the origin."""
    points = np.zeros((count, dimensions))
    if name == "curve":
        bend, t = random.uniform(0.5, 4), random.uniform(-0.5, 0.5, count)
        points[:, :2] = 7 / bend * np.column_stack([np.sin(bend * t), np.cos(bend * t)])
        points += random.uniform(0.01, 0.15) * random.normal(size=points.shape)
    elif name == "sheet":
        points[:, :2] = random.uniform(-1, 1, (count, 2)) * [2.8, random.uniform(1, 2.2)]
    else:
        points = random.normal(size=points.shape) * (random.uniform(0.6, 1.1, dimensions) if name == "blob" else 1)
    return (points - points.mean(axis=0)) @ np.linalg.qr(random.normal(size=(dimensions, dimensions)))[0]


def _centers(count, dimensions, apart, random):
    centers = []
    while len(centers) < count:
        trial = random.uniform(0, apart * (count ** (1 / dimensions) + 1) * 1.3, dimensions)
        if all(np.linalg.norm(trial - other) >= apart for other in centers):
            centers.append(trial)
    return np.array(centers)


def honest(seed, fewest_groups=1, largest=20_000):
    random = np.random.default_rng(seed)
    n, columns = (round(np.exp(random.uniform(*np.log(ends)))) for ends in ((500, largest), (10, 200)))
    count, dimensions = int(random.integers(fewest_groups, 9)), 3 if random.random() < 0.15 else 2
    shares = np.exp(random.uniform(0, np.log(8), count))
    sizes = 40 + random.multinomial(n - 40 * count, shares / shares.sum())
    family = random.choice([*SHAPES, "mixed"])
    shapes = random.choice(["blob", "curve", "sheet"], count) if family == "mixed" else [family] * count
    # Round blobs are as wide in every column as in the two that are drawn.
    is_round = family == "round blob"
    scales = random.uniform(0.7, 1.3, count)
    centers = _centers(
        count, dimensions, random.uniform(10, 18) * (max(1, columns / 60) ** 0.5 if is_round else 1), random
    )
    latent = np.concatenate(
        [
            center + scale * _shape(shape, size, dimensions, random)
            for center, scale, shape, size in zip(centers, scales, shapes, sizes, strict=True)
        ]
    )
    groups = np.repeat(np.arange(count), sizes)
    noise = random.normal(size=(n, columns))
    if is_round:
        noise *= scales[groups, None]
        noise[:, :dimensions] = 0
    else:
        noise *= np.exp(random.uniform(*np.log([0.05, 1.5]))) / np.sqrt(columns)
    noise[:, :dimensions] += latent
    data = noise @ np.linalg.qr(random.normal(size=(columns, columns)))[0]
    picture = latent + random.uniform(0, 0.08) * random.normal(size=latent.shape)
    order = random.permutation(n)
    about = f"{n} x {columns}, {count} {family}, {dimensions}-D"
    return Case(data[order], picture[order], groups[order], count > 1 and random.random() < 0.5, about)


def _free_place(picture, moved, reach, random):
    """The smallest shift of these points, in some direction, that leaves `reach` between them and all others."""
    others = KDTree(picture[~moved])
    directions = random.normal(size=(12, picture.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    shifts = (length * direction for length in np.arange(1.0, 500) for direction in directions)
    return next(
        shift for shift in shifts if others.query(picture[moved] + shift, distance_upper_bound=reach)[0].min() >= reach
    )


def _axes(points):
    return np.linalg.svd(points, full_matrices=False)[2]


def _group_centers(case):
    return np.array([case.picture[case.groups == group].mean(axis=0) for group in range(case.groups.max() + 1)])


# Each of these spoils a case, given two of its groups. It returns the rows at fault, and what was done.
def split(case, one, other, random):
    picture, own, how = case.picture, case.groups == one, random.choice(["at random", "torn"])
    offsets = picture - picture[own].mean(axis=0)
    along = random.random(len(picture)) if how == "at random" else offsets @ _axes(offsets[own])[0]
    moved = own & (along > np.quantile(along[own], random.uniform(0.5, 0.75 if own.sum() > 100 else 0.5)))
    picture[moved] += _free_place(picture, moved, random.uniform(2, 5), random)
    return own, how


def merged(case, one, other, random):
    picture, groups, centers = case.picture, case.groups, _group_centers(case)
    # Turned to lie along the other, since two curves that only cross are hardly mixed.
    mine, theirs = (picture[groups == group] - centers[group] for group in (one, other))
    turned = (mine @ _axes(mine).T * flips @ _axes(theirs) for flips in product((1, -1), repeat=picture.shape[1]))
    picture[groups == one] = centers[other] + min(turned, key=lambda points: KDTree(theirs).query(points)[0].mean())
    return np.isin(groups, (one, other)), "laid on another"


def misplaced(case, one, other, random):
    picture, own = case.picture, case.groups == one
    count = int(np.clip(random.uniform(0.02, 0.12) * own.sum(), 6, 200))
    rows = np.isin(np.arange(len(own)), random.choice(np.flatnonzero(own), count, replace=False))
    hosts = random.choice(np.flatnonzero(case.groups == other if random.random() < 0.7 else ~own), count)
    picture[rows] = picture[hosts] + 0.05 * random.normal(size=(count, picture.shape[1]))
    return rows, f"{count} points"


def size(case, one, other, random):
    picture, own, factor = case.picture, case.groups == one, random.uniform(3.5, 6) ** random.choice([-1, 1])
    picture += (max(factor, 1) * 0.6 - 0.6) * _group_centers(case)[case.groups]  # room to grow
    picture[own] += (factor - 1) * (picture[own] - picture[own].mean(axis=0))
    return own, f"times {factor:.2f}"


def distance(case, one, other, random):
    centers = _group_centers(case)
    apart = np.linalg.norm(centers[:, None] - centers, axis=2)
    np.fill_diagonal(apart, np.nan)
    # Beside its farthest group, of which only one that is twice as far as its nearest makes a fault.
    one = int(np.argmax(np.nanmax(apart, axis=1) / np.nanmin(apart, axis=1)))
    other, rows = int(np.nanargmax(apart[one])), case.groups == one
    if apart[one, other] < 2 * np.nanmin(apart[one]):
        return None
    outward = centers[other] - np.delete(centers, one, axis=0).mean(axis=0)
    case.picture[rows] += centers[other] - centers[one] + np.nanmin(apart) * outward / np.linalg.norm(outward)
    return rows, f"from {np.nanmin(apart[one]):.0f} beside one at {apart[one, other]:.0f}"


def bridge(case, one, other, random):
    """The facing ends of a group and its nearest are drawn out until they meet, which makes a dumbbell."""
    picture, groups, centers = case.picture, case.groups, _group_centers(case)
    other = int(np.argsort(np.linalg.norm(centers - centers[one], axis=1))[1])
    way, width = centers[other] - centers[one], random.uniform(0.1, 0.4)
    for group, toward in ((one, way), (other, -way)):
        own = np.flatnonzero(groups == group)
        own = own[np.argsort((picture[own] - centers[group]) @ -toward)]
        neck, body = np.split(own, [max(15, round(random.uniform(0.1, 0.25) * len(own)))])
        start, end = picture[body[: len(body) // 4]].mean(axis=0), (centers[one] + centers[other]) / 2
        picture[neck] = np.linspace(end, start, len(neck)) + width * random.normal(size=(len(neck), picture.shape[1]))
    return np.isin(groups, (one, other)), "joined to its nearest"


def fold(case, one, other, random):
    """A hairpin, a tube or a sphere takes the place of the largest group, and is drawn flat."""
    rows = case.groups == np.bincount(case.groups).argmax()
    if (count := int(rows.sum())) < 300:
        return None
    how, (u, v) = random.choice(["hairpin", "tube", "sphere"]), random.uniform(-1, 1, (2, count))
    ring = np.sqrt(1 - v**2) if how == "sphere" else 1
    bent = 2.5 * np.column_stack([ring * np.cos(np.pi * u), v, ring * np.sin(np.pi * u)])
    if how == "hairpin":
        bent[:, 0], bent[:, 2] = 5 * np.abs(u) - 2.5, 2 * np.tanh(3 * u)
    columns, width = case.data.shape[1], case.picture.shape[1]
    turn = np.linalg.qr(random.normal(size=(columns, columns)))[0][:3]
    noise = random.uniform(0.05, 0.6) / np.sqrt(columns) * random.normal(size=(count, columns))
    case.data[rows] = case.data[rows].mean(axis=0) + bent @ turn + noise
    case.picture[rows] = case.picture[rows].mean(axis=0) + np.pad(bent[:, :2], ((0, 0), (0, width - 2)))
    rows[rows] = np.abs(bent[:, 2]) > 1.25  # The layers meet at the rim.
    return rows, f"a flat {how}"


def hidden(case, one, other, random):
    """Some rows are thrown far out in the data. They stay where they were drawn, or are drawn as a knot."""
    count, how = int(random.integers(3, 31)), random.choice(["left inside", "in a knot"])
    rows = np.isin(np.arange(len(case.data)), random.choice(len(case.data), count, replace=False))
    spread = max(np.sqrt(case.data[case.groups == group].var(axis=0).sum()) for group in np.unique(case.groups))
    ways = random.normal(size=(count, case.data.shape[1]))
    case.data[rows] += random.uniform(4, 12) * spread * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    if how == "in a knot":
        case.picture[rows] = case.picture[~rows][0] + 0.2 * random.normal(size=case.picture[rows].shape)
        case.picture[rows] += _free_place(case.picture, rows, random.uniform(3, 6), random)
    return rows, f"{count} outliers {how}"


def scrambled(case, one, other, random):
    how = random.choice(["shuffled", "noise"])
    case.picture[:] = random.permutation(case.picture) if how == "shuffled" else random.random(case.picture.shape)
    return np.ones(len(case.data), bool), how


# Each kind of finding with its planted case, and the fewest groups that the case needs.
KINDS = {
    "split": (split, 1),
    "merged": (merged, 2),
    "misplaced": (misplaced, 2),
    "size": (size, 3),
    "distance": (distance, 4),
    "bridge": (bridge, 2),
    "fold": (fold, 1),
    "hidden": (hidden, 1),
    "scrambled": (scrambled, 1),
}


def planted(kind, seed, largest=20_000):
    spoil, fewest_groups = KINDS[kind]
    case, random = honest(seed, fewest_groups, largest), np.random.default_rng([seed, 1])
    one, other = np.resize(random.permutation(case.groups.max() + 1), 2)
    if (done := spoil(case, one, other, random)) is None:
        return planted(kind, seed + 1_000_003, largest)
    case.rows, case.about = np.flatnonzero(done[0]), f"{case.about}, {done[1]}"
    return case


def as_drawn(case, seed):
    """Turned and scaled, which must not matter."""
    random, width = np.random.default_rng([seed, 2]), case.picture.shape[1]
    return case.picture @ np.linalg.qr(random.normal(size=(width, width)))[0] * 10 ** random.uniform(-2, 2)


def is_located(case, finding):
    """Half of the fault's rows are the finding's, and half of the finding's are the fault's."""
    shared = len(np.intersect1d(case.rows, finding.rows))
    return 2 * shared >= max(len(case.rows), len(finding.rows))
