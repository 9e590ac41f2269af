"""What the user has said about the files, where they could be read in two ways."""

from collections.abc import Sequence
from dataclasses import dataclass

from corank._errors import InputError
from corank._input.options import check_choice

NO_ID_COLUMN = "none"


@dataclass(frozen=True, kw_only=True)
class Hints:
    labels: str | None = None
    columns: Sequence[str] = ()
    embedding_columns: Sequence[str] = ()
    id_columns: Sequence[str] = ()
    transpose: bool = False
    shared_rows: bool = False
    by_position: bool = False
    first_row: str | None = None  # "header" or "data"
    decimal: str | None = None  # "." or ","
    encoding: str | None = None
    similar_labels: str | None = None  # "merge" or "keep"
    keep_labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        for value, flag, choices in (
            (self.first_row, "--first-row", ("header", "data")),
            (self.decimal, "--decimal", (".", ",")),
            (self.similar_labels, "--similar-labels", ("merge", "keep")),
        ):
            if value is not None:
                check_choice(value, flag, choices)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise InputError(
                f"Unknown --encoding {self.encoding!r}. Use a name such as utf-8, cp1250 or shift_jis."
            ) from error

    @property
    def has_no_ids(self) -> bool:
        return NO_ID_COLUMN in self.id_columns

    @property
    def names(self) -> set[str]:
        """All that may be the name of a column."""
        label_column = (self.labels or "").rpartition(":")[2]
        given = ",".join([label_column, *self.columns, *self.embedding_columns, *self.id_columns])
        return {name.strip().casefold() for name in given.split(",")} - {""}
