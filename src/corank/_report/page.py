"""Fill the report's template."""

import base64
import hashlib
import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from corank._core.alignment import align, index_of
from corank._core.atomic import replacing
from corank._core.errors import InputError, counted
from corank._report import answer, bundle, diagrams, rounding, tables
from corank._report.account import account_of, dimensions_note
from corank._report.gaps import Gaps
from corank._report.packing import parts_of
from corank._report.payload import build_payload
from corank._report.subject import Subject
from corank._report.titles import is_main, title_of
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.diagnosis_text import no_findings
from corank._results.drawing import Drawing
from corank._results.runs import Runs

if TYPE_CHECKING:
    from corank._report.widget import Widget

Result = Analysis | Comparison | Diagnosis | Drawing | Runs

# In a notebook, a frame keeps the page's styles and scripts apart from all others.
FRAME = {
    "title": "corank report",
    "sandbox": "allow-scripts allow-downloads",
    "style": "box-sizing: border-box; width: 100%; height: 820px; border: 1px solid #dde1e5",
}


@dataclass(frozen=True, repr=False)
class Page:
    """A report that a notebook shows inline. `corank.report` makes it, and `html` is its whole text."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file. A failed write leaves an older file whole."""
        with replacing(path) as stream:
            stream.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<corank report of {len(self.html) / 1e6:.1f} MB: show it in a notebook, or call save(path)>"

    def _repr_html_(self) -> str:
        attributes = (f'{name}="{html.escape(value)}"' for name, value in (FRAME | {"srcdoc": self.html}).items())
        return f"<iframe {' '.join(attributes)}></iframe>"


@overload
def report(result: Result, path: None = None, *, hover: Any = None) -> Page: ...
@overload
def report(result: Result, path: str | os.PathLike[str], *, hover: Any = None) -> None: ...
def report(result: Result, path: str | os.PathLike[str] | None = None, *, hover: Any = None) -> Page | None:
    """Write one interactive HTML file that needs no network.

    Parameters
    ----------
    result : Analysis, Comparison, Diagnosis, Drawing or Runs
        What the page is about.
    path : str or path, optional
        The file to write. Without it, the page is returned.
    hover : sequence, optional
        A text for each row, which the page shows and searches. A Series is matched by its index.

    Returns
    -------
    Page or None
        Without a `path`, a page that a notebook shows inline. It has `html` and `save(path)`.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(200, 5))
    >>> page = corank.report(corank.diagnose(data, data[:, :2]))
    >>> page.html.startswith("<!doctype html>")
    True
    """
    page = page_of(Subject.of(result), hover)
    if path is None:
        return page
    page.save(path)
    return None


def widget(result: Result, *, hover: Any = None) -> "Widget":
    """Show the report in a notebook, with a selection that Python can read and set. It needs the `notebook` extra.

    Parameters
    ----------
    result : Analysis, Comparison, Diagnosis, Drawing or Runs
        What the page is about.
    hover : sequence, optional
        A text for each row, as in `report`.

    Returns
    -------
    Widget
        A Jupyter widget. Its `selection` holds the positions of the rows that were picked on the page, in order.
        Set it to positions, a mask, or names of classes or islands to show those rows, or to None to clear it.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(200, 5))
    >>> w = corank.widget(corank.diagnose(data, data[:, :2]))
    >>> w.selection = [7, 3]
    >>> w.selection
    array([3, 7])
    """
    subject = Subject.of(result)
    try:
        from corank._report.widget import Widget
    except ImportError as error:
        raise ImportError("corank.widget needs anywidget. Install it, or corank's notebook extra.") from error
    return Widget(subject, page_of(subject, hover, is_widget=True).html, FRAME)


def page_of(subject: Subject, hover: Any = None, *, is_widget: bool = False) -> Page:
    import jinja2

    hover_texts = None if hover is None else _hover_texts(hover, subject.first)
    aims = answer.aims_of(subject)
    gaps = {name: Gaps.of(diagnosis) for name, diagnosis in subject.diagnoses.items()}
    payload = build_payload(subject, gaps, hover_texts, [aim.k for aim in aims], is_widget)
    parts = {part: number for number, part in enumerate(parts_of(payload.content))}
    scripts = [bundle.library_script(), bundle.own_script()]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "default": parts.__getitem__}
    environment.filters.update(
        number=rounding.rounded, counted=counted, grouped="{:,}".format, percent=rounding.percent, title_of=title_of
    )
    environment.globals.update(
        decimals_between=rounding.decimals_between, interval=rounding.interval, no_findings=no_findings
    )
    environment.tests.update(main=is_main)
    filled = environment.get_template("page.html").render(
        subject=subject,
        several=len(subject.pictures) > 1,
        side_by_side=len(subject.pictures) > 1 and not subject.is_mended,
        account=account_of(subject),
        aims=aims,
        judges_the_layout=answer.judges_the_layout(aims),
        seeds=subject.runs and answer.seeds_sentence(subject.runs, subject.main),
        gaps=gaps,
        islands=tables.island_tables(subject),
        dimensions_note=dimensions_note,
        scores=tables.score_table(subject),
        classes=tables.class_table(subject),
        settings=subject.runs and tables.settings_table(subject.runs),
        runs_image=subject.runs and diagrams.images("runs", [subject.runs])[0],
        diagrams=list(diagrams.diagrams_of(subject)),
        payload=payload,
        parts=parts,
        scripts=scripts,
        digests=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    return Page(filled.encode("utf-8", "backslashreplace").decode())


def _hover_texts(hover: Any, analysis: Analysis) -> list[str]:
    import pandas as pd

    if (
        isinstance(hover, str | Mapping)
        or not hasattr(hover, "__len__")
        or len(hover) != analysis.n
        or getattr(hover, "ndim", 1) != 1
    ):
        raise InputError(f"hover must hold one text for each of the {analysis.n} points.")
    own_index = analysis._readout.index
    _, order = align({"the analysis": own_index, "hover": index_of(hover)})
    texts = pd.Series(list(hover), dtype=object).iloc[order.get("hover", slice(None))]
    return texts.where(texts.notna(), "").map(str).tolist()
