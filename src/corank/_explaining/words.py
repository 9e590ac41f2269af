"""The words that mark the texts of a group."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import regex
from scipy.stats import hypergeom
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from corank._core.types import Array, Floats
from corank._explaining.chance import FALSE_ALARMS, parts_of_strength

# Scripts that put no space between words are read two characters at a time, as search engines read them.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Line_Break=Complex_Context}]"
_WORD = regex.compile(rf"(?V1)([\w--{_UNSPACED}]{{2,}})|(?=((?:(?={_UNSPACED})\X){{2}}))\X")
# A word of one or two texts marks no group, and may be someone's name or number.
_FEWEST_TEXTS = 3
# The commonest words of any language differ by less.
_TIMES_AS_COMMON = 2
# A word such as "in" or "not" tells something only if it nearly parts the groups by itself.
_STRENGTH_OF_A_LITTLE_WORD = 0.5
_LITTLE_WORDS = ENGLISH_STOP_WORDS | {"did", "does", "doing", "having", "just"}  # which that list lacks
_MOST_WORDS = 20


def words_of(text: str) -> list[str]:
    return [spaced or pair for spaced, pair in _WORD.findall(unicodedata.normalize("NFKC", text).lower())]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: Array
    occurrences: Any  # sparse: 1 where a point's text has a word
    has_text: Array

    @classmethod
    def of(cls, texts: Array) -> "Vocabulary":
        counter = CountVectorizer(analyzer=words_of, binary=True, dtype=np.int32)
        # The last text keeps the vocabulary from being empty, which would be an error.
        occurrences = counter.fit_transform([*texts, "none"])[:-1]
        is_common = np.asarray(occurrences.sum(axis=0)).ravel() >= _FEWEST_TEXTS
        return cls(counter.get_feature_names_out()[is_common], occurrences[:, is_common], texts != "")

    def tally(self, points: Array) -> tuple[Array, int]:
        """How many texts of these points have each word, and how many of them are not empty."""
        return np.bincount(self.occurrences[points].indices, minlength=len(self.words)), int(
            self.has_text[points].sum()
        )

    def marks(self, own: tuple[Array, int], other: tuple[Array, int], tries: int) -> tuple[Array, Floats]:
        """The numbers and strengths of the words that mark one tally against another, strongest first."""
        (in_own, n_own), (in_other, n_other) = own, other
        share_own, share_other = in_own / max(n_own, 1), in_other / max(n_other, 1)
        found = np.flatnonzero((in_own >= _FEWEST_TEXTS) & (share_own >= _TIMES_AS_COMMON * share_other))
        totals = in_own + in_other
        # The tail is slow to compute, and most words share their counts with others.
        counts, which = np.unique([in_own[found], totals[found]], axis=1, return_inverse=True)
        luck = hypergeom.sf(counts[0] - 1, n_own + n_other, counts[1], n_own)[which.ravel()]
        # This is Benjamini and Hochberg's rule, which keeps more words once some are clear.
        steps = FALSE_ALARMS / tries * np.arange(1, len(luck) + 1) / max(int(np.sum(totals >= _FEWEST_TEXTS)), 1)
        found = found[luck <= steps.max(where=np.sort(luck) <= steps, initial=-1)]
        strengths = 2 * parts_of_strength(share_own[found], share_other[found])
        is_little = np.array([word in _LITTLE_WORDS for word in self.words[found]], bool)
        order = np.argsort(-strengths, kind="stable")
        order = order[~is_little[order] | (strengths[order] >= _STRENGTH_OF_A_LITTLE_WORD)]
        return found[order], strengths[order]


def word_table(vocabulary: Vocabulary, a: Array, b: Array, names: tuple[str, str]) -> pd.DataFrame:
    """The words of the first side and then of the second, each strongest first."""
    tallies, tables = (vocabulary.tally(a), vocabulary.tally(b)), []
    for name, own, other in zip(names, tallies, tallies[::-1], strict=True):
        found, strengths = vocabulary.marks(own, other, tries=2)
        found, strengths = found[:_MOST_WORDS], strengths[:_MOST_WORDS]
        share_a, share_b = (counts[found] / max(n, 1) for counts, n in tallies)
        columns = {"side": name, "strength": strengths, "share_a": share_a, "share_b": share_b}
        tables.append(pd.DataFrame(columns, pd.Index(vocabulary.words[found], object, name="word")))
    return pd.concat(tables)
