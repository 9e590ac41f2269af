"""Several analyses in one saved file, each with its diagnosis if it has one."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from corank._core.types import Array
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis


def write(
    kind: str,
    runs: Sequence[tuple[Analysis, Diagnosis | None, dict[str, Any]]],
    described: dict[str, Any],
    path: str | os.PathLike[str],
) -> None:
    """Each run comes with what else is to be stored of it, and `described` is of the whole."""
    from corank._core import saved

    entries, results, arrays = [], {}, dict[str, Array]()
    for number, (analysis, diagnosis, more) in enumerate(runs):
        entry, of_run = diagnosis._annex() if diagnosis else (None, {})
        entries.append(more | {"diagnosis": entry})
        arrays |= {f"{number}/{name}": array for name, array in of_run.items()}
        results[str(number)] = analysis._record, analysis._origin
    saved.write(kind, results, path, saved.Annex({"runs": entries} | described, arrays))


def restored(
    analyses: Mapping[str, Analysis], described: dict[str, Any], arrays: dict[str, Array]
) -> list[Diagnosis | None]:
    diagnoses = []
    for (number, analysis), entry in zip(analyses.items(), described["runs"], strict=True):
        of_run = {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{number}/")}
        diagnoses.append(entry["diagnosis"] and Diagnosis._restored(analysis, entry["diagnosis"], of_run))
    return diagnoses
