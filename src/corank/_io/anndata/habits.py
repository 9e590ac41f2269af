"""What scanpy's users expect of an AnnData: obs is the metadata, and plots have its colors and the axes' names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_AXES = {"umap": "UMAP", "tsne": "tSNE", "pca": "PC", "diffmap": "DC"}


def own_columns(columns: Iterable[Any], uns: Mapping[str, Any]) -> list[Any]:
    """Those of obs that corank wrote. They would explain a gap by itself."""
    entries = (uns[key] for key in uns)
    written = {name for each in entries if isinstance(each, Mapping) for name in each.get("obs_columns", ())}
    return [name for name in columns if name in written or str(name).startswith("corank_")]


def looks_of(cells: Any, basis: str, dimensions: Iterable[int], labels: Any, classes: Sequence[Any]) -> dict[str, Any]:
    """As a result records them. `labels` is the name of their column of obs, if they have one."""
    name = basis.removeprefix("X_")
    name = name.removeprefix("draw_graph_").upper() if name.startswith("draw_graph_") else _AXES.get(name, name)
    looks = {"axis_names": [f"{name}{number + 1}" for number in dimensions]}
    if f"{labels}_colors" not in cells.uns or labels not in cells.obs or cells.obs[labels].dtype != "category":
        return looks
    from matplotlib.colors import is_color_like, to_hex

    categories, colors = map(str, cells.obs[labels].cat.categories), cells.uns[f"{labels}_colors"]
    known = {each: to_hex(color) for each, color in zip(categories, colors, strict=False) if is_color_like(color)}
    if classes and all(str(each) in known for each in classes):
        looks["class_colors"] = [known[str(each)] for each in classes]
    return looks
