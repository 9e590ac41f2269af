"""The last stage: join each record with what a result remembers of its call."""

from dataclasses import replace

from corank._api.stages.check import Request
from corank._api.stages.run import Collected
from corank._core.inputs import Side
from corank._core.origin import Origin
from corank._core.plan import Plan
from corank._results.analysis import Analysis
from corank._version import __version__


def read_out(collected: Collected) -> list[Analysis]:
    """Give one analysis for each embedding."""
    request, analyses = collected.request, []
    for side, record, warnings in zip(request.inputs.sides[1:], collected.records, collected.warnings, strict=True):
        origin = replace(
            origin_of(request, record.plan, side),
            embedding=side.coordinates(slice(record.plan.first_point, None)),
            warnings=(*request.warnings, *warnings),
        )
        analyses.append(Analysis(record, origin))
    return analyses


def origin_of(request: Request, plan: Plan, embedding: Side | None = None) -> Origin:
    inputs, options = request.inputs, request.options
    metric = embedding.metric if embedding else options.metric_of("embedding")
    described = replace(
        options, local_k=list(plan.local_k), extra=sorted(plan.extra), embedding_metric=metric
    ).recorded()
    if inputs.reference:
        described["reference_rows"] = inputs.reference.n_rows
    if plan.is_approximate:
        described["approximate"] = True
    classes = inputs.labels.classes if inputs.labels else ()
    index = None if inputs.index is None else inputs.index.copy()
    return Origin(inputs.n_rows, inputs.kept, index, classes, described, __version__)
