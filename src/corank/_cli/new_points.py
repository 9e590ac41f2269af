"""Read a reference set, and pair its files with those of the new points."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from corank._cli.console import note
from corank._cli.reference_flags import ReferenceFiles
from corank._core.errors import InputError
from corank._core.options import Options
from corank._core.reference import in_column_order
from corank._io.files.gather import Gathered, gather
from corank._io.files.hints import Hints
from corank._io.files.location import Location, locate


def as_read_with_reference(metrics: Sequence[Any]) -> list[None]:
    """Distances are not square then, and neither set's huge whole numbers may be shifted on their own."""
    return [None] * len(metrics)


def with_reference(
    new: Gathered, files: ReferenceFiles, metrics: Sequence[Any], names: Sequence[str], hints: Hints, options: Options
) -> tuple[Gathered, Options]:
    """Precomputed distances have the reference set in their columns, and need no file of it."""
    wanted = [place for place, metric in enumerate(metrics) if metric != "precomputed"]
    if bool(files.reference_data) != (0 in wanted) or len(files.files) != len(wanted):
        raise InputError(
            "Give --reference for the data, and one --reference-embedding for each embedding, in their order. "
            "Precomputed distances need neither."
        )
    labels = files.reference_label_source or (None if Location.find(hints.labels or "") else hints.labels)
    if bool(labels) != bool(hints.labels):
        raise InputError("With a reference set, both sets need classes. Pass --labels and --reference-labels.")
    own_hints = replace(hints, labels=labels)
    if not files.reference_data:
        own_hints = replace(own_hints, columns=hints.embedding_columns, transpose=False)
    old = gather(list(map(locate, files.files)), as_read_with_reference(wanted), own_hints)
    for account in old.accounts:
        note(str(account))
    sources = list(new.sources)
    arrays, others = list(new.arrays), [None] * len(metrics)
    for place, points, account, source in zip(wanted, old.arrays, old.accounts, old.sources, strict=False):
        sources[place] = replace(source, rows=sources[place].rows)
        of_new, others[place] = new.accounts[place], points
        if all(of_new.used.values()) and all(account.used.values()):
            arrays[place] = in_column_order(
                arrays[place], list(of_new.used.values()), list(account.used.values()), of_new.file
            )
    accounts = [replace(account, purpose=f"reference {account.purpose}") for account in old.accounts]
    options = replace(
        options, reference=(others[0], dict(zip(names, others[1:], strict=True))), reference_labels=old.labels
    )
    return replace(new, arrays=arrays, accounts=[*new.accounts, *accounts], sources=sources), options
