"""Several runs of each of several settings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.checks import check_choice, check_whole
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.printable import printable
from corank._core.types import Array, Floats
from corank._measures import readout
from corank._results import diagnosis_set, runs_text, tables, text
from corank._results.analysis import Analysis
from corank._results.choice import Standing, most_honest
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding
from corank._results.methods import methods_of
from corank._results.seed_noise import is_surely_higher
from corank._results.shared_gaps import disagreements, is_mostly_shared

if TYPE_CHECKING:
    import pandas as pd

RELIABILITIES = ("dubious", "intermediate", "reliable")

_ENOUGH_OF_THE_BEST = 0.75  # of its area. A picture that shows less has few faults for that reason alone
_NORMAL_QUANTILE = 1.96

_documented = documented(
    setting="The name of a setting, as `settings` lists it.",
    name="The name of a measure in `corank.MEASURES`.",
    k="The neighborhood size, for a measure that takes one. None means the smallest `local_k`.",
)
_documented_run = documented(
    setting="The name of a setting. None means `choice`.",
    run="The run's position in that setting, from 0. None means the first run of a setting that was named, and "
    "otherwise the best run of `choice`.",
)


@dataclass(frozen=True)
class Failure:
    """A fit of a sweep that gave no embedding. `Runs.failures` lists them.

    Attributes
    ----------
    setting, seed
        The name of the setting, and the seed that it was fitted with.
    message
        What went wrong.

    Examples
    --------
    >>> import corank, numpy as np, warnings
    >>> from sklearn.decomposition import PCA
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> with warnings.catch_warnings(action="ignore"):
    ...     runs = corank.sweep(PCA(), data, {"n_components": [2, 9]}, seeds=1, n_jobs=1)
    >>> [failure.setting for failure in runs.failures]
    ['n_components=9']
    """

    setting: str
    seed: int
    message: str


@dataclass(frozen=True, eq=False)
class Run:
    analysis: Analysis
    diagnosis: Diagnosis | None  # None if it is no picture that can be diagnosed
    seed: int | None = None

    @cached_property
    def standing(self) -> Standing:
        """Without every k there is no area, and R_NX at the smallest k stands in for it."""
        analysis = self.analysis
        return Standing.of(
            self.diagnosis, analysis.auc_log_rnx() if analysis._record.plan.has_every_k else analysis.rnx()
        )

    def against(self, space: str) -> Run:
        """Name the space that the run was scored against."""
        analysis = self.analysis._described_as(basis="each run", representation=space)
        return Run(analysis, self.diagnosis and replace(self.diagnosis, analysis=analysis), self.seed)


@dataclass(frozen=True)
class Fitting:
    """How a sweep made its runs. The defaults hold for files that were saved without it."""

    methods: Mapping[str, str] = field(default_factory=dict)  # by setting, in a sweep of several
    is_supervised: bool = False
    null_method: str = (
        "Each setting was also fitted to the data with its columns shuffled. A point was called dubious below the "
        "5th percentile of order_r there, and reliable above the 95th."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """Several runs of each of several settings. `corank.sweep`, `corank.compare_runs` and `corank.load` make it.

    Printing it says which setting to use, and which others are within the noise of the seeds.

    Attributes
    ----------
    failures
        A `Failure` for each fit that gave no embedding.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3)) * [9, 3, 1]
    >>> runs = corank.compare_runs(data, {"wide": [data[:, :2]], "narrow": [data[:, 1:]]})
    >>> runs.choice, runs.embedding().shape
    ('wide', (100, 2))
    """

    _runs: Mapping[str, tuple[Run, ...]]
    failures: tuple[Failure, ...] = ()
    _null: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the limits of dubious and reliable
    _fitting: Fitting = field(default_factory=Fitting)

    @property
    def settings(self) -> tuple[str, ...]:
        """Return the names of the settings, in order. One whose fits all failed is only in `failures`."""
        return tuple(self._runs)

    def _of(self, setting: str) -> tuple[Run, ...]:
        return self._runs[check_choice(setting, "setting", self._runs)]

    def _run(self, setting: str | None, run: int | None) -> Run:
        runs = self._of(self.choice if setting is None else setting)
        if setting is None and run is None:
            return self._best_runs[self.choice]
        return runs[check_whole(run or 0, "run", 0, len(runs) - 1)]

    @cached_property
    def choice(self) -> str:
        """Name the one setting to use, by its findings and scores together.

        Of the settings that reach three quarters of the best area under R_NX, it has the fewest false gaps, then the
        mildest findings, and then the largest area. Without every k, `rnx` stands in for the area. Settings that are
        no pictures count only if none is.
        """
        return self._most_honest(self.settings)

    def _most_honest(self, settings: Sequence[str]) -> str:
        # A picture is worth more than a run of ten columns, however much that keeps.
        pictures = [each for each in settings if all(run.diagnosis for run in self._of(each))] or settings
        standings = {each: Standing.mean([run.standing for run in self._of(each)]) for each in pictures}
        least = _ENOUGH_OF_THE_BEST * max(each.area for each in standings.values())
        return most_honest({name: each for name, each in standings.items() if each.area >= least or least < 0})

    @cached_property
    def _best_runs(self) -> dict[str, Run]:
        return {setting: most_honest({run: run.standing for run in runs}) for setting, runs in self._runs.items()}

    @_documented_run
    def analysis(self, setting: str | None = None, run: int | None = None) -> Analysis:
        """Give the scores of one run.

        Returns
        -------
        Analysis
            The run, scored against the data.
        """
        return self._run(setting, run).analysis

    @_documented_run
    def embedding(self, setting: str | None = None, run: int | None = None) -> Floats | None:
        """Give the coordinates of one run.

        Returns
        -------
        numpy.ndarray or None
            The run's `Analysis.embedding`, with NaN in dropped rows.
        """
        return self.analysis(setting, run).embedding

    @_documented_run
    def diagnosis(self, setting: str | None = None, run: int | None = None) -> Diagnosis:
        """Give the diagnosis of one run.

        A run has one if it is a picture of two or three columns and at least 30 points, and was scored without
        `n_queries` and with no `max_k` under 20.

        Returns
        -------
        Diagnosis
            What may be read from that picture.
        """
        if (diagnosis := self._run(setting, run).diagnosis) is None:
            raise InputError(
                f"{setting or self.choice} was not diagnosed. That takes a picture of two or three columns and 30 "
                "points, no n_queries, and a max_k of 20 or more."
            )
        return diagnosis

    def disagreements(self) -> pd.DataFrame:
        """Name the gaps that some methods draw and others do not.

        Returns
        -------
        DataFrame
            A row for each such gap between the best runs of the methods, or of a lone method's settings, false and
            large ones first. It has two islands' names, the `points` of the smaller, the data's `verdict` on the gap,
            and the settings that draw them `apart_in` and `joined_in`. The names are from the first of `apart_in`.
        """
        methods: dict[str, list[str]] = {}
        for setting in self.settings:
            methods.setdefault(self._fitting.methods.get(setting, setting), []).append(setting)
        best = {setting: self._best_runs[setting].diagnosis for setting in map(self._most_honest, methods.values())}
        return disagreements({setting: diagnosis for setting, diagnosis in best.items() if diagnosis})

    @_documented
    def seeds(self, setting: str) -> tuple[int | None, ...]:
        """List the seeds of a setting's runs.

        Returns
        -------
        tuple
            One seed for each run. They are None if `sweep` did not make the runs.
        """
        return tuple(run.seed for run in self._of(setting))

    @_documented
    def scores(self, setting: str, name: str, k: int | None = None) -> Floats:
        """Give one measure in each run of a setting.

        Returns
        -------
        numpy.ndarray
            One score for each run, in the order of `seeds`.
        """
        return np.array([run.analysis.score(name, k) for run in self._of(setting)])

    @_documented
    def best(self, name: str = "qnx", k: int | None = None) -> tuple[str, ...]:
        """Name the best setting by one measure, and those that the noise of the seeds cannot tell from it.

        Settings are told apart by the Games-Howell test at the 5% level. Two settings with one run each are never
        told apart.

        Returns
        -------
        tuple of str
            The names, with the best mean first. A setting with an undefined score is left out.
        """
        record = self._first._any._record
        measure = readout.collected(record, name)
        if measure.direction is None:
            raise InputError(f"{name} cannot rank settings: neither higher nor lower is better.")
        k, sign = readout.resolve_k(record, measure, k), 1 if measure.direction == "higher" else -1
        scores = {setting: sign * self.scores(setting, name, k) for setting in self.settings}
        ranked = sorted(
            (each for each in scores if not np.isnan(scores[each]).any()), key=lambda each: -scores[each].mean()
        )

        def is_beaten(setting: str) -> bool:
            one, other = (self.analysis(each)._record for each in (ranked[0], setting))
            of_queries = np.nan_to_num(
                max(readout.margins(one, measure, k, tables.CONFIDENCE_LEVEL, other)) / _NORMAL_QUANTILE
            )
            return is_surely_higher(scores[ranked[0]], scores[setting], len(ranked), of_queries**2)

        return tuple(setting for setting in ranked if not is_beaten(setting))

    @_documented
    def stability(self, setting: str, k: int | None = None) -> Floats:
        """Tell how much of each point's drawn neighborhood stays the same from run to run.

        Parameters
        ----------
        setting
            The name of a setting with at least two runs.
        k
            The neighborhood size, up to the largest `local_k` and at most 100. None means the k of the diagnoses, or
            else the smallest `local_k`.

        Returns
        -------
        numpy.ndarray
            For each row, the mean share of its k nearest that two runs have in common, from 0 to 1. It is NaN if the
            row was not scored.
        """
        runs, first = self._of(setting), self.analysis(setting)
        if len(runs) < 2:
            raise InputError(f"{setting} has one run, and stability compares two. Run it with more seeds.")
        most = first._record.plan.neighbors_kept
        k = check_whole(min(self._k, most) if k is None else k, "k", 1, most, " (the largest local_k, up to 100)")
        lists = [run.analysis._readout.neighbor_lists.in_embedding[:, :k] for run in runs]
        pairs = list(combinations(lists, 2))
        in_common = sum((np.diff(np.sort(np.hstack(pair), axis=1), axis=1) == 0).sum(axis=1) for pair in pairs)
        return first._origin.spread(np.asarray(in_common) / (k * len(pairs)), first._record.queries)

    @_documented
    def findings(self, setting: str) -> pd.DataFrame:
        """List the findings of a setting, and how often each recurs. A rare one is due to the seed, not the method.

        Returns
        -------
        pandas.DataFrame
            Each finding has a row, the most common first. `share` is the share of the runs that have it, and `runs`
            lists them. Its `kind`, `groups`, `severity` and `text` are from the run where it is worst.
        """
        import pandas as pd

        count = len(self._of(setting))
        every = [(finding, run) for run in range(count) for finding in self.diagnosis(setting, run).findings]
        faults: list[tuple[Finding, set[int]]] = []
        for finding, run in sorted(every, key=lambda each: -each[0].severity):
            if (runs := next((runs for worst, runs in faults if _is_same_fault(worst, finding)), None)) is None:
                faults.append((finding, runs := set()))
            runs.add(run)
        faults.sort(key=lambda fault: -len(fault[1]))
        rows = [
            (each.kind, each.groups, len(runs) / count, each.severity, each.text, tuple(sorted(runs)))
            for each, runs in faults
        ]
        return pd.DataFrame(rows, columns=["kind", "groups", "share", "severity", "text", "runs"])

    @_documented
    def reliability(self, setting: str) -> Array:
        """Tell which points are placed better than they would be in shuffled data. It needs `null=True`.

        A point's `order_r`, as the median over the runs, is set against the 5th and 95th percentiles of a fit to
        shuffled data. Those limits are capped at 0.9 and 0.95.

        Returns
        -------
        numpy.ndarray
            For each row, "dubious", "intermediate" or "reliable", or None if it was not scored.
        """
        runs = self._of(setting)
        if setting not in self._null:
            raise InputError(
                f"{setting} has no baseline. Run sweep with null=True, and see that its fit does not fail."
            )
        first, (low, high) = runs[0].analysis, self._null[setting]
        values = np.median([run.analysis.local("order_r")[first.queries] for run in runs], axis=0)
        verdicts = np.full(first.n, None)
        verdicts[first.queries] = np.array(RELIABILITIES, object)[(values > low).astype(int) + (values > high)]
        return verdicts

    def methods(self, measures: str | Iterable[str] | None = None, k: int | Iterable[int] | None = None) -> str:
        """Say what was run, and which measure, k and test the advice rests on.

        Parameters
        ----------
        measures, k
            The measures and neighborhood sizes that the paper reports. By default that is qnx, at the sizes that the
            advice uses.

        Returns
        -------
        str
            A paragraph for the methods section of a paper.
        """
        counts = {setting: len(runs) for setting, runs in self._runs.items()}
        seeds = sorted({run.seed for runs in self._runs.values() for run in runs if run.seed is not None})
        sentences = runs_text.what_was_fitted(self.settings, seeds, len(self.failures), self._fitting.is_supervised)
        if measures is None and k is None:
            k = list(self._aims().values())
        sentences.append(methods_of(self._first, "qnx" if measures is None else measures, k, counts))
        if len(counts) > 1:
            sentences.append(runs_text.how_ranked(self._aims(), max(counts.values()) > 1))
        if self._has_a_recommendation:
            sentences.append(runs_text.how_chosen(self.choice, _ENOUGH_OF_THE_BEST))
        if self._null:
            sentences.append(self._fitting.null_method)
        return printable(" ".join(sentences))

    def summary(self) -> pd.DataFrame:
        """Set the settings side by side.

        Returns
        -------
        pandas.DataFrame
            Each setting has a row with its number of `runs`, their mean count of `findings` and their `stability`.
            Columns such as `qnx_k20_mean` and `qnx_k20_sd` give each measure over the runs. Under `null=True`, it
            also has the shares of `dubious` and `reliable` points.
        """
        import pandas as pd

        rows = {}
        for setting, runs in self._runs.items():
            scores = pd.DataFrame(
                {tables.column_name(row.measure, row.k): row.value for row in tables.score_rows(run.analysis._record)}
                for run in runs
            )
            statistics = scores.mean(skipna=False), scores.std(skipna=False)
            rows[setting] = self._overview(setting) | {
                f"{name}_{word}": values[name]
                for name in scores
                for word, values in zip(("mean", "sd"), statistics, strict=True)
            }
        return tables.marked(
            pd.DataFrame.from_dict(rows, orient="index").rename_axis("setting"), self._first._any._record
        )

    def _overview(self, setting: str) -> dict[str, float]:
        runs = self._of(setting)
        overview = {
            "runs": len(runs),
            "findings": float(np.mean([len(run.diagnosis.findings) if run.diagnosis else np.nan for run in runs])),
            "stability": float(np.nanmean(self.stability(setting))) if len(runs) > 1 else np.nan,
        }
        if setting in self._null:
            verdicts = self.reliability(setting)[runs[0].analysis.queries]
            overview |= {word: float(np.mean(verdicts == word)) for word in (RELIABILITIES[0], RELIABILITIES[-1])}
        return overview

    @property
    def _first(self) -> Comparison:
        """Compare the first run of each setting."""
        return Comparison({setting: runs[0].analysis for setting, runs in self._runs.items()})

    @property
    def _k(self) -> int:
        run = next(iter(self._runs.values()))[0]
        return run.diagnosis.k if run.diagnosis else run.analysis.local_k[0]

    def _aims(self) -> dict[str, int]:
        """Give the k that each aim is judged by. The layout needs one well past that of neighbors."""
        large = max(self._first._scales().values())
        sees_the_layout = large >= 2 * self._k and self._first._is_layout(large)
        return {"neighbors": self._k} | ({"the layout": large} if sees_the_layout else {})

    @property
    def _has_a_recommendation(self) -> bool:
        return len(self.settings) > 1 and self._of(self.choice)[0].diagnosis is not None

    def _recommendation(self) -> list[str]:
        if not self._has_a_recommendation:
            return []
        seed = self._run(None, None).seed if len(self._of(self.choice)) > 1 else None
        gaps = runs_text.disagreement_lines(self.disagreements()) if self._fitting.methods else []
        return [runs_text.recommendation(self.choice, seed, self.diagnosis().findings), *gaps]

    def _rankings(self) -> list[runs_text.Ranking]:
        return [
            runs_text.Ranking(
                aim, k, {setting: self.scores(setting, "qnx", k) for setting in self.settings}, self.best("qnx", k)
            )
            for aim, k in self._aims().items()
        ]

    @_documented
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It holds every run, but not the data."""
        runs = [
            (run.analysis, run.diagnosis, {"setting": setting, "seed": run.seed})
            for setting, of_setting in self._runs.items()
            for run in of_setting
        ]
        whole = {"failures": list(map(vars, self.failures)), "null": self._null, "fitting": vars(self._fitting)}
        diagnosis_set.write("Runs", runs, whole, path)

    @classmethod
    def _restored(cls, analyses: Mapping[str, Analysis], described: dict[str, Any], arrays: dict[str, Array]) -> Runs:
        runs: dict[str, tuple[Run, ...]] = {}
        diagnoses = diagnosis_set.restored(analyses, described, arrays)
        for analysis, diagnosis, entry in zip(analyses.values(), diagnoses, described["runs"], strict=True):
            runs[entry["setting"]] = (*runs.get(entry["setting"], ()), Run(analysis, diagnosis, entry["seed"]))
        null = {setting: (low, high) for setting, (low, high) in described["null"].items()}
        failures = tuple(Failure(**each) for each in described["failures"])
        return cls(runs, failures, null, Fitting(**described.get("fitting", {})))

    def __repr__(self) -> str:
        return runs_text.printed(
            self._first,
            {setting: self._overview(setting) for setting in self.settings},
            self._rankings(),
            self._recommendation(),
            (message for runs in self._runs.values() for run in runs for message in run.analysis.warnings),
            self._fitting.is_supervised,
        )

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))


def _is_same_fault(one: Finding, other: Finding) -> bool:
    return one.kind == other.kind and is_mostly_shared(one.rows, other.rows)
