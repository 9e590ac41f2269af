"""Generated data, an honest picture of it, and the same picture with one planted fault.

Groups have a shape in a plane, or in a space of three. That is turned into many columns, and noise is added to all.
"""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy.spatial import KDTree

KINDS = ("split", "merged", "misplaced", "size", "distance")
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


def planted(kind, seed, largest=20_000):
    case = honest(seed, {"split": 1, "size": 3, "distance": 4}.get(kind, 2), largest)
    random = np.random.default_rng([seed, 1])
    picture, groups = case.picture, case.groups
    centers = np.array([picture[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    one, other = np.resize(random.permutation(len(centers)), 2)
    rows = own = groups == one
    if kind == "split":
        how = random.choice(["at random", "torn"])
        offsets = picture - centers[one]
        along = random.random(len(picture)) if how == "at random" else offsets @ _axes(offsets[own])[0]
        moved = own & (along > np.quantile(along[own], random.uniform(0.5, 0.75 if own.sum() > 100 else 0.5)))
        picture[moved] += _free_place(picture, moved, random.uniform(2, 5), random)
    elif kind == "merged":
        how, rows = "laid on another", own | (groups == other)
        # Turned to lie along the other, since two curves that only cross are hardly mixed.
        mine, theirs = (picture[groups == group] - centers[group] for group in (one, other))
        turned = (mine @ _axes(mine).T * flips @ _axes(theirs) for flips in product((1, -1), repeat=picture.shape[1]))
        picture[own] = centers[other] + min(turned, key=lambda points: KDTree(theirs).query(points)[0].mean())
    elif kind == "misplaced":
        count = int(np.clip(random.uniform(0.02, 0.12) * own.sum(), 6, 200))
        how, rows = (
            f"{count} points",
            np.isin(np.arange(len(own)), random.choice(np.flatnonzero(own), count, replace=False)),
        )
        hosts = random.choice(np.flatnonzero(groups == other if random.random() < 0.7 else ~own), count)
        picture[rows] = picture[hosts] + 0.05 * random.normal(size=(count, picture.shape[1]))
    elif kind == "size":
        factor = random.uniform(3.5, 6) ** random.choice([-1, 1])
        how = f"times {factor:.2f}"
        picture += (max(factor, 1) * 0.6 - 0.6) * centers[groups]  # room to grow
        picture[own] += (factor - 1) * (picture[own] - picture[own].mean(axis=0))
    else:
        apart = np.linalg.norm(centers[:, None] - centers, axis=2)
        np.fill_diagonal(apart, np.nan)
        # Beside its farthest group, of which only one that is twice as far as its nearest makes a fault.
        one = int(np.argmax(np.nanmax(apart, axis=1) / np.nanmin(apart, axis=1)))
        other, rows = int(np.nanargmax(apart[one])), groups == one
        how = f"from {np.nanmin(apart[one]):.0f} beside one at {apart[one, other]:.0f}"
        if apart[one, other] < 2 * np.nanmin(apart[one]):
            return planted(kind, seed + 1_000_003, largest)
        outward = centers[other] - np.delete(centers, one, axis=0).mean(axis=0)
        picture[rows] += centers[other] - centers[one] + np.nanmin(apart) * outward / np.linalg.norm(outward)
    case.rows, case.about = np.flatnonzero(rows), f"{case.about}, {how}"
    return case


def as_drawn(case, seed):
    """Turned and scaled, which must not matter."""
    random, width = np.random.default_rng([seed, 2]), case.picture.shape[1]
    return case.picture @ np.linalg.qr(random.normal(size=(width, width)))[0] * 10 ** random.uniform(-2, 2)


def is_located(case, finding):
    """Half of the fault's rows are the finding's, and half of the finding's are the fault's."""
    shared = len(np.intersect1d(case.rows, finding.rows))
    return 2 * shared >= max(len(case.rows), len(finding.rows))
