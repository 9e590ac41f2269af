"""From the command's files to a checked request."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from corank._api.anndata import described
from corank._api.request import Request, check_metric_names
from corank._cli.cells import follow_record, warn_if_record_differs
from corank._cli.console import note
from corank._cli.new_points import as_read_with_reference, with_reference
from corank._cli.reference_flags import ReferenceFiles
from corank._core.checks import as_several
from corank._core.errors import InputError
from corank._core.options import Options
from corank._io.anndata.choice import Choice
from corank._io.anndata.reference import Reference
from corank._io.files.gather import Account, gather
from corank._io.files.hints import Hints
from corank._io.files.location import Location, locate
from corank._results.analysis import Analysis


@dataclass(frozen=True)
class Reading:
    request: Request
    names: list[str]  # of the embeddings
    accounts: list[Account]
    reference: Reference | None  # under --basis

    @property
    def dropped(self) -> tuple[int, int]:
        """How many of how many rows were unusable or not shared, in the set that lost the larger share."""
        losses = []
        for inputs, prefix in ((self.request.inputs, ""), (self.request.inputs.reference, "reference ")):
            tables = (each for each in self.accounts if each.purpose in (f"{prefix}data", f"{prefix}embedding"))
            if inputs:
                rows = max([inputs.n_rows, *(each.shape[0] for each in tables if len(each.shape) == 2)])
                losses.append((rows - len(inputs.kept), rows))
        return max(losses, key=lambda loss: loss[0] / loss[1])

    def described(self, analyses: dict[str, Analysis]) -> dict[str, Analysis]:
        reference = self.reference
        return {name: described(each, name, reference) if reference else each for name, each in analyses.items()}


@dataclass(frozen=True)
class Sources:
    files: Sequence[str]  # the data, then embeddings
    bases: Sequence[str]
    choice: Choice
    hints: Hints
    reference: ReferenceFiles = field(default_factory=ReferenceFiles)

    def paths(self) -> list[Path]:
        labels = (Location.find(each or "") for each in (self.hints.labels, self.reference.reference_label_source))
        found = [
            location.path for location in [*map(locate, [*self.files, *self.reference.files]), *labels] if location
        ]
        return [file for path in found for file in (path.iterdir() if path.is_dir() else [path]) if file.exists()]

    def read(self, options: Options, *, needs_embedding: bool = True) -> Reading:
        data, *embeddings = map(locate, self.files)
        reference, table, names = None, None, _names(embeddings)
        if self.bases:
            reference, (data, *pictures), table, options = follow_record(
                data, self.bases, self.choice, self.hints, options
            )
            embeddings, names = [*pictures, *embeddings], [*(str(each.key) for each in pictures), *names]
        elif replace(self.choice, metric=None) != Choice():
            raise InputError(
                "--use-rep, --n-pcs and --neighbors-key go with --basis. Add it, or use FILE:KEY and --columns."
            )
        if needs_embedding and not embeddings:
            raise InputError(
                "Give an embedding after the data, or, for an .h5ad file, a picture in it with --basis umap."
            )
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"{name} is given twice as an embedding. Give it once.")
        options = replace(options, embedding_metric=_embedding_metrics(options.embedding_metric, names)).checked()
        check_metric_names(options, names)
        metric, has_reference = options.metric, self.reference != ReferenceFiles()
        metrics = [metric, *map(options.metric_of, names)]
        if has_reference:
            found = gather([data, *embeddings], as_read_with_reference(metrics), self.hints, table, fewest_rows=1)
        else:
            found = gather([data, *embeddings], metrics, self.hints, table)
        for account in found.accounts:
            note(str(account))
        if has_reference:
            found, options = with_reference(found, self.reference, metrics, names, self.hints, options)
        if not self.bases:
            warn_if_record_differs(data, embeddings, metric, self.hints)
        arrays = {f"the embedding {each}": array for each, array in zip(embeddings, found.arrays[1:], strict=True)}
        request = Request.check(
            found.arrays[0], arrays, replace(options, labels=found.labels), f"the data {data}", names
        )
        return Reading(
            replace(request, inputs=replace(request.inputs, index=found.ids)), names, found.accounts, reference
        )


def _embedding_metrics(given: Any, names: Sequence[str]) -> Any:
    """From --embedding-metric: M for all embeddings, and NAME=M for one."""
    parts = [each.rpartition("=") for each in as_several(given)]
    usual = ["euclidean", *(metric for _, equals, metric in parts if not equals)][-1]
    own = {name: metric for name, equals, metric in parts if equals}
    return dict.fromkeys(names, usual) | own if own else usual


def _names(embeddings: Sequence[Location]) -> list[str]:
    for location in embeddings:
        if location.ending == ".h5ad" and not location.key:
            raise InputError(f"Choose the embedding in {location}, as in {location}:X_umap.")
    stems = [location.stem for location in embeddings]
    return [stem if stems.count(stem) == 1 else str(location) for stem, location in zip(stems, embeddings, strict=True)]
