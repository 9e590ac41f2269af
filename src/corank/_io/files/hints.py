"""What the user has said about the files, where they could be read in two ways."""

from collections.abc import Sequence
from dataclasses import dataclass

from corank._core.checks import check_choice
from corank._core.errors import InputError
from corank._core.options import Flag, option

NO_ID_COLUMN = "none"


@dataclass(frozen=True, kw_only=True)
class Hints:
    labels: str | None = option(None, Flag("--labels", str, "FILE_OR_COLUMN", "A class for each point."))
    columns: Sequence[str] = option(
        (), Flag("--columns", list[str], "LIST", "The data's columns to score, as in a,b or 'PC*' or 2-31.")
    )
    embedding_columns: Sequence[str] = option(
        (), Flag("--embedding-columns", list[str], "LIST", "Likewise, of the embeddings.")
    )
    id_columns: Sequence[str] = option(
        (), Flag("--id-column", list[str], "NAME", "A column that names the rows, or 'none'; may be repeated.")
    )
    transpose: bool = option(False, Flag("--transpose", bool, None, "The data has its points in columns."))
    shared_rows: bool = option(False, Flag("--shared-rows", bool, None, "Score only the rows that the files share."))
    by_position: bool = option(
        False, Flag("--by-position", bool, None, "Pair rows in order, where files share no identifiers.")
    )
    first_row: str | None = option(
        None, Flag("--first-row", str, "header|data", "What a first row is, where it could be either.")
    )
    decimal: str | None = option(None, Flag("--decimal", str, ".|,", "The decimal mark, where it could be either."))
    encoding: str | None = option(None, Flag("--encoding", str, "NAME", "Of text files, such as shift_jis."))
    similar_labels: str | None = option(
        None, Flag("--similar-labels", str, "merge|keep", "Whether Oak and oak are one class.")
    )
    keep_labels: Sequence[str] = option(
        (), Flag("--keep-label", list[str], "WORD", "A word such as NA that names a class; may be repeated.")
    )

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


@dataclass(frozen=True, kw_only=True)
class AnnotationFlags:
    """What a diagnosis may explain its gaps by."""

    metadata: Sequence[str] = option(
        (), Flag("--metadata", list[str], "FILE_OR_COLUMNS", "What a gap may follow. [default: an .h5ad's obs]")
    )
    texts: str | None = option(None, Flag("--texts", str, "FILE_OR_COLUMN", "A text for each point."))
    batch: str | None = option(None, Flag("--batch", str, "COLUMN", "Batches that the picture is meant to mix."))
