"""Score an embedding inside an AnnData, and write the scores back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from corank._api.diagnose import diagnose_request
from corank._api.request import Request
from corank._api.run import run
from corank._core.checks import as_several, check_whole
from corank._core.errors import InputError, first_few, import_extra, noting_warnings
from corank._core.neighbor_graph import Offered
from corank._core.options import Options
from corank._core.source import Source
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import Reference, choose_reference, find_basis, has_many_components, recorded_graph
from corank._io.readings.cells import source_of
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis

_log = logging.getLogger("corank")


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
    **options: Any,
) -> Analysis:
    """Score `adata.obsm["X_" + basis]`, writing per-point scores to `.obs` and the summary to `.uns[key_added]`.

    The data is `use_rep` ("X", or a key of `.obsm` or `.layers`), cut to `n_pcs` columns. By default it is what
    scanpy recorded, with its metric: for t-SNE or PCA their own input, and otherwise that of the neighbor graph.
    `dimensions` picks columns of the basis, counting from 0, as in scanpy's plots.
    `labels` is a column of `.obs`, or a class for each cell. Other options are `analyze`'s.
    """
    _check_can_store(adata, key_added)
    choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=options.get("metric"))
    call = prepare_cells(adata, basis, choice, dimensions, labels, options)
    analysis = call.described(run(call.request, call.warnings)[0])
    _store(adata, key_added, call, analysis, analysis.points(), {})
    return analysis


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
    **options: Any,
) -> Diagnosis:
    """`diagnose` for what `analyze_anndata` would score.

    Each cell's island, scores and finding go to `.obs`, and the claims and findings to `.uns[key_added]`.
    """
    _check_can_store(adata, key_added)
    choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=options.get("metric"))
    if dimensions is None and has_many_components(adata, find_basis(adata, basis)):
        dimensions = (0, 1)
    call = prepare_cells(adata, basis, choice, dimensions, labels, options)
    diagnosis = diagnose_request(call.request, k, call.warnings, keeps_max_k="max_k" in options)
    diagnosis = replace(diagnosis, analysis=call.described(diagnosis.analysis))
    # In the types that scanpy can color by and write.
    points = (
        diagnosis.points()
        .fillna({"finding": "none"})
        .astype({"group": "category", "finding": "category", "finding_number": float})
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
    return diagnosis


@dataclass(frozen=True)
class CellsCall:
    request: Request
    warnings: list[str]
    basis: str
    reference: Reference

    def described(self, analysis: Analysis) -> Analysis:
        # At this level it shows without any set-up, since the choice can move a score from 0.80 to 0.93.
        metric = analysis.options["metric"]
        _log.warning("corank: compared %s with %s, by %s distance.", self.basis, self.reference, metric)
        return described(analysis, self.basis, self.reference)


def prepare_cells(
    adata: Any, basis: str | None, choice: Choice, dimensions: Any, labels: Any, options: dict[str, Any]
) -> CellsCall:
    """Without a basis, the request has the data alone."""
    key = "" if basis is None else find_basis(adata, basis)
    if isinstance(labels, str):
        if labels not in adata.obs:
            raise InputError(f"adata.obs has no column {labels!r}. Choose from: {first_few(adata.obs.columns, 20)}.")
        labels = adata.obs[labels]
    pictures = {key: _as_frame(adata.obsm[key], adata.obs_names)} if key else {}
    if dimensions is not None and key:
        last = pictures[key].shape[1] - 1
        dimensions = [check_whole(each, "each of dimensions", 0, last) for each in as_several(dimensions)]
        pictures[key] = pictures[key].iloc[:, dimensions]
    elif key:
        ask_which_dimensions(adata, key, "dimensions=(0, 1)", "dimensions=range({})")
    reference = choose_reference(adata, key, choice)
    checked = Options.of(options | {"labels": labels, "metric": reference.metric})
    checked = with_recorded_graph(checked, adata, choice)
    sources = [source_of(adata, list(pictures), reference, choice, checked.scale), *(Source() for _ in pictures)]
    sources[0] = replace(sources[0], index=adata.obs_names)
    with noting_warnings() as input_warnings:
        names = ["embedding"] * len(pictures)
        request = Request.check(reference.read(adata), pictures, checked, "the data", names, sources)
    is_whole = not key or dimensions in (None, list(range(adata.obsm[key].shape[1])))
    return CellsCall(request, input_warnings, key if is_whole else f"{key}[:, {dimensions}]", reference)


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


def described(analysis: Analysis, basis: str, reference: Reference) -> Analysis:
    options = analysis.options | {"basis": basis, "representation": str(reference)}
    return replace(analysis, _origin=replace(analysis._origin, options=options))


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
    adata.obs = adata.obs.drop(columns=earlier, errors="ignore").assign(
        **{name: points[name].values for name in points}
    )
    adata.uns[key_added] = (
        {
            "params": {name: value for name, value in analysis.options.items() if value not in (None, [])}
            | {"use_rep": call.reference.key},
            "sampled": analysis.sampled,
            "approximate": analysis.approximate,
            "summary": analysis.summary().rename(index=str).rename_axis(columns=None),
            "obs_columns": list(points.columns),
        }
        | ({"audit": analysis.audit()} if analysis.approximate else {})
        | more
    )
