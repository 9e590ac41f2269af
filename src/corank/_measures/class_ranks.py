"""Trustworthiness and continuity that count only the errors which harm the classes."""

from typing import Any

from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures.classes import if_labeled, kinds, labeled
from corank._measures.measure import Formula, Measure, at_local_k


@tally(
    Needs(order=Depth.LOCAL_K, in_embedding=Depth.LOCAL_K, in_data=Depth.LOCAL_K, labels=True),
    class_intrusions=Merge.ROWS,
    class_extrusions=Merge.ROWS,
)
def class_penalties(block: Block) -> tuple[Any, Any]:
    """At each local_k: of the false neighbors of another class, and of the missing ones of the query's own."""
    xp = block.xp

    def penalties(ranks: Any, counts: Any) -> Any:
        ranks = ranks * xp.astype(counts, xp.int64)
        return xp.stack([xp.sum(xp.clip(ranks[:, : k + 1] - k, min=0), axis=1) for k in block.plan.local_k], axis=1)

    return penalties(block.in_data, kinds(block)[1]), penalties(block.in_embedding, kinds(block.of_data)[0])


def _formula(output: str) -> Formula:
    def local(record: Record, k: int) -> Floats:
        penalty = at_local_k(record, f"embedding.{output}", k)
        return if_labeled(record, 1 - 2 * penalty / (k * (2.0 * record.n - 3 * k - 1)))

    return Formula((class_penalties,), largest_k=lambda n: n // 2, local=local, population=labeled)


ROWS = [
    Measure("class_trustworthiness", "Are points of other classes that are drawn near really neighbors?",
            (0, 1), "higher", "0.5 or more", ("extra",), _formula("class_intrusions"),
            _comes_with=("class_continuity",)),
    Measure("class_continuity", "Are real neighbors of the same class still drawn together?",
            (0, 1), "higher", "0.5 or more", ("extra",), _formula("class_extrusions"),
            _comes_with=("class_trustworthiness",)),
]  # fmt: skip
