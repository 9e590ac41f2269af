"""How well counts of values tell two groups apart, and how well they would if the groups were drawn at random.

Groups are chosen by looking at the data, so none of this is shown as a p-value. It only keeps luck from being named.
"""

from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from corank._core.types import Array, Floats

FALSE_ALARMS = 0.02  # the share of cases without a cause in which one may be named, for each kind of cause


def parts_of_strength(share_a: Any, share_b: Any) -> Floats:
    """What each value adds to the R² of side on value, with sides of equal weight. Over all values it is 0 to 1."""
    return (share_a - share_b) ** 2 / np.maximum(2 * (share_a + share_b), np.finfo(float).tiny)


def strength_by_chance(totals: Array, n_a: int, n_b: int) -> float:
    """The exact mean of that R², for values that occur so often, over all ways to deal the rows to the sides."""
    sizes, repeats = np.unique(totals, return_counts=True)
    # By Hoeffding's inequality, a count further than this from its mean has a chance below 1e-13.
    usual, reach = sizes * n_a // (n_a + n_b), 1 + np.ceil(4 * np.sqrt(sizes)).astype(np.int64)
    fewest = np.maximum(np.maximum(sizes - n_b, 0), usual - reach)
    most = np.minimum(np.minimum(sizes, n_a), usual + reach)
    which = np.arange(len(sizes)).repeat(most - fewest + 1)
    in_a = np.arange(len(which)) - which.searchsorted(which) + fewest[which]
    in_b = sizes[which] - in_a
    chances = np.exp(_log_choose(n_a, in_a) + _log_choose(n_b, in_b) - _log_choose(n_a + n_b, sizes[which]))
    return float((repeats[which] * chances * parts_of_strength(in_a / n_a, in_b / n_b)).sum())


def is_beyond_luck(in_a: Array, in_b: Array, tries: int) -> bool:
    """Whether these counts of each value are too lopsided to be the luckiest of so many tries.

    The ratio below says how much likelier the sides are if each value leans its own way than if they were dealt at
    random. Dealt at random its mean is at most 1, so by Markov's inequality it passes x in at most one case in x.
    """
    n_a, n = in_a.sum(), in_a.sum() + in_b.sum()
    prior = n_a / n, 1 - n_a / n
    log_ratio = (betaln(in_a + prior[0], in_b + prior[1]) - betaln(*prior)).sum() + _log_choose(n, n_a)
    return bool(log_ratio >= np.log(tries / FALSE_ALARMS))


def _log_choose(n: Any, k: Any) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
