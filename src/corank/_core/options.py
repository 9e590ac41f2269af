"""The options of an analysis, each declared once with its type, default, flag and meaning.

They stand in groups, which a public function combines to say which options it takes. Editors read the groups, and so
do `Options`, the command's flags, and the signatures and docstrings that `documented` writes.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, make_dataclass, replace
from typing import Annotated, Any, Self, TypeAlias, TypedDict, get_args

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
    kind: Any  # This is the type of its value. The flag may be repeated if that is a list.
    metavar: str | None
    help: str
    any_case: bool = False


def option(default: Any, flag: Flag | None = None, meaning: str = "", *, is_recorded: bool = True) -> Any:
    """Declare a dataclass field. `is_recorded` says that it decides the numbers, so that a result keeps it."""
    return field(default=default, metadata={"flag": flag, "meaning": meaning, "is_recorded": is_recorded})


class LabelOptions(TypedDict, total=False):
    labels: Annotated[
        Any, option(None, None, "A class for each point. None, NaN and NA mean unlabeled.", is_recorded=False)
    ]


class DataOptions(TypedDict, total=False):
    metric: Annotated[
        Metric,
        option(
            DEFAULT_METRIC,
            Flag("--metric", str, "M", "The data's metric: a SciPy name, dot, bits, haversine or precomputed."),
            'The metric of the data. It is a SciPy name such as "cosine", or "bits", "haversine", a function of two '
            'rows, or "precomputed" for a matrix of distances. "dot" gives only an order, and so suits only measures '
            "of ranks.",
        ),
    ]
    missing: Annotated[
        str,
        option(
            "raise",
            Flag("--missing", str, "raise|drop", "What to do with rows that lack values.", any_case=True),
            '"raise" refuses rows that cannot be ranked, and "drop" leaves them out. Per-point results keep all rows.',
        ),
    ]


class ScaleOptions(TypedDict, total=False):
    scale: Annotated[
        str | None,
        option(
            None,
            Flag("--scale", str, "standard|none", "Standardize the data's columns, or leave them.", any_case=True),
            '"standard" gives each column of the data mean 0 and variance 1, and "none" says that the columns are '
            "meant as they are. None leaves them too, but stops with a question if that looks like a mistake.",
        ),
    ]


class EmbeddingOptions(TypedDict, total=False):
    embedding_metric: Annotated[
        Metric | Mapping[str, Metric],
        option(
            DEFAULT_METRIC,
            Flag("--embedding-metric", list[str], "[NAME=]M", "The embeddings' metric, or one's; may be repeated."),
            "The metric of the embedding, with the same choices as `metric`. Where there are several embeddings, a "
            "dict may give one for each name.",
        ),
    ]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[
        int,
        option(
            0,
            Flag("--seed", int, "S", "For sampled queries, random ties and clusters."),
            "The seed of all that is random, such as a sample of queries or random ties.",
        ),
    ]


class TieOptions(SeedOptions, total=False):
    ties: Annotated[
        str,
        option(
            "fair",
            Flag("--ties", str, "fair|index|random", "How equal distances are ordered.", any_case=True),
            'How equal distances are ordered. "fair" favors no picture and no order of rows, "index" goes by row '
            'number, and "random" goes by `seed`.',
        ),
    ]


class MeasureOptions(TypedDict, total=False):
    local_k: Annotated[
        int | Iterable[int] | None,
        option(
            None,
            Flag("-k", list[int], "K", "Neighborhood size; may be repeated. [default: 20]"),
            "One or more neighborhood sizes at which per-point values are kept. None means 20, or n // 2 or `max_k` "
            "if that is smaller.",
        ),
    ]
    max_k: Annotated[
        int | None,
        option(
            None,
            Flag("--max-k", int, "K", "Stop the curves here, which is faster."),
            "The largest k to score. A small one is faster, but rules out measures of all k, such as `auc_log_rnx`.",
        ),
    ]
    extra: Annotated[
        str | Iterable[str],
        option(
            (),
            Flag(
                "--extra",
                list[str],
                "NAME",
                "Also collect this measure or family, or all; may be repeated.",
                any_case=True,
            ),
            'Costlier results to collect as well: measures, their families, "all", "coranking" and "shepard".',
        ),
    ]


class LandmarkOptions(TypedDict, total=False):
    landmarks: Annotated[
        int | None,
        option(
            None,
            Flag("--landmarks", int, "N", "Points to use for topological_h1."),
            "How many well-spread points `topological_h1` uses, up to 2,000. Larger data needs this.",
        ),
    ]


class ReferenceOptions(TypedDict, total=False):
    reference: Annotated[
        Any,
        option(
            None,
            None,
            "The pair (data, embedding) of a reference set. Each point is then a new one, whose neighbors are sought "
            "in that set alone.",
            is_recorded=False,
        ),
    ]


class LabeledReferenceOptions(ReferenceOptions, total=False):
    reference_labels: Annotated[Any, option(None, None, "A class for each point of `reference`.", is_recorded=False)]


class SampleOptions(SeedOptions, total=False):
    n_queries: Annotated[
        int | None,
        option(
            None,
            Flag("--queries", int, "N", "Estimate from N points, each ranked against all."),
            "How many points to sample. Each is ranked exactly against all points, and the scores are estimates. "
            "None scores every point.",
        ),
    ]


class ApproximateOptions(SeedOptions, total=False):
    approximate: Annotated[
        bool,
        option(
            False,
            Flag("--approximate", bool, None, "Estimate every point's scores, in about linear time."),
            "Whether to estimate every point's neighborhood, in about linear time. The estimates are checked against "
            "exact values on a sample of the points.",
            is_recorded=False,
        ),
    ]


class GraphOptions(ApproximateOptions, total=False):
    neighbors: Annotated[
        Any,
        option(
            None,
            None,
            "The data's neighbor graph, as row numbers or a sparse matrix. It speeds up `approximate`.",
            is_recorded=False,
        ),
    ]


class DeviceOptions(TypedDict, total=False):
    device: Annotated[
        Any,
        option(
            None,
            Flag("--device", str, "cpu|cuda", "Rank on a GPU, through PyTorch or CuPy.", any_case=True),
            '"cuda" or "cuda:1" ranks on that GPU, through PyTorch or CuPy. None ranks where the input lives.',
            is_recorded=False,
        ),
    ]


class RunOptions(TypedDict, total=False):
    engine: Annotated[
        str,
        option(
            "auto",
            Flag("--engine", str, "auto|array|compiled", "Plain array code, or compiled loops.", any_case=True),
            '"array" starts at once, "compiled" is faster on large jobs, and "auto" chooses. The ranks are the same.',
            is_recorded=False,
        ),
    ]
    n_jobs: Annotated[
        int,
        option(
            -1,
            Flag("--jobs", int, "N", "Threads; -1 is every core."),
            "The number of threads, where -1 means every core that the process may use. Scores do not depend on it.",
            is_recorded=False,
        ),
    ]
    client: Annotated[
        Any, option(None, None, "A `dask.distributed.Client` to run on, in place of threads.", is_recorded=False)
    ]
    progress: Annotated[
        Progress,
        option(
            None,
            None,
            "None shows a bar for long work in a terminal or notebook. True and False turn it on and off, and a "
            "function is called with (done, total).",
            is_recorded=False,
        ),
    ]


class PairOptions(DataOptions, EmbeddingOptions, ScaleOptions):
    """Every function of the data and an embedding takes these."""


class RankOptions(PairOptions, TieOptions, DeviceOptions, RunOptions):
    """Every function that compares the ranks of neighbors takes these."""


class AnalyzeOptions(
    LabelOptions,
    MeasureOptions,
    DataOptions,
    EmbeddingOptions,
    ScaleOptions,
    TieOptions,
    SampleOptions,
    GraphOptions,
    LabeledReferenceOptions,
    LandmarkOptions,
    DeviceOptions,
    RunOptions,
):
    """These are all the options, in the order in which signatures list them."""


_FIELDS: list[Any] = [(name, *get_args(declared)) for name, declared in AnalyzeOptions.__annotations__.items()]
_Values: Any = make_dataclass("_Values", _FIELDS, frozen=True, kw_only=True)


class Options(_Values):
    """A frozen dataclass that holds a value for every option."""

    @classmethod
    def of(cls, given: Mapping[str, Any], **fixed: Any) -> Self:
        """Join the options that the caller gave with those that the function sets itself."""
        if clashes := [name for name in given if name in fixed]:
            raise TypeError(f"This function takes no option {clashes[0]!r}. Leave it out, or call corank.analyze.")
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
            embedding_metric={name: check_metric(metric, "embedding_metric") for name, metric in metrics.items()}
            if isinstance(metrics := self.embedding_metric, Mapping)
            else check_metric(metrics, "embedding_metric"),
        )

    def metric_of(self, embedding: str) -> Metric:
        metrics = self.embedding_metric
        return metrics.get(embedding, "euclidean") if isinstance(metrics, Mapping) else metrics

    def recorded(self) -> dict[str, Any]:
        """Give the options that decide the numbers, as values that JSON can hold."""

        def plain(value: Any) -> Any:
            if callable(value):
                return f"the function {getattr(value, '__name__', type(value).__name__)}"
            return int(value) if checks.is_whole(value) else value

        return {
            declared.name: plain(getattr(self, declared.name))
            for declared in fields(self)
            if declared.metadata["is_recorded"]
        }
