"""The candidates of one drawing: fit each, diagnose it, and let its faults decide the next."""

import os
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Self

import numpy as np

from corank._api import estimates
from corank._api.diagnose import diagnose_request
from corank._api.ranked_data import RankedData, neighbors_for, on_rows
from corank._api.stages.check import Request
from corank._api.stages.plan import make_job, plan, plan_of
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.errors import InputError, noting_warnings, warn
from corank._core.inputs import Side
from corank._core.types import Array, Floats
from corank._drawing.affinities import NEIGHBORS_PER_PERPLEXITY, USUAL_PERPLEXITY, Affinities
from corank._drawing.lengths import Lengths, first_copies
from corank._drawing.recipes import REMEDIES, Fitter, Recipe, laid_over
from corank._engines.scheduling.blas import single_threaded_blas
from corank._measures.neighbors import all_neighbors
from corank._measures.sources import source_of
from corank._measures.table import tallies_of
from corank._results.choice import Standing, most_honest, why_not_chosen
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import MOST_LOSS, START, Candidate, Drawing
from corank._results.methods import listed
from corank._results.shared_gaps import real_gaps_in
from corank._sweeping.cache import FitCache
from corank._sweeping.fits import Fit
from corank._sweeping.running import run_fits
from corank._version import __version__

_FLAT = "classical scaling"
_FEWEST_DIFFERENT_ROWS = 3
_MOST_QUERIES = 5000  # of the pass over every k. All pictures share them
_POINTS_FOR_A_THREAD = 2500


@dataclass(frozen=True)
class Shared:
    """What all fits start from. Identical rows are fitted as one point, since t-SNE would make an island of them."""

    affinities: Affinities
    rows: Array  # one for each point
    points: Array  # one for each row

    @classmethod
    def of(cls, request: Request) -> Self:
        lengths, neighbors, distances = _nearest(request)
        rows, points = np.unique(first_copies(neighbors, distances), return_inverse=True)
        if len(rows) < _FEWEST_DIFFERENT_ROWS:
            raise InputError(f"A picture needs at least {_FEWEST_DIFFERENT_ROWS} rows that differ; got {len(rows)}.")
        if len(rows) < request.n:
            lengths, neighbors, distances = _nearest(on_rows(request, rows))
        with single_threaded_blas():
            return cls(
                Affinities.of(lengths, neighbors, distances, request.options.seed, _threads(request)), rows, points
            )


def _threads(request: Request) -> int:
    return max(1, min(request.scheduler.threads, request.n // _POINTS_FOR_A_THREAD))


def _nearest(request: Request) -> tuple[Lengths, Array, Floats]:
    """The data's distances, each point's neighbors, and the distances to those."""
    data, everyone = RankedData.of(request), np.arange(request.n)
    k, lengths = min(NEIGHBORS_PER_PERPLEXITY * USUAL_PERPLEXITY, request.n - 1), Lengths(data.space, data._power)
    if request.options.approximate:
        alone = data.request.with_options(local_k=k, approximate=True)
        job = make_job(alone, plan_of(alone, [all_neighbors]), 0)
        neighbors = estimates.neighbors_in_data(job, alone.inputs.sides[0], alone.scheduler, alone.options.seed)
    else:
        neighbors = data.nearest_among(everyone, everyone, k).neighbors
    return lengths, neighbors, lengths.to_neighbors(neighbors)


class Contest:
    """The first picture to enter is the one that all others must equal: the user's, or else the first fit."""

    def __init__(self, request: Request, shared: Shared, cache: str | os.PathLike[str] | None) -> None:
        starts = request.inputs.sides[1:]
        self._request, self._shared = request.of_sides([0]), shared
        self._cache = None if cache is None else FitCache(cache, f"{__version__} {version('openTSNE')}")
        self._sizes = neighbors_for(request.n), request.n // 4
        self._n_queries = _MOST_QUERIES if request.n > _MOST_QUERIES else None
        self._candidates: dict[str, Candidate] = {}
        self._diagnoses: dict[str, Diagnosis] = {}
        self._recipes: dict[str, Recipe] = {}
        self._start = np.asarray(starts[0].points, np.float64) if starts else None
        if starts:
            self._enter(Candidate(START, "the user"), starts[0])

    def next_recipe(self) -> Recipe | None:
        """The remedy for the first fault of the best fit so far that has one which was not tried."""
        if not self._recipes:
            return Recipe()
        fits = {name: each for name, each in self._candidates.items() if name in self._recipes and each.standing}
        if not fits:
            return None
        fewest = min(len(each.losses) for each in fits.values())
        standings = {name: each.standing for name, each in fits.items() if each.standing and len(each.losses) == fewest}
        best = most_honest(standings)
        # A remedy that helps but falls short is worth a second step, so the latest fit's faults count too.
        for name in (best, [*fits][-1]):
            remedies = (REMEDIES[each](self._recipes[name]) for each in fits[name].faults if each in REMEDIES)
            if recipe := next((each for each in remedies if each.name not in self._recipes), None):
                return recipe
        return None

    def fit(self, recipe: Recipe) -> None:
        """The first fit begins at the user's picture. The others begin afresh, in case a twist there was the fault."""
        shared, request = self._shared, self._request
        from_start = self._start is not None and not self._recipes
        first = self._start[shared.rows] if self._start is not None and from_start else shared.affinities.flat
        fit = Fit(Fitter(first, _threads(request)), recipe.name, {"recipe": recipe}, request.options.seed)
        self._recipes[recipe.name] = recipe
        tsne, library = (source and source.in_text for source in map(source_of, ("tsne", "opentsne")))
        method = (
            f"t-SNE ({tsne}) in openTSNE {version('openTSNE')} ({library}), with {recipe.described(len(first))}, "
            f"starting from {'the original picture' if from_start else _FLAT}"
        )
        with noting_warnings() as fit_warnings:
            [outcome] = run_fits([fit], {False: shared.affinities}, len(first), request.scheduler, self._cache)
            if not isinstance(outcome, str) and not np.isfinite(outcome).all():
                outcome = "it gave some rows no place."
            if isinstance(outcome, str):
                warn(f"The fit of {recipe.name} failed: {outcome}")
        self._request = request.noting(fit_warnings)
        if isinstance(outcome, str):
            self._candidates[recipe.name] = Candidate(recipe.name, method, why=f"failed: {outcome}")
        else:
            self._enter_points(Candidate(recipe.name, method), outcome)

    def result(self) -> Drawing:
        """Classical scaling enters last. It wins on data that is flat, which it draws exactly."""
        if not self._recipes.keys() & self._diagnoses.keys():
            raise InputError(f"No picture could be made, since the fit {[*self._candidates.values()][-1].why}")
        self._enter_points(Candidate(_FLAT, f"{_FLAT} (landmark MDS)"), self._shared.affinities.flat)
        standings = {
            name: replace(each.standing, area=each.standing.area + MOST_LOSS * (name == START))
            for name, each in self._candidates.items()
            if each.standing and not each.losses
        }
        reasons = why_not_chosen(standings)
        chosen = next(name for name, reason in reasons.items() if not reason)
        if chosen == START:
            reasons = {name: reason.replace("smaller area", "no clear gain") for name, reason in reasons.items()}
        candidates = tuple(
            replace(each, why=each.why or reasons[name] or "chosen") for name, each in self._candidates.items()
        )
        return Drawing(
            self._diagnoses[chosen], self._diagnoses.get(START), chosen, candidates, self._sizes, self._n_queries
        )

    def _enter_points(self, candidate: Candidate, points: Floats) -> None:
        picture = points[self._shared.points]
        if self._start is not None:
            picture = laid_over(picture, self._start)
            candidate = replace(candidate, method=f"{candidate.method}, and turned and scaled to lie over the original")
        self._enter(candidate, Side(f"the picture by {candidate.name}", picture, "euclidean"))

    def _enter(self, candidate: Candidate, side: Side) -> None:
        request = self._request.with_embeddings([side])
        diagnosis = diagnose_request(request, None, keeps_max_k=request.options.max_k is not None)
        options = replace(request.options, max_k=None, approximate=False, n_queries=self._n_queries, local_k=None)
        inputs = replace(request.inputs, labels=None)
        every_k = replace(request, options=options, inputs=inputs, extra=frozenset(), further=frozenset())
        [analysis] = read_out(run(plan(every_k, tallies_of(["qnx", "auc_log_rnx"]), watched=())))
        scores = {"neighbors": diagnosis.analysis.qnx(self._sizes[0]), "the layout": analysis.qnx(self._sizes[1])}
        losses, narrowed = [], 0
        if replaced := next(iter(self._diagnoses), None):
            old = self._candidates[replaced]
            for (what, score), least in zip(scores.items(), (old.neighbors, old.layout), strict=True):
                losses += [what] * (score < (least or 0) - MOST_LOSS)
            narrowed, lost = real_gaps_in(diagnosis, self._diagnoses[replaced])
            losses += ["a real gap"] * bool(lost)
        self._diagnoses[candidate.name] = diagnosis
        self._candidates[candidate.name] = replace(
            candidate,
            kinds=tuple(dict.fromkeys(finding.kind for finding in diagnosis.findings)),
            standing=Standing.of(diagnosis, analysis.auc_log_rnx(), narrowed),
            neighbors=scores["neighbors"],
            layout=scores["the layout"],
            losses=tuple(losses),
            why=f"loses {listed(losses)}" if losses else "",
        )
