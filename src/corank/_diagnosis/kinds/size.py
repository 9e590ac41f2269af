"""Groups are drawn much larger or smaller than their spread in the data."""

from collections.abc import Iterator

import numpy as np

from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, in_words, sentence, times
from corank._diagnosis.thresholds import SEVERE, WRONG_SIZE


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    """One fault holds the groups that are drawn too large, and one those that are drawn too small."""
    layout = evidence.layout
    values, lows, highs = layout.size_factors
    for word, factors, least in (("large", values, lows), ("small", 1 / values, 1 / highs)):
        faulty = [int(each) for each in np.argsort(-factors, kind="stable") if least[each] >= WRONG_SIZE]
        if not faulty:
            continue
        marks, worst = {layout.names[each]: layout.members[each] for each in faulty}, float(factors[faulty[0]])
        other = [layout.names[1 - faulty[0]]] if len(layout.names) == 2 else []
        verb = "is drawn" if len(marks) == 1 else "are drawn up to"
        text = (
            f"{in_a_list(list(marks))} {verb} {times(worst)} too {word} "
            f"beside {in_words(other[0]) if other else 'the other groups'}."
        )
        yield Fault(
            sentence(text),
            [*marks, *other],
            np.concatenate(list(marks.values())),
            min(1, SEVERE * least[faulty[0]] / WRONG_SIZE),
            {"factor": float(values[faulty[0]])},
            marks,
        )


KIND = Kind(
    "size",
    "A group is drawn at the wrong size",
    ("sizes",),
    "Read nothing into sizes here, or use a method that keeps density, such as densMAP or corank.draw.",
    80,
    find,
)
