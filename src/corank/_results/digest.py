"""The little that a diagnosis keeps of the features, metadata and texts, since a saved file and a report show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from corank._core.labels import Labels
from corank._core.types import Array
from corank._results.explanation import Explanation


@dataclass(frozen=True)
class Digest:
    titles: tuple[str, ...] = ()  # for each island: its name from the texts or the metadata, or nothing
    examples: tuple[tuple[Any, ...], ...] = ()  # for each island: the texts, names or positions of typical rows
    explanations: Mapping[tuple[str, str], Explanation] = field(default_factory=dict)  # short ones, of the main gaps
    metadata: Mapping[str, Labels] = field(default_factory=dict)  # the columns that gaps follow, for the ranked rows

    def annex(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {f"metadata.{number}": labels.codes for number, labels in enumerate(self.metadata.values())}
        explanations = []
        for number, explanation in enumerate(self.explanations.values()):
            described, tables = explanation._annex()
            explanations.append(described)
            arrays |= {f"explanation.{number}.{key}": array for key, array in tables.items()}
        metadata = {name: list(labels.classes) for name, labels in self.metadata.items()}
        described = {"titles": self.titles, "examples": self.examples}
        return described | {"explanations": explanations, "metadata": metadata}, arrays

    @classmethod
    def restored(cls, described: Mapping[str, Any], arrays: dict[str, Array]) -> "Digest":
        """It takes its own out of `arrays`."""
        explanations = {}
        for number, each in enumerate(described["explanations"]):
            prefix = f"explanation.{number}."
            tables = {key.removeprefix(prefix): arrays.pop(key) for key in list(arrays) if key.startswith(prefix)}
            explanations[tuple(each["names"])] = Explanation._restored(each, tables)
        metadata = {
            name: Labels(arrays.pop(f"metadata.{number}"), tuple(values))
            for number, (name, values) in enumerate(described["metadata"].items())
        }
        return cls(tuple(described["titles"]), tuple(map(tuple, described["examples"])), explanations, metadata)
