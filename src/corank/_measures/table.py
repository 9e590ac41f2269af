"""The table of measures, which drives the plan, validation, the summary, the command, the report and the tests."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from corank._core.arrays import FEWEST_POINTS
from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.inputs import Inputs
from corank._core.options import Options
from corank._core.plan import Tally
from corank._measures import (
    angles,
    centroids,
    class_ranks,
    classes,
    clusters,
    density,
    distances,
    kernel_density,
    kmeans,
    neighbor_graphs,
    neighborhoods,
    neighbors,
    order,
    pair_order,
    recall,
    shapes,
    topography,
    topology,
    triplets,
    tsne,
)
from corank._measures.demands import check_finite
from corank._measures.diagrams import DIAGRAMS
from corank._measures.measure import Measure, Survey, implied_needs

_FAMILIES = {
    "neighborhoods": (neighborhoods, topography, neighbor_graphs, tsne),
    "classes": (classes, class_ranks, centroids, kmeans, angles),
    "density": (density, kernel_density),
    "distances": (triplets, distances, order, pair_order, shapes),
    "topology": (topology,),
    "clusters": (clusters,),
}
_ROWS = [replace(row, family=name) for name, modules in _FAMILIES.items() for each in modules for row in each.ROWS]

# What may stand for several measures in extra=.
GROUPS = ("all", *_FAMILIES)

# Arrays that a record has of each space, besides the outputs of tallies.
_OTHER_ARRAYS = ("unit", "novelty", "novelty_limit", "rim", "graph_use")
_OTHER_TALLIES = (*neighbors.TALLIES, recall.found_by_rank, *DIAGRAMS.values())


def table_of(rows: Sequence[Measure]) -> Mapping[str, Measure]:
    """Records, kernels and `extra=` all go by name, so a name that is used twice would give wrong numbers."""
    tallies = {*_OTHER_TALLIES, *(tally for row in rows for tally in row._formula.tallies)}
    surveys = {row._formula.survey for row in rows if row._formula.survey}
    for what, names in (
        ("a measure", [*(row.name for row in rows), *GROUPS, *DIAGRAMS]),
        ("a tally's output", [*(name for tally in tallies for name in tally.outputs), *_OTHER_ARRAYS]),
        ("a survey", [survey.name for survey in surveys]),
    ):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"The name {repeated[0]!r} is taken already. Give {what} a name of its own.")
    return MappingProxyType({row.name: row for row in rows})


MEASURES = table_of(_ROWS)


def find_measure(name: str) -> Measure:
    return MEASURES[check_choice(name, "measure", MEASURES)]


def check_extra(named: Iterable[str]) -> frozenset[str]:
    """The measures and diagrams that are asked for by their own names."""
    return frozenset(check_choice(name, "extra", (*GROUPS, *MEASURES, *DIAGRAMS)) for name in named) - set(GROUPS)


def further_extras(named: Collection[str]) -> frozenset[str]:
    """What is wanted besides, if the input allows it: all of a group, and what comes with a named measure."""
    extras = [row for row in _ROWS if "extra" in row.needs]
    grouped = {row.name for row in extras if "all" in named or row.family in named}
    return frozenset(grouped.union(*(row._comes_with for row in extras if row.name in named)) - set(named))


def check_input(name: str, inputs: Inputs, options: Options) -> None:
    """Raise if a measure cannot take this input, with the reason. Its `needs` are checked apart."""
    if any(tally.needs.lengths for tally in tallies_of([name])):
        check_finite(name, inputs)
    if name in MEASURES and (survey := MEASURES[name]._formula.survey):
        survey.check(name, inputs, options)


def why_not(name: str, inputs: Inputs, options: Options) -> str | None:
    """The reason that `check_input` gives, or None."""
    try:
        check_input(name, inputs, options)
    except (InputError, ImportError) as error:
        return str(error)
    return None


def needs_of(name: str) -> tuple[str, ...]:
    return MEASURES[name].needs if name in MEASURES else implied_needs(tallies_of([name]), ["extra"])


def tallies_of(names: Iterable[str]) -> tuple[Tally, ...]:
    """Of measures and diagrams, each once."""
    each = (MEASURES[name]._formula.tallies if name in MEASURES else [DIAGRAMS[name]] for name in names)
    return tuple(dict.fromkeys(tally for tallies in each for tally in tallies))


def surveys_of(names: Iterable[str]) -> list[Survey]:
    """The costliest first, since the neighbors that it finds serve the others."""
    surveys = (measure._formula.survey for measure in MEASURES.values() if measure.name in names)
    return sorted(dict.fromkeys(filter(None, surveys)), key=lambda survey: -survey.nanoseconds)


def max_k(name: str, n: int) -> int:
    """Give the largest neighborhood size that a measure is defined for.

    Parameters
    ----------
    name
        The name of a measure in `corank.MEASURES` that takes a k.
    n
        The number of points.

    Returns
    -------
    int
        The largest k.

    Examples
    --------
    >>> import corank
    >>> corank.max_k("trustworthiness", 100), corank.max_k("qnx", 100)
    (50, 99)
    """
    largest_k = find_measure(name)._formula.largest_k
    if largest_k is None:
        raise InputError(f"{name} takes no k.")
    return largest_k(check_whole(n, "n", FEWEST_POINTS))


def check_k(name: str, k: object, n: int) -> int:
    return check_whole(k, "k", 1, max_k(name, n), f" for {name} on {n} points")
