"""AnnData files in the command: --basis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from corank._api.anndata import ask_which_dimensions, with_recorded_graph
from corank._core.errors import InputError
from corank._core.options import Options
from corank._core.source import Source
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import Reference, choose_reference, find_basis, recorded_batch
from corank._io.files.hints import Hints
from corank._io.files.table import InputTable
from corank._io.readings.cells import source_of


@dataclass(frozen=True)
class Followed:
    """What some pictures in a file were made from, ready to score."""

    keys: list[str]  # of the pictures
    reference: Reference
    table: InputTable
    source: Source
    options: Options
    batch: str | None  # that BBKNN mixed


def follow_record(cells: Any, bases: Sequence[str], choice: Choice, hints: Hints, options: Options) -> Followed:
    keys = [find_basis(cells, basis) for basis in bases]
    reference, *others = (choose_reference(cells, key, choice) for key in keys)
    for key, other in zip(keys[1:], others, strict=True):
        if other != reference:
            raise InputError(
                f"{keys[0]} was made from {reference} ({reference.metric}), but {key} from {other} "
                f"({other.metric}). Score each alone, or give both one reference with --use-rep."
            )
    for key in () if hints.embedding_columns else keys:
        ask_which_dimensions(cells, key, "--embedding-columns 1-2", "--embedding-columns 1-{}")
    source = source_of(cells, keys, reference, choice, options.scale)
    table = InputTable([cells.names], array=reference.read(cells), array_names=list(map(str, source.columns.values())))
    options = with_recorded_graph(replace(options, metric=reference.metric), cells, choice)
    return Followed(keys, reference, table, source, options, recorded_batch(cells, keys[0], choice.neighbors_key))
