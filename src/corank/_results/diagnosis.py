"""What may be read from one picture, and what is wrong with it."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.errors import counted
from corank._core.printable import printable
from corank._core.types import Array
from corank._results import text
from corank._results.analysis import Analysis
from corank._results.findings import CLAIMS, Claim, Finding, ReadOnlyDict
from corank._results.methods import methods_of
from corank._results.per_point import class_means

if TYPE_CHECKING:
    import pandas as pd

_LINES_OF_A_SCREEN = 24
_PAIR_FIGURES = ("mixing_in_data", "mixing_in_picture", "links_in_data", "links_in_picture")


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Made by `diagnose` and `load`. `findings` come worst first, and `notes` are about the labels."""

    analysis: Analysis
    k: int
    claims: Mapping[str, Claim]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    _island_names: tuple[str, ...]
    _arrays: Mapping[str, Array] = field(default_factory=dict)  # of the ranked points; docs/saving.md lists them

    def __post_init__(self) -> None:
        object.__setattr__(self, "claims", ReadOnlyDict(self.claims))

    def _groupings(self) -> dict[str, tuple[Array, list[str]]]:
        """Of each kind: every ranked point's group, and the groups' names."""
        codes, classes = self.analysis._record.codes, list(map(str, self.analysis._origin.classes))
        islands = {"island": (self._arrays["islands"], list(self._island_names))}
        return islands | ({} if codes is None else {"class": (codes, classes)})

    def groups(self) -> pd.DataFrame:
        """A row for each island, and then for each class."""
        import pandas as pd

        kept, tables = self.analysis._origin.kept, []
        scores = {name: self.analysis.local(name, self.k)[kept] for name in ("trustworthiness", "continuity", "qnx")}
        for kind, (codes, names) in self._groupings().items():
            count, sizes = len(names), np.bincount(codes + 1, minlength=len(names) + 1)[1:]
            columns: dict[str, Any] = {"kind": kind, "size": sizes}
            columns |= {name: class_means(values, codes, count) for name, values in scores.items()}
            columns["size_factor"] = np.exp(class_means(np.log(self._arrays["size_factors"]), codes, count))
            shares = [(each.kind, class_means(np.isin(kept, each.rows) * 1.0, codes, count)) for each in self.findings]
            columns["findings"] = [
                ", ".join(dict.fromkeys(kind for kind, share in shares if share[group] > 0.5 * (kind != "misplaced")))
                for group in range(count)
            ]
            tables.append(pd.DataFrame(columns, pd.Index(names, dtype=object, name="group"))[sizes > 0])
        return pd.concat(tables)

    def pairs(self) -> pd.DataFrame:
        """A row for each two islands, and each two classes, that are neighbors in either space."""
        import pandas as pd

        tables = []
        for kind, (_, names) in self._groupings().items():
            first, second, *figures, is_faulty = self._arrays[f"pairs.{kind}"].T
            named = np.array(names, object)
            columns = {"kind": kind, "first": named[first.astype(int)], "second": named[second.astype(int)]}
            finding = np.where(is_faulty, "split" if kind == "island" else "merged", "").astype(object)
            tables.append(pd.DataFrame(columns | dict(zip(_PAIR_FIGURES, figures, strict=True)) | {"finding": finding}))
        table = pd.concat(tables).astype(dict.fromkeys(_PAIR_FIGURES[2:], int))
        unlike = (table["mixing_in_data"] - table["mixing_in_picture"]).abs().to_numpy()
        return table.iloc[np.argsort(-unlike, kind="stable")].reset_index(drop=True)

    def points(self) -> pd.DataFrame:
        """Each row's island, its scores, and the kind and number of the narrowest finding that it is part of."""
        import pandas as pd

        origin, table = self.analysis._origin, self.analysis.points()
        numbers = np.full(origin.n_rows, -1)
        for number, finding in sorted(enumerate(self.findings), key=lambda each: -len(each[1].rows)):
            numbers[finding.rows] = number
        islands = origin.spread(self._arrays["islands"], blank=-1)
        table.insert(0, "group", np.array([*self._island_names, None], object)[islands])
        table["finding"] = np.array([*(finding.kind for finding in self.findings), None], object)[numbers]
        table["finding_number"] = pd.arrays.IntegerArray(numbers, numbers < 0)
        return table

    def methods(self) -> str:
        """A paragraph for a paper, which says how the picture was scored and diagnosed."""
        sizes = sorted({self.k, *self.analysis.local_k})
        kinds = "islands of the picture" + " and the given classes" * bool(self.analysis._origin.classes)
        return (
            f"{methods_of({'': self.analysis}, k=sizes)} The picture was diagnosed at k = {self.k}, by comparing the "
            f"neighbors, sizes and gaps of the {kinds} with those in the reference space."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. A failed write leaves an older file whole."""
        from corank._core import saved

        results = {"embedding": (self.analysis._record, self.analysis._origin)}
        saved.write("Diagnosis", results, path, saved.Annex(*self._annex()))

    def _annex(self) -> tuple[dict[str, Any], dict[str, Array]]:
        described = self._described()
        rows = {f"rows.{number}": each.pop("rows") for number, each in enumerate(described["findings"])}
        return described | {"islands": self._island_names}, {**self._arrays, **rows}

    def _described(self) -> dict[str, Any]:
        def plain(part: Claim | Finding) -> dict[str, Any]:
            return vars(part) | {"evidence": dict(part.evidence)}

        return {
            "k": self.k,
            "claims": {name: plain(claim) for name, claim in self.claims.items()},
            "findings": list(map(plain, self.findings)),
            "notes": list(self.notes),
        }

    @classmethod
    def _restored(cls, analysis: Analysis, described: dict[str, Any], arrays: dict[str, Array]) -> Diagnosis:
        claims = {name: Claim(**claim) for name, claim in described["claims"].items()}
        findings = tuple(
            Finding(**each | {"groups": tuple(each["groups"]), "rows": arrays.pop(f"rows.{number}")})
            for number, each in enumerate(described["findings"])
        )
        return cls(
            analysis, described["k"], claims, findings, tuple(described["notes"]), tuple(described["islands"]), arrays
        )

    def _heading(self) -> str:
        origin = self.analysis._origin
        heading = f"What this picture of {self.analysis.n_ranked:,} points shows"
        if dropped := origin.n_rows - self.analysis.n_ranked:
            heading += f" ({counted(dropped, 'row')} dropped)"
        heading += f" of {origin.options.get('representation', 'the data')}, by {origin.options['metric']} distance"
        return heading + (", from approximate neighbors and ranks:" if self.analysis.approximate else ":")

    def __repr__(self) -> str:
        def wrapped(start: str, content: str) -> list[str]:
            return textwrap.wrap(
                printable(content), text.LINE_WIDTH, initial_indent=start, subsequent_indent=" " * len(start)
            )

        lines = wrapped("", self._heading())
        for name, claim in self.claims.items():
            lines += wrapped(f"  {claim.verdict:<8}", f"{CLAIMS[name]}. {claim.text}")
        lines += [
            "",
            f"{counted(len(self.findings), 'finding')}, worst first:" if self.findings else "No fault was found.",
        ]
        closing = wrapped("Note: ", self.notes[0]) if self.notes else []
        for number, finding in enumerate(self.findings, 1):
            own = wrapped(f"  {number} {finding.kind:<10}", finding.text)
            if number > 1 and len(lines + own + closing) + (number < len(self.findings)) > _LINES_OF_A_SCREEN:
                lines.append(f"  ... and {len(self.findings) - number + 1:,} milder.")
                break
            lines += own
        lines += closing
        return "\n".join([*lines, *(f"Warning: {printable(message)}" for message in self.analysis.warnings)])

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
