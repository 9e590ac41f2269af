"""Scores of several embeddings of several data sets, as a paper prints them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corank._core.checks import as_several, check_whole
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.types import Floats
from corank._measures.table import MEASURES
from corank._results import markup, methods, tables, text
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison

if TYPE_CHECKING:
    import pandas as pd

_EXTRAS = (name for name, row in MEASURES.items() if "extra" in row.needs and not row._is_of_data)
_USUAL_MEASURES = ("trustworthiness", "continuity", "qnx", "auc_log_rnx", *_EXTRAS)
_DIGITS = 3


class Row(NamedTuple):
    data: str | None
    embedding: str | None
    runs: tuple[Analysis, ...]

    @property
    def name(self) -> methods.Name:
        return self.data, self.embedding


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Scores as a paper prints them. `corank.table` and `corank.load` make it.

    It has a row for each embedding of each data set, and a column for each measure. In LaTeX and Markdown, the best
    score of each data set is bold, and estimates are marked.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> table = corank.table(corank.compare(data, {"two": data[:, :2], "one": data[:, :1]}), "qnx")
    >>> table.frame["qnx_k20"].round(2).to_dict()
    {'two': 0.65, 'one': 0.43}
    """

    _rows: tuple[Row, ...]
    _columns: tuple[methods.Column, ...]

    @classmethod
    def _of(cls, rows: Sequence[Row], measures: Any, k: Any) -> Table:
        records = [run._record for row in rows for run in row.runs]
        if not records:
            raise InputError("There is no embedding to put in the table.")
        wanted = [record.plan.local_k[0] for record in records] if k is None else as_several(k)
        sizes = sorted({check_whole(each, "k", 1) for each in wanted})
        names = _USUAL_MEASURES if measures is None else as_several(measures)
        columns = methods.columns_of(names, sizes)
        if k is None and len(sizes) > 1 and any(size for _, size in columns):
            raise InputError(f"The results have different local_k ({methods.listed(sizes)}). Pass one k for all.")
        table = cls(
            tuple(rows), tuple(methods.columns_in_common(records, names, sizes) if measures is None else columns)
        )
        _ = table._scores  # which refuses now whatever cannot be read
        return table

    @cached_property
    def _scores(self) -> list[Floats]:
        """Score each row by run and column. A data set without labels gets NaN for classes, if another has them."""
        has_labels = any(row.runs[0]._record.codes is not None for row in self._rows)

        def score(row: Row, run: Analysis, name: str, k: int | None) -> float:
            if has_labels and run._record.codes is None and "labels" in MEASURES[name].needs:
                return math.nan
            try:
                return run.score(name, k)
            except InputError as error:
                where = methods.spelled(row.name)
                raise InputError(f"For {where}: {error}" if where else str(error)) from None

        return [
            np.array([[score(row, run, *column) for column in self._columns] for run in row.runs]) for row in self._rows
        ]

    def _are_estimates(self, row: Row) -> list[bool]:
        records = [run._record for run in row.runs]
        return [any(methods.is_estimate(each, MEASURES[name]) for each in records) for name, _ in self._columns]

    def _levels(self) -> list[str]:
        return [level for level in ("data", "embedding") if any(getattr(row, level) is not None for row in self._rows)]

    def _frame_of(self, values: Any) -> pd.DataFrame:
        import pandas as pd

        names = pd.DataFrame({level: [getattr(row, level) or "" for row in self._rows] for level in self._levels()})
        frame = pd.DataFrame(values, columns=[tables.column_name(*column) for column in self._columns])
        return frame.set_index([names[level] for level in names]) if len(names.columns) else frame

    @property
    def frame(self) -> pd.DataFrame:
        """Return the unrounded scores as a DataFrame. A setting with several runs has their mean."""
        frame = self._frame_of([scores.mean(axis=0) for scores in self._scores])
        frame.attrs["sampled"] = bool(self.estimates.any(axis=None))
        if frame.attrs["sampled"]:
            frame.columns.name = "with estimates"
        return frame

    @property
    def estimates(self) -> pd.DataFrame:
        """Tell for each score in `frame` whether it comes from a sample or an approximation."""
        return self._frame_of(list(map(self._are_estimates, self._rows)))

    def _cells(self, row: Row, scores: Floats, best: list[float], digits: int) -> list[markup.Cell]:
        with np.errstate(invalid="ignore"):
            spreads = scores.std(axis=0, ddof=1) if len(scores) > 1 else [None] * len(best)
        return [
            markup.Cell(value, sd, float(markup.rounded(value, digits)) == top, is_estimate)
            for value, sd, top, is_estimate in zip(
                scores.mean(axis=0), spreads, best, self._are_estimates(row), strict=True
            )
        ]

    def _best(self, scores: Sequence[Floats], digits: int) -> list[float]:
        """Find the best scores of one data set as they are printed, so that those which look equal are marked alike."""
        best = []
        for (name, _), values in zip(self._columns, np.transpose([each.mean(axis=0) for each in scores]), strict=True):
            measure, printed = (
                MEASURES[name],
                [float(markup.rounded(each, digits)) for each in values[~np.isnan(values)]],
            )
            is_contest = len(printed) > 1 and measure.direction and not measure._is_of_data
            best.append((max if measure.direction == "higher" else min)(printed) if is_contest else math.nan)
        return best

    def _grid(self, digits: int) -> markup.Grid:
        digits, levels, groups = check_whole(digits, "digits", 0, 15), self._levels(), []
        for _, members in groupby(zip(self._rows, self._scores, strict=True), lambda each: each[0].data):
            rows, scores = zip(*members, strict=True)
            is_one_set = Comparison({str(number): row.runs[0] for number, row in enumerate(rows)})._is_of_one_set
            best = self._best(scores, digits) if is_one_set else [math.nan] * len(self._columns)
            # A data set is named once, beside its first embedding.
            shown = [rows[0], *(row._replace(data=None) for row in rows[1:])]
            groups.append(
                [
                    ([getattr(row, level) or "" for level in levels], self._cells(row, of_row, best, digits))
                    for row, of_row in zip(shown, scores, strict=True)
                ]
            )
        cells = [cell for group in groups for _, of_row in group for cell in of_row if not math.isnan(cell.value)]
        return markup.Grid(
            [level.capitalize() for level in levels],
            [markup.Heading(name, k, MEASURES[name].direction) for name, k in self._columns],
            groups,
            digits,
            "An estimate, from a sample or an approximation." * any(cell.is_estimate for cell in cells),
            "Mean and standard deviation over runs." * any(cell.sd is not None for cell in cells),
        )

    def to_latex(self, *, digits: int = _DIGITS, caption: str | None = None, label: str | None = None) -> str:
        """Write the table in LaTeX, for the booktabs package.

        Parameters
        ----------
        digits
            How many decimals to print.
        caption
            A caption in plain text, which is escaped.
        label
            The label to refer to it by. It needs a caption.

        Returns
        -------
        str
            A `tabular`, or with a caption a whole `table`.
        """
        tabular = self._grid(digits).latex()
        if label is not None and (caption is None or not re.fullmatch(r"[A-Za-z0-9:._-]+", str(label))):
            raise InputError(f"label needs a caption, and may hold only letters, digits and : . _ -; got {label!r}.")
        if caption is None:
            return tabular
        head = [r"\begin{table}", r"\centering", rf"\caption{{{markup.latex_text(caption)}}}"]
        return "\n".join([*head, *[rf"\label{{{label}}}"] * (label is not None), tabular + r"\end{table}"]) + "\n"

    def to_markdown(self, *, digits: int = _DIGITS) -> str:
        """Write the table in Markdown.

        Parameters
        ----------
        digits
            How many decimals to print.

        Returns
        -------
        str
            A pipe table, followed by notes on any estimates and runs.
        """
        return self._grid(digits).markdown()

    def methods(self) -> str:
        """Say how these scores were computed.

        Returns
        -------
        str
            A paragraph for the methods section of a paper.
        """
        scored = {row.name: row.runs[0] for row in self._rows}
        return methods.paragraph(scored, self._columns, {row.name: len(row.runs) for row in self._rows})

    @documented()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It holds the analyses behind the table."""
        from corank._core import saved

        runs = [run for row in self._rows for run in row.runs]
        described = {"rows": [(*row.name, len(row.runs)) for row in self._rows], "columns": self._columns}
        results = {str(number): (run._record, run._origin) for number, run in enumerate(runs)}
        saved.write("Table", results, path, saved.Annex(described, {}))

    @classmethod
    def _restored(cls, analyses: Mapping[str, Analysis], described: dict[str, Any]) -> Table:
        runs = iter(analyses.values())
        rows = tuple(Row(data, embedding, tuple(islice(runs, count))) for data, embedding, count in described["rows"])
        return cls(rows, tuple((name, k) for name, k in described["columns"]))

    def __repr__(self) -> str:
        return self._grid(_DIGITS).plain()

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
