"""What goes into a paper: a table of scores, and the references."""

from collections.abc import Iterable, Mapping
from typing import Any

from corank._core.checks import as_several, check_choice
from corank._core.errors import InputError
from corank._measures.diagrams import DIAGRAMS
from corank._measures.sources import METHODS, Citation, source_of
from corank._measures.table import MEASURES
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import Drawing
from corank._results.paper_table import Row, Table
from corank._results.runs import Runs

_RESULTS = (Analysis, Comparison, Diagnosis, Drawing, Runs)


def table(results: Any, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> Table:
    """Make a table for a paper, with a row for each embedding of each data set and a column for each measure.

    Parameters
    ----------
    results
        A comparison, an analysis, a diagnosis, a drawing or runs, or a dict of those by the names of data sets.
    measures
        By default they are the main four, and all that were collected as extras.
    k
        One neighborhood size or several. By default it is the smallest `local_k`.

    Returns
    -------
    Table
        It gives LaTeX, Markdown, a DataFrame and a methods paragraph.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> corank.table(corank.compare(data, {"a": data[:, :2], "b": data[:, 1:]}), "qnx", k=5).frame.shape
    (2, 1)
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


def _rows(data: str | None, result: Analysis | Comparison | Diagnosis | Drawing | Runs) -> list[Row]:
    if isinstance(result, Runs):
        return [Row(data, setting, tuple(run.analysis for run in runs)) for setting, runs in result._runs.items()]
    if isinstance(result, Drawing):
        return [Row(data, name, (each.analysis,)) for name, each in result._pictures.items()]
    if isinstance(result, Comparison):
        return [Row(data, name, (analysis,)) for name, analysis in result.items()]
    return [Row(data, None, (result.analysis if isinstance(result, Diagnosis) else result,))]


def cite(*measures: str | Iterable[str]) -> str:
    """Give BibTeX for the sources of measures and methods, with each source once.

    Parameters
    ----------
    *measures
        Names of measures, or of the methods "tsne", "opentsne", "umap", "densmap" and "paga".

    Returns
    -------
    str
        The entries. A comment names any measure that has no source on record.

    Examples
    --------
    >>> import corank
    >>> corank.cite("qnx", "umap").count("@")
    2
    """
    names = [
        check_choice(name, "measure", (*MEASURES, *DIAGRAMS, *METHODS))
        for each in measures
        for name in as_several(each)
    ]
    if not names:
        raise InputError('Name the measures to cite, as in cite("trustworthiness", "qnx").')
    by_source: dict[Citation | None, list[str]] = {}
    for name in dict.fromkeys(names):
        by_source.setdefault(source_of(name), []).append(name)
    return "\n".join(_entry(source, ", ".join(cited)) for source, cited in by_source.items())


def _entry(source: Citation | None, names: str) -> str:
    if source is None:
        return f"% {names}: no source on record\n"
    return f"% {names}{'' if source.is_original else ', as the library ZADU defines it'}\n{source.bibtex}"
