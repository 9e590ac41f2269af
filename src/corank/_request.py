"""One call's arguments, checked and turned into a plan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from corank._errors import InputError
from corank._input import options as checks
from corank._input.points import Inputs, Side, check_inputs
from corank._measures.table import DIAGRAMS, MEASURES
from corank._results.origin import Origin
from corank._scheduling.progress import Progress
from corank._scheduling.scheduler import Scheduler
from corank._spaces.base import Space
from corank._spaces.choose import Metric, make_space
from corank._tallies.job import Plan, log_spaced
from corank._types import Array
from corank._version import __version__


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `analyze`, as given."""

    labels: Any = None
    local_k: int | Iterable[int] | None = None
    metric: Metric = "euclidean"
    embedding_metric: Metric = "euclidean"
    ties: str = "index"
    max_k: int | None = None
    n_queries: int | None = None
    extra: str | Iterable[str] = ()
    landmarks: int | None = None
    missing: str = "raise"
    seed: int = 0
    n_jobs: int = -1
    client: Any = None
    progress: Progress = None

    @classmethod
    def of(cls, given: dict[str, Any], without: Iterable[str] = ()) -> Self:
        valid = [each.name for each in fields(cls) if each.name not in without]
        if unknown := [name for name in given if name not in valid]:
            raise TypeError(f"Unknown option {unknown[0]!r}. The options are: {', '.join(valid)}.")
        return cls(**given)

    def check_alone(self) -> tuple[Metric, Metric, Scheduler]:
        """Check what does not depend on the input. Gives both metrics by their usual names, and the scheduler."""
        checks.check_choice(self.ties, "ties", ("index", "random"))
        checks.check_choice(self.missing, "missing", ("raise", "drop"))
        checks.check_whole(self.seed, "seed", 0)
        return (
            checks.check_metric(self.metric, "metric"),
            checks.check_metric(self.embedding_metric, "embedding_metric"),
            checks.check_scheduler(self.n_jobs, self.client, self.progress),
        )


@dataclass(frozen=True)
class Request:
    options: Options
    inputs: Inputs
    scheduler: Scheduler
    extra: frozenset[str]

    @classmethod
    def check(cls, data: Any, embeddings: dict[str, Any], options: Options, data_argument: str = "data") -> Self:
        """`embeddings` is keyed by what messages should call each."""
        metric, embedding_metric, scheduler = options.check_alone()
        named = checks.as_several(() if options.extra is None else options.extra)
        extra = {checks.check_choice(name, "extra", (*MEASURES, *DIAGRAMS)) for name in named}
        if options.landmarks is not None and "topological_h1" not in extra:
            raise InputError('landmarks applies only to topological_h1. Pass extra=("topological_h1",) with it.')
        if extra & {"steadiness", "cohesiveness"}:
            extra |= {"steadiness", "cohesiveness"}
        sides = [Side(data_argument, data, metric)]
        sides += [Side(name, points, embedding_metric, "embedding_metric") for name, points in embeddings.items()]
        return cls(options, check_inputs(sides, options.labels, options.missing), scheduler, frozenset(extra))

    @property
    def n(self) -> int:
        return len(self.inputs.kept)

    @property
    def codes(self) -> Array | None:
        return None if self.inputs.labels is None else self.inputs.labels.codes

    @property
    def tie_seed(self) -> int | None:
        return int(self.options.seed) if self.options.ties == "random" else None

    def draw_queries(self) -> Array:
        wanted = self.options.n_queries
        if wanted is None:
            return np.arange(self.n)
        count = checks.check_whole(wanted, "n_queries", 1, self.n, ", the number of points")
        return np.sort(np.random.default_rng(self.options.seed).choice(self.n, count, replace=False))

    def plan(self, *, with_bands: bool) -> Plan:
        n, max_k = self.n, self.options.max_k
        if max_k is not None:
            max_k = checks.check_whole(max_k, "max_k", 1, n - 1, f" for {n} points")
        local_k = checks.check_local_k(self.options.local_k, n, max_k)
        depth = max_k or n - 1
        bands = [*log_spaced(depth), min(n // 2, depth)] if with_bands else []
        plan = Plan(n, depth, local_k, tuple(sorted({*local_k, *bands})), self.extra)
        for name in sorted(self.extra):
            needs = MEASURES[name].needs if name in MEASURES else DIAGRAMS[name]
            if "every_k" in needs and not plan.has_every_k:
                raise InputError(f"{name} needs every k, so it cannot be collected with max_k={max_k}.")
            if "labels" in needs and self.codes is None:
                raise InputError(f"{name} needs classes. Pass labels= as well.")
        return plan

    def spaces(self, nearest: int | None = None) -> tuple[Space, ...]:
        return tuple(make_space(side.points, side.metric, side.argument, nearest) for side in self.inputs.sides)

    def origin(self, plan: Plan) -> Origin:
        inputs, options = self.inputs, self.options
        described: dict[str, Any] = {
            "metric": _metric_name(inputs.sides[0].metric),
            "embedding_metric": _metric_name(inputs.sides[min(1, len(inputs.sides) - 1)].metric),
            "local_k": list(plan.local_k),
            "ties": options.ties,
            "extra": sorted(plan.extra),
            "missing": options.missing,
        }
        counts = {name: getattr(options, name) for name in ("max_k", "n_queries", "landmarks", "seed")}
        described |= {name: None if count is None else int(count) for name, count in counts.items()}
        classes = inputs.labels.classes if inputs.labels else ()
        index = None if inputs.index is None else inputs.index.copy()
        return Origin(inputs.n_rows, inputs.kept, index, classes, described, __version__)


def _metric_name(metric: str | Callable[..., float]) -> str:
    return metric if isinstance(metric, str) else f"the function {getattr(metric, '__name__', type(metric).__name__)}"
