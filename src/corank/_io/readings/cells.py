"""The other readings of an AnnData: what else in it a picture may have been made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corank._core.arrays import as_points, unusable_rows
from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.metrics import check_metric
from corank._core.scaling import Scales
from corank._core.source import Reading, Source
from corank._core.types import Array
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import Reference, is_drawn_by_corank, is_pca, is_tsne, of_all_graphs, other_entries
from corank._io.readings.tables import MARGIN_OF_THE_COSINE, standardized

_USUAL_COUNTS, _COUNTS_OF_A_PROJECTION = (5, 10, 15, 20, 25, 30, 40), (2, 3)
_MOST_VARIABLES = 3000
# How many more neighbors a reading must keep. Fewer columns fit any picture a little better, and the more so in a
# sample of the cells, so it takes more to doubt a record.
_WHERE_NOTHING_IS_RECORDED, _AGAINST_A_RECORD, _IN_A_SAMPLE = 0.1, 0.2, 0.2


def source_of(cells: Any, bases: Sequence[str], reference: Reference, choice: Choice, scale: str | None) -> Source:
    source = Source(reference.columns(cells), as_it_is=f"against {reference}")
    if not bases or replace(choice, metric=None) != Choice():
        return source
    n_cells = cells.obsm[bases[0]].shape[0]
    # These have records of their own, and any other components would fit principal ones better than their data does.
    bases = [basis for basis in bases if not (is_pca(cells, basis) or is_drawn_by_corank(cells, basis))]
    recorded = [each for basis in bases for each in of_all_graphs(cells, basis)]

    def others(rows: Array) -> Iterator[Reading]:
        if scale is None and reference.part != "obsm" and not is_sparse(own := reference.read(cells, rows)):
            yield from standardized(own.astype(np.float64), check_metric(reference.metric, "metric"))
        rivals = {rival: margin for basis in bases for rival, margin in _rivals(cells, basis, reference)}
        for rival, margin in rivals.items():
            rival = rival if choice.metric is None else replace(rival, metric=choice.metric)
            try:
                metric = check_metric(rival.metric, "metric")
                points = as_points(rival.read(cells, rows), rival.key, metric)
            except InputError:  # it holds no numbers
                continue
            if rival == reference or any(bad.any() for bad in unusable_rows(points, metric).values()):
                continue
            remedy = f"If it was made from that, pass {rival.options}; if not, pass {reference.options}."
            yield Reading(
                f"against {rival}" + f" by {metric} distance" * (rival.metric != reference.metric),
                Scales.of(points).applied(points) if scale == "standard" else points,
                metric,
                # A picture that two or three columns explain best is a projection, and shows nothing about n_pcs.
                "" if rival.n_pcs in _COUNTS_OF_A_PROJECTION and rival not in recorded else remedy,
                "keeps more",
                margin + _IN_A_SAMPLE * (len(rows) < 0.5 * n_cells and rival.key == reference.key),
            )

    return replace(source, others=others)


def _rivals(cells: Any, basis: str, reference: Reference) -> Iterator[tuple[Reference, float]]:
    """scanpy keeps one record under each key, so a later step may have replaced that of the picture."""
    if reference.part == "obsm":
        # scanpy.tl.tsne takes n_pcs, but does not record it.
        is_open = reference.n_pcs is None and is_tsne(cells, basis)
        for count in (*_COUNTS_OF_A_PROJECTION, *_USUAL_COUNTS, None):
            if count is None or count < cells.obsm[reference.key].shape[1]:
                yield replace(reference, n_pcs=count), _WHERE_NOTHING_IS_RECORDED if is_open else _AGAINST_A_RECORD
    if reference.metric == "euclidean":  # Seurat draws by the cosine
        yield replace(reference, metric="cosine"), MARGIN_OF_THE_COSINE
    for key in other_entries(cells, basis):
        if key != reference.key:
            yield Reference("obsm", key, metric=reference.metric), _AGAINST_A_RECORD
    if cells.X is not None and len(cells.var) <= _MOST_VARIABLES:
        yield Reference("X", "X", metric=reference.metric), _AGAINST_A_RECORD
    for other in of_all_graphs(cells, basis):
        yield other, _WHERE_NOTHING_IS_RECORDED
