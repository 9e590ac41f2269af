"""Output for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

from corank._core.errors import InputError
from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class PaperFlags:
    latex: bool = option(False, Flag("--latex", bool, None, "Print a LaTeX table instead."))
    markdown: bool = option(False, Flag("--markdown", bool, None, "Print a Markdown table instead."))
    columns_of_table: Sequence[str] = option(
        (), Flag("--measures", list[str], "LIST", "That table's measures, as in qnx,spearman_r.", any_case=True)
    )
    methods: bool = option(False, Flag("--methods", bool, None, "Also print a paragraph on how the scores were made."))

    def __post_init__(self) -> None:
        if self.latex and self.markdown:
            raise InputError("Choose one of --latex and --markdown.")
        if self.columns_of_table and not self.has_table:
            raise InputError("--measures chooses the columns of --latex or --markdown. Add one, or use --extra.")

    @property
    def has_table(self) -> bool:
        return self.latex or self.markdown

    @property
    def measures(self) -> list[str]:
        return [name.strip() for each in self.columns_of_table for name in each.split(",")]
