"""Choose among settings: make their runs, or take the user's, and score all in one pass."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np

from corank._api.diagnose import examined, looking_far_enough, why_not_a_picture
from corank._api.placing import on_host
from corank._api.ranked_data import neighbors_for
from corank._api.stages.check import Request
from corank._api.stages.plan import draw_queries, plan, plan_of
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.arrays import as_points
from corank._core.checks import check_whole
from corank._core.containers import is_from
from corank._core.docstrings import documented
from corank._core.errors import InputError, counted, noting_warnings, warn
from corank._core.inputs import Side, paired
from corank._core.metrics import DEFAULT_METRIC, DefaultMetric
from corank._core.options import (
    AnalyzeOptions,
    GraphOptions,
    LabelOptions,
    LandmarkOptions,
    MeasureOptions,
    Options,
    RankOptions,
    SampleOptions,
)
from corank._core.precomputed import DistanceMatrix
from corank._core.types import Array
from corank._measures.table import tallies_of
from corank._results.methods import listed
from corank._results.runs import Failure, Fitting, Run, Runs
from corank._sweeping.cache import FitCache
from corank._sweeping.fits import Fit
from corank._sweeping.grids import fits_of, seeds_of, with_labels
from corank._sweeping.null import shuffled
from corank._sweeping.running import run_fits
from corank._sweeping.spaces import embedding_metric_of, metric_of, preparation_of, prepared

_NULL_MEASURE, _NULL_QUANTILES = "order_r", (0.05, 0.95)
# Shuffled data of two or three columns is drawn as well as real data is, and must not make a good place look dubious.
_PLACED_RIGHT = (0.9, 0.95)
_NULL_METHOD = (
    "Each setting was also fitted to the data with its columns shuffled, after a rotation that spreads every principal "
    "axis over all columns unless the data was mostly zeros or sets. A point was called dubious if its order_r was "
    f"below both the 5th percentile there and {_PLACED_RIGHT[0]}, and reliable if it was above the 95th or "
    f"{_PLACED_RIGHT[1]}."
)
_MOST_ROWS_LOST = 0.1  # by one fit. Every other run would lose them too


class SweepOptions(LabelOptions, MeasureOptions, RankOptions, SampleOptions, GraphOptions, LandmarkOptions):
    """A sweep fits the data itself, so it takes no reference set."""


@documented()
def compare_runs(data: Any, runs: Mapping[str, Sequence[Any]], **options: Unpack[AnalyzeOptions]) -> Runs:
    """Score and diagnose embeddings that you made yourself, several for each setting, ranking the data once.

    Parameters
    ----------
    runs
        It maps the name of each setting to a list of its embeddings.

    Returns
    -------
    Runs
        Each run's scores and diagnosis, and which setting to choose.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3)) * [9, 3, 1]
    >>> corank.compare_runs(data, {"wide": [data[:, :2]], "narrow": [data[:, 1:]]}).best()[0]
    'wide'
    """
    if (
        not isinstance(runs, Mapping)
        or not runs
        or not all(isinstance(name, str) and _is_several(of_setting) for name, of_setting in runs.items())
    ):
        raise InputError(
            'runs must map names, as text, to lists of embeddings, as in {"a": [first, second], "b": [third]}.'
        )
    names = [(setting, number) for setting, of_setting in runs.items() for number in range(len(of_setting))]
    embeddings = {f"run {number} of {setting!r}": runs[setting][number] for setting, number in names}
    request = Request.check(data, embeddings, Options.of(options), names=[setting for setting, _ in names])
    return Runs(_scored(request, [(setting, None) for setting, _ in names]))


def _is_several(runs: Any) -> bool:
    """A bare embedding would pass for a list of its rows."""
    if not isinstance(runs, list | tuple):
        return getattr(runs, "ndim", 0) == 3
    return bool(runs) and not any(np.isscalar(each) for each in runs)


def _scored(request: Request, runs: Sequence[tuple[str, int | None]]) -> dict[str, tuple[Run, ...]]:
    """`runs` has the setting and seed of each embedding."""
    looks_far_enough = (request.options.max_k or request.n) >= neighbors_for(request.n)
    can_diagnose = [looks_far_enough and not why_not_a_picture(request, side) for side in request.inputs.sides[1:]]
    k = None
    if any(can_diagnose):
        request, k = looking_far_enough(request, None, keeps_max_k=True)
    work = plan(request)
    analyses = read_out(run(work))
    found: dict[str, tuple[Run, ...]] = {}
    for (setting, seed), analysis, is_picture in zip(runs, analyses, can_diagnose, strict=True):
        diagnosis = examined(work, analysis, k) if k and is_picture else None
        found[setting] = (*found.get(setting, ()), Run(analysis, diagnosis, seed))
    return found


@documented(
    metric="The metric of the data, as for `analyze`. Unless it is given, it is the method's.",
    embedding_metric="The metric of the embeddings. Unless it is given, it is the one that the method draws in.",
    seed="The first seed of the fits, and the seed of all else that is random.",
    n_jobs="How many cores the fits and the scoring use, where -1 means all that the process may use.",
    client="A `dask.distributed.Client` to run the fits and the scoring on.",
)
def sweep(
    method: Any,
    data: Any,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    seeds: int | Iterable[int] = 3,
    null: bool = False,
    cache: str | os.PathLike[str] | None = None,
    *,
    cache_key: str | None = None,
    supervised: bool | None = None,
    **options: Unpack[SweepOptions],
) -> Runs:
    """Fit one method or several with every setting and seed, and score and diagnose the runs.

    Parameters
    ----------
    method
        A scikit-learn style estimator, or a function `f(data, seed=..., **setting)`. Several are given as a dict by
        name, each alone or in a tuple with its own grid.
    grid
        It maps parameters to their values, or is a list of such maps.
    seeds
        A count of seeds from `seed` upward, or a list of them.
    null
        Whether each setting is also fitted to shuffled data, as a baseline for each point.
    cache
        A folder that keeps finished fits.
    cache_key
        The name of this version of your own code, which `cache` needs if the method holds any.
    supervised
        Whether the method is fitted with `labels`. Left out, it is not, and a method that needs them is refused.

    Returns
    -------
    Runs
        Each run's scores and diagnosis, and which setting to choose.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.manifold import TSNE
    >>> methods = {"PCA": PCA(2), "t-SNE": (TSNE(max_iter=250), {"perplexity": [10, 30]})}
    >>> corank.sweep(methods, load_iris().data, seeds=1, n_jobs=1).settings
    ('PCA', 't-SNE: perplexity=10', 't-SNE: perplexity=30')
    """
    chosen = Options.of(options)
    planned = Sweep.of(method, grid, seeds, null, cache, cache_key, supervised, chosen.seed)
    chosen = planned.with_own_metrics(chosen)
    request = Request.check(data, {}, chosen)
    return sweep_request(
        request,
        planned,
        columns=_columns_read(data, request) if is_from(data, "pandas", "DataFrame") else None,
        is_explicit=chosen.scale is not None or "metric" in options,
    )


def _columns_read(frame: Any, request: Request) -> Any:
    """Give the frame's names for the columns that were not set aside, as identifiers are."""
    names = request.inputs.columns
    return frame.columns if names is None or len(names) == frame.shape[1] else names


@dataclass(frozen=True)
class Sweep:
    """What to fit, and how."""

    fits: list[Fit]
    cache: FitCache | None
    supervised: bool | None

    @classmethod
    def of(
        cls,
        method: Any,
        grid: Any,
        seeds: Any,
        null: bool,
        cache: Any,
        key: str | None,
        supervised: bool | None,
        seed: int,
    ) -> Self:
        fits = fits_of(method, grid, seeds_of(seeds, check_whole(seed, "seed", 0)), null)
        return cls(fits, None if cache is None else FitCache(cache, key), supervised)

    def with_own_metrics(self, options: Options) -> Options:
        """Take the method's metrics in place of those that the user has not named."""
        for name, find in (("metric", metric_of), ("embedding_metric", embedding_metric_of)):
            if isinstance(getattr(options, name), DefaultMetric) and (metric := find(self.fits)) != DEFAULT_METRIC:
                options = replace(options, **dict[str, Any]({name: metric}))
        return options


def sweep_request(request: Request, planned: Sweep, *, columns: Any = None, is_explicit: bool = False) -> Runs:
    """`request` has the data alone, which the fits get under these `columns`.

    Unless the user was explicit about the data's distances, a pipeline is judged by the data as it prepares it.
    """
    fits = with_labels(planned.fits, request.inputs.labels, planned.supervised)
    null = any(fit.is_null for fit in fits)
    preparation = [] if is_explicit else preparation_of(fits)
    request = replace(request, extra=request.extra | {_NULL_MEASURE} if null else request.extra)
    _check_before_fitting(request, null)
    data = _inputs_of_fits(request, columns, null)
    with noting_warnings() as fit_warnings:
        outcomes = run_fits(fits, data, request.n, request.scheduler, planned.cache)
        made, failures = _sorted_out(fits, outcomes, request.options.missing)
    real = {fit: embedding for fit, embedding in made.items() if not fit.is_null}
    sides = [
        Side(f"{fit.name} with seed {fit.seed}", embedding, request.options.metric_of(fit.name))
        for fit, embedding in real.items()
    ]
    judged = as_points(prepared(preparation, data[False]), "the prepared data", None) if preparation else None
    scoring = _on_usable_rows(request, judged, sides)
    if not preparation:
        scoring.check_readings()
    runs = _scored(scoring.noting(fit_warnings), [(fit.name, fit.seed) for fit in real])
    baselines = {fit.name: embedding for fit, embedding in made.items() if fit.is_null and fit.name in runs}
    quantiles = _null_quantiles(prepared(preparation, data[True]), baselines, request.options) if baselines else {}
    if preparation:
        space = f"the data after {listed(type(step).__name__ for step in preparation)}"
        runs = {setting: tuple(each.against(space) for each in of_setting) for setting, of_setting in runs.items()}
    fitting = Fitting(
        {fit.name: fit.method_name for fit in real if fit.method_name}, bool(fits[0].targets), _NULL_METHOD
    )
    return Runs(runs, failures, quantiles, fitting)


def _check_before_fitting(request: Request, null: bool) -> None:
    options = request.options
    if request.inputs.reference:
        raise InputError("A sweep fits the data itself, so it takes no reference. Score new points with compare_runs.")
    if options.embedding_metric in ("precomputed", "bits"):
        raise InputError("A sweep's embeddings are coordinates. Leave embedding_metric out.")
    if null and options.max_k not in (None, request.n - 1):
        raise InputError("The null baseline needs every k. Leave max_k out.")
    if null and options.approximate:
        raise InputError("The null baseline needs all pairs. Leave approximate=True out.")
    if null and options.metric == "precomputed":
        raise InputError(
            "The null baseline shuffles the data's columns, and precomputed distances have none. Give coordinates."
        )
    draw_queries(request)
    plan_of(request)


def _inputs_of_fits(request: Request, columns: Any, null: bool) -> dict[bool, Any]:
    """The real and the shuffled points as the method gets them, by `Fit.is_null`."""
    real, options = on_host(request.inputs).sides[0].points, request.options
    if isinstance(real, DistanceMatrix):
        return {False: real.read(np.arange(real.n))}
    points = {False: real} | ({True: shuffled(real, options.metric, options.seed)} if null else {})
    if columns is None or not isinstance(real, np.ndarray):
        return points
    import pandas as pd

    # A pipeline may pick its columns by name.
    return {is_null: pd.DataFrame(each, columns=columns) for is_null, each in points.items()}


def _sorted_out(
    fits: Sequence[Fit], outcomes: Sequence[Array | str], missing: str
) -> tuple[dict[Fit, Array], tuple[Failure, ...]]:
    """The embeddings that can be scored, and a failure, with a warning, for each other fit."""
    made, failures = {}, []
    for fit, outcome in zip(fits, outcomes, strict=True):
        if not isinstance(outcome, str):
            lost = int(np.count_nonzero(~np.isfinite(outcome).all(axis=1)))
            is_few = lost <= _MOST_ROWS_LOST * len(outcome)
            if not lost or (is_few and (missing == "drop" or fit.is_null)):
                made[fit] = outcome
                continue
            outcome = f"it gave {lost:,} of the {len(outcome):,} rows no place."
            outcome += ' Pass missing="drop" to leave them out of every run.' * is_few
        failures.append(Failure(fit.name, fit.seed, "On shuffled data: " * fit.is_null + outcome))
    if all(fit.is_null for fit in made):
        raise InputError(f"Every fit failed. Under {failures[0].setting}: {failures[0].message}")
    for setting in dict.fromkeys(failure.setting for failure in failures):
        failed = [failure for failure in failures if failure.setting == setting]
        warn(f"{counted(len(failed), 'fit')} of {setting} failed. With seed {failed[0].seed}: {failed[0].message}")
    return made, tuple(failures)


def _on_usable_rows(request: Request, judged: Any, embeddings: Sequence[Side]) -> Request:
    """With the embeddings, and `judged` for its data if that is given. A row that one run lacks is dropped from all."""
    inputs, options = request.inputs, request.options
    data = inputs.sides[0] if judged is None else replace(inputs.sides[0], points=judged)
    sides = [data, *embeddings]
    usable = paired(sides, [side.points for side in sides], None, options.missing)
    rows, labels = usable.kept, inputs.labels
    inputs = replace(inputs, sides=usable.sides[:1], kept=inputs.kept[rows], labels=labels and labels.take(rows))
    options = replace(options, n_queries=options.n_queries and min(options.n_queries, len(rows)))
    graph = request.graph if judged is None and len(rows) == request.n else None
    return replace(request, inputs=inputs, options=options, graph=graph).with_embeddings(usable.sides[1:])


def _null_quantiles(points: Any, embeddings: Mapping[str, Array], options: Options) -> dict[str, tuple[float, float]]:
    # Shuffling may leave a row of zeros, which some metrics cannot rank.
    unused: dict[str, Any] = dict.fromkeys(("labels", "landmarks", "neighbors", "local_k"))
    options = replace(options, extra=_NULL_MEASURE, missing="drop", scale="none", **unused)
    points = points.to_numpy() if is_from(points, "pandas", "DataFrame") else points
    request = Request.check(points, dict(embeddings), options, "the shuffled data")
    if wanted := options.n_queries:
        request = request.with_options(n_queries=min(wanted, request.n))
    quantiles, analyses = {}, read_out(run(plan(request, tallies_of([_NULL_MEASURE]), watched=())))
    for setting, analysis in zip(embeddings, analyses, strict=True):
        values = analysis.local(_NULL_MEASURE)[analysis.queries]
        low, high = np.minimum(np.quantile(np.nan_to_num(values), _NULL_QUANTILES), _PLACED_RIGHT)
        quantiles[setting] = float(low), float(high)
    return quantiles
