"""What a picture in an AnnData was made from, by scanpy's record of it. Where that leaves a doubt, warn."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corank._core.checks import check_whole
from corank._core.errors import InputError, first_few, warn
from corank._core.metrics import METRIC_ALIASES
from corank._io.anndata.choice import Choice
from corank._io.anndata.evidence import fits_graph, leading_columns_that_fit

_MOST_VARIABLES_USED_DIRECTLY = 50  # scanpy.settings.N_PCS
_MOST_COMPONENTS_TO_TRY = 100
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
    genes: str | None = None  # the column of `var` that picks the variables
    needs_metric_options: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        if self.genes:
            return f"the {self.genes} variables of {self.key}"
        return self.key if self.n_pcs is None else f"the first {self.n_pcs} columns of {self.key}"

    def read(self, cells: Any) -> Any:
        data = cells.X if self.part == "X" else getattr(cells, self.part)[self.key]
        if hasattr(data, "to_memory"):  # sparse, on disk
            data = data.to_memory()
        elif not hasattr(data, "tocsr"):
            data = np.asarray(data)
        if self.genes:
            return data[:, np.flatnonzero(cells.var[self.genes])]
        return data if self.n_pcs is None else data[:, : self.n_pcs]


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


def has_record(cells: Any, basis: str) -> bool:
    return bool(_graphs(cells) or _params(_entry(cells, basis)).keys() & {"perplexity", "zero_center"})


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
    record = _entry(cells, basis)
    return basis.removeprefix("X_") in ("pca", "diffmap") or "variance_ratio" in record or "evals" in record


def choose_reference(cells: Any, basis: str, choice: Choice) -> Reference:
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
    entry, name = _entry(cells, basis), basis.removeprefix("X_")
    params = _params(entry)
    if choice.neighbors_key is None:
        if "perplexity" in params:
            return _of_tsne(cells, basis, params, choice)
        if "variance_ratio" in entry and (cells.X is not None or params.get("layer") or params.get("obsm")):
            return _of_pca(cells, params)
        if "tsne" in name.lower() and _graphs(cells):
            warn(
                f"Nothing records what {basis} was made from, so the neighbor graph is followed. To say, pass use_rep."
            )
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


def _candidates(cells: Any, params: Mapping[str, Any]) -> list[Reference]:
    """What scanpy takes under these parameters, and then what it would have taken before variables were dropped."""
    if params.get("layer"):
        found = [_named(cells, params["layer"], "layers")]
    elif params.get("use_rep") or params.get("n_pcs") == 0:
        found = [_named(cells, params.get("use_rep") or "X")]
    else:
        found = [Reference("obsm", key) for key in _components(cells)]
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


def _of_pca(cells: Any, params: Mapping[str, Any]) -> Reference:
    if params.get("obsm"):
        return _named(cells, params["obsm"], "obsm")
    reference = _named(cells, params["layer"], "layers") if params.get("layer") else _named(cells, "X")
    genes = params.get("mask_var", "highly_variable" if params.get("use_highly_variable") else None)
    if isinstance(genes, str) and genes in cells.var:
        return replace(reference, genes=genes)
    if genes is not None:
        warn(f"The PCA used only some variables, and all of {reference} are taken. Store those, and pass use_rep.")
    return reference


def _of_tsne(cells: Any, basis: str, params: Mapping[str, Any], choice: Choice) -> Reference:
    reference = _candidates(cells, params)[0]
    # scanpy.tl.tsne takes n_pcs, but does not record it.
    if reference.part == "obsm" and choice.n_pcs is None and reference.n_pcs is None:
        used_for_graphs = [_params(cells.uns[key]).get("n_pcs") for key in _graphs(cells)]
        embedding = np.asarray(cells.obsm[basis])
        if count := leading_columns_that_fit(reference.read(cells), reference.metric, embedding, used_for_graphs):
            warn(
                f"scanpy does not record how many columns of {reference} t-SNE used. All are taken, but {basis} fits "
                f"the first {count} better. If it was made from those, pass n_pcs={count}."
            )
    return reference


def _graphs(cells: Any) -> list[str]:
    return [key for key in cells.uns if key == "neighbors" or "n_neighbors" in _params(cells.uns[key])]


def _of_graph(cells: Any, basis: str, choice: Choice) -> Reference:
    graphs = _graphs(cells)
    if choice.neighbors_key not in (None, "neighbors") and choice.neighbors_key not in cells.uns:
        raise InputError(f"uns has no {choice.neighbors_key!r}. Choose neighbors_key from: {first_few(graphs, 20)}.")
    key = choice.neighbors_key or ("neighbors" if "neighbors" in graphs or not graphs else graphs[0])
    entry = cells.uns.get(key, {})
    recipe = _recipe(entry)
    if choice.neighbors_key is None and (others := [each for each in graphs if _recipe(cells.uns[each]) != recipe]):
        warn(
            f"scanpy does not record which neighbor graph {basis} was made from. {key!r} is taken, but there is also "
            f'{first_few(others)}. Say which, as with neighbors_key="{others[0]}" or neighbors_key="{key}".'
        )
    candidates = _candidates(cells, _params(entry))
    stored = entry.get("distances_key", "distances")
    if not entry or stored not in cells.obsp or choice.n_pcs is not None or candidates[0].needs_metric_options:
        return candidates[0]
    graph = cells.obsp[stored]
    for reference in candidates:
        if fits_graph(reference.read(cells), reference.metric, graph):
            return reference
    usual, remedy = (
        candidates[0],
        f"It may have changed since. Say what {basis} was made from with use_rep and metric=.",
    )
    if usual.part == "obsm":
        whole = replace(usual, n_pcs=None).read(cells)
        counts = range(2, min(whole.shape[1], _MOST_COMPONENTS_TO_TRY) + 1)
        if fitting := [count for count in counts if fits_graph(whole[:, :count], usual.metric, graph)]:
            remedy = (
                f"They are those of the first {fitting[-1]} columns. To score against those, pass n_pcs={fitting[-1]}."
            )
    warn(f"The distances in the neighbor graph {key!r} are not those of {usual}, which is what is scored. {remedy}")
    return usual


def _recipe(entry: Any) -> list[Any]:
    return [_params(entry).get(name) for name in ("use_rep", "layer", "n_pcs", "metric")]
