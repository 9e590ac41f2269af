"""The options of an analysis, declared once. The signature of `analyze`, its help and the flags all come from here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, TypeAlias

from corank._core import checks
from corank._core.errors import InputError
from corank._core.metrics import DEFAULT_METRIC, Metric, check_metric

Reporter: TypeAlias = Callable[[int, int], object]
Progress: TypeAlias = Reporter | bool | None

ENGINES = ("auto", "array", "compiled")


@dataclass(frozen=True)
class Flag:
    """How the command offers an option."""

    name: str
    kind: Any  # of its value. A list may be repeated.
    metavar: str | None
    help: str
    any_case: bool = False


def option(default: Any, flag: Flag | None = None, meaning: str = "", *, is_recorded: bool = True) -> Any:
    """`is_recorded` says that it decides the numbers, so that a result keeps it."""
    return field(default=default, metadata={"flag": flag, "meaning": meaning, "is_recorded": is_recorded})


@dataclass(frozen=True, kw_only=True)
class Options:
    labels: Any = option(None, None, "A class for each point. None, NaN and NA mean unlabeled.", is_recorded=False)
    local_k: int | Iterable[int] | None = option(
        None,
        Flag("-k", list[int], "K", "Neighborhood size; may be repeated. [default: 20]"),
        "Where per-point values are kept. None is 20, or n // 2 or `max_k` if that is smaller.",
    )
    metric: Metric = option(
        DEFAULT_METRIC,
        Flag("--metric", str, "M", "Of the data: a SciPy name, dot, bits, haversine or precomputed."),
        'Of the data: a SciPy name, "dot", "bits", "haversine", a function of two rows, or "precomputed".',
    )
    embedding_metric: Metric | Mapping[str, Metric] = option(
        DEFAULT_METRIC,
        Flag("--embedding-metric", list[str], "[NAME=]M", "Of the embeddings, or of one; may be repeated."),
        "Likewise, of the embedding. Several embeddings may each have their own, by name.",
    )
    scale: str | None = option(
        None,
        Flag("--scale", str, "standard|none", "Standardize the data's columns, or leave them.", any_case=True),
        '"standard" gives each column of the data mean 0 and variance 1, and "none" says that it is meant as it is.',
    )
    reference: Any = option(
        None, None, "(data, embedding) of a set that the points are new to. They rank it alone.", is_recorded=False
    )
    reference_labels: Any = option(None, None, "A class for each point of `reference`.", is_recorded=False)
    ties: str = option(
        "fair",
        Flag("--ties", str, "fair|index|random", "How equal distances are ordered.", any_case=True),
        '"fair" favors no picture and no order of rows. "index" goes by row number, and "random" by `seed`.',
    )
    max_k: int | None = option(
        None,
        Flag("--max-k", int, "K", "Stop the curves here, which is faster."),
        "Stop the curves here, which is faster.",
    )
    n_queries: int | None = option(
        None,
        Flag("--queries", int, "N", "Estimate from N points, each ranked against all."),
        "Score this many sampled points, each against all points.",
    )
    approximate: bool = option(
        False,
        Flag("--approximate", bool, None, "Estimate every point's scores, in about linear time."),
        "Estimate every point's scores up to the largest `local_k`, in about linear time, and audit them.",
        is_recorded=False,
    )
    neighbors: Any = option(
        None,
        None,
        "For `approximate`: the data's neighbor graph, as row numbers or a sparse matrix.",
        is_recorded=False,
    )
    extra: str | Iterable[str] = option(
        (),
        Flag(
            "--extra", list[str], "NAME", "Also collect this measure or family, or all; may be repeated.", any_case=True
        ),
        'What is collected only on request: measures, their families, "all", "coranking" and "shepard".',
    )
    landmarks: int | None = option(
        None,
        Flag("--landmarks", int, "N", "Points to use for topological_h1."),
        'The number of well-spread points that "topological_h1" uses, which it needs past 2,000 points.',
    )
    missing: str = option(
        "raise",
        Flag("--missing", str, "raise|drop", "What to do with rows that lack values.", any_case=True),
        '"drop" leaves out rows that cannot be ranked. Per-point results keep all rows.',
    )
    seed: int = option(
        0,
        Flag("--seed", int, "S", "For sampled queries, random ties and clusters."),
        "Decides the sampled queries, random ties, and the clusters of steadiness and cohesiveness.",
    )
    engine: str = option(
        "auto",
        Flag("--engine", str, "auto|array|compiled", "Plain array code, or compiled loops.", any_case=True),
        '"array" starts at once, and "compiled" is faster on large jobs. "auto" chooses. The ranks are the same.',
        is_recorded=False,
    )
    device: Any = option(
        None,
        Flag("--device", str, "cpu|cuda", "Rank on a GPU, through PyTorch or CuPy.", any_case=True),
        '"cuda" or "cuda:1" runs the array engine there, through PyTorch or CuPy. None is where the input lives.',
        is_recorded=False,
    )
    n_jobs: int = option(
        -1,
        Flag("--jobs", int, "N", "Threads; -1 is every core."),
        "Threads. -1 is every core that the process may use. Results do not depend on it.",
        is_recorded=False,
    )
    client: Any = option(None, None, "A `dask.distributed.Client` to run on instead of threads.", is_recorded=False)
    progress: Progress = option(
        None,
        None,
        "None shows a bar for long work in a terminal or notebook. Or a bool, or a function of (done, total).",
        is_recorded=False,
    )

    @classmethod
    def of(cls, given: Mapping[str, Any], **fixed: Any) -> Self:
        """What a function fixes itself, its caller cannot give."""
        valid = [each.name for each in fields(cls) if each.name not in fixed]
        if unknown := [name for name in given if name not in valid]:
            raise TypeError(f"Unknown option {unknown[0]!r}. The options are: {', '.join(valid)}.")
        return cls(**given, **fixed)

    def checked(self) -> Self:
        """Check what does not depend on the input, and give both metrics their usual names."""
        checks.check_choice(self.ties, "ties", ("fair", "index", "random"))
        if self.scale is not None:
            checks.check_choice(self.scale, "scale", ("standard", "none"))
        checks.check_choice(self.missing, "missing", ("raise", "drop"))
        checks.check_choice(self.engine, "engine", ENGINES)
        if not checks.is_whole(self.n_jobs) or self.n_jobs == 0:
            raise InputError(
                f"n_jobs must be a number of threads, 1 or more, or -1 for every core; got {self.n_jobs!r}."
            )
        if self.approximate not in (True, False):
            raise InputError(f"approximate must be True or False; got {self.approximate!r}.")
        if self.neighbors is not None and not self.approximate:
            raise InputError(
                "neighbors speeds up estimates, and exact scores need none. Pass approximate=True with it."
            )
        if self.reference_labels is not None and self.reference is None:
            raise InputError(
                "reference_labels are those of a reference set. Pass reference=(data, embedding) with them."
            )
        if self.client is not None and not hasattr(self.client, "scatter"):
            raise InputError(f"client must be a dask.distributed.Client or None; got {self.client!r}.")
        if not (self.progress is None or isinstance(self.progress, bool) or callable(self.progress)):
            raise InputError(
                f"progress must be None, True, False or a function of (done, total); got {self.progress!r}."
            )
        return replace(
            self,
            seed=checks.check_whole(self.seed, "seed", 0),
            metric=check_metric(self.metric, "metric"),
            embedding_metric={name: check_metric(each, "embedding_metric") for name, each in metrics.items()}
            if isinstance(metrics := self.embedding_metric, Mapping)
            else check_metric(metrics, "embedding_metric"),
        )

    def metric_of(self, embedding: str) -> Metric:
        metrics = self.embedding_metric
        return metrics.get(embedding, "euclidean") if isinstance(metrics, Mapping) else metrics

    def recorded(self) -> dict[str, Any]:
        """As JSON can hold them."""

        def plain(value: Any) -> Any:
            if callable(value):
                return f"the function {getattr(value, '__name__', type(value).__name__)}"
            return int(value) if checks.is_whole(value) else value

        return {each.name: plain(getattr(self, each.name)) for each in fields(self) if each.metadata["is_recorded"]}
