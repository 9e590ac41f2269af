"""Which measures a plan rules out, and why. It all follows from what their tallies need."""

from functools import cache

from corank._core.plan import Depth, Needs, Plan
from corank._measures.table import MEASURES, tallies_of


def ruled_out(name: str, plan: Plan) -> str | None:
    """Give the reason that a measure or a diagram cannot be had, or None."""
    needs = _needs_of(name)
    formula = MEASURES[name]._formula if name in MEASURES else None
    has_survey = bool(formula and formula.survey)
    if plan.n_new and (has_survey or (formula and formula.is_of_whole_set)):
        return (
            f"{name} describes a whole set of points, so new points against a reference have none. "
            "Leave it out, or score both sets as one."
        )
    if not plan.has_lengths and (has_survey or needs.lengths or needs.neighbor_lengths):
        return f"{name} needs distances, and the dot metric gives only an order. Leave it out, or use cosine."
    if plan.is_approximate and (needs.lengths or needs.deepest is Depth.ALL or not _is_local(name)):
        return (
            f"{name} needs all pairs, and approximate=True looks only at neighborhoods. For an estimate of it, pass "
            "n_queries=1000 instead."
        )
    return None


@cache
def _needs_of(name: str) -> Needs:
    return Needs.union(tally.needs for tally in tallies_of([name]))


def _is_local(name: str) -> bool:
    if name not in MEASURES or "every_k" in MEASURES[name].needs:
        return False
    survey = MEASURES[name]._formula.survey
    return not (survey and survey.sweeps)
