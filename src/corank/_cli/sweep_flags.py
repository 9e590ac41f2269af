"""The flags that only `corank sweep` has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class SweepFlags:
    methods: Sequence[str] = option(
        (), Flag("--method", list[str], "pca|tsne|umap", "May be repeated. [default: tsne]", any_case=True)
    )
    settings: Sequence[str] = option(
        (), Flag("--set", list[str], "NAME=VALUES", "As in perplexity=5,30; may be repeated.")
    )
    seeds: int = option(3, Flag("--seeds", int, "N", "Runs of each setting."))
    null: bool = option(False, Flag("--null", bool, None, "Also fit shuffled data, as a baseline for each point."))
    supervised: bool | None = option(None, Flag("--supervised/--unsupervised", bool, None, "Fit with the labels."))
    cache: Path | None = option(None, Flag("--cache", Path, "FOLDER", "Keep finished fits here, to resume from."))
    plot: Path | None = option(None, Flag("--plot", Path, "FILE", "Draw the runs' scores, as PNG, PDF or SVG."))
