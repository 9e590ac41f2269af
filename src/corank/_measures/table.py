"""The table of measures, which drives the plan, validation, the summary, the command, the report and the tests."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from corank._core.arrays import FEWEST_POINTS
from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.plan import Tally
from corank._measures import classes, clusters, density, distances, neighborhoods, order, topology, triplets
from corank._measures.diagrams import DIAGRAMS
from corank._measures.measure import Measure, Survey, implied_needs

_FAMILIES = (neighborhoods, classes, density, triplets, distances, order, topology, clusters)

MEASURES: Mapping[str, Measure] = MappingProxyType({row.name: row for family in _FAMILIES for row in family.ROWS})


def find_measure(name: str) -> Measure:
    return MEASURES[check_choice(name, "measure", MEASURES)]


def check_extra(named: Iterable[str]) -> frozenset[str]:
    """With the extras that come with them."""
    names = {check_choice(name, "extra", (*MEASURES, *DIAGRAMS)) for name in named}
    extras = [MEASURES[name] for name in names if name in MEASURES and "extra" in MEASURES[name].needs]
    return frozenset(names.union(*(measure._comes_with for measure in extras)))


def needs_of(name: str) -> tuple[str, ...]:
    return MEASURES[name].needs if name in MEASURES else implied_needs(tallies_of([name]), ["extra"])


def tallies_of(names: Iterable[str]) -> tuple[Tally, ...]:
    """Of measures and diagrams, each once."""
    each = (MEASURES[name]._formula.tallies if name in MEASURES else [DIAGRAMS[name]] for name in names)
    return tuple(dict.fromkeys(tally for tallies in each for tally in tallies))


def surveys_of(names: Iterable[str]) -> list[Survey]:
    surveys = (measure._formula.survey for measure in MEASURES.values() if measure.name in names)
    return list(dict.fromkeys(filter(None, surveys)))


def max_k(name: str, n: int) -> int:
    """The largest k that a measure is defined for on n points."""
    largest_k = find_measure(name)._formula.largest_k
    if largest_k is None:
        raise InputError(f"{name} takes no k.")
    return largest_k(check_whole(n, "n", FEWEST_POINTS))


def check_k(name: str, k: object, n: int) -> int:
    return check_whole(k, "k", 1, max_k(name, n), f" for {name} on {n} points")
