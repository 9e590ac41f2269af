"""The result of one pass. Every read-out comes from its tallies, and ranks nothing again."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.origin import Origin
from corank._core.record import Record
from corank._core.types import Array, Floats, read_only
from corank._measures import density, diagrams, readout, recall
from corank._measures.table import MEASURES, max_k
from corank._results import tables, text
from corank._results.methods import methods_of
from corank._results.per_point import label_score, novelty_of, per_point, persistence_from
from corank._results.readout import Readout
from corank._results.values import (
    Band,
    Curve,
    Density,
    Histogram,
    Interval,
    LabelScore,
    Neighbors,
    Novelty,
    Persistence,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """How well one embedding keeps the data. Made by `analyze` and `load`.

    Wherever `k` is optional, None means the smallest of `local_k`.
    """

    _record: Record
    _origin: Origin

    @property
    def n(self) -> int:
        """The number of input rows, and the length of every per-point result."""
        return self._origin.n_rows

    @property
    def n_ranked(self) -> int:
        """The number of points that were ranked: `n`, less any dropped rows."""
        return self._record.plan.n_points

    @property
    def n_reference(self) -> int | None:
        """The number of reference points that new points were ranked against. None if they ranked each other."""
        return self._record.plan.first_point or None

    @cached_property
    def reference_embedding(self) -> Floats | None:
        """Where the reference set is drawn, with NaN in dropped rows. None unless it has three columns or fewer."""
        arrays = self._record.arrays
        if (points := arrays.get("reference.coordinates")) is None:
            return None
        rows = np.full((self._origin.options["reference_rows"], points.shape[1]), np.nan)
        rows[arrays["reference.kept"]] = points
        return read_only(rows)

    @cached_property
    def queries(self) -> Array:
        """The row numbers that were scored."""
        return read_only(self._origin.kept[self._record.queries])

    @property
    def sampled(self) -> bool:
        """Whether the scores are estimates from a sample of queries."""
        return self._record.is_sampled

    @property
    def approximate(self) -> bool:
        """Whether each point's values are estimates, which `audit` checks."""
        return self._record.plan.is_approximate

    @property
    def local_k(self) -> tuple[int, ...]:
        """Where per-point values were kept."""
        return self._record.plan.local_k

    @cached_property
    def embedding(self) -> Floats | None:
        """A copy of the coordinates, with NaN in dropped rows. None if they were precomputed, sparse or bits."""
        points = self._origin.embedding
        if points is None:
            return None
        return read_only(points if len(points) == self.n else self._origin.spread(points))

    @cached_property
    def labels(self) -> Array | None:
        """Each row's label, or None where it has none."""
        labels = self._origin.labels(self._record)
        return None if labels is None else read_only(labels.values())

    @property
    def options(self) -> dict[str, Any]:
        """The options that decided the numbers."""
        return {name: list(value) if isinstance(value, list) else value for name, value in self._origin.options.items()}

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings about the input that the pass gave."""
        return self._origin.warnings

    @property
    def _readout(self) -> Readout:
        return Readout(self._record, self._origin)

    @property
    def _is_a_picture(self) -> bool:
        return self._origin.embedding is not None and self._origin.embedding.shape[1] in (2, 3)

    def score(self, name: str, k: int | None = None) -> float:
        """Any measure in `corank.MEASURES`."""
        measure = readout.collected(self._record, name)
        return readout.score(self._record, measure, readout.resolve_k(self._record, measure, k))

    def trustworthiness(self, k: int | None = None) -> float:
        return self.score("trustworthiness", k)

    def continuity(self, k: int | None = None) -> float:
        return self.score("continuity", k)

    def qnx(self, k: int | None = None) -> float:
        return self.score("qnx", k)

    def rnx(self, k: int | None = None) -> float:
        return self.score("rnx", k)

    def lcmc(self, k: int | None = None) -> float:
        return self.score("lcmc", k)

    def mrre_false(self, k: int | None = None) -> float:
        return self.score("mrre_false", k)

    def mrre_missing(self, k: int | None = None) -> float:
        return self.score("mrre_missing", k)

    def auc_log_rnx(self) -> float:
        return self.score("auc_log_rnx")

    def recall(self, k: int | None = None, candidates: int | None = None) -> float:
        """The share of the data's k nearest that are among the embedding's `candidates` nearest: by default, k."""
        k, candidates = recall.check_recall(self._record.plan, k, candidates)
        return float(recall.recall_curve(self._record, k)[candidates])

    def recall_curve(self, k: int | None = None) -> Curve:
        """`values[c]` is `recall(k, candidates=c)`."""
        (k, _), candidates = recall.check_recall(self._record.plan, k, None), np.arange(self._record.n)
        values, chance = recall.recall_curve(self._record, k), candidates / candidates[-1]
        values[0] = chance[0] = np.nan
        return Curve("recall", candidates, values, chance, int(candidates[-1]), self.sampled, None, self.approximate)

    def curve(self, name: str, *, confidence_level: float = 0.95) -> Curve:
        """A measure at every k."""
        record = self._record
        measure = readout.collected(record, name)
        formula = measure._formula
        if formula.curve is None:
            having = ", ".join(other.name for other in MEASURES.values() if other.has_curve)
            raise InputError(f"{name} has no curve. These have: {having}.")
        k_max = min(max_k(name, record.n), record.plan.depth)
        k = np.arange(1, k_max + 1)
        values, chance = np.full((2, record.n), np.nan)
        values[k], chance[k] = formula.curve(record, k), formula.chance(record, k)
        band = None
        if readout.has_estimates(record):
            at = [each for each in record.plan.checkpoints if each <= k_max]
            low, high = np.array([readout.interval(record, measure, each, confidence_level) for each in at]).T
            band = Band(np.array(at), low, high)
        return Curve(name, np.arange(record.n), values, chance, k_max, self.sampled, band, self.approximate)

    def local(self, name: str, k: int | None = None) -> Floats:
        """One value a row, whose `nanmean` is the score. Rows that were not scored are NaN."""
        measure = readout.collected(self._record, name)
        return per_point(self._record, self._origin, measure, readout.resolve_k(self._record, measure, k, self.local_k))

    def confidence_interval(self, name: str, k: int | None = None, *, confidence_level: float = 0.95) -> Interval:
        """Where the score over all points lies, given the sampled or audited points. Zero width if it is exact."""
        measure = readout.collected(self._record, name)
        if self.sampled and not measure._formula.has_interval:
            raise InputError(f"{name} is not made up of each query's own values, so a sample gives it no interval.")
        k = readout.resolve_k(self._record, measure, k)
        return Interval(*readout.interval(self._record, measure, k, confidence_level))

    def roc_auc(self, space: str = "embedding") -> LabelScore:
        """How well each point's class is retrieved. `space="data"` is the baseline."""
        return self._label_score("roc_auc", space)

    def pr_auc(self, space: str = "embedding") -> LabelScore:
        """The Davis-Goadrich area under each point's precision-recall curve."""
        return self._label_score("pr_auc", space)

    def _label_score(self, name: str, space: str) -> LabelScore:
        in_data = check_choice(space, "space", ("embedding", "data")) == "data"
        return label_score(self._record, self._origin, f"{name}_data" if in_data else name)

    def neighbors(self, point: int, k: int | None = None) -> Neighbors:
        """Which of a row's k nearest are kept, false or missing, nearest first. A new point's are reference rows."""
        kept_rows, most = self._readout.neighbor_rows, self._record.plan.neighbors_kept
        point = check_whole(point, "point", 0, self.n - 1)
        k = check_whole(
            min(self.local_k[0], most) if k is None else k, "k", 1, most, " (the largest local_k, up to 100)"
        )
        slot = int(self.queries.searchsorted(point))
        if point not in self.queries[slot : slot + 1]:
            raise InputError(f"Row {point} was not scored: it was dropped, or is not among the n_queries drawn.")
        real, drawn, drawn_rank, real_rank = (
            lists[slot, :k].astype(np.int64) for lists in self._readout.neighbor_lists
        )
        real, drawn, rank = kept_rows[real], kept_rows[drawn], np.arange(1, k + 1)
        kept, false = drawn_rank <= k, real_rank > k
        return Neighbors(
            point, k, real[kept], drawn[false], real[~kept],
            rank[kept], drawn_rank[kept], real_rank[false], rank[false], rank[~kept], drawn_rank[~kept],
            self.approximate,
        )  # fmt: skip

    def density_preservation(self, k: int | None = None, *, method: str = "pearson") -> Density:
        """The correlation of log radii, by `method` "pearson" or "spearman", with the radii themselves."""
        record = self._record
        k = readout.resolve_k(record, readout.collected(record, "density_preservation"), k)
        assert k is not None
        check_choice(method, "method", ("pearson", "spearman"))
        data, embedding = (
            self._origin.spread(self._in_true_units(space, density.radii(record, space, k)), record.queries)
            for space in ("data", "embedding")
        )
        value = density.density_correlation(record, k, readout.EVERY_QUERY, method)
        return Density(value, k, data, embedding, self.sampled, self.approximate)

    def novelty(self) -> Novelty:
        """Say how far each new point lies from the reference set, and whether new points are drawn on a false rim.

        A point's novelty is its mean distance in the data to its k nearest reference points, over the median of that
        among the reference points themselves. It is about 1 for a point like them. k is the smallest of `local_k`.

        Returns
        -------
        Novelty
            `per_point` is also the `novelty` column of `points`, and `far` has the rows that are past `limit`.

        Examples
        --------
        >>> import numpy as np
        >>> import corank
        >>> old = np.random.default_rng(0).normal(size=(200, 5))
        >>> new = np.array([[0.0, 0, 0, 0, 0], [0, 0, 0, 0, 30]])
        >>> corank.analyze(new, new[:, :2], reference=(old, old[:, :2])).novelty().far
        array([1])
        """
        if (found := novelty_of(self._record, self._origin)) is None:
            raise InputError(
                "This result has no novelty. That needs new points, scored with reference=, and distances among the "
                "reference points, which precomputed distances and the dot metric do not give."
            )
        return found

    def coranking(self) -> Histogram:
        """The co-ranking matrix in log-spaced bins of rank. Needs `extra=("coranking",)`."""
        edges = diagrams.rank_edges(self._record.n)
        return Histogram(self._diagram("coranking"), edges, edges, self.sampled)

    def shepard(self) -> Histogram:
        """Distances in the data against the embedding. The last bins are open-ended. Needs `extra=("shepard",)`."""
        counts = self._diagram("shepard")
        steps = np.linspace(0, diagrams.SHEPARD_RANGE, diagrams.SHEPARD_BINS + 1)
        data, embedding = (
            self._in_true_units(space, steps * self._record.arrays[f"{space}.unit"][0])
            for space in ("data", "embedding")
        )
        rows, columns = (int(np.flatnonzero(counts.any(axis=axis))[-1]) + 1 for axis in (1, 0))
        return Histogram(counts[:rows, :columns], data[: rows + 1], embedding[: columns + 1], self.sampled)

    def persistence(self, dimension: int = 0) -> Persistence:
        """The diagrams behind `topological_h0` or `topological_h1`."""
        readout.collected(self._record, f"topological_h{check_whole(dimension, 'dimension', 0, 1)}")
        return persistence_from(self._record.arrays, dimension, self._origin.kept)

    def _diagram(self, name: str) -> Array:
        if name not in self._record.plan.extra:
            raise InputError(f'The {name} diagram was not collected. Pass extra=("{name}",) to analyze.')
        return self._record.arrays[f"embedding.{name}"]

    def _in_true_units(self, space: str, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.ldexp(values, int(self._record.arrays[f"{space}.unit"][1]))

    def summary(self, k: int | Iterable[int] | None = None) -> pd.DataFrame:
        """Every measure at each `local_k`, or else at `k`, with its chance level and 95% interval."""
        return tables.summary_table(self._record, k)

    def audit(self, k: int | None = None) -> pd.DataFrame:
        """For an approximate analysis: each measure's estimate beside its exact value, on the audited points."""
        if not self.approximate:
            raise InputError("Only estimates have an audit, and this analysis was made without approximate=True.")
        return tables.audit_table(self._record, k)

    def points(self) -> pd.DataFrame:
        """All per-point values, under the input's own index."""
        return tables.points_table(self._record, self._origin)

    def by_label(self, k: int | None = None) -> pd.DataFrame:
        """One row a class: its size, and the mean of each per-point measure."""
        return tables.class_table(self._record, self._origin, k)

    def methods(self, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> str:
        """A paragraph for a paper, which says how the scores were computed. By default it covers all of them."""
        return methods_of({"embedding": self}, measures, k)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. A failed write leaves an older file whole."""
        from corank._core import saved

        saved.write("Analysis", {"embedding": (self._record, self._origin)}, path)

    def __repr__(self) -> str:
        return text.describe_analysis(self._record, self._origin)

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
