"""FILE or FILE:KEY, as the command takes them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corank._core.errors import InputError, first_few


@dataclass(frozen=True)
class Location:
    path: Path
    key: str | None = None

    @classmethod
    def find(cls, argument: str, or_folder: bool = False) -> Self | None:
        """A colon may belong to the path or the key, so the longest path that exists wins."""
        for end in [len(argument), *(i for i in reversed(range(len(argument))) if argument[i] == ":")]:
            path = Path(argument[:end]).expanduser()
            if end and path.exists() and (or_folder or not path.is_dir()):
                return cls(path, argument[end + 1 :] or None)
        return None

    @property
    def ending(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str:
        stem = Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem
        return f"{stem}:{self.key}" if self.key else stem

    @property
    def name(self) -> str:
        """Without its folders, which are nobody's business in a result that is passed on."""
        name = self.path.absolute().name
        return f"{name}:{self.key}" if self.key else name

    def __str__(self) -> str:
        return f"{self.path}:{self.key}" if self.key else str(self.path)


def told_apart(locations: Sequence[Location]) -> list[str]:
    """Their names, under as few folders as tell those of one name apart."""
    folders = {each: Path(os.path.abspath(each.path)).parent.parts[1:] for each in locations}
    names = []
    for location in locations:
        own, rivals = folders[location], {folders[each] for each in locations if each.name == location.name}
        rivals.remove(own)
        depth = next((n for n in range(1, len(own)) if all(each[-n:] != own[-n:] for each in rivals)), len(own))
        names.append("/".join([*(own[-depth:] if rivals else ()), location.name]))
    return names


def locate(argument: str) -> Location:
    if (location := Location.find(argument, or_folder=True)) is None:
        raise InputError(f"There is no file {argument}.")
    return location


def choose_key(key: str | None, names: Iterable[str], kind: str) -> str:
    names = list(names)
    matches = [key] if key in names else [name for name in names if key is None or name.casefold() == key.casefold()]
    if len(matches) != 1:
        problem = f"it has no {kind} {key!r}" if key else f"it has {len(names)} {kind}s"
        raise InputError(f"{problem}. Choose one, as FILE:KEY, from: {first_few(names, 30)}.")
    return str(matches[0])
