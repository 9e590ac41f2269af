"""Choose among settings: make their runs, or take the user's, and score all in one pass."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corank._api.diagnose import examined, looking_far_enough, neighbors_for, why_not_a_picture
from corank._api.placing import on_host
from corank._api.request import Request
from corank._api.run import run, run_with_spaces
from corank._core.containers import is_from
from corank._core.errors import InputError, counted, noting_warnings, warn
from corank._core.inputs import Side
from corank._core.metrics import GEOMETRIC_METRICS, SCIPY_METRICS, check_metric
from corank._core.options import Options
from corank._core.precomputed import DistanceMatrix
from corank._core.types import Array
from corank._measures.table import tallies_of
from corank._results.runs import Failure, Run, Runs

_NULL_MEASURE, _NULL_QUANTILES = "order_r", (0.05, 0.95)


def compare_runs(data: Any, runs: Mapping[str, Sequence[Any]], **options: Any) -> Runs:
    """Score several embeddings of each setting, by name, ranking the data once. Options are `analyze`'s."""
    if (
        not isinstance(runs, Mapping)
        or not runs
        or not all(isinstance(name, str) and _is_several(own) for name, own in runs.items())
    ):
        raise InputError(
            'runs must map names, as text, to lists of embeddings, as in {"a": [first, second], "b": [third]}.'
        )
    names = [(setting, number) for setting, own in runs.items() for number in range(len(own))]
    embeddings = {f"run {number} of {setting!r}": runs[setting][number] for setting, number in names}
    with noting_warnings() as input_warnings:
        request = Request.check(data, embeddings, Options.of(options), names=[setting for setting, _ in names])
    return Runs(_scored(request, [(setting, None) for setting, _ in names], input_warnings))


def _is_several(runs: Any) -> bool:
    """A bare embedding would pass for a list of its rows."""
    if not isinstance(runs, list | tuple):
        return getattr(runs, "ndim", 0) == 3
    return bool(runs) and not any(np.isscalar(each) for each in runs)


def _scored(
    request: Request, runs: Sequence[tuple[str, int | None]], input_warnings: Sequence[str]
) -> dict[str, tuple[Run, ...]]:
    """`runs` has the setting and seed of each embedding."""
    looks_far_enough = (request.options.max_k or request.n) >= neighbors_for(request.n)
    can_diagnose = [looks_far_enough and not why_not_a_picture(request, side) for side in request.inputs.sides[1:]]
    k = None
    if any(can_diagnose):
        request, k = looking_far_enough(request, None, keeps_max_k=True)
    analyses, spaces = run_with_spaces(request, input_warnings)
    found: dict[str, tuple[Run, ...]] = {}
    for (setting, seed), analysis, is_picture in zip(runs, analyses, can_diagnose, strict=True):
        diagnosis = examined(analysis, k, spaces) if k and is_picture else None
        found[setting] = (*found.get(setting, ()), Run(analysis, diagnosis, seed))
    return found


def sweep(
    method: Any,
    data: Any,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    seeds: int | Iterable[int] = 3,
    null: bool = False,
    cache: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Runs:
    """Fit `method` with every setting in `grid` and every seed, and score the runs.

    `method` is a scikit-learn style estimator, or a function `f(data, seed=..., **setting)`. `null` also fits each
    setting to data with shuffled columns, as a baseline. `cache` is a folder that keeps finished fits. Other options
    are `analyze`'s: `n_jobs` or `client` also run the fits, and `metric` is the estimator's own unless it is given.
    """
    from corank._sweeping.fits import settings_of

    if "metric" not in options:
        options["metric"] = _metric_of(method, settings_of(grid).values())
    with noting_warnings() as input_warnings:
        request = Request.check(data, {}, Options.of(options))
    return sweep_request(request, data, method, grid, seeds, null, cache, input_warnings)


def _metric_of(method: Any, settings: Iterable[Mapping[str, Any]]) -> Any:
    own = getattr(method, "metric", None) or "euclidean"
    metrics = {str(setting.get("metric", own)): setting.get("metric", own) for setting in settings}
    try:
        if len(metrics) == 1:
            metric = check_metric(next(iter(metrics.values())), "metric")
            if metric in (*GEOMETRIC_METRICS, *SCIPY_METRICS, "precomputed"):
                return metric
    except InputError:
        pass
    used = " or ".join(metrics)
    warn(f"The method uses the metric {used}, but all runs are judged by euclidean. To choose, pass metric=.")
    return "euclidean"


def sweep_request(
    request: Request,
    given: Any,
    method: Any,
    grid: Any,
    seeds: Any,
    null: bool,
    cache: str | os.PathLike[str] | None,
    input_warnings: Sequence[str],
) -> Runs:
    """`request` has the data alone. `given` is that data as the user gave it, or None."""
    from corank._sweeping.cache import FitCache
    from corank._sweeping.fits import fits_of, seeds_of, settings_of
    from corank._sweeping.running import run_fits

    if request.inputs.reference:
        raise InputError("A sweep fits the data itself, so it takes no reference. Score new points with compare_runs.")
    fits = fits_of(method, settings_of(grid), seeds_of(seeds, request.options.seed), null)
    request = replace(request, extra=request.extra | {_NULL_MEASURE} if null else request.extra)
    if null and request.options.max_k not in (None, request.n - 1):
        raise InputError("The null baseline needs every k. Leave max_k out.")
    if null and request.options.approximate:
        raise InputError("The null baseline needs all pairs. Leave approximate=True out.")
    request.draw_queries()  # with the plan, this refuses bad options before the long work
    request.plan()
    points, data = _inputs_of_fits(request, given, null)
    kept = FitCache(cache, fits, data) if cache is not None else None
    outcomes = list(zip(fits, run_fits(fits, data, request.n, request.scheduler, kept), strict=True))

    failures = tuple(
        Failure(fit.name, fit.seed, "On shuffled data: " * fit.is_null + outcome)
        for fit, outcome in outcomes
        if isinstance(outcome, str)
    )
    made = [(fit, outcome) for fit, outcome in outcomes if not isinstance(outcome, str)]
    real = [(fit, embedding) for fit, embedding in made if not fit.is_null]
    if not real:
        raise InputError(f"Every fit failed. Under {failures[0].setting}: {failures[0].message}")
    with noting_warnings() as fit_warnings:
        for setting in dict.fromkeys(failure.setting for failure in failures):
            own = [failure for failure in failures if failure.setting == setting]
            warn(f"{counted(len(own), 'fit')} of {setting} failed. With seed {own[0].seed}: {own[0].message}")
    sides = [
        Side(f"{fit.name} with seed {fit.seed}", embedding, request.options.metric_of(fit.name))
        for fit, embedding in real
    ]
    scoring = request.with_embeddings(sides)
    runs = _scored(scoring, [(fit.name, fit.seed) for fit, _ in real], [*input_warnings, *fit_warnings])
    baselines = {fit.name: embedding for fit, embedding in made if fit.is_null and fit.name in runs}
    return Runs(runs, failures, _null_quantiles(points[True], baselines, request.options) if baselines else {})


def _inputs_of_fits(request: Request, given: Any, null: bool) -> tuple[dict[bool, Any], dict[bool, Any]]:
    """The real and the shuffled points, by `Fit.is_null`; and the same as the method gets them."""
    from corank._sweeping.fits import with_shuffled_columns

    own = on_host(request.inputs).sides[0].points
    if request.options.embedding_metric in ("precomputed", "bits"):
        raise InputError("A sweep's embeddings are coordinates. Leave embedding_metric out.")
    if isinstance(own, DistanceMatrix):
        if null:
            raise InputError(
                "The null baseline shuffles the data's columns, and precomputed distances have none. Give coordinates."
            )
        own = own.read(np.arange(own.n))
    points = {False: own} | ({True: with_shuffled_columns(own, request.options.seed)} if null else {})
    if (
        not is_from(given, "pandas", "DataFrame")
        or not isinstance(own, np.ndarray)
        or request.options.metric == "precomputed"
    ):
        return points, points
    # A pipeline may pick its columns by name.
    return points, {is_null: type(given)(each, columns=given.columns) for is_null, each in points.items()}


def _null_quantiles(shuffled: Any, embeddings: Mapping[str, Array], options: Options) -> dict[str, tuple[float, float]]:
    # Shuffling may leave a row of zeros, which some metrics cannot rank.
    options = replace(
        options, labels=None, extra=_NULL_MEASURE, landmarks=None, neighbors=None, missing="drop", local_k=None
    )
    request = Request.check(shuffled, dict(embeddings), options, "the shuffled data")
    if wanted := options.n_queries:
        request = replace(request, options=replace(request.options, n_queries=min(wanted, request.n)))
    quantiles = {}
    for setting, analysis in zip(
        embeddings, run(request, tallies=tallies_of([_NULL_MEASURE]), watched=()), strict=True
    ):
        values = analysis.local(_NULL_MEASURE)[analysis.queries]
        low, high = np.quantile(np.nan_to_num(values), _NULL_QUANTILES)
        quantiles[setting] = float(low), float(high)
    return quantiles
