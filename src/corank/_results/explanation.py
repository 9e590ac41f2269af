"""What tells two groups of points apart."""

from __future__ import annotations

import math
import os
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from corank._core.errors import counted
from corank._core.printable import printable
from corank._core.types import Array
from corank._results import text

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "features": ["direction", "effect", "auc", "mean_a", "mean_b", "missing"],
    "metadata": ["strength", "a", "b", "follows", "note"],
    "words": ["side", "strength", "share_a", "share_b"],
    "examples": ["side", "row"],
}
_OF_THE_OTHER_SIDE = {start + one: start + other for start in ("", "mean_", "share_") for one, other in ("ab", "ba")}
_OPENINGS = {
    "separate": "The gap is real.",
    "touching": "The gap is real, though the groups touch.",
    "continuous": "There is no real gap: what follows describes two parts of one continuous group.",
    "unknown": "Whether the gap is real cannot be told, so what follows may describe two parts of one group.",
}
_NOTES = {"identifier": "an identifier", "derived": "made from the data", "labels": "the labels again", "": ""}
_FEATURES_PRINTED, _METADATA_PRINTED, _WORDS_PRINTED = 8, 4, 8
_STRENGTH_WORTH_PRINTING = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What tells two groups apart. `Diagnosis.explain` and `corank.load` make it.

    The groups were chosen by looking at the data, so everything is ranked by its effect, and nothing has a p-value.
    Each table is a copy, and is empty where there was nothing to make it from.

    Attributes
    ----------
    names : tuple of str
        The two groups, which the tables call a and b.
    sizes : tuple of int
        How many points each has.
    verdict : {"separate", "touching", "continuous", "unknown"}
        Whether the gap between them is real, as `between` judges it.
    gap_text : str
        That judgment in a sentence.
    notes : tuple of str
        What was looked for and not found, or left out.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> iris = load_iris(as_frame=True)
    >>> species = iris.target_names[iris.target]
    >>> diagnosis = corank.diagnose(iris.data, PCA(2).fit_transform(iris.data), species)
    >>> diagnosis.explain("setosa").features.index[0]
    'petal length (cm)'
    """

    names: tuple[str, str]
    sizes: tuple[int, int]
    verdict: str
    gap_text: str
    notes: tuple[str, ...]
    _tables: Mapping[str, pd.DataFrame]

    @property
    def features(self) -> pd.DataFrame:
        """Return a table with a row for each feature, strongest first.

        `direction` says whether it is higher or lower in a. `effect` is the mean of a less the mean of b, in standard
        deviations (Cohen's d). `auc` is the chance that a point of a is higher than a point of b. `missing` is the
        share of the two groups' rows that have no value, and were left out.
        """
        return self._table("features")

    @property
    def metadata(self) -> pd.DataFrame:
        """Return a row for each column of metadata, strongest first, but with those made from the data last.

        `strength` is 0 where the column tells a point's side no better than chance, and near 1 where it always does.
        `a` and `b` are its values on each side. `follows` says whether the gap follows it, and `note` why it cannot.
        """
        return self._table("metadata")

    @property
    def words(self) -> pd.DataFrame:
        """Return the words that mark a and then b, strongest first, with the shares of texts that have them."""
        return self._table("words")

    @property
    def examples(self) -> pd.DataFrame:
        """Return typical points of each side, under the input's index, with their positions and their texts."""
        return self._table("examples")

    def _table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        return self._tables[name].copy() if name in self._tables else pd.DataFrame(columns=_COLUMNS[name])

    def to_dict(self) -> dict[str, Any]:
        """Give everything as plain values, which `json.dumps` writes as strict JSON.

        Returns
        -------
        dict
            The attributes, and each table as a list of rows, whose `name` is their entry in its index. A number that is
            missing or infinite is None.
        """
        tables = {name: self._table(name) for name in _COLUMNS}
        return self._attributes() | {
            name: [
                {key: _plain(value) for key, value in ({"name": entry} | row).items()}
                for entry, row in zip(table.index, table.to_dict("records"), strict=True)
            ]
            for name, table in tables.items()
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. Of the metadata and the texts, it holds only what the tables show.

        Parameters
        ----------
        path : str or path
            Where to write. A failed write leaves an older file whole.
        """
        from corank._core import saved

        saved.write("Explanation", {}, path, saved.Annex(*self._annex()))

    def _swapped(self) -> Explanation:
        """Give the same explanation with a and b exchanged."""
        tables = {}
        for name, table in self._tables.items():
            if "side" in table:
                table = table.sort_values("side", key=lambda sides: sides == self.names[0], kind="stable")
            tables[name] = table.rename(columns=_OF_THE_OTHER_SIDE)[table.columns]
        if (table := tables.get("features")) is not None:
            direction = table["direction"].replace({"higher": "lower", "lower": "higher"})
            tables["features"] = table.assign(direction=direction, effect=0 - table["effect"], auc=1 - table["auc"])
        return replace(self, names=self.names[::-1], sizes=self.sizes[::-1], _tables=tables)

    def _attributes(self) -> dict[str, Any]:
        lists = {"names": list(self.names), "sizes": list(self.sizes), "notes": list(self.notes)}
        return lists | {"verdict": self.verdict, "gap_text": self.gap_text}

    def _annex(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Columns of numbers are arrays. The others are lists in the header, where the arrays have None."""
        from corank._core.json_values import encode_index

        tables = {}
        arrays: dict[str, Array] = {}
        for name, table in self._tables.items():
            numbers = {key: column.to_numpy() for key, column in table.items() if column.dtype.kind in "biuf"}
            columns = {key: None if key in numbers else column.tolist() for key, column in table.items()}
            tables[name] = {"index": encode_index(table.index), "columns": columns}
            arrays |= {f"{name}.{key}": values for key, values in numbers.items()}
        return self._attributes() | {"tables": tables}, arrays

    @classmethod
    def _restored(cls, described: dict[str, Any], arrays: dict[str, Array]) -> Explanation:
        import numpy as np
        import pandas as pd

        from corank._core.json_values import decode_index

        tables = {
            name: pd.DataFrame(
                {
                    key: arrays[f"{name}.{key}"] if values is None else np.array(values, object)
                    for key, values in table["columns"].items()
                },
                decode_index(table["index"]),
            )
            for name, table in described["tables"].items()
        }
        names, sizes, notes = (tuple(described[key]) for key in ("names", "sizes", "notes"))
        return cls(names, sizes, described["verdict"], described["gap_text"], notes, tables)

    @property
    def _opening(self) -> str:
        return _OPENINGS[self.verdict]

    def __repr__(self) -> str:
        a, b = (f"{name} ({counted(size, 'point')})" for name, size in zip(self.names, self.sizes, strict=True))
        opening = [*_wrapped(f"{self._opening} {self.gap_text}"), *_wrapped(f"What tells {a} from {b}:")]
        notes = [line for note in self.notes for line in _wrapped(note)]
        parts = opening, notes, self._metadata_lines(), self._word_lines(), self._feature_lines(), self._example_lines()
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))

    def _feature_lines(self) -> list[str]:
        table = self.features
        shown = table[table["effect"].abs() > 0].head(_FEATURES_PRINTED)
        if shown.empty:
            return []
        rows = [["feature", f"in {_short(self.names[0])}", "effect", "AUC", "mean", "against"]]
        for name, row in zip(shown.index, shown.itertuples(), strict=True):
            figures = f"{row.effect:+.2f}", f"{row.auc:.2f}", f"{row.mean_a:.4g}", f"{row.mean_b:.4g}"
            rows.append([_short(name), row.direction, *figures])
        heading = "The strongest features, with their effects in standard deviations:"
        return [heading, *(f"  {line}" for line in text.aligned(rows, left=(0, 1)))]

    def _metadata_lines(self) -> list[str]:
        table = self.metadata
        if table.empty:
            return []
        causes = table.index[table["follows"]]
        shown = table[table["strength"] >= _STRENGTH_WORTH_PRINTING].head(_METADATA_PRINTED)
        heading = f"The groups follow {causes[0]}." if len(causes) else "No column of the metadata explains the groups."
        rows = [["metadata", "strength", *map(_short, self.names), ""]]
        for name, row in zip(shown.index, shown.itertuples(), strict=True):
            rows.append([_short(name), f"{row.strength:.2f}", printable(row.a), printable(row.b), _NOTES[row.note]])
        lines = text.aligned(rows, left=(0, 2, 3, 4)) if len(shown) else []
        return [*_wrapped(heading), *(f"  {line}" for line in lines)]

    def _word_lines(self) -> list[str]:
        table, lines = self.words, []
        for side, shares in zip(self.names, (["share_a", "share_b"], ["share_b", "share_a"]), strict=True):
            marking = table.loc[table["side"] == side, shares].head(_WORDS_PRINTED)
            words = ", ".join(f"{word} ({here:.0%}/{there:.0%})" for word, here, there in marking.itertuples())
            lines += _wrapped(f"{side}: {words}", "  ") if words else []
        return ["Words, with the share of texts that have them on this side and on the other:", *lines] if lines else []

    def _example_lines(self) -> list[str]:
        table, lines = self.examples, []
        for side in dict.fromkeys(table["side"]):
            typical = table[table["side"] == side]
            lines += _wrapped(f"{side}: {', '.join(map(str, typical.index))}", "  ")
            lines += [f"    {_short(content, text.LINE_WIDTH - 4)}" for content in typical.get("text", ()) if content]
        return ["Typical rows:", *lines] if lines else []


def _wrapped(content: str, indent: str = "") -> list[str]:
    return textwrap.wrap(printable(content), text.LINE_WIDTH, initial_indent=indent, subsequent_indent=indent * 2)


def _short(name: object, longest: int = 30) -> str:
    return text.shortened(printable(name), longest)


def _plain(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
