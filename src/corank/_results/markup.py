"""A grid of cells in LaTeX, Markdown or plain text. Whatever the user's names hold stays text."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corank._core.printable import printable
from corank._results.text import aligned

_IN_LATEX = {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # at the start of a row, they would be read as options
}  # fmt: skip
# Cell types have Greek in their names, which pdfLaTeX knows only in formulas.
_GREEK = {
    letter: f"$\\{name.capitalize() if letter.isupper() else name}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
_IN_MARKDOWN = {"&": "&amp;", "<": "&lt;", ">": "&gt;", **{character: f"\\{character}" for character in "\\`*_[]|~$@"}}
_LARGEST_IN_FULL = 1e6


def latex_text(text: str) -> str:
    escaped = printable(text).translate(str.maketrans(_IN_LATEX | _GREEK))
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # two of them would make a dash or a quotation mark


def markdown_text(text: str) -> str:
    escaped = printable(text).translate(str.maketrans(_IN_MARKDOWN))
    return re.sub(r":(?=\S)|(?<=www)\.", r"\\\g<0>", escaped)  # these would make a link or an emoji


class Heading(NamedTuple):
    text: str
    k: int | None = None
    direction: str | None = None


class Cell(NamedTuple):
    value: float
    sd: float | None  # over runs
    is_best: bool
    is_estimate: bool


@dataclass(frozen=True)
class Style:
    """How one language writes each part of a cell."""

    bold: str
    dagger: str = "†"
    plus_minus: str = " ± "
    minus: str = "-"
    infinity: str = "∞"
    k: str = " (k = {})"
    higher: str = " ↑"
    lower: str = " ↓"

    def number(self, value: float, digits: int) -> str:
        if math.isnan(value):
            return "n/a"
        return rounded(value, digits).replace("inf", self.infinity).replace("-", self.minus)

    def cell(self, cell: Cell, digits: int) -> str:
        number = self.number(cell.value, digits)
        if math.isnan(cell.value):
            return number
        spread = "" if cell.sd is None else self.plus_minus + self.number(cell.sd, digits)
        return (self.bold.format(number) if cell.is_best else number) + spread + self.dagger * cell.is_estimate

    def after(self, heading: Heading) -> str:
        return ("" if heading.k is None else self.k.format(heading.k)) + getattr(self, heading.direction or "", "")


def rounded(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}" if abs(value) < _LARGEST_IN_FULL else f"{value:.{digits}e}"


_PLAIN, _MARKDOWN = Style("*{}"), Style("**{}**")
_LATEX = Style(
    bold=r"\textbf{{{}}}",
    dagger=r"$^\dagger$",
    plus_minus=r" $\pm$ ",
    minus="$-$",
    infinity=r"$\infty$",
    k=" ($k = {}$)",
    higher=r" $\uparrow$",
    lower=r" $\downarrow$",
)


@dataclass(frozen=True)
class Grid:
    """The first columns hold names. Each group of rows is a data set."""

    name_headings: Sequence[str]
    headings: Sequence[Heading]
    groups: Sequence[Sequence[tuple[Sequence[str], Sequence[Cell]]]]
    digits: int
    estimate_note: str  # empty if there is none
    spread_note: str

    def _lines(self, style: Style, text: Callable[[str], str]) -> tuple[list[str], list[list[list[str]]], list[str]]:
        head = [*self.name_headings, *(text(heading.text) + style.after(heading) for heading in self.headings)]
        groups = [
            [[*map(text, names), *(style.cell(cell, self.digits) for cell in cells)] for names, cells in group]
            for group in self.groups
        ]
        notes = [f"{style.dagger} {text(self.estimate_note)}"] * bool(self.estimate_note)
        return head, groups, notes + [text(self.spread_note)] * bool(self.spread_note)

    def plain(self) -> str:
        head, groups, notes = self._lines(_PLAIN, printable)
        lines = aligned([head, *(row for group in groups for row in group)], left=range(len(self.name_headings)))
        has_best = any(cell.is_best for group in self.groups for _, cells in group for cell in cells)
        return "\n".join([*lines, *["* The best."] * has_best, *notes])

    def markdown(self) -> str:
        head, groups, notes = self._lines(_MARKDOWN, markdown_text)
        rule = [":--"] * len(self.name_headings) + ["--:"] * len(self.headings)
        lines = [f"| {' | '.join(row)} |" for row in (head, rule, *(row for group in groups for row in group))]
        return "\n\n".join(["\n".join(lines), *notes]) + "\n"

    def latex(self) -> str:
        head, groups, notes = self._lines(_LATEX, latex_text)
        lines = [rf"\begin{{tabular}}{{{'l' * len(self.name_headings)}{'r' * len(self.headings)}}}", r"\toprule"]
        for number, rows in enumerate([[head], *groups]):
            lines += [r"\midrule"] * bool(number) + [" & ".join(row) + r" \\" for row in rows]
        lines += [r"\bottomrule", *(rf"\multicolumn{{{len(head)}}}{{l}}{{\footnotesize {note}}} \\" for note in notes)]
        return "\n".join([*lines, r"\end{tabular}"]) + "\n"
