"""The front door of a diagnosis."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from corank._api.inquiry import Inquiry, cause_notes, sources_of
from corank._api.ranked_data import RankedData, neighbors_for
from corank._api.stages.check import Request
from corank._api.stages.plan import Work, plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.annotations import Annotations
from corank._core.checks import as_several, check_whole
from corank._core.docstrings import documented
from corank._core.errors import InputError, noting_warnings
from corank._core.inputs import Side
from corank._core.options import GraphOptions, LandmarkOptions, MeasureOptions, Options, RankOptions
from corank._core.sphere import unit_vectors
from corank._diagnosis.examine import examine
from corank._diagnosis.kinds import KINDS
from corank._diagnosis.scene import Scene
from corank._engines.scheduling.blas import single_threaded_blas
from corank._explaining.dominance import dominant_column
from corank._measures.table import check_k, needs_of
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis
from corank._results.digest import Digest

FEWEST_POINTS = 30
KINDS_OF_FINDING = tuple(KINDS)


class DiagnoseOptions(MeasureOptions, RankOptions, GraphOptions, LandmarkOptions):
    """A diagnosis is of a whole picture, so it takes no sample and no reference set."""


DIAGNOSIS_PARAMETERS = {
    "k": "The neighborhood size of the claim about neighbors and of the per-point scores. None means the smallest "
    "`local_k`, or else the size that findings always look at: 20, or n // 4 if that is smaller.",
    "local_k": "Further neighborhood sizes at which per-point values are kept.",
    "max_k": "The largest k that the diagnosis's `analysis` scores. By default it is as small as will do, and passing "
    "None keeps every k.",
}


@documented(**DIAGNOSIS_PARAMETERS)
def diagnose(
    data: Any,
    embedding: Any,
    labels: Any = None,
    k: int | None = None,
    *,
    metadata: Any = None,
    texts: Any = None,
    batch: Any = None,
    **options: Unpack[DiagnoseOptions],
) -> Diagnosis:
    """Say what may be read from a picture of two or three columns, and what is wrong with it.

    Parameters
    ----------
    embedding
        The picture, with a row for each point and two or three columns. It needs at least 30 points.
    labels
        A class for each point. Labels name the islands and add questions, and change no answer about the islands.
    metadata
        A table with a row for each point. The diagnosis says which real gaps follow one of its columns.
    texts
        A text for each point, whose words name the islands and explain the gaps.
    batch
        A batch for each point, or a column of `metadata`. Groups that differ only by batch are meant to be mixed.

    Returns
    -------
    Diagnosis
        A verdict on each claim and each gap, and the findings.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> corank.diagnose(data, torn).claims["clusters"].verdict
    'no'
    """
    request = Request.check(data, {"embedding": embedding}, Options.of(options, labels=labels))
    with noting_warnings() as warnings:
        annotations = None if metadata is texts is batch is None else request.describing(metadata, texts, batch)
    return diagnose_request(request.noting(warnings), k, keeps_max_k="max_k" in options, annotations=annotations)


def diagnose_request(
    request: Request, k: int | None, *, keeps_max_k: bool, annotations: Annotations | None = None
) -> Diagnosis:
    if reason := why_not_a_picture(request, request.inputs.sides[1]):
        raise InputError(reason)
    request, k = looking_far_enough(request, k, keeps_max_k=keeps_max_k)
    work = plan(request)
    return examined(work, read_out(run(work))[0], k, annotations)


def looking_far_enough(request: Request, k: int | None, *, keeps_max_k: bool) -> tuple[Request, int]:
    """The request with what a diagnosis needs, and the k of its scores."""
    options, looked_at = request.options, neighbors_for(request.n)
    given = [] if options.local_k is None else [check_whole(each, "local_k", 1) for each in as_several(options.local_k)]
    k = check_k("trustworthiness", min(given, default=looked_at) if k is None else k, request.n)
    local_k = sorted({k, looked_at, *given})
    needs_every_k = (
        any("every_k" in needs_of(name) for name in request.extra | request.further) and not options.approximate
    )
    max_k = options.max_k if keeps_max_k or needs_every_k else local_k[-1]
    if max_k is not None:
        check_whole(max_k, "max_k", local_k[-1], request.n - 1, ", since a diagnosis looks that far")
    return request.with_options(local_k=local_k, max_k=max_k), k


def examined(work: Work, analysis: Analysis, k: int, annotations: Annotations | None = None) -> Diagnosis:
    """Diagnose one of the analyses that this work gave."""
    request = work.request
    data, inputs, readout = RankedData.of(request, work.job.spaces[0]), request.inputs, analysis._readout
    picture, nearest = readout.coordinates, data.nearest_in(analysis)
    assert picture is not None
    if analysis.options["embedding_metric"] == "haversine":
        picture = unit_vectors(picture)
    drawn = readout.neighbor_lists.in_embedding[:, : nearest.neighbors.shape[1]]
    batches = annotations.batch.codes[inputs.kept] if annotations and annotations.batch else None
    with single_threaded_blas():
        scene = Scene.of(data, nearest, picture, drawn, readout.codes, batches)
        diagnosis = examine(analysis, k, scene, data.spread)
    inquiry = Inquiry(data, scene.graph, sources_of(data, inputs.labels, **_further_sources(annotations)))
    dominance = dominant_column(data.request.inputs.sides[0].points, request.options.metric, inputs.columns)
    notes = *cause_notes(inquiry.causes(diagnosis)), *([dominance.text] if dominance else ()), *diagnosis.notes
    return replace(diagnosis, notes=notes, _saved_digest=Digest(inquiry.titles(diagnosis)), _inquiry=inquiry)


def _further_sources(annotations: Annotations | None) -> dict[str, Any]:
    """The batch may explain a gap as any metadata may."""
    if annotations is None:
        return {}
    import pandas as pd

    metadata, name = annotations.metadata, annotations.batch_name or "batch"
    if annotations.batch and (metadata is None or name not in metadata):
        metadata = pd.concat([pd.DataFrame({name: annotations.batch.values()}), metadata], axis=1)
    sources = {"metadata": metadata, "texts": annotations.texts}
    if annotations.features is not None:
        sources |= {"features": annotations.features, "feature_names": annotations.feature_names}
    return sources


def why_not_a_picture(request: Request, side: Side) -> str | None:
    if request.inputs.reference:
        return (
            "A diagnosis is of a whole picture. Diagnose both sets as one, or score the new points with corank.analyze."
        )
    if "dot" in (request.options.metric, side.metric) or side.metric == "bits":
        return f"A diagnosis needs distances in the data, and a picture in {side.argument}. Use cosine in place of dot."
    if not isinstance(side.points, np.ndarray) or side.points.shape[1] not in (2, 3):
        return (
            f"A diagnosis is of a picture, so {side.argument} must be a dense table of two or three columns. Give the "
            "two that you plot, or score it with corank.analyze or corank score."
        )
    if request.n < FEWEST_POINTS:
        return (
            f"A diagnosis needs at least {FEWEST_POINTS} points to tell a group from chance; got {request.n}. "
            "Score them with corank.analyze or corank score."
        )
    if (side.points == side.points[0]).all():
        return f"All points of {side.argument} are on one spot, so it shows nothing. Make it again."
    if request.options.n_queries not in (None, request.n):
        return "A diagnosis needs the neighbors of every point. Leave n_queries out."
    return None
