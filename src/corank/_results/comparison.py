"""Several embeddings of the same data, scored on the same queries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.checks import check_choice
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.plan import log_spaced
from corank._core.printable import printable
from corank._core.record import Record
from corank._measures import readout
from corank._measures.table import MEASURES
from corank._results import tables, text
from corank._results.analysis import Analysis
from corank._results.differences import difference_margins, has_interval_at
from corank._results.methods import methods_of
from corank._results.values import Difference

if TYPE_CHECKING:
    import pandas as pd

_SHARE_THAT_IS_LAYOUT = 0.1  # of all points. A smaller neighborhood says nothing of where groups lie


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Analysis]):
    """Several embeddings of the same data, as a mapping from each one's name to its `Analysis`.

    `corank.compare` and `corank.load` make it. `Comparison({name: analysis})` collects analyses that were made
    apart, which may be exact, sampled or approximate, and at any `local_k`. Embeddings of different sets of points
    have no winner.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> both = corank.compare(data, {"two": data[:, :2], "one": data[:, :1]})
    >>> round(both["two"].qnx(), 2)
    0.65
    >>> both.summary()["wins"].to_dict()
    {'two': 'small k, large k', 'one': ''}
    """

    _analyses: dict[str, Analysis]

    def __post_init__(self) -> None:
        given = self._analyses
        if not (
            isinstance(given, Mapping) and given and all(isinstance(analysis, Analysis) for analysis in given.values())
        ):
            raise InputError(
                'A Comparison maps names to results of corank.analyze, as in {"pca": first, "umap": second}.'
            )
        object.__setattr__(self, "_analyses", dict(given))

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

        Parameters
        ----------
        first, second
            The names of two embeddings.
        name, k
            The measure, and its k if it takes one. None is the first embedding's smallest `local_k`.
        confidence_level
            How often the interval should hold the difference over all points.

        Returns
        -------
        Difference
            Its `value`, `low` and `high`. The interval has no width if both scores are exact.

        Examples
        --------
        >>> import corank, numpy as np
        >>> data = np.random.default_rng(0).normal(size=(100, 5))
        >>> both = corank.compare(data, {"four": data[:, :4], "two": data[:, :2]}, n_queries=50)
        >>> both.difference("four", "two", "qnx").low > 0
        True
        """
        one, other = (self[check_choice(each, "embedding", self)] for each in (first, second))
        if one.sampled and other.sampled and not np.array_equal(one.queries, other.queries):
            raise InputError(
                f"{first!r} and {second!r} were scored on other queries. Score both in one corank.compare."
            )
        for each in (one, other):
            measure = readout.collected(each._record, name)
            k = readout.resolve_k(each._record, measure, k)
            if not has_interval_at(each._record, measure, k):
                readout.resolve_k(each._record, measure, k, each._record.plan.checkpoints)
        value = one.score(name, k) - other.score(name, k)
        below, above = difference_margins(one._record, other._record, measure, k, confidence_level)
        return Difference(value, value - below, value + above)

    def summary(self, k: int | Iterable[int] | None = None) -> pd.DataFrame:
        """Set all scores side by side.

        Parameters
        ----------
        k
            One or more neighborhood sizes. None is each `local_k`.

        Returns
        -------
        pandas.DataFrame
            It has a row for each embedding, and columns such as `qnx_k20`. The column `wins` marks those that keep
            the most neighbors at a small and at a large k.
        """
        import pandas as pd

        rows = {
            name: {tables.column_name(row.measure, row.k): row.value for row in scores}
            for name, scores in self._score_rows(k).items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index").reindex(list(self)).rename_axis("embedding")
        leaders = {scale: self._leaders(size) for scale, size in self._scales().items() if self._is_of_one_set}
        table["wins"] = [", ".join(scale for scale, names in leaders.items() if name in names) for name in self]
        return tables.marked(table, next(filter(readout.has_estimates, self._records), self._any._record))

    def methods(self, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> str:
        """Say how the scores were computed.

        Parameters
        ----------
        measures
            The measures that the paper reports. None means all that every embedding has.
        k
            One or more neighborhood sizes. None means every `local_k`.

        Returns
        -------
        str
            A paragraph for the methods section of a paper.
        """
        return methods_of(self, measures, self._local_k if k is None else k)

    @documented()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It holds the embeddings and the labels, but not the data."""
        from corank._core import saved

        saved.write("Comparison", {name: (analysis._record, analysis._origin) for name, analysis in self.items()}, path)

    @property
    def _records(self) -> list[Record]:
        return [analysis._record for analysis in self.values()]

    @property
    def _depth(self) -> int:
        return min(record.plan.depth for record in self._records)

    @property
    def _local_k(self) -> tuple[int, ...]:
        """List every embedding's `local_k`, as far as the curves of all of them go."""
        return tuple(sorted({k for analysis in self.values() for k in analysis.local_k if k <= self._depth}))

    @property
    def _is_of_one_set(self) -> bool:
        return len({(analysis.n, analysis.n_ranked, analysis.n_reference) for analysis in self.values()}) == 1

    def _score_rows(self, k: Any = None) -> dict[str, list[tables.ScoreRow]]:
        """Score each embedding, by default at its `local_k` and at those of the others."""
        return {
            name: tables.score_rows(analysis._record, {*analysis.local_k, *self._local_k} if k is None else k)
            for name, analysis in self.items()
        }

    def _scales(self) -> dict[str, int]:
        """Choose a small and a large k, where possible among those at which every estimate has an interval."""
        records, qnx = self._records, MEASURES["qnx"]

        def with_intervals(sizes: Iterable[int]) -> list[int]:
            return sorted(k for k in sizes if all(has_interval_at(record, qnx, k) for record in records))

        small = (with_intervals(self._local_k) or self._local_k)[0]
        widest = min(self._depth, *(record.n // 3 for record in records))
        usable = with_intervals({*self._local_k, *log_spaced(widest)}) or [small]
        large = usable[-1]
        if small >= large and any(analysis.approximate for analysis in self.values()):
            return {"small k": small}
        return {"small k": small if small < large else usable[(len(usable) - 1) // 2], "large k": large}

    def _is_layout(self, k: int) -> bool:
        return k >= _SHARE_THAT_IS_LAYOUT * self._any._record.n

    def _leaders(self, k: int) -> list[str]:
        """Name the best embedding by qnx, and any that it does not surely beat."""
        best, *others = sorted(self, key=lambda name: -self[name].qnx(k))

        def is_beaten(other: Analysis) -> bool:
            below, _ = difference_margins(
                self[best]._record, other._record, MEASURES["qnx"], k, tables.CONFIDENCE_LEVEL
            )
            return self._is_of_one_set and self[best].qnx(k) - other.qnx(k) > below

        return [best, *(name for name in others if not is_beaten(self[name]))]

    def _verdicts(self) -> list[str]:
        if not self._is_of_one_set:
            return ["These are scores of different sets of points, so they do not say which embedding is better."]
        verdicts = []
        for scale, k in self._scales().items():
            best, *level = self._leaders(k)
            winner = f"{best} wins" if not level else f"{' and '.join([best, *level])} are level"
            if level and not all(has_interval_at(self[name]._record, MEASURES["qnx"], k) for name in (best, *level)):
                winner = f"{best} leads, but not every estimate has an interval there"
            verdicts.append(f"At {scale} ({k:,}), {winner}: {text.kept_sentence(self[best]._record, k)}.")
        if len(self) > 1:
            verdicts.append("That holds for these pictures. Another seed of the same method may score differently.")
        return verdicts

    def _scope(self) -> str:
        scopes = {name: text.scope(analysis._record, analysis._origin) for name, analysis in self.items()}
        if len(set(scopes.values())) == 1:
            return scopes.popitem()[1]
        return "\n".join(f"{printable(name)}: {scope}" for name, scope in scopes.items())

    def _notes(self) -> list[str]:
        notes = {name: text.notes(analysis._record, analysis._origin) for name, analysis in self.items()}
        return list(
            dict.fromkeys(
                line if all(line in others for others in notes.values()) else f"{printable(name)}: {line}"
                for name, lines in notes.items()
                for line in lines
            )
        )

    def _metrics(self) -> str:
        return text.metrics({name: analysis._origin for name, analysis in self.items()})

    def __repr__(self) -> str:
        are_estimated = list(map(readout.has_estimates, self._records))
        columns = [{row[:2]: row for row in rows} for rows in self._score_rows().values()]
        table = [["measure", "k", *map(printable, self), "chance", "better"]]
        for rows in ([column[key] for column in columns] for key in columns[0] if all(key in each for each in columns)):
            cells = [
                text.number(row.value) + f" ({text.span(row)})" * has_span
                for row, has_span in zip(rows, are_estimated, strict=True)
            ]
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
                self._scope() + " In brackets: 95% intervals." * any(are_estimated),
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
