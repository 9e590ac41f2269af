"""From the command's files to a checked request."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from corank._api.anndata import described
from corank._api.stages.check import Request, check_metric_names
from corank._cli.cells import Followed, follow_record
from corank._cli.console import note
from corank._cli.new_points import as_read_with_reference, with_reference
from corank._cli.reference_flags import ReferenceFiles
from corank._core.annotations import Annotations
from corank._core.checks import as_several
from corank._core.errors import InputError, noting_warnings
from corank._core.metrics import DefaultMetric
from corank._core.options import Options
from corank._io.anndata.choice import Choice
from corank._io.anndata.habits import looks_of
from corank._io.anndata.reference import Reference
from corank._io.files.gather import Account, Gathered, gather
from corank._io.files.h5ad import opened, place_of, variables_in
from corank._io.files.hints import AnnotationFlags, Hints
from corank._io.files.location import Location, locate, told_apart
from corank._results.analysis import Analysis


@dataclass(frozen=True)
class CommandInput:
    request: Request
    names: list[str]  # of the embeddings
    accounts: list[Account]
    reference: Reference | None  # under --basis
    annotations: Annotations | None = None
    looks: dict[str, dict[str, Any]] = field(default_factory=dict)  # of each --basis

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
        reference, looks = self.reference, self.looks
        return {
            name: described(each, name, reference, looks.get(name)) if reference else each
            for name, each in analyses.items()
        }


@dataclass(frozen=True)
class InputFiles:
    files: Sequence[str]  # the data, then embeddings
    bases: Sequence[str]
    choice: Choice
    hints: Hints
    reference: ReferenceFiles = field(default_factory=ReferenceFiles)
    annotations: AnnotationFlags | None = None  # of a command that explains

    def paths(self) -> list[Path]:
        about = self.annotations or AnnotationFlags()
        others = (self.hints.labels, self.reference.reference_label_source, *about.metadata, about.texts, about.batch)
        labels = (Location.find(each or "") for each in others)
        found = [
            location.path for location in [*map(locate, [*self.files, *self.reference.files]), *labels] if location
        ]
        return [file for path in found for file in (path.iterdir() if path.is_dir() else [path]) if file.exists()]

    def read(self, options: Options, *, needs_embedding: bool = True) -> CommandInput:
        with noting_warnings() as of_files:
            read = self._located(options, needs_embedding)
        return replace(read, request=replace(read.request, warnings=(*of_files, *read.request.warnings)))

    def _located(self, options: Options, needs_embedding: bool) -> CommandInput:
        data, *embeddings = map(locate, self.files)
        bases = list(self.bases)
        if not (bases or data.key or self.hints.columns) and embeddings and all(_is_basis(e, data) for e in embeddings):
            # Nothing has chosen the data, and X is seldom what a picture beside it was made from.
            bases, embeddings = [place_of(data.path, str(each.key)).removeprefix("obsm/") for each in embeddings], []
        if not bases:
            if replace(self.choice, metric=None) != Choice():
                raise InputError(
                    "--use-rep, --n-pcs and --neighbors-key go with --basis. Add it, or use FILE:KEY and --columns."
                )
            return self._read(data, embeddings, _names(embeddings), options, needs_embedding)
        if data.ending != ".h5ad" or data.key:
            raise InputError("--basis needs an .h5ad file, without :KEY. Choose the data in it with --use-rep.")
        with opened(data.path) as cells:
            found = follow_record(cells, bases, self.choice, self.hints, options)
            data, *pictures = (replace(data, key=key) for key in (found.reference.key, *found.keys))
            names = [*found.keys, *_names(embeddings)]
            about = self.annotations and replace(self.annotations, batch=self.annotations.batch or found.batch)
            sources = replace(self, annotations=about)
            read = sources._read(data, [*pictures, *embeddings], names, found.options, needs_embedding, found)
            classes = labels.classes if (labels := read.request.inputs.labels) else ()
            looks = {
                key: looks_of(cells, key, [number - 1 for number in account.used], self.hints.labels, classes)
                for key, account in zip(found.keys, read.accounts[1:], strict=False)
            }
        return replace(read, looks=looks)

    def _read(
        self,
        data: Location,
        embeddings: list[Location],
        names: list[str],
        options: Options,
        needs_embedding: bool,
        followed: Followed | None = None,
    ) -> CommandInput:
        table = followed.table if followed else None
        if needs_embedding and not embeddings:
            raise InputError(
                "Give an embedding after the data, or, for an .h5ad file, a picture in it with --basis umap. "
                f"To make a picture, run: corank draw {shlex.quote(self.files[0])} -o map.csv --plot map.png"
            )
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"{name} is given twice as an embedding. Give it once.")
        options = replace(options, embedding_metric=_embedding_metrics(options.embedding_metric, names))
        check_metric_names(checked := options.checked(), names)
        metrics, has_reference = [checked.metric, *map(checked.metric_of, names)], self.reference != ReferenceFiles()
        if has_reference:
            found = gather([data, *embeddings], as_read_with_reference(metrics), self.hints, table, fewest_rows=1)
        else:
            found = gather([data, *embeddings], metrics, self.hints, table, annotations=self.annotations)
        for account in found.accounts:
            note(str(account))
        if has_reference:
            found, options = with_reference(found, self.reference, metrics, names, self.hints, options)
        sources = list(found.sources)
        if followed and (others := followed.source.others) and not (sources[0].is_chosen or has_reference):
            order = sources[0].rows
            sources[0] = replace(
                followed.source, rows=order, others=lambda rows: others(rows if order is None else order[rows])
            )
        data_name, *shown = told_apart([data, *embeddings])
        arrays = {f"the embedding {name}": array for name, array in zip(shown, found.arrays[1:], strict=True)}
        options = replace(options, labels=found.labels)
        request = Request.check(found.arrays[0], arrays, options, f"the data {data_name}", names, sources)
        annotations = _annotations(request, found, data) if self.annotations else None
        request = replace(request, inputs=replace(request.inputs, index=found.ids))
        return CommandInput(request, names, found.accounts, followed.reference if followed else None, annotations)


def _annotations(request: Request, found: Gathered, data: Location) -> Annotations:
    texts, batch = (
        found.annotations[flag].iloc[:, 0] if flag in found.annotations else None for flag in ("texts", "batch")
    )
    metadata = found.annotations.get("metadata")
    if metadata is not None and texts is not None:
        metadata = metadata.drop(columns=texts.name, errors="ignore")
    annotations = request.describing(metadata, texts, batch)
    if data.ending != ".h5ad":
        return annotations
    features, names = variables_in(data.path)
    if features is not None and (order := found.sources[0].rows) is not None:
        features = features[np.sort(order)][order.argsort().argsort()]
    return replace(annotations, features=features, feature_names=names)


def _is_basis(embedding: Location, data: Location) -> bool:
    is_beside = data.ending == ".h5ad" and embedding.path.samefile(data.path)
    return bool(is_beside and embedding.key and place_of(data.path, embedding.key).startswith("obsm/"))


def _embedding_metrics(given: Any, names: Sequence[str]) -> Any:
    """From --embedding-metric: M for all embeddings, and NAME=M for one."""
    if isinstance(given, DefaultMetric):
        return given
    parts = [each.rpartition("=") for each in as_several(given)]
    usual = [DefaultMetric("euclidean"), *(metric for _, equals, metric in parts if not equals)][-1]
    by_name = {name: metric for name, equals, metric in parts if equals}
    return dict.fromkeys(names, usual) | by_name if by_name else usual


def _names(embeddings: Sequence[Location]) -> list[str]:
    for location in embeddings:
        if location.ending == ".h5ad" and not location.key:
            raise InputError(f"Choose the embedding in {location}, as in {location}:X_umap.")
    stems = [location.stem for location in embeddings]
    return [stem if stems.count(stem) == 1 else name for stem, name in zip(stems, told_apart(embeddings), strict=True)]
