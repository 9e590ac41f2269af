"""What a picture in an AnnData was made from, by scanpy's record of it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corank._core.checks import check_whole
from corank._core.errors import InputError, first_few
from corank._core.metrics import METRIC_ALIASES
from corank._core.types import Array
from corank._io.anndata.choice import Choice
from corank._io.anndata.evidence import share_out_of_order
from corank._io.files.names import PICTURES

_MOST_VARIABLES_USED_DIRECTLY = 50  # scanpy.settings.N_PCS
_MOST_COMPONENTS_TO_TRY, _MOST_PAIRS_OUT_OF_ORDER = 100, 0.02
_COMPONENTS = ("X_pca", "pca")
# What scanpy's neighbor searches call metrics that rank as these do.
_METRICS = METRIC_ALIASES | {"angular": "cosine", "taxicab": "cityblock", "linf": "chebyshev"}


@dataclass(frozen=True)
class Reference:
    """A matrix of an AnnData, and the metric to rank its rows by."""

    part: str  # "X", "obsm" or "layers"
    key: str
    n_pcs: int | None = None
    metric: Any = "euclidean"
    genes: str | None = None  # what the variables of `mask` are called
    mask: Any = field(default=None, compare=False)
    needs_metric_options: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        if self.genes:
            return f"the {self.genes} variables of {self.key}"
        return self.key if self.n_pcs is None else f"the first {self.n_pcs} columns of {self.key}"

    def read(self, cells: Any, rows: Array | None = None) -> Any:
        data = cells.X if self.part == "X" else getattr(cells, self.part)[self.key]
        if rows is not None:  # a file gives them only in rising order
            data = (data.tocsr() if hasattr(data, "tocsr") else getattr(data, "values", data))[np.sort(rows)]
        if hasattr(data, "to_memory"):  # sparse, on disk
            data = data.to_memory()
        elif not hasattr(data, "tocsr"):
            data = np.asarray(data)
        data = data if rows is None else data[rows.argsort().argsort()]
        if self.mask is not None:
            return data[:, np.flatnonzero(self.mask)]
        return data if self.n_pcs is None else data[:, : self.n_pcs]

    def columns(self, cells: Any) -> dict[int, str]:
        """The name of each column of what `read` gives, by its number from 1."""
        if self.part != "obsm":
            return dict(enumerate(map(str, cells.var.index if self.mask is None else cells.var.index[self.mask]), 1))
        entry = cells.obsm[self.key]
        names = getattr(entry, "columns", [f"{self.key} {number}" for number in range(1, (*entry.shape, 1)[1] + 1)])
        return dict(enumerate(map(str, names[: self.n_pcs]), 1))

    @property
    def options(self) -> str:
        """Those that choose it."""
        metric = f'metric="{self.metric}"' if isinstance(self.metric, str) and self.metric != "euclidean" else None
        return " and ".join(filter(None, [f'use_rep="{self.key}"', f"n_pcs={self.n_pcs}" * bool(self.n_pcs), metric]))


def find_basis(cells: Any, basis: Any) -> str:
    if not isinstance(basis, str):
        raise InputError(
            f'basis must be one name, such as "umap"; got {basis!r}. Score each in a call of its own, with its own '
            "key_added, since each may have been made from other data."
        )
    for key in (f"X_{basis}", basis):
        if key in cells.obsm:
            return key
    raise InputError(f"obsm has neither 'X_{basis}' nor {basis!r}. Choose from: {first_few(cells.obsm, 20)}.")


def recorded_graph(cells: Any, neighbors_key: str | None) -> Any:
    """The sparse distances of scanpy's neighbor graph, or None."""
    entry = cells.uns.get(neighbors_key or "neighbors")
    key = entry.get("distances_key", "distances") if isinstance(entry, Mapping) else "distances"
    if key not in cells.obsp:
        return None
    graph = cells.obsp[key]
    graph = graph.to_memory() if hasattr(graph, "to_memory") else graph
    return graph if hasattr(graph, "tocsr") else None


def has_many_components(cells: Any, basis: str) -> bool:
    """Whether it holds the leading vectors of a decomposition, of which a plot shows two."""
    return is_pca(cells, basis) or basis.removeprefix("X_") == "diffmap" or "evals" in _entry(cells, basis)


def is_pca(cells: Any, basis: str) -> bool:
    return basis in _COMPONENTS or "variance_ratio" in _entry(cells, basis)


def is_tsne(cells: Any, basis: str) -> bool:
    return "perplexity" in _params(_entry(cells, basis))


def is_drawn_by_corank(cells: Any, basis: str) -> bool:
    return bool(_entry(cells, basis).get("made_by") == "corank.draw")


def choose_reference(cells: Any, basis: str, choice: Choice) -> Reference:
    """Without a basis, it is what the neighbor graph was made from."""
    if choice.use_rep is not None:
        reference = _named(cells, choice.use_rep)
    else:
        reference = _recorded(cells, basis, choice)
        if reference.needs_metric_options and choice.metric is None:
            raise InputError("The neighbor graph used metric_kwds, which corank cannot apply. Pass metric= yourself.")
    if choice.n_pcs is not None:
        if reference.part != "obsm" and choice.use_rep is None and (keys := _components(cells)):
            reference = Reference("obsm", keys[0], metric=reference.metric)
        if reference.part != "obsm":
            raise InputError(f"n_pcs applies to an entry of obsm, not to {reference.key!r}. Leave it out.")
        width = cells.obsm[reference.key].shape[1]
        reference = replace(
            reference, n_pcs=check_whole(choice.n_pcs, "n_pcs", 1, width, f", the columns of {reference.key}")
        )
    return reference if choice.metric is None else replace(reference, metric=choice.metric)


def _recorded(cells: Any, basis: str, choice: Choice) -> Reference:
    params = _params(_entry(cells, basis))
    if choice.neighbors_key is None and (is_tsne(cells, basis) or is_drawn_by_corank(cells, basis)):
        return _candidates(cells, params, basis)[0]
    if choice.neighbors_key is None and is_pca(cells, basis):
        return _of_pca(cells, basis, params)
    return _of_graph(cells, basis, choice)


def _entry(cells: Any, basis: str) -> Mapping[str, Any]:
    entry = cells.uns.get(basis, cells.uns.get(basis.removeprefix("X_")))
    return entry if isinstance(entry, Mapping) else {}


def _params(entry: Any) -> dict[str, Any]:
    """Older files hold each parameter in an array of one."""
    params = entry.get("params") if isinstance(entry, Mapping) else None
    items = params.items() if isinstance(params, Mapping) else ()
    return {name: value.item() if getattr(value, "size", None) == 1 else value for name, value in items}


def _components(cells: Any) -> list[str]:
    return [key for key in _COMPONENTS if key in cells.obsm]


def _named(cells: Any, key: str, part: str | None = None) -> Reference:
    if key == "X" and part is None and cells.X is not None:
        return Reference("X", key)
    for each in [part] if part else ["obsm", "layers"]:
        if key in getattr(cells, each):
            return Reference(each, key)
    having = [*["X"] * (cells.X is not None), *cells.obsm, *filter(None, cells.layers)]
    raise InputError(f"There is no representation {key!r}. Choose use_rep from: {first_few(having, 20)}.")


def _candidates(cells: Any, params: Mapping[str, Any], basis: str) -> list[Reference]:
    """What scanpy takes under these parameters, and then what it would have taken before variables were dropped."""
    if params.get("use_rep") == basis:  # the graph came after it
        params = {}
    if params.get("layer"):
        found = [_named(cells, params["layer"], "layers")]
    elif params.get("use_rep") or params.get("n_pcs") == 0:
        found = [_named(cells, params.get("use_rep") or "X")]
    else:
        found = [Reference("obsm", key) for key in _components(cells) if key != basis]
        is_narrow = params and cells.X is not None and len(cells.var) <= _MOST_VARIABLES_USED_DIRECTLY
        found = [_named(cells, "X"), *found] if is_narrow or not found else found
    metric, n_pcs = params.get("metric") or "euclidean", params.get("n_pcs")
    return [
        replace(
            each,
            n_pcs=min(n_pcs, cells.obsm[each.key].shape[1]) if n_pcs and each.part == "obsm" else None,
            metric=_METRICS.get(metric, metric),
            needs_metric_options=bool(params.get("metric_kwds")),
        )
        for each in found
    ]


def _of_pca(cells: Any, basis: str, params: Mapping[str, Any]) -> Reference:
    if params.get("obsm"):
        return _named(cells, params["obsm"], "obsm")
    reference = _named(cells, params["layer"], "layers") if params.get("layer") else _named(cells, "X")
    genes = params.get("mask_var", "highly_variable" if params.get("use_highly_variable") is True else None)
    if isinstance(genes, str) and genes in cells.var:
        return replace(reference, genes=genes, mask=np.asarray(cells.var[genes], bool))
    if genes is None:
        return reference
    if (loadings := next((key for key in (basis, "PCs") if key in cells.varm), None)) is None:
        raise InputError(f"{basis} was made from only some variables, which are not recorded. Pass use_rep.")
    return replace(reference, genes="PCA's", mask=np.asarray(cells.varm[loadings]).any(axis=1))


def _graphs(cells: Any) -> list[str]:
    return [key for key in cells.uns if key == "neighbors" or "n_neighbors" in _params(cells.uns[key])]


def of_all_graphs(cells: Any, basis: str) -> list[Reference]:
    """What each was made from by its record, if that is still there."""
    found = []
    for key in _graphs(cells):
        with suppress(InputError):
            found += _candidates(cells, _params(cells.uns[key]), basis)[:1]
    return found


def other_entries(cells: Any, basis: str) -> list[str]:
    """The keys of obsm that could hold data. A picture, or the like, fits another picture better than its data does."""
    entries = ((key, cells.obsm[key]) for key in cells.obsm if key != basis and not PICTURES.search(key))
    return [key for key, entry in entries if len(getattr(entry, "shape", ())) == 2 and entry.shape[1] > 3]


def _of_graph(cells: Any, basis: str, choice: Choice) -> Reference:
    graphs = _graphs(cells)
    if choice.neighbors_key not in (None, "neighbors") and choice.neighbors_key not in cells.uns:
        raise InputError(f"uns has no {choice.neighbors_key!r}. Choose neighbors_key from: {first_few(graphs, 20)}.")
    key = choice.neighbors_key or ("neighbors" if "neighbors" in graphs or not graphs else graphs[0])
    params = _params(cells.uns.get(key))
    usual, *_ = candidates = _candidates(cells, params, basis)
    graph = recorded_graph(cells, key) if params and params.get("use_rep") != basis else None
    if graph is None or choice.n_pcs is not None or usual.needs_metric_options:
        return usual
    for reference in candidates:
        if share_out_of_order(reference.read(cells), reference.metric, graph) <= _MOST_PAIRS_OUT_OF_ORDER:
            return reference
    # The record is wrong or partial. The graph's own distances are evidence of another kind than a picture's fit.
    shares = {}
    for entry in dict.fromkeys([*[usual.key] * (usual.part == "obsm"), *other_entries(cells, basis)]):
        whole = (reference := Reference("obsm", entry, metric=usual.metric)).read(cells)
        if whole.dtype.kind == "f":
            counts = range(2, min(whole.shape[1], _MOST_COMPONENTS_TO_TRY)) if entry == usual.key else ()
            for count in (None, *counts):
                shares[replace(reference, n_pcs=count)] = share_out_of_order(whole[:, :count], usual.metric, graph)
    if shares and shares[best := min(shares, key=shares.__getitem__)] <= _MOST_PAIRS_OUT_OF_ORDER:
        return best
    raise InputError(
        f"The distances in the neighbor graph {key!r} are not those of {usual}, which may have changed since. Name "
        f"the data with use_rep, or, to take that all the same, pass {usual.options}."
    )


def recorded_batch(cells: Any, basis: str, neighbors_key: str | None) -> str | None:
    """The column of obs whose batches BBKNN mixed in the graph that the picture was made from."""
    if is_tsne(cells, basis) or is_pca(cells, basis) or is_drawn_by_corank(cells, basis):
        return None
    record = _params(cells.uns.get(neighbors_key or "neighbors")).get("bbknn")
    name = record.get("batch_key") if isinstance(record, Mapping) else None
    return name if isinstance(name, str) and name in cells.obs else None
