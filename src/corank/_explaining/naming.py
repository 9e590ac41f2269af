"""Say what a group is: by a short name, and by its typical rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from corank._core.types import Array
from corank._explaining.chance import is_beyond_luck, parts_of_strength
from corank._explaining.sources import Sources
from corank._results.text import shortened

_WORDS_IN_A_NAME, _LONGEST_QUOTE = 3, 40
# A value names a group if nearly all of the group has it, and most other points do not.
_SHARE_OF_THE_GROUP, _SHARE_OF_THE_OTHERS = 0.7, 0.5
_MOST_CANDIDATES, _MOST_COMPARED = 500, 200


def names_of(sources: Sources, groups: Sequence[Array]) -> list[str]:
    """Each group's words, or else a value of its metadata, or else how its most typical text starts, or nothing.

    Groups that would share a name also get their numbers, counting from 1.
    """
    names = _by_words(sources, groups)
    unnamed = [members for members, name in zip(groups, names, strict=True) if not name]
    others = iter(_by_metadata(sources, unnamed))
    names = [name or next(others) or _by_example(sources, members) for members, name in zip(groups, names, strict=True)]
    counts = Counter(names)
    return [f"{name} ({number})" if name and counts[name] > 1 else name for number, name in enumerate(names, 1)]


def _by_words(sources: Sources, groups: Sequence[Array]) -> list[str]:
    if (vocabulary := sources.vocabulary) is None:
        return [""] * len(groups)
    totals, n_texts = vocabulary.tally(np.arange(len(sources.kept)))
    names = []
    for counts, n in map(vocabulary.tally, groups):
        found, _ = vocabulary.marks((counts, n), (totals - counts, n_texts - n), tries=len(groups))
        words: list[str] = []
        for word in vocabulary.words[found]:
            # A word with an ending, such as a plural, adds nothing to its stem.
            if len(words) < _WORDS_IN_A_NAME and not any(word.startswith(own) or own.startswith(word) for own in words):
                words.append(word)
        names.append(", ".join(words))
    return names


def _by_example(sources: Sources, members: Array) -> str:
    texts = () if sources.point_texts is None else sources.point_texts[typical(sources, members, 1)]
    return next((f'"{shortened(" ".join(text.split()), _LONGEST_QUOTE)}"' for text in texts if text), "")


def _by_metadata(sources: Sources, groups: Sequence[Array]) -> list[str]:
    n, best = len(sources.kept), [(0.0, "")] * len(groups)
    columns = [column for column in sources.columns if not column.note] if groups else []
    tries = len(columns) * len(groups)
    for column in columns:
        totals = column.counts(np.arange(n))
        for number, members in enumerate(groups):
            if not 0 < len(members) < n:
                continue
            # A value that most of a group has is its median.
            codes = column.codes[members]
            code = np.partition(codes, len(codes) // 2)[len(codes) // 2]
            own = np.count_nonzero(codes == code)
            in_group = np.array([own, len(members) - own])
            in_others = np.array([totals[code], n - totals[code]]) - in_group
            shares = own / len(members), in_others[0] / (n - len(members))
            is_marked = code and shares[0] >= _SHARE_OF_THE_GROUP and shares[1] <= _SHARE_OF_THE_OTHERS
            strength = float(parts_of_strength(*shares))
            if is_marked and strength > best[number][0] and is_beyond_luck(in_group, in_others, tries):
                best[number] = strength, f"{column.name} = {column.value(code)}"
    return [name for _, name in best]


def examples_of(sources: Sources, groups: Sequence[Array], count: int = 3) -> list[Array]:
    """The input's row numbers of each group's typical points."""
    return [sources.kept[typical(sources, members, count)] for members in groups]


def typical(sources: Sources, members: Array, count: int) -> Array:
    """The points that are nearest to the rest of their group in the data, without copies of one another."""
    if sources.lengths is None or not len(members):
        return members[:0]
    members = candidates = np.sort(members)
    if sources.point_texts is not None and (has_text := sources.point_texts[members] != "").any():
        candidates = members[has_text]
    candidates, compared = _spread_over(candidates, _MOST_CANDIDATES), _spread_over(members, _MOST_COMPARED)
    # A candidate's distance to itself would favor those that are among the compared.
    n_others = np.maximum(len(compared) - np.isin(candidates, compared), 1)
    remoteness = sources.lengths(compared, candidates).sum(axis=0) / n_others
    left = candidates[np.argsort(remoteness, kind="stable")]
    chosen: list[int] = []
    while len(left) and len(chosen) < count:
        chosen.append(left[0])
        left = left[sources.lengths(left[:1], left)[0] > 0]
    return np.array(chosen, np.int64)


def _spread_over(points: Array, most: int) -> Array:
    """A seeded sample, since even steps could fall in with a pattern in the order of the rows."""
    return points if len(points) <= most else np.sort(np.random.default_rng(0).choice(points, most, replace=False))
