"""Score an embedding inside an AnnData, and write the scores back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, Unpack

from corank._api.diagnose import DIAGNOSIS_PARAMETERS, DiagnoseOptions, diagnose_request
from corank._api.stages.check import Request
from corank._api.stages.plan import plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.annotations import Annotations, column_of
from corank._core.checks import as_several, check_whole
from corank._core.docstrings import documented
from corank._core.errors import InputError, import_extra
from corank._core.neighbor_graph import Offered
from corank._core.options import (
    GraphOptions,
    LabeledReferenceOptions,
    LandmarkOptions,
    MeasureOptions,
    Options,
    RankOptions,
    SampleOptions,
)
from corank._core.source import Source
from corank._io.anndata.choice import Choice
from corank._io.anndata.habits import looks_of, own_columns
from corank._io.anndata.reference import (
    Reference,
    choose_reference,
    find_basis,
    has_many_components,
    recorded_batch,
    recorded_graph,
)
from corank._io.readings.cells import source_of
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis
from corank._results.display import COLORS

_log = logging.getLogger("corank")

_FINDING_COLORS = [color for color in COLORS if color not in ("#94a4a2", "#717581")]  # which are gray
_NO_FINDING_COLOR = "#d3d3d3"  # as scanpy draws a cell without a value


class AnalyzeAnnDataOptions(
    MeasureOptions, RankOptions, SampleOptions, GraphOptions, LabeledReferenceOptions, LandmarkOptions
):
    """These are all the options but `labels`, which here may name a column."""


ANNDATA_PARAMETERS = {
    "basis": 'The picture, which is `obsm["X_" + basis]` or `obsm[basis]`.',
    "use_rep": 'The data, as "X" or a key of `obsm` or `layers`. None means what scanpy recorded. The call stops with '
    "a question if the picture clearly fits something else better.",
    "n_pcs": "How many of the data's first columns to use. By default it follows scanpy's record.",
    "dimensions": "The columns of the picture to use, counting from 0, as in scanpy's plots.",
    "labels": "A column of `obs`, or a class for each cell.",
    "key_added": "The key in `uns`, and the prefix of the columns in `obs`.",
    "neighbors_key": "The neighbor graph whose record is followed.",
    "metric": "The metric of the data, as for `analyze`. Unless it is given, it is the one that scanpy recorded.",
}


@documented(**ANNDATA_PARAMETERS)
def analyze_anndata(
    adata: Any,
    basis: str = "umap",
    *,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    dimensions: Sequence[int] | None = None,
    labels: Any = None,
    key_added: str = "corank",
    neighbors_key: str | None = None,
    **options: Unpack[AnalyzeAnnDataOptions],
) -> Analysis:
    """Score a picture in an AnnData against what it was made from, and write the scores back.

    Parameters
    ----------
    adata
        Each cell's scores go to its `obs`, and the summary to its `uns[key_added]`.

    Returns
    -------
    Analysis
        The scores, with the names of the cells as their index.

    Examples
    --------
    >>> import anndata, corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 2))
    >>> adata = anndata.AnnData(data, obsm={"X_umap": 2 * data})
    >>> corank.analyze_anndata(adata).trustworthiness()
    1.0
    """
    _check_can_store(adata, key_added)
    choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=options.get("metric"))
    call = prepare_cells(adata, basis, choice, dimensions, labels, options)
    analysis = call.described(read_out(run(plan(call.request)))[0])
    _store(adata, key_added, call, analysis, analysis.points(), {})
    return analysis


@documented(**ANNDATA_PARAMETERS, **DIAGNOSIS_PARAMETERS)
def diagnose_anndata(
    adata: Any,
    basis: str = "umap",
    *,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    dimensions: Sequence[int] | None = None,
    labels: Any = None,
    k: int | None = None,
    key_added: str = "corank",
    neighbors_key: str | None = None,
    metadata: Any = None,
    texts: Any = None,
    batch: Any = None,
    **options: Unpack[DiagnoseOptions],
) -> Diagnosis:
    """Diagnose a picture in an AnnData, and explain its gaps by `obs` and by the variables.

    Parameters
    ----------
    adata
        Each cell's island, scores and finding go to its `obs`, and the claims and findings to its `uns[key_added]`.
    dimensions
        The columns of the picture to use, counting from 0. Of principal or diffusion components, the default is the two
        that scanpy plots.
    metadata
        Some columns of `obs`, or a table with a row for each cell. By default it is all of `obs` but what corank wrote.
    texts
        A column of `obs`, or a text for each cell.
    batch
        A column of `obs`, or a batch for each cell. By default it is the column that BBKNN recorded. False is none.

    Returns
    -------
    Diagnosis
        Its `explain` compares the columns of `X`, under their `var_names`.

    Examples
    --------
    >>> import anndata, corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> adata = anndata.AnnData(data, obsm={"X_umap": data + 6 * (data[:, :1] > 0)})
    >>> corank.diagnose_anndata(adata).claims["clusters"].verdict
    'no'
    """
    _check_can_store(adata, key_added)
    choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=options.get("metric"))
    if dimensions is None and has_many_components(adata, find_basis(adata, basis)):
        dimensions = (0, 1)
    call = prepare_cells(adata, basis, choice, dimensions, labels, options)
    batch = recorded_batch(adata, find_basis(adata, basis), neighbors_key) if batch is None else batch
    annotations = _annotations(adata, call.request, metadata, texts, None if batch is False else batch)
    diagnosis = diagnose_request(call.request, k, keeps_max_k="max_k" in options, annotations=annotations)
    diagnosis = replace(diagnosis, analysis=call.described(diagnosis.analysis))
    # In the types that scanpy can color by and write.
    points = (
        diagnosis.points()
        .fillna({"finding": "none"})
        .astype({"group": "category", "finding": "category", "finding_group": "category", "finding_number": float})
    )
    findings = {
        str(number): {
            "kind": each.kind,
            "groups": list(each.groups),
            "severity": each.severity,
            "text": each.text,
            "evidence": dict(each.evidence),
        }
        for number, each in enumerate(diagnosis.findings)
    }
    verdicts = {"claims": diagnosis._described()["claims"], "findings": findings}
    _store(adata, key_added, call, diagnosis.analysis, points, verdicts)
    colors = cycle(_FINDING_COLORS)
    adata.uns[f"{key_added}_finding_colors"] = [
        _NO_FINDING_COLOR if kind == "none" else next(colors) for kind in points["finding"].cat.categories
    ]
    return diagnosis


def _annotations(adata: Any, request: Request, metadata: Any, texts: Any, batch: Any) -> Annotations:
    obs = adata.obs
    if metadata is None:
        metadata = obs.drop(columns=own_columns(obs, adata.uns) + [texts] * isinstance(texts, str), errors="ignore")
    elif isinstance(metadata, str | list | tuple) and all(isinstance(each, str) for each in as_several(metadata)):
        metadata = obs[[column_of(obs, name, "metadata", "adata.obs").name for name in as_several(metadata)]]
    texts, batch = (
        column_of(obs, value, argument, "adata.obs") if isinstance(value, str) else value
        for argument, value in (("texts", texts), ("batch", batch))
    )
    features = adata.X if adata.n_vars else None
    return replace(request.describing(metadata, texts, batch), features=features, feature_names=adata.var_names)


@dataclass(frozen=True)
class CellsCall:
    request: Request
    basis: str
    reference: Reference
    looks: dict[str, Any]

    def described(self, analysis: Analysis) -> Analysis:
        # At this level it shows without any set-up, since the choice can move a score from 0.80 to 0.93.
        metric = analysis.options["metric"]
        _log.warning("corank: compared %s with %s, by %s distance.", self.basis, self.reference, metric)
        return described(analysis, self.basis, self.reference, self.looks)


def prepare_cells(
    adata: Any, basis: str | None, choice: Choice, dimensions: Any, labels: Any, options: Mapping[str, Any]
) -> CellsCall:
    """Without a basis, the request has the data alone."""
    key = "" if basis is None else find_basis(adata, basis)
    labels = column_of(adata.obs, labels, "labels", "adata.obs") if isinstance(labels, str) else labels
    pictures = {key: _as_frame(adata.obsm[key], adata.obs_names)} if key else {}
    if dimensions is not None and key:
        last = pictures[key].shape[1] - 1
        dimensions = [check_whole(each, "each of dimensions", 0, last) for each in as_several(dimensions)]
        pictures[key] = pictures[key].iloc[:, dimensions]
    elif key:
        ask_which_dimensions(adata, key, "dimensions=(0, 1)", "dimensions=range({})")
    reference = choose_reference(adata, key, choice)
    checked = Options.of({**options, "labels": labels, "metric": reference.metric})
    checked = with_recorded_graph(checked, adata, choice)
    sources = [source_of(adata, list(pictures), reference, choice, checked.scale), *(Source() for _ in pictures)]
    sources[0] = replace(sources[0], index=adata.obs_names)
    names = ["embedding"] * len(pictures)
    request = Request.check(reference.read(adata), pictures, checked, "the data", names, sources)
    if not key:
        return CellsCall(request, key, reference, {})
    every, classes = (
        list(range(adata.obsm[key].shape[1])),
        request.inputs.labels.classes if request.inputs.labels else (),
    )
    looks = looks_of(adata, key, dimensions or every, getattr(labels, "name", None), classes)
    return CellsCall(request, key if dimensions in (None, every) else f"{key}[:, {dimensions}]", reference, looks)


def with_recorded_graph(options: Options, cells: Any, choice: Choice) -> Options:
    """For estimates. Whether it is a graph of the data that is scored shows when they begin."""
    if not options.approximate or options.neighbors is not None:
        return options
    graph = recorded_graph(cells, choice.neighbors_key)
    return options if graph is None else replace(options, neighbors=Offered(graph))


def ask_which_dimensions(cells: Any, basis: str, for_two: str, for_all: str) -> None:
    """The two remedies are in the caller's words, and the second takes the number of columns."""
    if (width := cells.obsm[basis].shape[1]) > 2 and has_many_components(cells, basis):
        raise InputError(
            f"{basis} has {width} columns, which keep far more than the two that a plot shows. To score the plot, "
            f"pass {for_two}; to score them all, pass {for_all.format(width)}."
        )


def described(analysis: Analysis, basis: str, reference: Reference, looks: dict[str, Any] | None = None) -> Analysis:
    return analysis._described_as(basis=basis, representation=str(reference), **(looks or {}))


def _as_frame(embedding: Any, names: Any) -> Any:
    """Under the cells' names, which align a Series of labels and index the results."""
    import pandas as pd

    return pd.DataFrame(embedding.toarray() if hasattr(embedding, "toarray") else embedding, index=names)


def _check_can_store(adata: Any, key_added: Any) -> None:
    if not isinstance(adata, import_extra("anndata", "anndata").AnnData):
        raise InputError(f"adata must be an AnnData; got a {type(adata).__name__}. For arrays, call corank.analyze.")
    if adata.is_view and adata.isbacked:
        raise InputError("adata is a view of a backed file, which cannot take the scores. Pass adata.to_memory().")
    if not isinstance(key_added, str) or not key_added:
        raise InputError(f'key_added must be a name, such as "corank"; got {key_added!r}.')
    earlier = adata.uns.get(key_added, {"obs_columns": []})
    if not isinstance(earlier, Mapping) or "obs_columns" not in earlier:
        raise InputError(
            f"adata.uns[{key_added!r}] is not from corank, and would be overwritten. Pass another name, such as "
            f'key_added="corank_{key_added}".'
        )


def _store(adata: Any, key_added: str, call: CellsCall, analysis: Analysis, points: Any, more: dict[str, Any]) -> None:
    points = points.add_prefix(f"{key_added}_")
    # Columns of an earlier run would no longer match the summary beside them.
    earlier = list(adata.uns.get(key_added, {}).get("obs_columns", []))
    for name in (name for name in earlier if f"{name}_colors" in adata.uns):
        del adata.uns[f"{name}_colors"]
    adata.obs = adata.obs.drop(columns=earlier, errors="ignore").assign(
        **{name: points[name].values for name in points}
    )
    adata.uns[key_added] = (
        {
            "params": {
                name: value
                for name, value in analysis.options.items()
                if value not in (None, []) and name not in call.looks
            }
            | {"use_rep": call.reference.key},
            "sampled": analysis.sampled,
            "approximate": analysis.approximate,
            "summary": analysis.summary().rename(index=str).rename_axis(columns=None),
            "obs_columns": list(points.columns),
        }
        | ({"audit": analysis.audit()} if analysis.approximate else {})
        | more
    )
