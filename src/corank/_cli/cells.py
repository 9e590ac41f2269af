"""AnnData files in the command: --basis, and a check of arrays that were named one by one."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from corank._api.anndata import warn_if_not_a_picture, with_recorded_graph
from corank._core.errors import InputError, noting_warnings, warn
from corank._core.metrics import check_metric
from corank._core.options import Options
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import Reference, choose_reference, find_basis, has_record
from corank._io.files.h5ad import opened, place_of
from corank._io.files.hints import Hints
from corank._io.files.location import Location
from corank._io.files.table import Table


def follow_record(
    file: Location, bases: Sequence[str], choice: Choice, hints: Hints, options: Options
) -> tuple[Reference, list[Location], Table, Options]:
    """What the bases were made from; where that and they are; the data, ready to score; and how to score it."""
    if file.ending != ".h5ad" or file.key:
        raise InputError("--basis needs an .h5ad file, without :KEY. Choose the data in it with --use-rep.")
    with opened(file.path) as cells:
        keys = [find_basis(cells, basis) for basis in bases]
        reference, *others = (choose_reference(cells, key, choice) for key in keys)
        for key, other in zip(keys[1:], others, strict=True):
            if other != reference:
                raise InputError(
                    f"{keys[0]} was made from {reference} ({reference.metric}), but {key} from {other} "
                    f"({other.metric}). Score each alone, or give both one reference with --use-rep."
                )
        for key in () if hints.embedding_columns else keys:
            warn_if_not_a_picture(cells, key, reference, "--embedding-columns 1-2")
        data = Table([cells.names], array=reference.read(cells))
        options = with_recorded_graph(replace(options, metric=reference.metric), cells, choice)
    return reference, [replace(file, key=key) for key in (reference.key, *keys)], data, options


def warn_if_record_differs(data: Location, embeddings: Sequence[Location], metric: object, hints: Hints) -> None:
    """For FILE:KEY, which scores just what it names."""
    if data.ending != ".h5ad" or hints.columns:
        return
    with opened(data.path) as cells:
        for embedding in embeddings:
            is_beside = embedding.key and embedding.ending == ".h5ad" and embedding.path.samefile(data.path)
            part, _, basis = place_of(data.path, embedding.key or "").partition("/") if is_beside else ("", "", "")
            if part != "obsm" or not has_record(cells, basis):
                continue
            try:
                with warnings.catch_warnings(action="ignore"), noting_warnings():
                    recorded = choose_reference(cells, basis, Choice())
                    recorded_metric = check_metric(recorded.metric, "metric")
            except InputError:
                continue  # a record that cannot be followed is no better than what was named
            is_cut = recorded.genes or (recorded.n_pcs and recorded.n_pcs < cells.obsm[recorded.key].shape[1])
            named = place_of(data.path, data.key or "X").rpartition("/")[2]
            if (named, metric) != (recorded.key, recorded_metric) or is_cut:
                warn(
                    f"By scanpy's record, {basis} was made from {recorded} ({recorded_metric}), but it is scored "
                    f"against all of {named} ({metric}). To follow the record, run: corank score {data.path} "
                    f"--basis {basis}"
                )
