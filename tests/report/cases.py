"""Results that several tests open. Each is computed, and its page written, once."""

from functools import cache

import numpy as np
import pandas as pd

import corank
from support import blobs

N = 240
DATA, EMBEDDING, CODES = blobs(N)
IDS = [f"cell-{row:03}" for row in range(N)]
CLASSES = np.array(["ash", "birch", "cedar"])
TORN_CODES = np.arange(600) // 200
SECRETS = ["ann@example.org", "bo@example.org"]
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror='window.hacked=1'> $x$ &amp; %{x}",
    '細胞 {{ 7*7 }} <!-- ",',
]


@cache
def comparison():
    """The first picture lacks row 0, so that rows and ranked points are numbered differently."""
    pictures = {"a": np.vstack([[np.nan, np.nan], EMBEDDING[1:]]), "b": DATA[:, 2:5]}
    return corank.compare(
        pd.DataFrame(DATA, IDS), pictures, labels=CLASSES[CODES], local_k=(5, 20, 110), missing="drop", scale="none"
    )


def torn_apart():
    """Three far groups. The first is cut in two, and six points of the second are drawn in the third."""
    data = np.random.default_rng(0).normal(size=(600, 2)) + 12 * np.array([[0, 0], [1, 0], [0, 1]])[TORN_CODES]
    picture = data.copy()
    picture[(TORN_CODES == 0) & (data[:, 0] < 0)] -= [8, 0]
    picture[200:206] = picture[400:406] + 0.1
    return data, picture


@cache
def torn():
    return corank.diagnose(*torn_apart(), CLASSES[TORN_CODES])


@cache
def mended():
    data, picture = (points[::3] for points in torn_apart())
    return corank.draw(data, CLASSES[TORN_CODES[::3]], start=picture, n_jobs=1)


@cache
def overlaid():
    """Four groups without labels, of which the picture shows one."""
    data = np.random.default_rng(0).normal(size=(320, 6))
    data[:, 2:] = 12 * np.eye(4)[np.arange(320) // 80]
    return corank.diagnose(data, data[:, :2])


@cache
def explained():
    """Two groups that differ by batch, by words and in one column. All of their names are hostile."""
    random, sides = np.random.default_rng(0), np.arange(200) // 100
    data = pd.DataFrame(random.normal(size=(200, 3)) + np.outer(sides, [14, 0, 0]), columns=HOSTILE)
    metadata = pd.DataFrame({HOSTILE[1]: np.array(HOSTILE)[2 * sides], "secret": random.choice(SECRETS, 200)})
    texts = [f"{['hockey', 'orbit'][side]} {HOSTILE[1]} {row}" for row, side in enumerate(sides)]
    return corank.diagnose(data, data.to_numpy()[:, :2], metadata=metadata, texts=texts)


@cache
def sampled():
    return corank.analyze(DATA, EMBEDDING, labels=np.arange(N) % 10, n_queries=40)


@cache
def swept():
    """A setting that tears a group in two, and one that does not. Both draw some points at random."""
    return corank.sweep(_draw, torn_apart()[0][::3], {"shift": [8, 0]}, seeds=(0, 1), null=True, n_jobs=1)


def _draw(data, shift, seed):
    random = np.random.default_rng(seed)
    picture = data + random.normal(scale=0.05, size=data.shape)
    picture[(data[:, 0] < 0) & (data[:, 1] < 6)] -= [shift, 0]
    picture[-12:] = data[70:82] + 0.03
    return picture
