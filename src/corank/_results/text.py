"""Results in plain words, for someone who has never heard of co-ranking."""

import html
import math
from collections.abc import Mapping, Sequence

import numpy as np

from corank._core.errors import counted
from corank._core.metrics import ANGULAR_METRICS
from corank._core.origin import Origin
from corank._core.printable import printable
from corank._core.record import Record
from corank._measures import audit, novelty, readout
from corank._measures.table import MEASURES
from corank._results.per_point import novelty_of
from corank._results.tables import ScoreRow, score_rows

LINE_WIDTH = 100
_SHARE_OF_DUPLICATES_WORTH_A_NOTE = 0.05


def as_html(text: str) -> str:
    # The classes keep a notebook from typesetting what stands between dollar signs.
    return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</pre>'


def shortened(value: object, longest: int) -> str:
    return text if len(text := str(value)) <= longest else text[: longest - 1] + "…"


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:z.4f}" if abs(value) < 1e4 else f"{value:.3g}"


def span(row: ScoreRow) -> str:
    return "-" if math.isnan(row.low) else f"{number(row.low)} to {number(row.high)}"


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> list[str]:
    """Lines of a table. Columns are set right, but for those in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    flush_left = [column % len(widths) for column in left]
    return [
        "  ".join(
            cell.ljust(widths[i]) if i in flush_left else cell.rjust(widths[i]) for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]


def scope(record: Record, origin: Origin) -> str:
    """What was scored, in one sentence."""
    points = record.plan.n_points
    if record.plan.n_new:
        scored = f"Estimates from {len(record.queries):,} of" if record.is_sampled else "Exact scores for"
        sentence = f"{scored} {counted(points, 'new point')}, each ranked against {record.n - 1:,} reference points"
        if lost := origin.options["reference_rows"] - (record.n - 1):
            sentence += f" ({lost:,} more were dropped)"
    elif record.plan.is_approximate:
        sentence = f"Approximate scores for {points:,} points"
    elif record.is_sampled:
        sentence = f"Estimates from {len(record.queries):,} sampled points, each ranked against all {record.n:,}"
    else:
        sentence = f"Exact scores for {record.n:,} points"
    if not record.plan.has_every_k:
        sentence += f", up to k = {record.plan.depth}"
    if origin.n_rows > points:
        sentence += f" ({origin.n_rows - points:,} of {origin.n_rows:,} rows dropped)"
    if "representation" in origin.options:
        sentence += printable(f": {origin.options['basis']} against {origin.options['representation']}")
    return sentence + "."


def metrics(origins: Mapping[str, Origin]) -> str:
    """How distances were measured, for embeddings by name."""
    pairs = {name: (origin.options["metric"], origin.options["embedding_metric"]) for name, origin in origins.items()}
    if len(of_data := {data for data, _ in pairs.values()}) == 1 and len(set(pairs.values())) > 1:
        each = (f"{metric} for {name}" for name, (_, metric) in pairs.items())
        return printable(f"Distances: {of_data.pop()} in the data; {', '.join(each)}.")
    if len(set(pairs.values())) > 1:
        each = (
            f"for {name}, {data} in the data and {metric} in the embedding" for name, (data, metric) in pairs.items()
        )
        return printable(f"Distances differ: {'; '.join(each)}.")
    data, metric = next(iter(pairs.values()))
    return printable(f"Distances: {data} in the data, {metric} in the embedding{'s' * (len(pairs) > 1)}.")


def kept_sentence(record: Record, k: int) -> str:
    qnx = MEASURES["qnx"]
    kept, by_chance = k * readout.score(record, qnx, k), k * readout.chance(record, qnx, k)
    chance = f"{by_chance:.1f}" if by_chance >= 0.05 else "almost none"
    return f"on average {kept:.1f} of each point's {k} neighbors are kept (by chance: {chance})"


def _audit_notes(record: Record) -> list[str]:
    k, audited = record.plan.local_k[0], len(audit.exact_record(record).queries)
    errors = {
        measure.name: abs(np.subtract(*audit.scores(record, measure, k)))
        for measure, _ in readout.available(record, k)
        if measure.name in ("trustworthiness", "continuity", "qnx")
    }
    lines = [
        f"These are estimates. On {audited:,} points that were also scored exactly, they are off by "
        + ", ".join(f"{error:.4f} in {name}" for name, error in errors.items())
        + "."
    ]
    if (use := record.arrays.get("data.graph_use")) is not None:
        fit, rows = use[0], int(use[1])
        served = (
            f"The neighbor graph served {rows:,} of {record.n:,} points" if rows else "The neighbor graph was not used"
        )
        lacks = f" (it has {fit:.0%} of the true neighbors, and 98% and a list of {record.plan.depth} are needed)"
        lines.append(served + lacks * (rows < record.n) + ".")
    return lines


def _novelty_notes(record: Record, origin: Origin) -> list[str]:
    if (found := novelty_of(record, origin)) is None:
        return []
    lines = []
    if count := len(found.far):
        scored = counted(len(record.queries), "sampled new point" if record.is_sampled else "new point")
        lines.append(
            f"{count:,} of {scored} {'is' if count == 1 else 'are'} far from every reference point in the data "
            f"(novelty over {found.limit:.3g}). Such a point belongs nowhere in the embedding, however well it scores."
        )
    if found.has_false_rim:
        lines.append(
            f"{found.on_rim_in_picture:.0%} of the new points are drawn on a rim, where {novelty.OUTER_SHARE:.0%} of "
            f"the reference points are, but their neighbors in the data put only {found.on_rim_in_data:.0%} so far "
            "out. A transform can do this to ordinary points, so the rim is no evidence that they differ."
        )
    elif math.isnan(found.on_rim_in_data) and not math.isnan(found.on_rim_in_picture):
        lines.append(
            f"{found.on_rim_in_picture:.0%} of the new points are drawn on a rim. A transform can do this to ordinary "
            "points, but the data has too many columns or too few reference points to tell whether these differ."
        )
    return lines


def notes(record: Record, origin: Origin) -> list[str]:
    lines = _audit_notes(record) if record.plan.is_approximate else _novelty_notes(record, origin)
    if record.plan.local_k[-1] > record.n // 2:
        lines.append(f"trustworthiness and continuity are defined only up to k = {record.n // 2:,}.")
    if record.codes is not None:
        if unlabeled := np.count_nonzero(record.codes < 0):
            lines.append(f"Unlabeled points, left out of the label measures: {unlabeled:,}.")
        if alone := np.count_nonzero(record.classmates == 0):
            who = (
                "New points of a class that the reference lacks" if record.plan.n_new else "Points alone in their class"
            )
            lines.append(f"{who}, which have no AUC: {alone:,}.")
    metric, is_wide = origin.options["metric"], origin.embedding is not None and origin.embedding.shape[1] > 3
    if is_wide and metric != origin.options["embedding_metric"] == "euclidean" and metric in ANGULAR_METRICS:
        lines.append(
            f'If the embedding is also used with {metric}, as wide ones are, pass embedding_metric="{metric}".'
        )
    # Unit rows that are equal may still be a rounding error apart.
    at_zero = record.arrays.get("data.nearest", np.ones(1)) <= 1e-15 * (metric in ANGULAR_METRICS)
    if metric != "dot" and not record.plan.n_new and at_zero.mean() >= _SHARE_OF_DUPLICATES_WORTH_A_NOTE:
        lines.append(
            f"{at_zero.mean():.0%} of the points have a duplicate in the data. Where the picture draws duplicates "
            "apart, they are kept only by chance, which caps qnx and the other scores below 1. To lift the cap, score "
            "one point of each set."
        )
    if "class_angular_distortion" in record.arrays:
        lines.append("class_angular_distortion is an estimate, from random triplets of points.")
    if len(landmarks := record.arrays.get("topological_h1.points", range(record.n))) < record.n:
        lines.append(f"topological_h1 is from {len(landmarks):,} landmarks.")
    return lines


def k_text(k: int | None) -> str:
    return "" if k is None else str(k)


def describe_analysis(record: Record, origin: Origin) -> str:
    rows = score_rows(record)
    general = [row for row in rows if "labels" not in MEASURES[row.measure].needs]
    lines = [scope(record, origin), metrics({"": origin})]
    lines += [f"At k = {k}, {kept_sentence(record, k)}." for k in record.plan.local_k]
    lines += ["", *_score_table(general, readout.has_estimates(record))]
    if record.codes is not None:
        lines += ["", *_label_table([row for row in rows if row not in general], readout.has_estimates(record))]
    closing = [*notes(record, origin), *(f"Warning: {printable(message)}" for message in origin.warnings)]
    return "\n".join(lines + ([""] if closing else []) + closing)


def _score_table(rows: list[ScoreRow], sampled: bool) -> list[str]:
    table = [["measure", "k", "score", *["95% interval"] * sampled, "chance", "better", ""]]
    for row in rows:
        measure = MEASURES[row.measure]
        scores = [number(row.value), *[span(row)] * sampled, number(row.chance)]
        table.append([row.measure, k_text(row.k), *scores, measure.direction or "-", measure.question])
    return aligned(table, left=(0, -2, -1))


def _label_table(rows: list[ScoreRow], sampled: bool) -> list[str]:
    """Both spaces side by side, because an embedding can exaggerate separation as well as lose it."""
    by_name = {(row.measure, row.k): row for row in rows}
    table = [
        [
            "classes",
            "k",
            "embedding",
            *["95% interval"] * sampled,
            "data",
            *["95% interval"] * sampled,
            "chance",
            "better",
            "",
        ]
    ]
    for row in rows:
        measure = MEASURES[row.measure]
        blank = row._replace(value=math.nan, low=math.nan)
        if not measure._is_of_data:
            baseline = by_name.get((measure._in_data or "", row.k), blank)
        elif (row.measure.removesuffix("_data"), row.k) in by_name:
            continue
        else:
            row, baseline = blank, row
        scores = [cell for each in (row, baseline) for cell in (number(each.value), *[span(each)] * sampled)]
        question = measure.question.replace(" in the embedding", "").replace(",?", "?")
        table.append([row.measure, k_text(row.k), *scores, number(row.chance), measure.direction or "-", question])
    return aligned(table, left=(0, -2, -1))
