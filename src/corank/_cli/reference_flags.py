"""The files of a reference set."""

from collections.abc import Sequence
from dataclasses import dataclass

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class ReferenceFiles:
    reference_data: str | None = option(
        None, Flag("--reference", str, "FILE", "Rank the points as new ones, against this set alone.")
    )
    reference_embeddings: Sequence[str] = option(
        (), Flag("--reference-embedding", list[str], "FILE", "That set's layout; one for each embedding, in order.")
    )
    reference_label_source: str | None = option(
        None, Flag("--reference-labels", str, "FILE_OR_COLUMN", "Its classes. [default: the column of --labels]")
    )

    @property
    def files(self) -> list[str]:
        return [*filter(None, [self.reference_data]), *self.reference_embeddings]
