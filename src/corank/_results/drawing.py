"""The picture that `draw` chose, with the others that it tried."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from corank._core.errors import counted
from corank._core.printable import printable
from corank._core.types import Array, Floats
from corank._results import diagnosis_set, diagnosis_text, text
from corank._results.analysis import Analysis
from corank._results.choice import Standing
from corank._results.diagnosis import Diagnosis
from corank._results.methods import methods_of

if TYPE_CHECKING:
    import pandas as pd

START = "start"
MOST_LOSS = 0.02  # of qnx. It is also the gain in area for which a picture with as few faults is replaced


@dataclass(frozen=True)
class Candidate:
    name: str
    method: str  # how it was made, as a methods section says it
    kinds: tuple[str, ...] = ()  # of its findings, worst first
    standing: Standing | None = None  # None if its fit failed
    neighbors: float | None = None
    layout: float | None = None
    losses: tuple[str, ...] = ()  # what it keeps less well than the picture that it would replace
    why: str = ""  # it was chosen or not

    @property
    def faults(self) -> list[str]:
        """List the faults in the order in which the choice weighs them."""
        narrowed = ["a real gap"] * bool(self.standing and self.standing.narrowed_gaps)
        return [*self.losses, *["split"] * ("split" in self.kinds), *narrowed, *self.kinds]


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """The most honest of a few pictures of the data. `corank.draw` and `corank.load` make it.

    Attributes
    ----------
    diagnosis
        The diagnosis of the chosen picture, which names the faults that remain.
    before
        The diagnosis of `start`, or None without one.
    chosen
        The chosen candidate's name in `tried`. It is "start" if the user's picture came back.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(40, 2))
    >>> drawing = corank.draw(data, start=data)
    >>> drawing.chosen, drawing.changed
    ('start', False)
    """

    diagnosis: Diagnosis
    before: Diagnosis | None
    chosen: str
    _candidates: tuple[Candidate, ...]  # the first that did not fail is the one that the others must equal
    _sizes: tuple[int, int]  # the k of neighbors and of the layout
    _n_queries: int | None  # behind the layout and the area, if those are estimates

    @property
    def embedding(self) -> Floats:
        """Return the chosen picture, as two columns for each row of the data, with NaN in dropped rows."""
        assert self.diagnosis.analysis.embedding is not None
        return self.diagnosis.analysis.embedding

    @property
    def changed(self) -> bool:
        """Tell whether a new picture was chosen. If none could replace `start`, `embedding` equals that."""
        return self.chosen != START

    @property
    def tried(self) -> pd.DataFrame:
        """Return a table of the candidates, with their findings and scores.

        `neighbors` and `layout` are `qnx` at a small and at a large k, and `area` is `auc_log_rnx`. `chosen` marks
        the one that was chosen, and `why` gives the reason against each of the others.
        """
        import pandas as pd

        rows = {
            candidate.name: {"chosen": candidate.name == self.chosen, "findings": ", ".join(candidate.kinds)}
            | (asdict(candidate.standing) if candidate.standing else {})
            | {"neighbors": candidate.neighbors, "layout": candidate.layout, "why": candidate.why}
            for candidate in self._candidates
        }
        columns = [
            "chosen",
            "false_gaps",
            "narrowed_gaps",
            "findings",
            "severity",
            "neighbors",
            "layout",
            "area",
            "why",
        ]
        return pd.DataFrame.from_dict(rows, orient="index")[columns].rename_axis("candidate")

    @property
    def outcome(self) -> str:
        """Say in a few sentences what was done, and which faults remain."""
        chosen, first, count = self._named(self.chosen), self._candidates[0], len(self._candidates) - bool(self.before)
        if not self.changed:
            done = (
                f"Your picture comes back unchanged: of {counted(count, 'candidate')}, none was more honest while "
                "keeping its neighbors, its layout and its real gaps."
            )
        else:
            done = f"Of {counted(count, 'candidate')}, the most honest is {chosen.name}."
        if self.changed and self.before and first.standing and (standing := chosen.standing):
            now, before = int(standing.false_gaps), first.standing.false_gaps
            gaps = f"has {counted(now, 'false gap')} where yours has {before:,}, and " if now or before else ""
            done += (
                f" It lies over your picture. It {gaps}keeps "
                f"{chosen.neighbors:.0%} of the neighbors and {chosen.layout:.0%} of the layout where yours keeps "
                f"{first.neighbors:.0%} and {first.layout:.0%}."
            )
            if standing.narrowed_gaps:
                done += " Some groups that yours rightly draws apart now lie close together, though they do not mix."
        if not chosen.kinds:
            return f"{done} It has no finding."
        titles = dict.fromkeys(finding.title.lower() or finding.kind for finding in self.diagnosis.findings)
        return f"{done} What remains: {'; '.join(titles)}. Some data has no picture in two dimensions without a fault."

    @property
    def _pictures(self) -> dict[str, Diagnosis]:
        if self.before and self.changed:
            return {"before": self.before, "after": self.diagnosis}
        return {self.chosen if self.changed else "unchanged": self.diagnosis}

    def _with(self, of_chosen: Callable[[Analysis], Analysis], of_start: Callable[[Analysis], Analysis]) -> Drawing:
        """Replace the analyses by ones that say which picture of which data they describe."""
        before = self.before and replace(self.before, analysis=of_start(self.before.analysis))
        if before and not self.changed:
            return replace(self, diagnosis=before, before=before)
        return replace(
            self, diagnosis=replace(self.diagnosis, analysis=of_chosen(self.diagnosis.analysis)), before=before
        )

    def _named(self, name: str) -> Candidate:
        return next(candidate for candidate in self._candidates if candidate.name == name)

    def caption(self) -> str:
        """Say what a reader may conclude from this picture.

        Returns
        -------
        str
            Two or three sentences for a paper.
        """
        caption = self.diagnosis.caption()
        method = "multi-scale t-SNE" if self.chosen.startswith("t-SNE") else self.chosen
        return f"In this picture by {method}, {caption[0].lower()}{caption[1:]}" if self.changed else caption

    def methods(self) -> str:
        """Say how to make the picture again, and how it was chosen and diagnosed.

        Returns
        -------
        str
            A paragraph for a paper.
        """
        analysis, (small, large) = self.diagnosis.analysis, self._sizes
        options, names = analysis.options, [candidate.name for candidate in self._candidates if candidate.name != START]
        replaced = "the original picture" if self.before else "the first candidate"
        sample = f" (the last two estimated from {self._n_queries:,} points)" if self._n_queries else ""
        sentences = [
            f"The picture was made with corank.draw (seed {options['seed']}), by {self._named(self.chosen).method}."
            if self.changed
            else f"The original picture was kept by corank.draw (seed {options['seed']}).",
            f"It was chosen among {counted(len(names), 'candidate')} ({'; '.join(names)})"
            f"{' and the original picture' * bool(self.before and self.changed)}, by its diagnosis, qnx at k = {small} "
            f"and {large:,}, and the area under R_NX{sample}, so those are no independent test of it.",
            f"Of the pictures that kept every real gap of {replaced} and both qnx to within {MOST_LOSS}, it had the "
            "fewest false gaps, then the fewest narrowed real ones, then the mildest findings, then the largest "
            "area.",
            *["The labels were used to diagnose the candidates, and not to fit them."] * (analysis.labels is not None),
            methods_of({"": analysis}, ["trustworthiness", "qnx"], self.diagnosis.k),
            diagnosis_text.method(analysis, self.diagnosis.k, self.diagnosis.rules_version),
        ]
        return printable(" ".join(sentences))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads. It does not hold the data.

        Parameters
        ----------
        path
            Where to write. A failed write leaves an older file whole.
        """
        described = {
            "chosen": self.chosen,
            "candidates": list(map(asdict, self._candidates)),
            "sizes": self._sizes,
            "n_queries": self._n_queries,
        }
        diagnoses = [self.diagnosis, *[self.before] * self.changed] if self.before else [self.diagnosis]
        diagnosis_set.write("Drawing", [(each.analysis, each, {}) for each in diagnoses], described, path)

    @classmethod
    def _restored(cls, analyses: dict[str, Analysis], described: dict[str, Any], arrays: dict[str, Array]) -> Drawing:
        diagnoses = list(filter(None, diagnosis_set.restored(analyses, described, arrays)))
        candidates = tuple(
            replace(
                Candidate(**each),
                kinds=tuple(each["kinds"]),
                losses=tuple(each["losses"]),
                standing=each["standing"] and Standing(**each["standing"]),
            )
            for each in described["candidates"]
        )
        before = diagnoses[-1] if candidates[0].name == START else None
        return cls(
            diagnoses[0], before, described["chosen"], candidates, tuple(described["sizes"]), described["n_queries"]
        )

    def __repr__(self) -> str:
        table = [["candidate", "false gaps", *(f"kept of {k:,}" for k in self._sizes), "area", ""]]
        for candidate in self._candidates:
            standing = candidate.standing
            scores = (
                [
                    f"{standing.false_gaps:,}",
                    *(f"{x:.3f}" for x in (candidate.neighbors, candidate.layout, standing.area)),
                ]
                if standing
                else []
            )
            table.append([candidate.name, *(scores or "----"), printable(candidate.why)])
        opening = textwrap.wrap(self.outcome, text.LINE_WIDTH)
        return "\n".join([*opening, "", *text.aligned(table, left=(0, -1)), "", repr(self.diagnosis)])

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
