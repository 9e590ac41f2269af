"""A limit on a score, as the gate's flags give it: NAME[@K[:CANDIDATES]]=VALUE."""

import math
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core.checks import check_choice
from corank._core.errors import InputError
from corank._measures import recall
from corank._measures.table import MEASURES
from corank._results.analysis import Analysis
from corank._results.per_point import class_means

_FORM = re.compile(r"\s*(\w+)\s*(?:@\s*(\d+)\s*(?::\s*(\d+)\s*)?)?=(.*)")


@dataclass(frozen=True)
class Limit:
    name: str  # of a measure, or "recall"
    k: int | None  # None for a measure that has one means each -k
    candidates: int | None
    value: float

    @classmethod
    def parse(cls, argument: str, flag: str) -> Self:
        match = _FORM.fullmatch(argument)
        try:
            value = float(match[4]) if match else math.nan
        except ValueError:
            value = math.nan
        if not match or not math.isfinite(value):
            raise InputError(
                f"{flag} takes NAME=VALUE or NAME@K=VALUE, as in trustworthiness=0.9 or qnx@10=0.7; got {argument!r}."
            )
        name = check_choice(match[1].lower(), "measure", (*MEASURES, "recall"))
        k, candidates = (None if each is None else int(each) for each in match.group(2, 3))
        limit = cls(name, k, candidates, value)
        if name != "recall" and MEASURES[name].direction is None:
            raise InputError(f"{flag} cannot use {name}: neither higher nor lower is better.")
        if limit.k is not None and not limit.takes_k:
            raise InputError(f"{name} takes no k; got {argument!r}.")
        if limit.candidates is not None and name != "recall":
            raise InputError(f"Only recall takes candidates, as in recall@10:40=0.9; got {argument!r}.")
        return limit

    @property
    def takes_k(self) -> bool:
        return self.name == "recall" or MEASURES[self.name].takes_k

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return 1 if self.name == "recall" or MEASURES[self.name].direction == "higher" else -1

    def scores(self, analysis: Analysis, *, per_label: bool) -> dict[Any, float]:
        """Of all points, under None, and perhaps of each class."""
        is_recall = self.name == "recall"
        found = {None: analysis.recall(self.k, self.candidates) if is_recall else analysis.score(self.name, self.k)}
        if not per_label:
            return found
        record, origin = analysis._record, analysis._origin
        if (labels := origin.labels(record)) is None:
            raise InputError("--per-label needs classes. Pass --labels, also when saving the result for --against.")
        if is_recall:
            own = recall.local_recall(record, *recall.check_recall(record.plan, self.k, self.candidates))
            values = origin.spread(own, record.queries)
        else:
            values = analysis.local(self.name, self.k)
        means = class_means(values, labels.codes, len(labels.classes))
        # A class that lost all its rows has no score, and so fails. One that only the reference set has is not judged.
        judged = np.unique(labels.codes[labels.codes >= 0]) if record.plan.n_new else range(len(means))
        return found | {labels.classes[code]: float(means[code]) for code in judged}
