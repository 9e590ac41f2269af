"""What goes into a paper: a table of scores, and the references."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from corank._core.checks import as_several, check_choice
from corank._core.errors import InputError
from corank._measures.diagrams import DIAGRAMS
from corank._measures.sources import Source, source_of
from corank._measures.table import MEASURES
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.paper_table import Row, Table
from corank._results.runs import Runs

_RESULTS = (Analysis, Comparison, Diagnosis, Runs)


def table(results: Any, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> Table:
    """Scores for a paper, with a row for each embedding of each data set and a column for each measure.

    `results` maps the names of data sets to comparisons, analyses, diagnoses or runs, or is just one of those.
    By default, the measures are the main four and all that were collected as extras.
    """
    named = {None: results} if isinstance(results, _RESULTS) else results
    if not isinstance(named, Mapping) or not named or not all(isinstance(each, _RESULTS) for each in named.values()):
        raise InputError(
            "results must be a result of analyze, compare, diagnose or sweep, or map the names of data sets to such "
            'results, as in {"digits": comparison}.'
        )
    if named is results and not all(isinstance(name, str) for name in named):
        raise InputError("The names of the data sets must be text.")
    return Table._of([row for name, result in named.items() for row in _rows(name, result)], measures, k)


def _rows(data: str | None, result: Analysis | Comparison | Diagnosis | Runs) -> list[Row]:
    if isinstance(result, Runs):
        return [Row(data, setting, tuple(run.analysis for run in runs)) for setting, runs in result._runs.items()]
    if isinstance(result, Comparison):
        return [Row(data, name, (analysis,)) for name, analysis in result.items()]
    return [Row(data, None, (result.analysis if isinstance(result, Diagnosis) else result,))]


def cite(*measures: str | Iterable[str]) -> str:
    """BibTeX for these measures, with each source once. A comment names those that have none on record."""
    names = [check_choice(name, "measure", (*MEASURES, *DIAGRAMS)) for each in measures for name in as_several(each)]
    if not names:
        raise InputError('Name the measures to cite, as in cite("trustworthiness", "qnx").')
    by_source: dict[Source | None, list[str]] = {}
    for name in dict.fromkeys(names):
        by_source.setdefault(source_of(name), []).append(name)
    return "\n".join(_entry(source, ", ".join(own)) for source, own in by_source.items())


def _entry(source: Source | None, names: str) -> str:
    if source is None:
        return f"% {names}: no source on record\n"
    kind = "article" if "journal" in source.fields else "inproceedings" if "booktitle" in source.fields else "misc"
    key = f"{source.authors[0]}{source.year}{re.findall(r'[A-Za-z]{4,}', source.title)[0]}".lower().replace(" ", "")
    # The braces keep a style from changing the case of ROC or t-SNE.
    title = re.sub(r"\b[\w-]*[A-Z]{2,}\b", r"{\g<0>}", source.title)
    fields = {"author": " and ".join(source.authors), "title": title, **source.fields, "year": source.year}
    body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return f"% {names}{'' if source.is_original else ', as the library ZADU defines it'}\n@{kind}{{{key},\n{body}\n}}\n"
