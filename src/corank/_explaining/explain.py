"""Gather everything that tells two groups apart."""

from typing import Any

import numpy as np
import pandas as pd

from corank._core.errors import InputError, counted, first_few
from corank._core.types import Array
from corank._explaining.features import Features, any_stands_out, feature_table
from corank._explaining.metadata import metadata_table
from corank._explaining.naming import typical
from corank._explaining.sources import Sources
from corank._results.explanation import Explanation
from corank._results.text import shortened

_EXAMPLES, _LONGEST_TEXT = 3, 200


def explain(
    sources: Sources,
    a: Array,
    b: Array | None,
    names: tuple[str, str],
    verdict: str,
    gap_text: str,
    features: Any = None,
) -> Explanation:
    """`b=None` is all other points. `features` is the user's own value, and takes the place of the sources'."""
    a = np.unique(a)
    b = np.setdiff1d(np.arange(len(sources.kept)), a) if b is None else np.unique(b)
    _check_sides(sources, a, b, names)
    names = names if names[0] != names[1] else (f"{names[0]} (a)", f"{names[1]} (b)")
    tables, notes = {}, []
    if (chosen := Features.of(sources, features)) is not None:
        tables["features"] = feature_table(chosen, a, b)
        if not any_stands_out(tables["features"], len(a), len(b)):
            notes.append("No feature parts these groups better than it might part two groups drawn at random.")
    else:
        notes.append("There are no features to compare. Pass features=, with a row for each point.")
    if sources.columns:
        tables["metadata"] = metadata_table(sources, a, b)
    if sources.vocabulary is not None:
        from corank._explaining.words import word_table

        tables["words"] = word_table(sources.vocabulary, a, b, names)
        if tables["words"].empty:
            notes.append("No word marks either group.")
        if empty := np.count_nonzero(~sources.vocabulary.has_text[np.append(a, b)]):
            notes.append(f"Empty texts, left out of the shares of words: {empty:,}.")
    if sources.lengths is not None:
        tables["examples"] = _example_table(sources, a, b, names)
    return Explanation(names, (len(a), len(b)), verdict, gap_text, tuple(notes), tables)


def _check_sides(sources: Sources, a: Array, b: Array, names: tuple[str, str]) -> None:
    for which, points in zip(("first", "second"), (a, b), strict=True):
        if not len(points):
            raise InputError(f"The {which} group has no points, so there is nothing to compare.")
    if len(shared := np.intersect1d(a, b, assume_unique=True)):
        raise InputError(
            f"{names[0]} and {names[1]} share {counted(len(shared), 'row')} ({first_few(sources.kept[shared])}). "
            "Give two groups that do not overlap, or only the first to compare it with all other points."
        )
    if len(a) == len(b) == 1:
        raise InputError("Two single points have no spread to measure an effect by. Give a group on at least one side.")


def _example_table(sources: Sources, a: Array, b: Array, names: tuple[str, str]) -> pd.DataFrame:
    sides = [typical(sources, members, _EXAMPLES) for members in (a, b)]
    points = np.concatenate(sides)
    rows = sources.kept[points]
    columns: dict[str, Any] = {"side": np.array(names, object).repeat(list(map(len, sides))), "row": rows}
    if sources.point_texts is not None:
        columns["text"] = [shortened(text, _LONGEST_TEXT) for text in sources.point_texts[points]]
    # A slice of a categorical index or of a MultiIndex would still hold every row's name.
    return pd.DataFrame(columns, pd.Index(rows if sources.index is None else sources.index[rows].tolist()))
