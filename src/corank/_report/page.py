"""Fill the report's template."""

import base64
import hashlib
import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

from corank._core.alignment import align, index_of
from corank._core.atomic import replacing
from corank._core.errors import InputError, counted
from corank._report import answer, bundle, diagrams, tables
from corank._report.account import account_of, dimensions_note
from corank._report.packing import parts_of
from corank._report.payload import build_payload
from corank._report.subject import Subject
from corank._results import text
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.findings import CLAIMS
from corank._results.runs import Runs

Result = Analysis | Comparison | Diagnosis | Runs


@dataclass(frozen=True, repr=False)
class Page:
    """A report that a notebook shows inline."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as stream:
            stream.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<corank report of {len(self.html) / 1e6:.1f} MB: show it in a notebook, or call save(path)>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="corank report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 820px; border: 1px solid #dde1e5" srcdoc="{html.escape(self.html)}"></iframe>'
        )


@overload
def report(result: Result, path: None = None, *, hover: Any = None) -> Page: ...
@overload
def report(result: Result, path: str | os.PathLike[str], *, hover: Any = None) -> None: ...
def report(result: Result, path: str | os.PathLike[str] | None = None, *, hover: Any = None) -> Page | None:
    """Write one interactive HTML file that needs no network. `hover` is a text for each point.

    Without a `path`, return the page, which a notebook shows inline.
    """
    page = page_of(Subject.of(result), hover)
    if path is None:
        return page
    page.save(path)
    return None


def page_of(subject: Subject, hover: Any = None) -> Page:
    import jinja2

    hover_texts = None if hover is None else _hover_texts(hover, subject.first)
    aims = answer.aims_of(subject)
    payload = build_payload(subject, hover_texts, [aim.k for aim in aims])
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
    environment.filters.update(number=text.number, span=text.span, counted=counted, grouped="{:,}".format)
    filled = environment.get_template("page.html").render(
        subject=subject,
        several=len(subject.pictures) > 1,
        account=account_of(subject),
        aims=aims,
        judges_the_layout=answer.judges_the_layout(aims),
        claims=CLAIMS,
        dimensions_note=dimensions_note,
        scores=tables.score_table(subject),
        classes=tables.class_table(subject),
        settings=subject.runs and tables.settings_table(subject.runs),
        runs_image=subject.runs and diagrams.image("runs", subject.runs),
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
    own_index = analysis._origin.index
    _, order = align({"the analysis": own_index, "hover": index_of(hover)})
    texts = pd.Series(list(hover), dtype=object).iloc[order.get("hover", slice(None))]
    return texts.where(texts.notna(), "").map(str).tolist()
