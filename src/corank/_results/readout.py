"""Typed access to what an analysis holds, for the figures, the report, the command, the diagnosis and the gate."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from corank._core.labels import Labels
from corank._core.origin import Origin
from corank._core.plan import Plan
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures import audit, density, readout, recall
from corank._measures.measure import Formula, Measure
from corank._results import differences, per_point, tables, text
from corank._results.values import Novelty


class NeighborLists(NamedTuple):
    """Each array has a row for each query and a column for each neighbor, nearest first.

    The neighbors are positions in `Readout.neighbor_rows`.
    """

    in_data: Array
    in_embedding: Array
    ranks_in_embedding: Array  # These are the ranks of the neighbors `in_data`.
    ranks_in_data: Array  # These are the ranks of the neighbors `in_embedding`.


@dataclass(frozen=True)
class Readout:
    """What the package itself reads from an `Analysis`, beyond its public members.

    A row is a position in the input. A point is a position among the rows that were ranked, so the two differ only if
    rows were dropped.
    """

    _record: Record
    _origin: Origin

    @property
    def plan(self) -> Plan:
        return self._record.plan

    @property
    def version(self) -> str:
        """Give the version of corank that made the result."""
        return self._origin.version

    @property
    def index(self) -> Any:
        """Give the input's pandas index, or None if it had none."""
        return self._origin.index

    @property
    def kept_rows(self) -> Array:
        """Give the row of each point."""
        return self._origin.kept

    @property
    def neighbor_rows(self) -> Array:
        """Give the rows that can be neighbors. For new points, those are rows of the reference set."""
        return self._record.arrays.get("reference.kept", self.kept_rows)

    @property
    def coordinates(self) -> Floats | None:
        """Give each point's place in the embedding, if that has coordinates."""
        return self._origin.embedding

    def on_rows(self, values: Array, blank: Any = np.nan) -> Array:
        """Spread the points' values over the input's rows, with `blank` in those that were dropped."""
        return self._origin.spread(values, blank=blank)

    @property
    def classes(self) -> tuple[Any, ...]:
        return self._origin.classes

    @property
    def codes(self) -> Array | None:
        """Give each point's position in `classes`, or -1 if it is unlabeled."""
        return self._record.codes

    @property
    def reference_codes(self) -> Array:
        return self._record.arrays["reference.codes"]

    @property
    def row_labels(self) -> Labels | None:
        return self._origin.labels(self._record)

    @property
    def neighbor_lists(self) -> NeighborLists:
        names = "data.neighbors", "embedding.neighbors", "embedding.ranks_in_embedding", "embedding.ranks_in_data"
        return NeighborLists(*(self._record.arrays[name] for name in names))

    @property
    def nearest_distances(self) -> Floats | None:
        """Give each query's distance to its nearest neighbor in the data, in some unit. Older files have none."""
        return self._record.arrays.get("data.nearest")

    def radii(self, space: Literal["data", "embedding"], k: int) -> Floats:
        """Give each query's mean distance to its k nearest neighbors, in some unit."""
        return density.radii(self._record, space, k)

    @property
    def novelty(self) -> Novelty | None:
        return per_point.novelty_of(self._record, self._origin)

    @property
    def scope(self) -> str:
        """Say in a sentence which points were scored."""
        return text.scope(self._record, self._origin)

    def measure(self, name: str) -> Measure:
        """Find a measure that was collected, or raise an error that names the option which it needs."""
        return readout.collected(self._record, name)

    def recall_measure(self, k: int | None, candidates: int | None) -> Measure:
        """Make a measure of recall, which has no row in the table because it takes two sizes."""
        k, candidates = recall.check_recall(self.plan, k, candidates)
        formula = Formula(
            local=lambda record, _: recall.local_recall(record, k, candidates),
            chance=lambda record, _: candidates / (record.n - 1),
            has_interval=k <= self.plan.neighbors_kept,
        )
        return Measure("recall", "", (0, 1), "higher", "", (), formula)

    def has(self, measure: Measure) -> bool:
        return readout.unmet_need(self._record, measure) is None

    def available(self) -> list[tuple[Measure, int | None]]:
        """List every measure that was collected, at each `local_k` if it takes a k."""
        return readout.available(self._record)

    def score_rows(self) -> list[tables.ScoreRow]:
        return tables.score_rows(self._record)

    def resolve_k(self, measure: Measure, k: int | None, allowed: tuple[int, ...]) -> int | None:
        """Check that `k` is among the allowed sizes. None stands for the smallest `local_k`."""
        return readout.resolve_k(self._record, measure, k, allowed)

    def per_row(self, measure: Measure, k: int | None) -> Floats:
        """Give each row's value, or NaN if it was not scored. A sample has these at more sizes than `local_k`."""
        return per_point.per_point(
            self._record, self._origin, measure, self.resolve_k(measure, k, self.plan.checkpoints)
        )

    def chance(self, measure: Measure, k: int | None) -> float:
        return readout.chance(self._record, measure, k)

    def chance_by_class(self, measure: Measure, k: int | None) -> Floats:
        """Give the chance level of each class that has points, or NaN where that is not known."""
        record, name = self._record, measure.name.removesuffix("_data")
        assert record.codes is not None
        codes, first_members = np.unique(record.codes, return_index=True)
        members = first_members[codes >= 0]
        if name in ("neighborhood_hit", "pr_auc"):
            others = record.n - 1 if name == "neighborhood_hit" else record.labeled_candidates
            return record.classmates[members] / others
        is_same_for_all = name == "roc_auc" or "labels" not in measure.needs
        return np.full(len(members), self.chance(measure, k) if is_same_for_all else np.nan)

    @property
    def has_estimates(self) -> bool:
        return readout.has_estimates(self._record)

    def is_estimate(self, measure: Measure) -> bool:
        return readout.is_estimate(self._record, measure)

    def population(self, measure: Measure) -> int:
        """Count the points that would have a value of this measure if all were scored."""
        return measure._formula.population(self._record)

    def has_interval_at(self, measure: Measure, k: int | None) -> bool:
        return differences.has_interval_at(self._record, measure, k)

    def interval(self, measure: Measure, k: int | None) -> tuple[float, float]:
        """Give the ends of the 95% interval, which are NaN if an estimate has none."""
        return readout.interval(self._record, measure, k, tables.CONFIDENCE_LEVEL)

    def margins(self, measure: Measure, k: int | None) -> tuple[float, float]:
        """Tell how far the 95% interval reaches below and above the score."""
        return readout.margins(self._record, measure, k, tables.CONFIDENCE_LEVEL)

    def difference_margins(self, other: Self, measure: Measure, k: int | None) -> tuple[float, float]:
        """Tell how far the 95% interval reaches below and above this score minus the other's."""
        return differences.difference_margins(self._record, other._record, measure, k, tables.CONFIDENCE_LEVEL)

    def audit_errors(self, measure: Measure, k: int | None) -> tuple[Array, Floats]:
        """Give the audited rows of an approximate analysis, and by how much each exact value exceeds its estimate."""
        estimates, exact = audit.local_values(self._record, measure, k)
        return self.kept_rows[audit.exact_record(self._record).queries], exact - estimates
