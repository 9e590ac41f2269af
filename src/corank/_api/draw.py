"""From data, or from a picture with faults, to the most honest of a few candidates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from corank._api.anndata import ANNDATA_PARAMETERS, _check_can_store, prepare_cells
from corank._api.candidates import Contest, Shared
from corank._api.diagnose import DIAGNOSIS_PARAMETERS, FEWEST_POINTS, looking_far_enough
from corank._api.stages.check import Request
from corank._api.stages.plan import plan_of
from corank._core.docstrings import documented
from corank._core.errors import InputError, import_extra
from corank._core.options import (
    DataOptions,
    DeviceOptions,
    GraphOptions,
    LandmarkOptions,
    MeasureOptions,
    Options,
    RunOptions,
    ScaleOptions,
    TieOptions,
)
from corank._engines.scheduling.progress import reporting
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import recorded_batch
from corank._results.drawing import Drawing

MOST_FITS = 4  # which together take less than five default fits of t-SNE

# These say how to score a given embedding, and a drawing decides that itself.
_NOT_OPTIONS = ("reference", "reference_labels", "n_queries")
_MADE_BY = "corank.draw"


class DrawOptions(MeasureOptions, DataOptions, RunOptions, TieOptions, DeviceOptions, GraphOptions, LandmarkOptions):
    """A drawing is of all the points, on a plane. It takes no sample, no reference set and no `embedding_metric`."""


class DrawAnnDataOptions(DrawOptions, ScaleOptions):
    """`draw` takes `scale` by position too, and so has it apart from its options."""


_PARAMETERS = {
    "cache": "A folder that keeps finished fits, so that a second call need not repeat them.",
    "seed": "The seed of the fits, and of all else that is random.",
    "local_k": DIAGNOSIS_PARAMETERS["local_k"],
    "max_k": "The largest k that each diagnosis's `analysis` scores. None means as small as will do.",
}


class _Default(str):
    """A name that the user did not type, and that may therefore be missing."""


_UMAP_IF_ANY = _Default("umap")


@documented(**_PARAMETERS)
def draw(
    data: Any,
    labels: Any = None,
    start: Any = None,
    scale: str | None = None,
    *,
    cache: str | os.PathLike[str] | None = None,
    **options: Unpack[DrawOptions],
) -> Drawing:
    """Make a picture of the data, or mend one: fit a few candidates, diagnose each, and keep the most honest.

    Each fault of a candidate decides the next one. A candidate counts only if it keeps neighbors, the layout and every
    real gap as well as the picture that it would replace. This needs the "draw" extra.

    Parameters
    ----------
    labels
        A class for each point. They name the islands and are checked as groups, and no fit sees them.
    start
        Your own picture, in two columns. The new one is turned and scaled to lie over it.

    Returns
    -------
    Drawing
        The picture as `embedding`, its `diagnosis`, that of `start` as `before`, and all candidates as `tried`.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_wine
    >>> data, cultivars = load_wine(return_X_y=True)
    >>> corank.draw(data, cultivars, scale="standard").embedding.shape
    (178, 2)
    """
    pictures = {} if start is None else {"start": start}
    request = Request.check(data, pictures, Options.of(options, labels=labels, scale=scale))
    return draw_request(request, cache)


@documented(**ANNDATA_PARAMETERS, **_PARAMETERS)
def draw_anndata(
    adata: Any,
    start: str | None = _UMAP_IF_ANY,
    key_added: str = "X_corank",
    *,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    dimensions: Sequence[int] | None = None,
    labels: Any = None,
    neighbors_key: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    **options: Unpack[DrawAnnDataOptions],
) -> Drawing:
    """Draw the cells of an AnnData as `draw` does, and store the picture beside the others.

    Parameters
    ----------
    adata
        The cells. Their data is what `start` was made from, or else that of the neighbor graph.
    start
        The picture to mend, in `.obsm`. By default it is the UMAP, if there is one. None draws from the data alone.
    key_added
        The picture goes to `.obsm[key_added]`, and how it was made to `.uns[key_added]`. An entry that another
        function wrote is never overwritten.

    Returns
    -------
    Drawing
        The picture, its diagnosis and the candidates.

    Examples
    --------
    >>> import anndata, corank
    >>> from sklearn.datasets import load_iris
    >>> cells = anndata.AnnData(load_iris().data)
    >>> drawing = corank.draw_anndata(cells)
    >>> cells.obsm["X_corank"].shape
    (150, 2)
    """
    _check_can_store(adata, key_added)
    if (key_added in adata.obsm or key_added in adata.uns) and adata.uns.get(key_added, {}).get("made_by") != _MADE_BY:
        raise InputError(f"{key_added!r} is not from corank.draw, and would be overwritten. Pass another key_added.")
    if start is _UMAP_IF_ANY and not {"X_umap", "umap"} & set(adata.obsm):
        start = None
    if use_rep is None and (batch := recorded_batch(adata, "", neighbors_key)):
        raise InputError(
            f"BBKNN mixed the batches of {batch} in the neighbor graph alone, so a picture of the data would part "
            'them again. Pass use_rep= with corrected data, or use_rep="X_pca" to draw it as it is.'
        )
    choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=options.get("metric"))
    call = prepare_cells(adata, start and str(start), choice, dimensions, labels, options)
    drawing = draw_request(call.request, cache)
    drawing = drawing._with(replace(call, basis=key_added).described, call.described)
    recorded = {name: drawing.diagnosis.analysis.options[name] for name in ("metric", "scale", "seed")}
    recorded |= {"use_rep": call.reference.key, "n_pcs": call.reference.n_pcs}
    adata.obsm[key_added] = drawing.embedding.copy()
    adata.uns[key_added] = {
        "made_by": _MADE_BY,
        "params": {name: value for name, value in recorded.items() if value is not None},
        "caption": drawing.caption(),
        "methods": drawing.methods(),
        "obs_columns": [],
    }
    return drawing


def draw_request(request: Request, cache: str | os.PathLike[str] | None) -> Drawing:
    """`request` has the data, and the picture to start from if there is one."""
    _check(request)
    progress = request.options.progress
    request = request.with_options(progress=False)
    with reporting(progress, MOST_FITS + 1, "Drawing", unit=" steps") as report:
        report(0, MOST_FITS + 1)
        contest = Contest(request, Shared.of(request), cache)
        for done in range(1, MOST_FITS + 1):
            if not (recipe := contest.next_recipe()):
                break
            report(done, MOST_FITS + 1)
            contest.fit(recipe)
        drawing = contest.result()
        report(MOST_FITS + 1, MOST_FITS + 1)
    return drawing


def _check(request: Request) -> None:
    """Refuse now what would fail after the long work."""
    options, starts = request.options, request.inputs.sides[1:]
    if given := [name for name in _NOT_OPTIONS if getattr(options, name) is not None]:
        raise InputError(f"A drawing is of all the points, and of no others. Leave {given[0]} out.")
    if options.metric == "dot":
        raise InputError('A picture shows distances, and inner products are none. Pass metric="cosine".')
    if request.n < FEWEST_POINTS:
        raise InputError(
            f"A picture needs at least {FEWEST_POINTS} points to be diagnosed; got {request.n}. So few are best shown "
            "by PCA, which corank.analyze or corank score can score."
        )
    if any(not isinstance(side.points, np.ndarray) or side.points.shape[1] != 2 for side in starts):
        raise InputError(f"{starts[0].argument} must be a dense table of two columns. Give the two that you plot.")
    if any(metric != "euclidean" for metric in (options.metric_of(""), *(side.metric for side in starts))):
        raise InputError("A drawing is flat, and its distances are Euclidean. Leave embedding_metric out.")
    plan_of(looking_far_enough(request, None, keeps_max_k=options.max_k is not None)[0])
    if not starts:
        request.check_scale()
    import_extra("openTSNE", "draw")
