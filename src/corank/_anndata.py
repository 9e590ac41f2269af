"""Score an embedding inside an AnnData, by scverse conventions."""

import logging
from dataclasses import replace
from typing import Any

from corank._analyze import analyze
from corank._errors import InputError, first_few, import_extra, warn
from corank._input.options import check_whole
from corank._results.analysis import Analysis

_log = logging.getLogger("corank")


def analyze_anndata(
    adata: Any,
    basis: str = "umap",
    *,
    use_rep: str | None = None,
    n_pcs: int | None = None,
    labels: Any = None,
    key_added: str = "corank",
    neighbors_key: str = "neighbors",
    **options: Any,
) -> Analysis:
    """Score `adata.obsm["X_" + basis]`, writing per-point scores to `.obs` and the summary to `.uns[key_added]`.

    The data is `use_rep` ("X", or a key of `.obsm` or `.layers`), cut to `n_pcs` columns. By default it is what
    scanpy recorded under `.uns[neighbors_key]`, with its metric, else "X_pca", else "X".
    `labels` is a column of `.obs`, or a class for each cell. Other options are `analyze`'s.
    """
    if not isinstance(adata, import_extra("anndata", "anndata").AnnData):
        raise InputError(f"adata must be an AnnData; got a {type(adata).__name__}.")
    basis_key = f"X_{basis}" if f"X_{basis}" in adata.obsm else basis
    if basis_key not in adata.obsm:
        raise InputError(f"adata.obsm has neither 'X_{basis}' nor {basis!r}. It has: {first_few(adata.obsm, 20)}.")
    if isinstance(labels, str):
        if labels not in adata.obs:
            raise InputError(f"adata.obs has no column {labels!r}. It has: {first_few(adata.obs.columns, 20)}.")
        labels = adata.obs[labels]
    if neighbors_key != "neighbors" and neighbors_key not in adata.uns:
        raise InputError(f"adata.uns has no {neighbors_key!r}.")

    recorded = {name: _scalar(value) for name, value in adata.uns.get(neighbors_key, {}).get("params", {}).items()}
    usual = recorded.get("use_rep") or ("X_pca" if "X_pca" in adata.obsm and recorded.get("n_pcs") != 0 else "X")
    if use_rep is None:
        use_rep = usual
        if n_pcs is None and use_rep != "X":
            n_pcs = recorded.get("n_pcs") or None
        if "metric" not in options and recorded.get("metric_kwds"):
            raise InputError("The neighbor graph used metric_kwds, which corank cannot apply. Pass metric= yourself.")
        options.setdefault("metric", recorded.get("metric", "euclidean"))
    data, representation = _representation(adata, use_rep, n_pcs)
    if use_rep == basis_key and data.shape == adata.obsm[basis_key].shape:
        warn(f'{basis_key} is being compared with itself. Pass use_rep="X" to compare it with the data.')

    embedding = _as_frame(adata.obsm[basis_key], adata.obs_names)
    analysis = analyze(data, embedding, labels=labels, **options)
    described = analysis.options | {"basis": basis_key, "representation": representation}
    analysis = replace(analysis, _origin=replace(analysis._origin, options=described))
    # At this level it shows without any set-up, since the choice can move a score from 0.80 to 0.93.
    _log.warning("corank: compared %s with %s, by %s distance.", basis_key, representation, described["metric"])
    _store(adata, analysis, key_added, use_rep)
    return analysis


def _scalar(value: Any) -> Any:
    """Older files hold each parameter in an array of one."""
    return value.item() if getattr(value, "size", None) == 1 else value


def _as_frame(embedding: Any, names: Any) -> Any:
    """Under the cells' names, which align a Series of labels and index the results."""
    import pandas as pd

    return pd.DataFrame(embedding.toarray() if hasattr(embedding, "toarray") else embedding, index=names)


def _representation(adata: Any, use_rep: str, n_pcs: int | None) -> tuple[Any, str]:
    if use_rep == "X" and adata.X is not None:
        data = adata.X.to_memory() if hasattr(adata.X, "to_memory") else adata.X
    elif use_rep in adata.obsm or use_rep in adata.layers:
        data = adata.obsm[use_rep] if use_rep in adata.obsm else adata.layers[use_rep]
    else:
        having = [*["X"] * (adata.X is not None), *adata.obsm, *adata.layers]
        raise InputError(f"adata has no representation {use_rep!r}. Choose use_rep from: {first_few(having, 20)}.")
    if hasattr(data, "to_numpy"):
        data = data.to_numpy()
    if n_pcs is None:
        return data, use_rep
    if use_rep not in adata.obsm:
        raise InputError(f"n_pcs applies to a representation in adata.obsm, not to {use_rep!r}.")
    n_pcs = check_whole(n_pcs, "n_pcs", 1, data.shape[1], f", the columns of {use_rep}")
    return data[:, :n_pcs], f"the first {n_pcs} columns of {use_rep}"


def _store(adata: Any, analysis: Analysis, key_added: str, use_rep: str) -> None:
    points = analysis.points().add_prefix(f"{key_added}_")
    # Columns of an earlier run would no longer match the summary beside them.
    earlier = list(adata.uns.get(key_added, {}).get("obs_columns", []))
    adata.obs = adata.obs.drop(columns=earlier, errors="ignore").assign(
        **{name: points[name].to_numpy() for name in points}
    )
    adata.uns[key_added] = {
        "params": {name: value for name, value in analysis.options.items() if value not in (None, [])}
        | {"use_rep": use_rep},
        "sampled": analysis.sampled,
        "summary": analysis.summary().rename(index=str).rename_axis(columns=None),
        "obs_columns": list(points.columns),
    }
