"""Several embeddings of the same data, scored on the same queries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from corank._core.checks import check_choice
from corank._core.errors import InputError
from corank._core.plan import log_spaced
from corank._core.printable import printable
from corank._measures import readout
from corank._measures.table import MEASURES
from corank._results import tables, text
from corank._results.analysis import Analysis
from corank._results.methods import methods_of
from corank._results.values import Difference

if TYPE_CHECKING:
    import pandas as pd

_SHARE_THAT_IS_LAYOUT = 0.1  # of all points. A smaller neighborhood says nothing of where groups lie


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Analysis]):
    """Maps each embedding's name to its `Analysis`. Made by `compare` and `load`."""

    _analyses: dict[str, Analysis]

    def __getitem__(self, name: str) -> Analysis:
        return self._analyses[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._analyses)

    def __len__(self) -> int:
        return len(self._analyses)

    @property
    def _any(self) -> Analysis:
        return next(iter(self.values()))

    def difference(
        self, first: str, second: str, name: str, k: int | None = None, *, confidence_level: float = 0.95
    ) -> Difference:
        """The first embedding's score minus the second's. Pairing by query narrows the interval.

        The interval covers the drawing of queries alone. It says nothing about another seed of either method.
        """
        one, other = (self[check_choice(each, "embedding", self)] for each in (first, second))
        if (one.sampled or other.sampled) and not np.array_equal(one.queries, other.queries):
            raise InputError(
                f"{first!r} and {second!r} were scored on other queries. Score both in one corank.compare."
            )
        measure = readout.collected(one._record, name)
        k = readout.resolve_k(one._record, measure, k)
        value = one.score(name, k) - other.score(name, k)
        below, above = readout.margins(one._record, measure, k, confidence_level, minus=other._record)
        return Difference(value, value - below, value + above)

    def summary(self, k: int | Iterable[int] | None = None) -> pd.DataFrame:
        """One row an embedding. `wins` marks who keeps the most neighbors at a small and at a large k."""
        import pandas as pd

        rows = {
            name: {tables.column_name(row.measure, row.k): row.value for row in tables.score_rows(analysis._record, k)}
            for name, analysis in self.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("embedding")
        leaders = {scale: self._leaders(size) for scale, size in self._scales().items()}
        table["wins"] = [", ".join(scale for scale, names in leaders.items() if name in names) for name in self]
        return tables.marked(table, self._any._record)

    def methods(self, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> str:
        """A paragraph for a paper, which says how the scores were computed. By default it covers all of them."""
        return methods_of(self, measures, k)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. A failed write leaves an older file whole."""
        from corank._core import saved

        saved.write("Comparison", {name: (each._record, each._origin) for name, each in self.items()}, path)

    def _scales(self) -> dict[str, int]:
        """Both are among the k where a sampled pass has intervals."""
        plan = self._any._record.plan
        usable = sorted({*plan.local_k, *log_spaced(0 if plan.is_approximate else min(plan.n // 3, plan.depth))})
        small, large = plan.local_k[0], usable[-1]
        if small == large and plan.is_approximate:
            return {"small k": small}
        return {"small k": small if small < large else usable[(len(usable) - 1) // 2], "large k": large}

    def _is_layout(self, k: int) -> bool:
        return k >= _SHARE_THAT_IS_LAYOUT * self._any._record.n

    def _leaders(self, k: int) -> list[str]:
        """The best embedding by qnx, and any that it does not surely beat."""
        best, *others = sorted(self, key=lambda name: -self[name].qnx(k))
        return [best, *(name for name in others if not self.difference(best, name, "qnx", k).low > 0)]

    def _verdicts(self) -> list[str]:
        verdicts = []
        for scale, k in self._scales().items():
            best, *level = self._leaders(k)
            winner = f"{best} wins" if not level else f"{' and '.join([best, *level])} are level"
            verdicts.append(f"At {scale} ({k:,}), {winner}: {text.kept_sentence(self[best]._record, k)}.")
        if len(self) > 1:
            verdicts.append("That holds for these pictures. Another seed of the same method may score differently.")
        return verdicts

    def _notes(self) -> list[str]:
        own = {name: text.notes(each._record, each._origin) for name, each in self.items()}
        return list(
            dict.fromkeys(
                line if all(line in others for others in own.values()) else f"{printable(name)}: {line}"
                for name, lines in own.items()
                for line in lines
            )
        )

    def _metrics(self) -> str:
        return text.metrics({name: analysis._origin for name, analysis in self.items()})

    def __repr__(self) -> str:
        first = self._any
        is_estimated = any(readout.has_estimates(each._record) for each in self.values())
        columns = [{row[:2]: row for row in tables.score_rows(analysis._record)} for analysis in self.values()]
        table = [["measure", "k", *map(printable, self), "chance", "better"]]
        for rows in ([column[key] for column in columns] for key in columns[0] if all(key in each for each in columns)):
            cells = [text.number(row.value) + (f" ({text.span(row)})" if is_estimated else "") for row in rows]
            name, k, _, chance, *_ = rows[0]
            shared = len({text.number(row.chance) for row in rows}) == 1
            table.append(
                [
                    name,
                    text.k_text(k),
                    *cells,
                    text.number(chance) if shared else "-",
                    MEASURES[name].direction or "-",
                ]
            )
        warnings = dict.fromkeys(message for analysis in self.values() for message in analysis.warnings)
        return "\n".join(
            [
                text.scope(first._record, first._origin) + (" In brackets: 95% intervals." if is_estimated else ""),
                self._metrics(),
                *map(printable, self._verdicts()),
                "",
                *text.aligned(table, left=(0, -1)),
                *self._notes(),
                *(f"Warning: {printable(message)}" for message in warnings),
            ]
        )

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))


def as_mapping(result: Analysis | Comparison) -> Mapping[str, Analysis]:
    if isinstance(result, Analysis):
        return {"embedding": result}
    if isinstance(result, Comparison):
        return result
    raise InputError(f"Expected the result of corank.analyze or corank.compare; got a {type(result).__name__}.")
