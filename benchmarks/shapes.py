"""Data of known shape, the pictures that real methods draw of it, and the gaps in those, counted by the truth alone.

Fitted pictures are kept in benchmarks/.cache, or in the folder that CORANK_PICTURES names.
"""

import os
import warnings
import zlib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

CACHE = Path(os.environ.get("CORANK_PICTURES", Path(__file__).parent / ".cache" / "pictures"))
VISIBLE_GAP, VISIBLE_POINTS = 0.05, 15  # of the picture's diagonal, and behind that gap
TURN = 2 * np.pi


def _unit(points):
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def arc(n, random):
    t = random.random(n) * random.uniform(1, 4)
    return np.column_stack([np.cos(t), np.sin(t)])


def ring(n, random):
    return _unit(random.normal(size=(n, 2)))


def star(n, random):
    arms = _unit(random.normal(size=(random.integers(3, 7), 6)))
    return arms[random.integers(len(arms), size=n)] * random.random((n, 1))


def square(n, random):
    return random.random((n, 2))


def roll(n, random):
    t = TURN * (0.75 + 1.5 * random.random(n))
    return np.column_stack([t * np.cos(t), 21 * random.random(n), t * np.sin(t)])


def sphere(n, random):
    return _unit(random.normal(size=(n, 3)))


def gaussian(n, random):
    return random.normal(size=(n, round(np.exp(random.uniform(*np.log([2, 200]))))))


def wave(n, random):
    """A curve that bends through many columns."""
    t, waves = random.random((n, 1)), np.arange(1, 9)
    return np.sin(np.pi * waves * t + TURN * random.random(8)) / waves


def helix(n, random):
    t = random.random(n) * TURN * random.uniform(2, 4)
    return np.column_stack([np.cos(t), np.sin(t), 0.2 * t])


def trefoil(n, random):
    t = TURN * random.random(n)
    return np.column_stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)])


def tree(n, random):
    """Seven branches, each starting at the end of an earlier one."""
    steps = np.linalg.qr(random.normal(size=(10, 10)))[0][:7] * random.uniform(0.6, 1.4, (7, 1))
    starts = np.zeros((7, 10))
    for branch in range(1, 7):
        starts[branch] = (starts + steps)[(branch - 1) // 2]
    branch = random.integers(7, size=n)
    return starts[branch] + steps[branch] * random.random((n, 1))


def torus(n, random):
    u, v = TURN * random.random((2, n))
    return np.column_stack([(2.5 + np.cos(v)) * np.cos(u), (2.5 + np.cos(v)) * np.sin(u), np.sin(v)])


def ribbon(n, random):
    t = 1.5 * TURN * (random.random(n) - 0.5)
    return np.column_stack([np.sin(t), random.uniform(0.5, 2) * random.random(n), np.sign(t) * (np.cos(t) - 1)])


def cube(n, random):
    return random.random((n, random.integers(3, 9)))


def ellipsoid(n, random):
    """A Gaussian whose axes shrink as principal components do."""
    columns = random.integers(10, 100)
    return random.normal(size=(n, columns)) / np.arange(1, columns + 1) ** random.uniform(0.5, 1)


def fading_curve(n, random):
    """Four times as dense at one end as at the other."""
    t = np.log1p(3 * random.random(n)) * 3
    return np.column_stack([t, np.sin(2 * t), np.cos(t)])


def _sizes(n, count, random, unevenness):
    shares = np.exp(random.uniform(0, np.log(unevenness), count))
    return 20 + random.multinomial(n - 20 * count, shares / shares.sum())


def _centers(count, columns, apart, random):
    """Each is `apart` from an earlier one, and no nearer to any."""
    centers = np.zeros((1, columns))
    while len(centers) < count:
        trial = centers[random.integers(len(centers))] + apart * _unit(random.normal(size=(1, columns)))
        if np.linalg.norm(centers - trial, axis=1).min() >= 0.999 * apart:
            centers = np.vstack([centers, trial])
    return centers


def blobs(n, random, unevenness=3):
    """Gaussians, 7 to 20 standard deviations apart."""
    count, columns = random.integers(2, 9), round(np.exp(random.uniform(*np.log([2, 200]))))
    truth = np.repeat(np.arange(count), _sizes(n, count, random, unevenness))
    centers = _centers(count, columns, np.exp(random.uniform(*np.log([7, 20]))), random)
    return centers[truth] + random.normal(size=(n, columns)), truth


def nested(n, random):
    truth = np.repeat(np.arange(9), _sizes(n, 9, random, 2))
    centers = np.vstack([center + _centers(3, 30, 9, random) for center in _centers(3, 30, 50, random)])
    return centers[truth] + random.normal(size=(n, 30)), truth


def _placed(shapes, n, random):
    count = random.integers(2, 6)
    sizes, centers, parts = _sizes(n, count, random, 2), _centers(count, 12, random.uniform(3, 5), random), []
    for center, size in zip(centers, sizes, strict=True):
        points = shapes[random.integers(len(shapes))](size, random)
        points = points - points.mean(axis=0)
        turn = np.linalg.qr(random.normal(size=(12, 12)))[0][: points.shape[1]]
        parts.append(center + points / np.linalg.norm(points, axis=1).max() @ turn)
    return np.vstack(parts), np.repeat(np.arange(count), sizes)


def arcs_and_squares(n, random):
    return _placed([arc, square], n, random)


def rare_blobs(n, random):
    return blobs(n, random, unevenness=60)


def stretched_blobs(n, random):
    """Each has its own axes and scale. They are 9 to 16 of the widest standard deviation apart."""
    count, columns = random.integers(3, 11), random.integers(5, 60)
    sizes, centers = _sizes(n, count, random, 6), _centers(count, columns, random.uniform(9, 16), random)
    parts = []
    for center, size in zip(centers, sizes, strict=True):
        axes = np.linalg.qr(random.normal(size=(columns, columns)))[0] / np.sqrt(np.arange(1, columns + 1))[:, None]
        parts.append(center + random.uniform(0.4, 1) * random.normal(size=(size, columns)) @ axes)
    return np.vstack(parts), np.repeat(np.arange(count), sizes)


def loops_and_cubes(n, random):
    return _placed([ring, cube, ribbon], n, random)


# The thresholds were set on the first of these, and the manual reports the second.
SHAPES = {
    "tuning": [arc, ring, star, square, roll, sphere, gaussian, wave, blobs, nested, arcs_and_squares],
    "held-out": [
        *(helix, trefoil, tree, torus, ribbon, cube, ellipsoid, fading_curve),
        *(rare_blobs, stretched_blobs, loops_and_cubes),
    ],
}
_NOISY_ALREADY = (gaussian, ellipsoid, blobs, nested, rare_blobs, stretched_blobs)
_SIZES = (300, 1000, 2500, 600, 1500)
_LARGE = {"tuning": {star: 6000, blobs: 6000}, "held-out": {tree: 20_000, stretched_blobs: 20_000, torus: 6000}}


def _umap(data, **settings):
    from umap import UMAP

    return UMAP(random_state=0, **settings).fit_transform(data)


def _tsne(data, **settings):
    from openTSNE import TSNE

    return np.asarray(TSNE(random_state=0, **settings).fit(data))


def _pacmap(data, **settings):
    from pacmap import PaCMAP

    return PaCMAP(random_state=0, **settings).fit_transform(data)


METHODS = {
    "umap": _umap,
    "umap harsh": lambda data: _umap(data, n_neighbors=5, min_dist=0),
    "tsne": _tsne,
    "tsne harsh": lambda data: _tsne(data, perplexity=5, initialization="random"),
    "pacmap": _pacmap,
    "pacmap harsh": lambda data: _pacmap(data, n_neighbors=4, MN_ratio=0.3),
}


@dataclass
class Case:
    name: str
    data: np.ndarray
    truth: np.ndarray
    method: str

    @property
    def picture(self):
        path = CACHE / f"{self.name} {self.method} {zlib.crc32(self.data.round(3).tobytes()):08x}.npy"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            with warnings.catch_warnings(action="ignore"):
                np.save(path, METHODS[self.method](self.data).astype(np.float32))
        return np.load(path)


def generated(shape, n, seed):
    """Its points and their groups. Most shapes are turned into more columns, with noise in all."""
    random = np.random.default_rng([zlib.crc32(shape.__name__.encode()), n, seed])
    made = shape(n, random)
    points, truth = made if isinstance(made, tuple) else (made, np.zeros(n, int))
    if shape not in _NOISY_ALREADY and random.random() < 0.8:
        columns = max(points.shape[1], round(np.exp(random.uniform(*np.log([3, 200])))))
        spread = np.sqrt(points[truth == 0].var(axis=0).sum())
        noise = spread * np.exp(random.uniform(*np.log([0.01, 0.25]))) / np.sqrt(columns)
        points = points @ np.linalg.qr(random.normal(size=(columns, columns)))[0][: points.shape[1]]
        points = points + noise * random.normal(size=points.shape)
    order = random.permutation(n)
    return points[order], truth[order]


def cases(which):
    """Each shape at five sizes, each size under half of the methods, and a few large ones."""
    names = list(METHODS)
    for turn, n in enumerate(_SIZES):
        for number, shape in enumerate(SHAPES[which]):
            data, truth = generated(shape, n, 0)
            for method in [names[0], names[3], names[4]] if (turn + number) % 2 else [names[1], names[2], names[5]]:
                yield Case(f"{shape.__name__} {n}x{data.shape[1]}", data, truth, method)
    for shape, n in _LARGE[which].items():
        data, truth = generated(shape, n, 0)
        for method in ("umap harsh", "pacmap"):
            yield Case(f"{shape.__name__} {n}x{data.shape[1]}", data, truth, method)


def pieces(picture):
    """The rows of each set of points that single linkage finds behind a visible gap."""
    reach = VISIBLE_GAP * np.linalg.norm(np.ptp(picture, axis=0))
    # One point stands for all in a cell far smaller than the gap.
    _, first, cell = np.unique((picture / reach * 30).round(), axis=0, return_index=True, return_inverse=True)
    pairs = KDTree(picture[first]).query_pairs(reach, output_type="ndarray")
    linked = coo_array((np.ones(len(pairs)), pairs.T), (len(first),) * 2)
    piece = connected_components(linked, directed=False)[1][cell.ravel()]
    return [np.flatnonzero(piece == each) for each in np.flatnonzero(np.bincount(piece) >= VISIBLE_POINTS)]


def gaps(picture, truth):
    """The pieces of each true group, and the pairs of pieces that share no group."""
    found = pieces(picture)
    of_groups = [
        [own for piece in found if len(own := piece[truth[piece] == group]) >= VISIBLE_POINTS]
        for group in np.unique(truth)
    ]
    groups_in = [set(np.flatnonzero(np.bincount(truth[piece]) >= 0.1 * len(piece))) for piece in found]
    true = [(found[a], found[b]) for a, b in combinations(range(len(found)), 2) if not groups_in[a] & groups_in[b]]
    return of_groups, true


def false_gaps(picture, truth):
    """How many visible gaps cut through a true group."""
    return sum(max(0, len(own) - 1) for own in gaps(picture, truth)[0])
