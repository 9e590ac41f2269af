"""What the names of columns say: which identify rows, and which form a family of axes."""

import re
from collections import defaultdict
from collections.abc import Sequence

# The first four are what pandas and R call a column of row names.
ROW_NAMES = re.compile(r"(?i)|unnamed: \d+|\.\.\.\d+|_*index_*(level_\d+_*)?")
ALWAYS_IDENTIFIERS = re.compile(r"(?i:|unnamed: \d+|\.\.\.\d+|#?[fi]id|(.*[ _.-])?id|id[ _.-].*)|.*[a-z](ID|Id)")
OFTEN_IDENTIFIERS = re.compile(
    r"(?i)#|n[or]?\.?|num(ber)?|idx|_*index_*|key|(row|sample|cell|obs|point|case|item|record|subject|patient|participant)"
    r"([ _.]?(names?|num|number|no|nr|id|index))?|names?|barcodes?"
)
# Names that make a column doubtful. The last word counts, so that cluster_size is a feature and size_cluster is not.
CODES = re.compile(
    r"(?i)k-?_?means|leiden|louvain|dbscan|snn_res|(^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z])))(labels?|class|clusters?|"
    r"group|batch|category|type|site|plate|lane|fold|donor|subject|patient|participant|sample|user|customer|id|code|no|"
    r"nr|zip|(zip|post)code|mrn|index)[\W\d_k]*$"
)
OUTCOMES = re.compile(r"(?i)(^|[\W_])(target|outcome)$")  # groups, if they have few values
TIMES = re.compile(r"(?i)time_?stamp|(^|[\W_])(date|datetime|epoch|unix)($|[\W_])|_at$")
PICTURES = re.compile(r"(?i)umap|t[-_.]?sne|phate|pacmap|trimap|densmap|isomap|diffmap|draw_graph")
COMPONENTS = re.compile(r"(?i)(^|[\W_])(pca?|dim|comp|component|latent|factor|harmony|scvi|lsi|emb\w*?)[\W_]*\d")
# What programs call a column that was given no name.
PLACEHOLDERS = re.compile(r"(?i)(v|x|col|column|var|field|f)?[ _.]?\d+")

_AXIS = re.compile(r"\d+|[xyzwXYZW]")
_ASIDE = re.compile(r"\s*[(\[].*%.*")  # as in "PC1 (41.2%)"


def families(names: Sequence[str | None]) -> list[list[int]]:
    """The places of names that differ only in a number that counts from 0 or 1, or in x, y and z."""
    groups: dict[tuple[str, str, bool, bool], dict[int, str]] = defaultdict(dict)
    for place, given in enumerate(names):
        name = _ASIDE.sub("", given or "")
        for axis in _AXIS.finditer(name):
            before, after = name[: axis.start()].casefold(), name[axis.end() :].casefold()
            groups[before, after, axis[0].isdigit(), axis[0].isupper()][place] = axis[0].lower()
    found = []
    for axes in groups.values():
        marks = set(axes.values())
        if {"x", "y"} <= marks:
            found.append([place for place, mark in axes.items() if mark != "w" or "z" in marks])
        elif len(marks) > 1 and any(mark.lstrip("0") in ("", "1") for mark in marks):
            found.append(list(axes))
    return found


def families_of_axes(names: Sequence[str | None]) -> list[list[int]]:
    """Those that could be a picture, or else the names of one method, as in tsne_a and tsne_b.

    A long family beside many other columns, such as the s1 to s6 of a table of measurements, is none.
    """
    found = [
        places
        for places in families(names)
        if len(places) <= 3 or 4 * len(places) >= 3 * len(names) or _is_of_a_method(names[places[0]] or "")
    ]
    by_method = defaultdict(list)
    for place, name in enumerate(names):
        if (method := PICTURES.search(name or "")) and not CODES.search(name or ""):
            by_method[method[0].casefold()].append(place)
    return found or [places for places in by_method.values() if len(places) > 1]


def _is_of_a_method(name: str) -> bool:
    return bool(PICTURES.search(name) or COMPONENTS.search(name) or PLACEHOLDERS.fullmatch(name))


def best_header(rows: Sequence[Sequence[str]], asked_for: set[str]) -> int:
    """Which row names the columns. The others are titles, units or types, which mean little and repeat."""

    def merit(place: int) -> tuple[int, int, int, int]:
        names = [name for name in rows[place] if name]
        meaningful = sum(
            bool(ALWAYS_IDENTIFIERS.fullmatch(name) or OFTEN_IDENTIFIERS.fullmatch(name)) for name in names
        )
        meaningful += sum(map(len, families(names)))
        return len(asked_for & {name.casefold() for name in names}), len(set(names)), meaningful, place

    return max(range(len(rows)), key=merit)
