"""The result of one pass. Every read-out comes from its tallies, and ranks nothing again."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.checks import check_choice, check_whole
from corank._core.docstrings import documented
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

_documented = documented(
    name="The name of a measure in `corank.MEASURES`.",
    k="The neighborhood size. None means the smallest `local_k`.",
    confidence_level="How often an interval should hold the score over all points.",
    space='"embedding" scores the embedding, and "data" scores the data, as a baseline.',
)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """How well one embedding keeps the data. `corank.analyze` and `corank.load` make it.

    Its methods read scores from the one pass, and rank nothing again. Asking for something that was not collected
    raises an `InputError` that names the option to pass. Rows are numbered from 0, in the order of the input.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> result = corank.analyze(data, data[:, :2], labels=species)
    >>> round(result.trustworthiness(k=10), 2)
    0.92
    >>> result.local("qnx").shape
    (150,)
    """

    _record: Record
    _origin: Origin

    @property
    def n(self) -> int:
        """Return the number of input rows, which is the length of every per-point result."""
        return self._origin.n_rows

    @property
    def n_ranked(self) -> int:
        """Return the number of points that were ranked, which is `n` less any dropped rows."""
        return self._record.plan.n_points

    @property
    def n_reference(self) -> int | None:
        """Return how many reference points the new points were ranked against, or None without `reference`."""
        return self._record.plan.first_point or None

    @cached_property
    def reference_embedding(self) -> Floats | None:
        """Return where the reference set is drawn, with NaN in dropped rows.

        It is None unless there is a reference set whose embedding has three columns or fewer.
        """
        arrays = self._record.arrays
        if (points := arrays.get("reference.coordinates")) is None:
            return None
        rows = np.full((self._origin.options["reference_rows"], points.shape[1]), np.nan)
        rows[arrays["reference.kept"]] = points
        return read_only(rows)

    @cached_property
    def queries(self) -> Array:
        """Return the numbers of the rows that were scored, in rising order."""
        return read_only(self._origin.kept[self._record.queries])

    @property
    def sampled(self) -> bool:
        """Tell whether the scores are estimates from a sample of queries."""
        return self._record.is_sampled

    @property
    def approximate(self) -> bool:
        """Tell whether each point's values are estimates, which `audit` checks."""
        return self._record.plan.is_approximate

    @property
    def local_k(self) -> tuple[int, ...]:
        """Return the neighborhood sizes at which per-point values were kept, in rising order."""
        return self._record.plan.local_k

    @cached_property
    def embedding(self) -> Floats | None:
        """Return the coordinates, with NaN in dropped rows, or None if they were precomputed, sparse or bits."""
        points = self._origin.embedding
        if points is None:
            return None
        return read_only(points if len(points) == self.n else self._origin.spread(points))

    @cached_property
    def labels(self) -> Array | None:
        """Return each row's label, with None for an unlabeled row, or None if no labels were given."""
        labels = self._origin.labels(self._record)
        return None if labels is None else read_only(labels.values())

    @property
    def options(self) -> dict[str, Any]:
        """Return the options that decided the numbers, by name."""
        return {name: list(value) if isinstance(value, list) else value for name, value in self._origin.options.items()}

    @property
    def warnings(self) -> tuple[str, ...]:
        """Return the messages of the warnings that the analysis gave."""
        return self._origin.warnings

    @property
    def _readout(self) -> Readout:
        return Readout(self._record, self._origin)

    def _described_as(self, **descriptions: Any) -> Analysis:
        """Record among the options what the embedding and the data are, such as their keys in an AnnData."""
        return replace(self, _origin=replace(self._origin, options=self.options | descriptions))

    @property
    def _is_a_picture(self) -> bool:
        return self._origin.embedding is not None and self._origin.embedding.shape[1] in (2, 3)

    @_documented
    def score(self, name: str, k: int | None = None) -> float:
        """Give the score of any measure that was collected.

        Parameters
        ----------
        k
            The neighborhood size, for a measure that takes one. A measure with a curve takes any k up to its limit
            and `max_k`, and the others take a `local_k`. None means the smallest `local_k`.

        Returns
        -------
        float
            The score, or NaN if it is undefined. `corank.MEASURES[name]` has its range and its direction.
        """
        measure = readout.collected(self._record, name)
        return readout.score(self._record, measure, readout.resolve_k(self._record, measure, k))

    @_documented
    def trustworthiness(self, k: int | None = None) -> float:
        """Tell whether points that are drawn together are really neighbors.

        Returns
        -------
        float
            The score runs from 0 to 1, where 1 is perfect and chance is near 0.5. It is defined up to k = n // 2.
        """
        return self.score("trustworthiness", k)

    @_documented
    def continuity(self, k: int | None = None) -> float:
        """Tell whether real neighbors are still drawn together.

        Returns
        -------
        float
            The score runs from 0 to 1, where 1 is perfect and chance is near 0.5. It is defined up to k = n // 2.
        """
        return self.score("continuity", k)

    @_documented
    def qnx(self, k: int | None = None) -> float:
        """Give the share of a point's k nearest neighbors that the embedding keeps.

        Returns
        -------
        float
            The mean share runs from 0 to 1, and chance is k / (n - 1).
        """
        return self.score("qnx", k)

    @_documented
    def rnx(self, k: int | None = None) -> float:
        """Give `qnx`, rescaled so that chance is 0 and perfect is 1.

        Returns
        -------
        float
            The score is negative below chance. It is defined up to k = n - 2.
        """
        return self.score("rnx", k)

    @_documented
    def lcmc(self, k: int | None = None) -> float:
        """Give the local continuity meta-criterion, which is `qnx` less its chance level.

        Returns
        -------
        float
            Chance is 0, and a perfect embedding scores 1 - k / (n - 1).
        """
        return self.score("lcmc", k)

    @_documented
    def mrre_false(self, k: int | None = None) -> float:
        """Give 1 minus the mean relative rank error of a point's k nearest in the embedding.

        Returns
        -------
        float
            A perfect embedding scores 1, and chance is near 0.5.
        """
        return self.score("mrre_false", k)

    @_documented
    def mrre_missing(self, k: int | None = None) -> float:
        """Give 1 minus the mean relative rank error of a point's k nearest in the data.

        Returns
        -------
        float
            A perfect embedding scores 1, and chance is near 0.5.
        """
        return self.score("mrre_missing", k)

    def auc_log_rnx(self) -> float:
        """Give the mean of `rnx` over all k, weighted by 1 / k. It needs every k, which `max_k` rules out.

        Returns
        -------
        float
            A perfect embedding scores 1, and chance is 0.
        """
        return self.score("auc_log_rnx")

    @_documented
    def recall(self, k: int | None = None, candidates: int | None = None) -> float:
        """Give the share of a point's k nearest in the data that a search of the embedding finds.

        Parameters
        ----------
        k
            How many real neighbors are sought. It is a `local_k`, or any smaller size up to 100. None means the
            smallest `local_k`.
        candidates
            How many of the nearest in the embedding are looked at. None means k, which gives `qnx`.

        Returns
        -------
        float
            The mean share runs from 0 to 1, and chance is candidates / (n - 1).
        """
        k, candidates = recall.check_recall(self._record.plan, k, candidates)
        return float(recall.recall_curve(self._record, k)[candidates])

    @_documented
    def recall_curve(self, k: int | None = None) -> Curve:
        """Give `recall` at every number of candidates.

        Parameters
        ----------
        k
            How many real neighbors are sought, as for `recall`.

        Returns
        -------
        Curve
            Its `values[c]` is `recall(k, candidates=c)`.
        """
        (k, _), candidates = recall.check_recall(self._record.plan, k, None), np.arange(self._record.n)
        values, chance = recall.recall_curve(self._record, k), candidates / candidates[-1]
        values[0] = chance[0] = np.nan
        return Curve("recall", candidates, values, chance, int(candidates[-1]), self.sampled, None, self.approximate)

    @_documented
    def curve(self, name: str, *, confidence_level: float = 0.95) -> Curve:
        """Give a measure at every k, up to the measure's limit or `max_k`.

        Parameters
        ----------
        name
            The name of a measure whose `has_curve` is true, such as "rnx".

        Returns
        -------
        Curve
            The scores and their chance levels. It has a confidence band if they are estimates.
        """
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

    @_documented
    def local(self, name: str, k: int | None = None) -> Floats:
        """Give a measure's value at each row.

        Parameters
        ----------
        name
            The name of a measure that has per-point values.
        k
            One of `local_k`, for a measure that takes a k. None means the smallest.

        Returns
        -------
        numpy.ndarray
            One value for each input row, or NaN if the row was not scored. Their `nanmean` is the score.
        """
        measure = readout.collected(self._record, name)
        return per_point(self._record, self._origin, measure, readout.resolve_k(self._record, measure, k, self.local_k))

    @_documented
    def confidence_interval(self, name: str, k: int | None = None, *, confidence_level: float = 0.95) -> Interval:
        """Tell where the score over all points lies, given the points that were sampled or audited.

        The interval covers the error of the estimate alone. It says nothing about another run of the embedding
        method.

        Returns
        -------
        Interval
            Its ends are equal if the score is exact.
        """
        measure = readout.collected(self._record, name)
        if self.sampled and not measure._formula.has_interval:
            raise InputError(f"{name} is not made up of each query's own values, so a sample gives it no interval.")
        k = readout.resolve_k(self._record, measure, k)
        return Interval(*readout.interval(self._record, measure, k, confidence_level))

    @_documented
    def roc_auc(self, space: str = "embedding") -> LabelScore:
        """Tell how often a point's classmate is nearer than a point of another class.

        It needs `labels` and every k, which `max_k` rules out.

        Returns
        -------
        LabelScore
            The area under the ROC curve, overall, by class and by point. It runs from 0 to 1, and chance is 0.5.
        """
        return self._label_score("roc_auc", space)

    @_documented
    def pr_auc(self, space: str = "embedding") -> LabelScore:
        """Give the area under each point's precision-recall curve for finding its classmates.

        It interpolates by the rule of Davis and Goadrich. It needs `labels` and every k, which `max_k` rules out.

        Returns
        -------
        LabelScore
            The area overall, by class and by point. It runs from 0 to 1, and chance is about the class's share.
        """
        return self._label_score("pr_auc", space)

    def _label_score(self, name: str, space: str) -> LabelScore:
        in_data = check_choice(space, "space", ("embedding", "data")) == "data"
        return label_score(self._record, self._origin, f"{name}_data" if in_data else name)

    @_documented
    def neighbors(self, point: int, k: int | None = None) -> Neighbors:
        """List which of a row's nearest neighbors are kept, false or missing.

        Parameters
        ----------
        point
            The number of a row that was scored.
        k
            The neighborhood size, up to the largest `local_k` and at most 100. None means the smallest `local_k`, or
            100 if that is smaller.

        Returns
        -------
        Neighbors
            The rows, nearest first, with their ranks. The neighbors of a new point are rows of the reference set.
        """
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

    @_documented
    def density_preservation(self, k: int | None = None, *, method: str = "pearson") -> Density:
        """Tell whether dense regions are drawn dense, and sparse ones sparse.

        A point's radius is its mean distance to its k nearest. The score correlates the logs of the radii in the two
        spaces, without the points whose radius is zero.

        Parameters
        ----------
        k
            One of `local_k`. None means the smallest.
        method
            The correlation, which is "pearson" or "spearman".

        Returns
        -------
        Density
            The radii, and the correlation as `value`. That runs from -1 to 1, and chance is 0.
        """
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
        """Give the co-ranking matrix, in bins of rank that are spaced on a log scale.

        It needs `extra="coranking"`.

        Returns
        -------
        Histogram
            The pairs of points, counted by their rank in the data and in the embedding.
        """
        edges = diagrams.rank_edges(self._record.n)
        return Histogram(self._diagram("coranking"), edges, edges, self.sampled)

    def shepard(self) -> Histogram:
        """Give the Shepard diagram, which sets distances in the data against those in the embedding.

        It needs `extra="shepard"`.

        Returns
        -------
        Histogram
            The ordered pairs of points, counted by both distances. The last bin of each space has no upper end.
        """
        counts = self._diagram("shepard")
        steps = np.linspace(0, diagrams.SHEPARD_RANGE, diagrams.SHEPARD_BINS + 1)
        data, embedding = (
            self._in_true_units(space, steps * self._record.arrays[f"{space}.unit"][0])
            for space in ("data", "embedding")
        )
        rows, columns = (int(np.flatnonzero(counts.any(axis=axis))[-1]) + 1 for axis in (1, 0))
        return Histogram(counts[:rows, :columns], data[: rows + 1], embedding[: columns + 1], self.sampled)

    @_documented
    def persistence(self, dimension: int = 0) -> Persistence:
        """Give the persistence diagrams behind `topological_h0` or `topological_h1`.

        Parameters
        ----------
        dimension
            0 is for groups and 1 is for loops. The measure must have been named in `extra`.

        Returns
        -------
        Persistence
            The diagram of each space, and the bottleneck distance between the two.
        """
        readout.collected(self._record, f"topological_h{check_whole(dimension, 'dimension', 0, 1)}")
        return persistence_from(self._record.arrays, dimension, self._origin.kept)

    def _diagram(self, name: str) -> Array:
        if name not in self._record.plan.extra:
            raise InputError(f'The {name} diagram was not collected. Pass extra=("{name}",) to analyze.')
        return self._record.arrays[f"embedding.{name}"]

    def _in_true_units(self, space: str, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.ldexp(values, int(self._record.arrays[f"{space}.unit"][1]))

    @_documented
    def summary(self, k: int | Iterable[int] | None = None) -> pd.DataFrame:
        """List the score of every measure that was collected.

        Parameters
        ----------
        k
            One or more neighborhood sizes. None means every `local_k`.

        Returns
        -------
        pandas.DataFrame
            Each row has a `measure`, its `k`, its `value`, its `chance` level, and the `low` and `high` ends of its
            95% interval.
        """
        return tables.summary_table(self._record, k)

    @_documented
    def audit(self, k: int | None = None) -> pd.DataFrame:
        """Set the estimates of an approximate analysis beside exact values, on the points that were audited.

        Parameters
        ----------
        k
            One of `local_k`. None means the smallest.

        Returns
        -------
        pandas.DataFrame
            Each measure has its `estimate`, its `exact` value and their difference as `error`. `rms_error` and
            `correlation` compare the two point by point.
        """
        if not self.approximate:
            raise InputError("Only estimates have an audit, and this analysis was made without approximate=True.")
        return tables.audit_table(self._record, k)

    def points(self) -> pd.DataFrame:
        """Give all per-point values in one table.

        Returns
        -------
        pandas.DataFrame
            It has the input's index, and columns such as `qnx_k20`. Rows that were not scored hold NaN.
        """
        return tables.points_table(self._record, self._origin)

    @_documented
    def by_label(self, k: int | None = None) -> pd.DataFrame:
        """Give the mean of every per-point measure in each class. It needs `labels`.

        Parameters
        ----------
        k
            One of `local_k`. None means the smallest.

        Returns
        -------
        pandas.DataFrame
            Each class has a row with its `size` and its means. `smaller_than_k` marks a class that is too small to
            fill its points' neighborhoods.
        """
        return tables.class_table(self._record, self._origin, k)

    @_documented
    def methods(self, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> str:
        """Say how the scores were computed.

        Parameters
        ----------
        measures
            The measures that the paper reports. None means all that were collected.
        k
            One or more neighborhood sizes. None means every `local_k`.

        Returns
        -------
        str
            A paragraph for the methods section of a paper.
        """
        return methods_of({"embedding": self}, measures, k)

    @_documented
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It holds the embedding and the labels, but not the data."""
        from corank._core import saved

        saved.write("Analysis", {"embedding": (self._record, self._origin)}, path)

    def __repr__(self) -> str:
        return text.describe_analysis(self._record, self._origin)

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
