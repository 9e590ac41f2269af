"""What may be read from one picture, and what is wrong with it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.types import Array
from corank._results import diagnosis_file, diagnosis_text, text
from corank._results.analysis import Analysis
from corank._results.digest import Digest
from corank._results.findings import Claim, Finding, ReadOnlyDict
from corank._results.gap import GAP_OF_VERDICT, Gap
from corank._results.methods import methods_of
from corank._results.per_point import class_means

if TYPE_CHECKING:
    import pandas as pd

    from corank._results.explanation import Explanation

_PAIR_FIGURES = ("mixing_in_data", "mixing_in_picture", "links_in_data", "links_in_picture")
_GAP_FIGURES = {
    f"{name}{ending}": (name, key)
    for name in ("separation", "thinning")
    for key, ending in (("value", ""), ("low", "_low"), ("high", "_high"))
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What may be read from a picture, and what is wrong with it. `corank.diagnose` and `corank.load` make it.

    Attributes
    ----------
    analysis, k
        The scores behind it, and the neighborhood size that it quotes them at.
    claims
        A `Claim` for "neighbors", "clusters", "distances" and "sizes", and with labels for "classes".
    findings
        Each `Finding`, worst first.
    notes
        Sentences about the data, its labels and its metadata, which are no faults of the picture.
    rules_version
        The version of the rules that gave the verdicts.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> diagnosis = corank.diagnose(data, torn)
    >>> diagnosis.claims["clusters"].verdict, diagnosis.findings[0].kind
    ('no', 'split')
    """

    analysis: Analysis
    k: int
    claims: Mapping[str, Claim]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    rules_version: int
    _island_names: tuple[str, ...]
    _arrays: Mapping[str, Array]  # docs/saving.md lists them
    _gaps: tuple[Gap, ...]  # one for each row of the array "gaps"
    _saved_digest: Digest = field(default_factory=Digest)
    _inquiry: Any = None  # It holds the data, so it is neither saved nor pickled.

    def __post_init__(self) -> None:
        object.__setattr__(self, "claims", ReadOnlyDict(self.claims))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_saved_digest": self._digest, "_inquiry": None}

    @cached_property
    def _digest(self) -> Digest:
        return self._saved_digest if self._inquiry is None else self._inquiry.digest(self)

    def _groupings(self) -> dict[str, tuple[Array, list[str]]]:
        """Give for islands and for classes every ranked point's group, and the groups' names."""
        codes, classes = self.analysis._record.codes, list(map(str, self.analysis._origin.classes))
        islands = {"island": (self._arrays["islands"], list(self._island_names))}
        return islands | ({} if codes is None else {"class": (codes, classes)})

    def between(self, a: Any, b: Any, *, data: Any = None) -> Gap:
        """Tell whether two groups are separate, touching or continuous in the data.

        Parameters
        ----------
        a, b
            Each is the name of an island or a class, a list of such names, a boolean mask, or row positions.
        data
            The data that was diagnosed. A loaded diagnosis needs it for any pair that `gaps` does not list.

        Returns
        -------
        Gap
            The verdict, a sentence, and the figures with their intervals.

        Examples
        --------
        >>> import corank
        >>> from sklearn.datasets import load_iris
        >>> data, species = load_iris(return_X_y=True)
        >>> corank.diagnose(data, data[:, 2:], species).between(0, 1).verdict
        'separate'
        """
        from corank._api.inquiry import gap_in

        return gap_in(self, a, b, data)

    def explain(self, a: Any, b: Any = None, features: Any = None, *, data: Any = None) -> Explanation:
        """Say what tells two groups apart: features, metadata, words and typical rows.

        Parameters
        ----------
        a, b
            Groups, as for `between`. Without `b`, `a` is set against all other points.
        features
            Other columns for the same rows, dense or sparse, such as the genes behind principal components.
        data
            The data that was diagnosed, which a loaded diagnosis needs for all but its main gaps.

        Returns
        -------
        Explanation
            It says first whether the gap is real.

        Examples
        --------
        >>> import corank
        >>> from sklearn.datasets import load_iris
        >>> data, species = load_iris(return_X_y=True, as_frame=True)
        >>> corank.diagnose(data, data.to_numpy()[:, 2:], species).explain(0).features.index[0]
        'petal length (cm)'
        """
        from corank._api.inquiry import explanation_in

        return explanation_in(self, a, b, features, data)

    def gaps(self) -> pd.DataFrame:
        """Give the verdict on each two islands that are adjacent in the picture or in the data.

        Returns
        -------
        DataFrame
            `verdict` is that of `between`, and `gap` what it means for the picture: "false", "unknown", "exaggerated"
            or "real", in that order. `is_adjacent` says whether the two face each other in the picture, at the rows
            `first_row` and `second_row`. The figures have their intervals beside them.
        """
        import pandas as pd

        columns = ["first", "second", "verdict", "gap", "is_adjacent", *_GAP_FIGURES, "first_row", "second_row", "text"]
        rows: list[tuple[Any, ...]] = [
            (
                *gap.names,
                gap.verdict,
                GAP_OF_VERDICT[gap.verdict],
                bool(is_adjacent),
                *(gap.evidence[name][key] if name in gap.evidence else np.nan for name, key in _GAP_FIGURES.values()),
                *ends,
                gap.text,
            )
            for gap, (_, _, is_adjacent, *ends) in zip(self._gaps, self._arrays["gaps"].tolist(), strict=True)
        ]
        rows.sort(key=lambda row: list(GAP_OF_VERDICT).index(row[2]))
        types = dict.fromkeys(_GAP_FIGURES, float) | {"is_adjacent": bool, "first_row": int, "second_row": int}
        return pd.DataFrame(rows, columns=columns).astype(types)

    def groups(self) -> pd.DataFrame:
        """Tell which islands to believe, and how each class is drawn.

        Returns
        -------
        DataFrame
            A row for each island, and then for each class, with its mean scores. An island also has a `verdict`, which
            is that of its worst gap; `neighbors_kept`, the share of its neighbors in the data that it holds; a `name`
            from the labels, the metadata or the texts; and typical rows as `examples`.
        """
        import pandas as pd

        kept, tables = self.analysis._origin.kept, []
        scores = {name: self.analysis.local(name, self.k)[kept] for name in ("trustworthiness", "continuity", "qnx")}
        for kind, (codes, names) in self._groupings().items():
            count, sizes = len(names), np.bincount(codes + 1, minlength=len(names) + 1)[1:]
            columns: dict[str, Any] = {"kind": kind, "size": sizes}
            columns |= self._about_islands() if kind == "island" else {"name": names}
            columns |= {name: class_means(values, codes, count) for name, values in scores.items()}
            columns["size_factor"] = np.exp(class_means(np.log(self._arrays["size_factors"]), codes, count))
            # A finding belongs to a group if it covers most of it, or if it is of a few points and some lie there.
            found = [
                (each.kind, np.bincount(codes[kept.searchsorted(each.rows)] + 1, minlength=count + 1)[1:], each.rows)
                for each in self.findings
            ]
            columns["findings"] = [
                ", ".join(
                    dict.fromkeys(
                        kind for kind, members, rows in found if members[group] > min(sizes[group], len(rows) / 2) / 2
                    )
                )
                for group in range(count)
            ]
            tables.append(pd.DataFrame(columns, pd.Index(names, dtype=object, name="group"))[sizes > 0])
        return pd.concat(tables)

    def _about_islands(self) -> dict[str, Any]:
        names, order = self._island_names, list(GAP_OF_VERDICT)
        verdicts: list[list[str]] = [[] for _ in names]
        for gap, pair in zip(self._gaps, self._arrays["gaps"][:, :2].tolist(), strict=True):
            for island in pair:
                verdicts[island].append(gap.verdict)
        titles, examples = self._digest.titles or [""] * len(names), self._digest.examples or [()] * len(names)
        return {
            "verdict": [min(of_island, key=order.index, default="unknown") for of_island in verdicts],
            "neighbors_kept": self._arrays.get("neighbors_kept", np.nan),
            "name": [title or name for name, title in zip(names, titles, strict=True)],
            "examples": list(examples),
        }

    def pairs(self) -> pd.DataFrame:
        """Tell how much groups mix in each space.

        Returns
        -------
        DataFrame
            A row for each two islands, and each two classes, that are neighbors in either space.
        """
        import pandas as pd

        tables = []
        for kind, (_, names) in self._groupings().items():
            first, second, *figures, is_faulty = self._arrays.get(f"pairs.{kind}", np.zeros((0, 7))).T
            named = np.array(names, object)
            columns = {"kind": kind, "first": named[first.astype(int)], "second": named[second.astype(int)]}
            finding = np.where(is_faulty, "split" if kind == "island" else "merged", "").astype(object)
            tables.append(pd.DataFrame(columns | dict(zip(_PAIR_FIGURES, figures, strict=True)) | {"finding": finding}))
        table = pd.concat(tables).astype(dict.fromkeys(_PAIR_FIGURES[2:], int))
        unlike = (table["mixing_in_data"] - table["mixing_in_picture"]).abs().to_numpy()
        return table.iloc[np.argsort(-unlike, kind="stable")].reset_index(drop=True)

    def points(self) -> pd.DataFrame:
        """Tell where each row is drawn, and how well.

        Returns
        -------
        DataFrame
            Each row's island as `group`, its scores, and the narrowest `finding` that it is part of, with that
            finding's number and the name of the row's group there.
        """
        import pandas as pd

        origin, table = self.analysis._origin, self.analysis.points()
        numbers, marks = np.full(origin.n_rows, -1), np.full(origin.n_rows, None)
        for number, finding in sorted(enumerate(self.findings), key=lambda each: -len(each[1].rows)):
            numbers[finding.rows] = number
            for mark in finding.marks:
                marks[mark.rows[numbers[mark.rows] == number]] = mark.name
        islands = origin.spread(self._arrays["islands"], blank=-1)
        table.insert(0, "group", np.array([*self._island_names, None], object)[islands])
        table["finding"] = np.array([*(finding.kind for finding in self.findings), None], object)[numbers]
        table["finding_number"] = pd.arrays.IntegerArray(numbers, numbers < 0)
        table["finding_group"] = marks
        return table

    def caption(self) -> str:
        """Say what a reader may conclude from this picture.

        Returns
        -------
        str
            Two or three sentences for a paper.
        """
        return diagnosis_text.caption(self.claims, self.findings, self._gaps, len(self._island_names))

    def methods(self) -> str:
        """Say how the picture was scored and diagnosed.

        Returns
        -------
        str
            A paragraph for a paper, which names the version of the rules.
        """
        scored = methods_of({"": self.analysis}, k=sorted({self.k, *self.analysis.local_k}))
        return f"{scored} {diagnosis_text.method(self.analysis, self.k, self.rules_version)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It does not hold the data.

        Parameters
        ----------
        path
            Where to write. A failed write leaves an older file whole.
        """
        from corank._core import saved

        results = {"embedding": (self.analysis._record, self.analysis._origin)}
        saved.write("Diagnosis", results, path, saved.Annex(*self._annex()))

    def _described(self) -> dict[str, Any]:
        """Give what JSON shows, where only the findings' rows are still arrays."""
        return diagnosis_file.described(vars(self))

    def _annex(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return diagnosis_file.annex(vars(self), self._digest)

    @classmethod
    def _restored(cls, analysis: Analysis, described: dict[str, Any], arrays: dict[str, Array]) -> Diagnosis:
        return cls(analysis, **diagnosis_file.restored(analysis, described, arrays))

    def __repr__(self) -> str:
        titles = dict(zip(self._island_names, self._saved_digest.titles, strict=False))
        return diagnosis_text.printed(self.analysis, self.claims, titles, self._gaps, self.findings, self.notes)

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
