"""The table of measures, which drives validation, the summary, the command, the report and the tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from corank._errors import InputError
from corank._input.arrays import FEWEST_POINTS
from corank._input.options import check_choice, check_whole
from corank._measures import distances, neighborhoods, retrieval
from corank._measures.formula import Formula


@dataclass(frozen=True)
class Measure:
    """What a measure asks, and how to read it."""

    name: str
    question: str
    range: tuple[float, float]
    direction: str | None  # whether "higher" or "lower" is better; None if neither is
    chance: str  # the score of a random embedding, in words
    needs: tuple[str, ...]  # of "labels", "every_k" (so no max_k) and "extra" (so named in extra=)
    _formula: Formula = field(repr=False, compare=False)

    @property
    def takes_k(self) -> bool:
        return self._formula.largest_k is not None

    @property
    def has_curve(self) -> bool:
        return self._formula.curve is not None

    @property
    def per_point(self) -> str | None:
        """How per-point values make up the score: "mean", or None if there are none."""
        return "mean" if self._formula.local else None

    @property
    def best(self) -> float | None:
        """The end of the range that is better."""
        return None if self.direction is None else self.range[self.direction == "higher"]


def _whole_set(name: str, per_point: bool) -> Formula:
    """A measure that is computed apart from the pass, and only stored in its record."""
    return Formula(
        overall=lambda record, k, chosen: float(record.arrays[name]),
        local=(lambda record, k: record.arrays[f"{name}.per_point"]) if per_point else None,
        uses_every_point=True,
    )


def _label_measures(space: str) -> list[Measure]:
    suffix = "_data" if space == "data" else ""
    auc_needs = ("labels", "every_k")
    return [
        Measure(f"neighborhood_hit{suffix}", f"Do a point's neighbors in the {space} share its label?",
                (0, 1), "higher", "the class's share", ("labels",), retrieval.neighborhood_hit(space)),
        Measure(f"roc_auc{suffix}", f"Is a point nearer to its own class than to others in the {space}?",
                (0, 1), "higher", "0.5", auc_needs, retrieval.roc_auc(space)),
        Measure(f"pr_auc{suffix}", f"How purely is a point's class retrieved, nearest first, in the {space}?",
                (0, 1), "higher", "about the class's share", auc_needs, retrieval.pr_auc(space)),
    ]  # fmt: skip


_UP_TO_ONE = (-math.inf, 1)

_TABLE = [
    Measure("trustworthiness", "Are points drawn together really neighbors?",
            (0, 1), "higher", "near 0.5", (), neighborhoods.TRUSTWORTHINESS),
    Measure("continuity", "Are real neighbors still drawn together?",
            (0, 1), "higher", "near 0.5", (), neighborhoods.CONTINUITY),
    Measure("qnx", "What share of the k nearest neighbors is kept?",
            (0, 1), "higher", "k / (n - 1)", (), neighborhoods.QNX),
    Measure("rnx", "How far is that share from chance toward perfect?",
            _UP_TO_ONE, "higher", "0", (), neighborhoods.RNX),
    Measure("lcmc", "How far is that share above chance?",
            (-1, 1), "higher", "0", (), neighborhoods.LCMC),
    Measure("mrre_false", "Do drawn neighbors have the ranks they had in the data?",
            _UP_TO_ONE, "higher", "near 0.5", (), neighborhoods.MRRE_FALSE),
    Measure("mrre_missing", "Do real neighbors keep their ranks in the picture?",
            _UP_TO_ONE, "higher", "near 0.5", (), neighborhoods.MRRE_MISSING),
    Measure("auc_log_rnx", "Are neighborhoods of every size kept, small ones above all?",
            _UP_TO_ONE, "higher", "0", ("every_k",), neighborhoods.AUC_LOG_RNX),
    Measure("bnx", "Are kept neighbors pulled in (above 0) or pushed out (below 0)?",
            (-1, 1), None, "0", (), neighborhoods.BNX),
    Measure("q_local", "What share is kept, on average, up to the k where lcmc peaks?",
            (0, 1), "higher", "the mean of k / (n - 1)", ("every_k",), neighborhoods.Q_LOCAL),
    Measure("q_global", "What share is kept, on average, after that k?",
            (0, 1), "higher", "the mean of k / (n - 1)", ("every_k",), neighborhoods.Q_GLOBAL),
    *_label_measures("embedding"),
    *_label_measures("data"),
    Measure("density_preservation", "Are dense regions drawn dense, and sparse ones sparse?",
            (-1, 1), "higher", "0", (), distances.DENSITY_PRESERVATION),
    Measure("triplet_accuracy", "Of two points, is the nearer one also drawn nearer?",
            (0, 1), "higher", "0.5", ("extra", "every_k"), neighborhoods.TRIPLET_ACCURACY),
    Measure("stress", "How far off are the drawn distances?",
            (0, math.inf), "lower", "none", ("extra",), distances.STRESS),
    Measure("scale_normalized_stress", "How far off are the drawn distances, at the best zoom?",
            (0, 1), "lower", "none", ("extra",), distances.SCALE_NORMALIZED_STRESS),
    Measure("pearson_r", "Do drawn distances rise and fall with the real ones?",
            (-1, 1), "higher", "0", ("extra",), distances.PEARSON_R),
    Measure("topological_h0", "How much have the gaps between groups changed?",
            (0, 0.5), "lower", "none", ("extra",), _whole_set("topological_h0", per_point=False)),
    Measure("topological_h1", "How much have loops been cut or invented?",
            (0, 0.5), "lower", "none", ("extra",), _whole_set("topological_h1", per_point=False)),
    Measure("steadiness", "Is a drawn cluster one cluster in the data?",
            (0, 1), "higher", "none", ("extra",), _whole_set("steadiness", per_point=True)),
    Measure("cohesiveness", "Is a real cluster drawn as one cluster?",
            (0, 1), "higher", "none", ("extra",), _whole_set("cohesiveness", per_point=True)),
]  # fmt: skip

MEASURES: Mapping[str, Measure] = MappingProxyType({measure.name: measure for measure in _TABLE})

# What `extra` can collect besides measures, and what each needs.
DIAGRAMS = {"coranking": ("every_k",), "shepard": ()}


def find_measure(name: str) -> Measure:
    return MEASURES[check_choice(name, "measure", MEASURES)]


def max_k(name: str, n: int) -> int:
    """The largest k that a measure is defined for on n points."""
    largest_k = find_measure(name)._formula.largest_k
    if largest_k is None:
        raise InputError(f"{name} takes no k.")
    return largest_k(check_whole(n, "n", FEWEST_POINTS))


def check_k(name: str, k: object, n: int) -> int:
    return check_whole(k, "k", 1, max_k(name, n), f" for {name} on {n} points")
