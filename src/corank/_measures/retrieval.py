"""Measures of how well classes hold together in one space."""

from typing import Any

import numpy as np

from corank._measures.formula import Formula, constant
from corank._measures.neighborhoods import all_others
from corank._measures.record import Record
from corank._tallies.labels import PR, ROC
from corank._types import Floats


def _labeled(record: Record) -> int:
    return int(np.count_nonzero(record.classmates >= 0))


def _with_classmates(record: Record) -> int:
    return int(np.count_nonzero(record.classmates > 0))


def _precision_chance(record: Record, _: None) -> float:
    return float(record.classmates[record.classmates > 0].mean() / (_labeled(record) - 1))


def roc_auc(space: str) -> Formula:
    return Formula(
        local=lambda record, _: record.arrays[f"{space}.retrieval"][:, ROC],
        chance=constant(0.5),
        population=_with_classmates,
    )


def pr_auc(space: str) -> Formula:
    return Formula(
        local=lambda record, _: record.arrays[f"{space}.retrieval"][:, PR],
        chance=_precision_chance,
        population=_with_classmates,
    )


def neighborhood_hit(space: str) -> Formula:
    def curve(record: Record, k: Any) -> Floats:
        labeled_queries = np.count_nonzero(record.classmates[record.queries] >= 0) or np.nan
        return np.cumsum(record.arrays[f"{space}.hits_by_rank"])[k] / (labeled_queries * k)

    def local(record: Record, k: int) -> Floats:
        return np.where(record.classmates[record.queries] >= 0, record.at_checkpoint(f"{space}.hits", k) / k, np.nan)

    def chance(record: Record, k: Any) -> Floats:
        return np.full(np.shape(k), np.nanmean(record.classmates) / (record.n - 1))

    return Formula(largest_k=all_others, curve=curve, local=local, chance=chance, population=_labeled)
