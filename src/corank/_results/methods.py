"""A paragraph for the methods section of a paper: what was compared, how, and by which measures."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, Protocol

from corank._core.checks import as_several, check_whole
from corank._core.errors import InputError, counted
from corank._core.origin import Origin
from corank._core.printable import printable
from corank._core.record import Record
from corank._measures import readout
from corank._measures.measure import Measure
from corank._measures.sources import Citation, source_of
from corank._measures.table import MEASURES, find_measure

Column = tuple[str, int | None]  # a measure and its k
Name = tuple[str | None, str | None]  # of a data set, and of one of its embeddings


class Scored(Protocol):
    """An `Analysis`."""

    @property
    def _record(self) -> Record: ...

    @property
    def _origin(self) -> Origin: ...


def listed(items: Iterable[Any]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def spelled(name: Name) -> str:
    return " of ".join(part for part in reversed(name) if part is not None)


def _in_a_row(parts: Sequence[str]) -> str:
    """With semicolons, if the parts are lists themselves."""
    has_lists = any(" and " in re.sub(r"\(.*?\)", "", part) for part in parts)
    return "; ".join(parts) if has_lists else listed(parts)


def is_estimate(record: Record, measure: Measure) -> bool:
    """For any reason: sampled queries, approximate neighbors, or a sample of the measure's own."""
    if readout.unmet_need(record, measure):
        return False
    return readout.is_estimate(record, measure) or measure._formula.is_sampled(record)


def columns_in_common(records: Sequence[Record], names: Iterable[str], sizes: Sequence[Any]) -> list[Column]:
    """Those of the measures that every record has, at each of the sizes where it has them."""

    def has(record: Record, measure: Measure, k: int | None) -> bool:
        try:
            readout.resolve_k(record, readout.collected(record, measure.name), k)
        except InputError:
            if measure.name == "qnx":  # which has every k that any measure has
                raise
            return False
        return True

    return [(name, k) for name, k in columns_of(names, sizes) if all(has(each, MEASURES[name], k) for each in records)]


def columns_of(names: Iterable[str], sizes: Sequence[Any]) -> list[Column]:
    measures = dict.fromkeys(map(find_measure, names))
    if not (measures and sizes):
        raise InputError(f"{'k' if measures else 'measures'} is empty. Give at least one, or None for the default.")
    return [(measure.name, k) for measure in measures for k in (sizes if measure.takes_k else [None])]


def methods_of(
    scored: Mapping[str, Scored], measures: Any = None, k: Any = None, runs: Mapping[str, int] | None = None
) -> str:
    """Of embeddings by name. By default it covers every measure that they all have, at each local_k."""
    records = [each._record for each in scored.values()]
    sizes = sorted({check_whole(each, "k", 1) for each in as_several(records[0].plan.local_k if k is None else k)})
    columns = (
        columns_in_common(records, MEASURES, sizes) if measures is None else columns_of(as_several(measures), sizes)
    )
    for record, (name, size) in product(records, columns):
        readout.resolve_k(record, readout.collected(record, name), size)
    counts: dict[Name, int] = {(None, name): count for name, count in (runs or {}).items()}
    return paragraph({(None, name): each for name, each in scored.items()}, columns, counts)


def paragraph(scored: Mapping[Name, Scored], columns: Sequence[Column], runs: Mapping[Name, int]) -> str:
    def of_each(describe: Callable[[Record, Origin], str]) -> list[str]:
        return _said_once({name: describe(each._record, each._origin) for name, each in scored.items()})

    measures = [MEASURES[name] for name in dict.fromkeys(name for name, _ in columns)]
    versions = dict.fromkeys(each._origin.version for each in scored.values())
    sentences = [f"Embeddings were scored with corank {listed(versions)}."]
    sentences += [*of_each(_spaces), *of_each(_points), *of_each(_ties), _measures(columns)]
    sentences += of_each(partial(_details, measures))
    sentences += _said_once(
        {name: f"scores are means over {count} runs." * (count > 1) for name, count in runs.items()}
    )
    return printable(" ".join(sentences))


def _said_once(sentences: Mapping[Name, str]) -> list[str]:
    """One sentence if it holds for all embeddings, and else one for each group of them."""
    groups: dict[str, dict[str, None]] = {}
    for (data, embedding), sentence in sentences.items():
        is_of_all = data is not None and all(other == sentence for name, other in sentences.items() if name[0] == data)
        groups.setdefault(sentence, {})[spelled((data, None if is_of_all else embedding))] = None
    if len(groups) == 1:
        return [sentence[0].upper() + sentence[1:] for sentence in groups if sentence]
    return [f"For {listed(names)}, {sentence}" for sentence, names in groups.items() if sentence]


def _distances(metric: str) -> str:
    special = {"precomputed": "precomputed distances", "dot": "inner products", "bits": "Hamming distances of bits"}
    if metric.startswith("the function"):
        return f"distances from {metric}"
    return special.get(
        metric, f"{metric.replace('sqeuclidean', 'squared euclidean').replace('euclid', 'Euclid')} distances"
    )


def _spaces(record: Record, origin: Origin) -> str:
    options = origin.options
    data, embedding = (_distances(options[key]) for key in ("metric", "embedding_metric"))
    if options.get("scale") == "standard":
        reference = f"{options.get('representation', 'the data')}, with each column standardized"
    else:
        reference = options.get("representation", "the data as given")
    return f"the reference space was {reference}, with {data}, and the embedding had {embedding}."


def _points(record: Record, origin: Origin) -> str:
    plan, how = record.plan, "approximately" if record.plan.is_approximate else "exactly"
    points = counted(plan.n_points, "new point" if plan.n_new else "point")
    against = f"a reference set of {record.n - 1:,} points, and no other new point" if plan.n_new else "all others"
    if record.is_sampled:
        sentence = (
            f"scores are estimates from a random sample of {len(record.queries):,} of the {points} "
            f"(seed {origin.options['seed']}), each ranked {how} against {against}."
        )
    elif plan.is_approximate:
        sentence = f"scores are estimates, from approximate neighbors and ranks of all {points} among {against}."
    else:
        sentence = f"each of the {points} was ranked exactly against {against}."
    if dropped := origin.n_rows - plan.n_points:
        sentence += f" Rows that could not be ranked were left out ({dropped:,} of {origin.n_rows:,})."
    return sentence


def _ties(record: Record, origin: Origin) -> str:
    how = {
        "fair": "pseudo-randomly, and alike in both spaces only where the same points were tied in both",
        "index": "by row order",
        "random": f"at random (seed {origin.options['seed']})",
    }[origin.options["ties"]]
    return f"ties in distance were broken {how}."


def _measures(columns: Sequence[Column]) -> str:
    sizes: dict[str, list[int]] = {}
    for name, k in columns:
        sizes.setdefault(name, []).extend([] if k is None else [k])
    in_both = [name for name in sizes if MEASURES[name]._in_data in sizes]
    by_size: dict[tuple[int, ...], dict[Citation | None, list[str]]] = {}
    for name, sizes_of_measure in sizes.items():
        if not (MEASURES[name]._is_of_data and name.removesuffix("_data") in in_both):
            by_size.setdefault(tuple(sizes_of_measure), {}).setdefault(source_of(name), []).append(name)
    sentences: list[str] = []
    for at, by_source in sorted(by_size.items(), key=lambda each: not each[0]):
        cited = [listed(names) + (f" ({source.in_text})" if source else "") for source, names in by_source.items()]
        opening = f"At k = {listed(at)}, we computed" if at else "We also computed" if sentences else "We computed"
        sentences.append(f"{opening} {_in_a_row(cited)}.")
    if in_both:
        sentences.append(f"As a baseline, we computed {listed(in_both)} in the reference space too.")
    return " ".join(sentences)


def _details(measures: Sequence[Measure], record: Record, origin: Origin) -> str:
    had = [measure for measure in measures if not readout.unmet_need(record, measure)]
    by_method: dict[str, dict[str, None]] = {}
    for measure in had:
        if method := measure._formula.method(record):
            by_method.setdefault(method, {})[measure.name.removesuffix("_data")] = None
    clauses = [f"{listed(names)} {method}" for method, names in by_method.items()]
    if record.is_sampled and (whole := [row.name for row in had if row._formula.survey]):
        clauses.append(f"{listed(whole)} on all points, not on the sample")
    if not clauses:
        return ""
    seed = f" Random draws had seed {origin.options['seed']}." * any("random" in each for each in by_method)
    return f"we computed {'; '.join(clauses)}.{seed}"
