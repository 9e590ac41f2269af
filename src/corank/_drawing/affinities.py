"""t-SNE's affinities at three scales, which all candidates share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core.types import Array, Floats
from corank._drawing.lengths import Lengths, classical_scaling, even_samples

FINE_PERPLEXITY, USUAL_PERPLEXITY, SHARE_OF_THE_COARSE_SCALE = 5, 30, 4
NEIGHBORS_PER_PERPLEXITY = 3  # as in every t-SNE

# The coarse scale links each point to most of its sample, so the samples shrink as the data grows.
_COARSE_PAIRS, _SMALLEST_SAMPLE = 2_500_000, 256
_LANDMARKS = 256
_NEIGHBORS_OF_A_RADIUS = 20


@dataclass(frozen=True)
class Affinities:
    """Each scale is a symmetric sparse matrix whose sum is 1."""

    fine: Any
    usual: Any
    coarse: Any
    radii: Floats  # each point's mean distance to its neighbors, over the median of those
    flat: Floats  # the picture of classical scaling

    @classmethod
    def of(cls, lengths: Lengths, neighbors: Array, distances: Floats, seed: int, n_jobs: int) -> Self:
        """Of points that all differ, from their nearest neighbors and the distances to those."""
        random, n = np.random.default_rng(seed), len(neighbors)
        radii = distances[:, :_NEIGHBORS_OF_A_RADIUS].mean(axis=1)
        samples = even_samples(lengths, sample_size(n), random)
        coarse = _coarse(lengths, samples, n_jobs)
        return cls(
            _joint(neighbors, distances, FINE_PERPLEXITY, n_jobs),
            _joint(neighbors, distances, USUAL_PERPLEXITY, n_jobs),
            coarse if len(samples) == 1 else _evened(coarse, neighbors),
            radii / np.median(radii),
            classical_scaling(lengths, even_samples(lengths, _LANDMARKS, random)[0]),
        )


def sample_size(n: int) -> int:
    return max(_SMALLEST_SAMPLE, _COARSE_PAIRS // n)


def _joint(neighbors: Array, distances: Floats, perplexity: float, n_jobs: int) -> Any:
    from openTSNE.affinity import joint_probabilities_nn

    perplexity = max(1, min(perplexity, neighbors.shape[1] / NEIGHBORS_PER_PERPLEXITY))
    k = round(NEIGHBORS_PER_PERPLEXITY * perplexity)
    # The search for each bandwidth starts at 1, and loses points whose nearest are many such units away.
    near = distances[:, :k] / np.maximum(distances[:, :k].max(axis=1, keepdims=True), np.finfo(float).tiny)
    near = np.sqrt(near**2 - near.min(axis=1, keepdims=True) ** 2)
    return joint_probabilities_nn(neighbors[:, :k].copy(), near, [perplexity], n_jobs=n_jobs)


def _coarse(lengths: Lengths, samples: Sequence[Array], n_jobs: int) -> Any:
    """A perplexity of a quarter of all points, as that of a quarter of each sample within it.

    Landmarks that all points share would be cheaper, but they pull without being pulled, and tear curves.
    """
    from scipy.sparse import block_diag

    blocks = []
    for sample in samples:
        distances = lengths.between(sample, sample)
        np.fill_diagonal(distances, -1)
        neighbors = distances.argsort(axis=1)[:, 1:]
        distances = np.take_along_axis(distances, neighbors, axis=1)
        blocks.append(_joint(neighbors, distances, len(sample) / SHARE_OF_THE_COARSE_SCALE, n_jobs) * len(sample))
    places = np.argsort(np.concatenate(samples))
    return block_diag(blocks, format="csr")[places][:, places] / len(places)


def _evened(coarse: Any, neighbors: Array) -> Any:
    """Spread each point's links to near members of its sample over all its neighbors, whose order they would upset."""
    from scipy.sparse import csr_matrix, diags

    n, k = neighbors.shape
    is_near = csr_matrix((np.ones(n * k), neighbors.flatten(), np.arange(n + 1) * k), shape=(n, n))
    near = coarse.multiply(is_near.maximum(is_near.T))
    spread = diags(np.ravel(near.sum(axis=1)) / k) @ is_near
    return coarse - near + (spread + spread.T) / 2
