"""The candidates: t-SNE with a mix of scales, and the change to that mix which each fault calls for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corank._core.types import Floats
from corank._drawing.affinities import (
    FINE_PERPLEXITY,
    SHARE_OF_THE_COARSE_SCALE,
    USUAL_PERPLEXITY,
    Affinities,
    sample_size,
)

_EARLY_STEPS, _EARLY_EXAGGERATION, _STEPS = 100, 8, 300
_DENSITY_POWER = 1.5  # a group's drawn width grows about as the 0.6th power of its points' weight falls
_WIDEST_WEIGHT = 30  # a point with less than its inverse would drift off, and one with more would swing
_COARSE_STEP, _EXAGGERATION_STEP = 3, 1.5


@dataclass(frozen=True)
class Recipe:
    has_fine_scale: bool = True
    coarse_weight: float = 1  # beside 1 for each other scale
    exaggeration: float = 1
    keeps_density: bool = False

    @property
    def name(self) -> str:
        parts = ["t-SNE, 3 scales" if self.has_fine_scale else "t-SNE, 2 scales"]
        parts += [f"coarse x{self.coarse_weight:.2g}"] * (self.coarse_weight != 1)
        parts += [f"exaggeration {self.exaggeration:.3g}"] * (self.exaggeration != 1)
        return ", ".join(parts + ["density"] * self.keeps_density)

    def described(self, n: int) -> str:
        """All that it takes to make the picture again, of n points that differ."""
        fine = f"{FINE_PERPLEXITY}, " * self.has_fine_scale
        weights = "1:" * (1 + self.has_fine_scale) + f"{self.coarse_weight:.2g}"
        text = f"affinities at perplexities {fine}{USUAL_PERPLEXITY} and n/{SHARE_OF_THE_COARSE_SCALE}"
        text += f" (the last within stratified samples of up to {sample_size(n):,} points)" * (sample_size(n) < n)
        text += f", added in the ratio {weights}"
        text += (
            f" and weighted by each point's distance to its neighbors to the power -{_DENSITY_POWER}"
        ) * self.keeps_density
        steps = f"{_EARLY_STEPS} steps at exaggeration {_EARLY_EXAGGERATION} and {_STEPS} at {self.exaggeration:.3g}"
        return f"{text}, for {steps}"

    def affinities(self, shared: Affinities) -> Any:
        from scipy.sparse import diags

        near = shared.usual + shared.fine if self.has_fine_scale else shared.usual
        mixed = near + self.coarse_weight * shared.coarse
        if not self.keeps_density:
            return mixed
        # t-SNE gives every point the same pull, and so the same room. Here a point in a tight group gets more.
        roots = diags(np.sqrt(np.clip(shared.radii**-_DENSITY_POWER, 1 / _WIDEST_WEIGHT, _WIDEST_WEIGHT)))
        return roots @ mixed @ roots


def _wider(recipe: Recipe) -> Recipe:
    if recipe.has_fine_scale:
        return replace(recipe, has_fine_scale=False)
    return replace(recipe, coarse_weight=recipe.coarse_weight * _COARSE_STEP)


def _nearer(recipe: Recipe) -> Recipe:
    """The usual scale is the one that keeps a point's 20 nearest."""
    if recipe.has_fine_scale:
        return replace(recipe, has_fine_scale=False)
    return replace(recipe, coarse_weight=recipe.coarse_weight / _COARSE_STEP)


def _tighter(recipe: Recipe) -> Recipe:
    return replace(recipe, exaggeration=recipe.exaggeration * _EXAGGERATION_STEP)


# By what a candidate loses of the picture that it would replace, and by the kind of its findings.
REMEDIES: dict[str, Callable[[Recipe], Recipe]] = {
    "neighbors": _nearer,
    "the layout": _wider,
    "a real gap": _tighter,
    "split": _wider,
    "distance": _wider,
    "merged": _tighter,
    "bridge": _tighter,
    "size": lambda recipe: replace(recipe, keeps_density=True),
}


@dataclass(frozen=True)
class Fitter:
    """A function for the sweep's machinery."""

    start: Floats
    n_jobs: int = 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Threads change no result, so they are no part of a cache's key. A cluster's worker uses one."""
        return type(self), (self.start,)

    def __call__(self, shared: Affinities, seed: int, recipe: Recipe) -> Floats:
        from openTSNE import TSNEEmbedding, affinity, initialization

        first = self.start - np.median(self.start, axis=0)
        first = initialization.jitter(1e-4 * first / np.hypot(*first.T).mean(), random_state=seed)
        embedding = TSNEEmbedding(first, affinity.PrecomputedAffinities(recipe.affinities(shared)), n_jobs=self.n_jobs)
        embedding.optimize(_EARLY_STEPS, exaggeration=_EARLY_EXAGGERATION, inplace=True)
        embedding.optimize(_STEPS, exaggeration=recipe.exaggeration, inplace=True)
        return np.array(embedding)


def laid_over(points: Floats, target: Floats) -> Floats:
    """Turned or mirrored to fit it best, and given its center and its spread."""
    own, other = points - points.mean(axis=0), target - target.mean(axis=0)
    unit = np.abs(other).max()  # so that no square overflows
    left, _, right = np.linalg.svd(own.T @ (other / unit))
    return own @ left @ right * (np.linalg.norm(other / unit) / np.linalg.norm(own) * unit) + target.mean(axis=0)
