"""A group is drawn beside the wrong ones. One that is out of place upsets all its distances, so this is one fault."""

from collections.abc import Iterator

import numpy as np

from corank._core.types import Array, Floats
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, in_words, sentence, times
from corank._diagnosis.thresholds import FEWEST_GROUPS, MOSTLY, SEVERE, WRONG_DISTANCE


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    layout = evidence.layout
    in_data, in_picture = layout.least_ratios
    # For a, b and c: the factor by which both b is drawn nearer to a than c is, and c is nearer in the data.
    strengths = np.minimum(in_picture, in_data.transpose(0, 2, 1))
    if culprits := _culprits(strengths >= WRONG_DISTANCE, layout.distances(1)):
        own = strengths * np.isin(np.indices(strengths.shape), culprits[0]).any(axis=0)
        if strengths[culprits[0]].max() >= WRONG_DISTANCE:  # It is told from its own side, if that is possible.
            own = own * (np.arange(len(own)) == culprits[0])[:, None, None]
        a, b, c = (int(each) for each in np.unravel_index(own.argmax(), own.shape))
        first, second, third = (in_words(layout.names[each]) for each in (a, b, c))
        text = (
            f"{first} is drawn nearer to {second} than to {third}, but in the data {third} is at least "
            f"{times(in_data[a, c, b])} nearer."
        )
        if len(culprits) > 1:
            text += f" Out of place: {in_a_list([layout.names[each] for each in culprits])}."
        marks = {layout.names[each]: layout.members[each] for each in (a, b, c, *culprits)}
        figures = {
            "factor_in_data": float(in_data[a, c, b]),
            "factor_in_picture": float(in_picture[a, b, c]),
            "groups_out_of_place": len(culprits),
        }
        points = np.concatenate([layout.members[each] for each in culprits])
        strength = min(1, SEVERE * (strengths.max() / WRONG_DISTANCE) ** 2)
        yield Fault(sentence(text), list(marks), points, strength, figures, marks)
    elif (share := (tally := layout.distance_tally).share).high < MOSTLY and len(layout.names) >= FEWEST_GROUPS:
        text = (
            "The picture shows differences of distance that the data lacks: where one group is drawn clearly nearer "
            f"than another, it is nearer in the data in only {tally.holding:,} of {tally.cases:,} cases."
        )
        marks = dict(zip(layout.names, layout.members, strict=True))
        figures = {"cases": tally.cases, "share_that_holds": share.value}
        strength = min(1, SEVERE * MOSTLY / share.high)
        yield Fault(text, layout.names, np.concatenate(layout.members), strength, figures, marks)


def _culprits(is_wrong: Array, distances: Floats) -> list[int]:
    """Take out groups until no contradiction is left, each time the one without which the rest are most to scale."""
    errors = np.diff(np.log(np.maximum(distances, 1e-12)), axis=0)[0]
    left, culprits = np.ones(len(errors), bool), []

    def misfit_without(group: int) -> float:
        others = np.setdiff1d(np.flatnonzero(left), group)
        own = errors[np.ix_(others, others)][np.triu_indices(len(others), 1)]
        return float(np.abs(own - np.median(own)).sum())

    while len(suspects := np.unique(np.nonzero(is_wrong & left & left[:, None] & left[:, None, None]))):
        culprits.append(min(suspects.tolist(), key=misfit_without))
        left[culprits[-1]] = False
    return culprits


KIND = Kind(
    "distance",
    "A group is drawn beside the wrong ones",
    ("distances",),
    "Read nothing into distances between islands, or draw at more scales from a PCA start, as corank.draw does.",
    90,
    find,
)
