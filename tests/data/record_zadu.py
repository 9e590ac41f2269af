"""Write zadu.json, which has zadu's values on the cases and the gallery: python tests/data/record_zadu.py

It needs the `bench` extra. A measure that zadu refuses has its message in place of a value.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
from zadu import ZADU

HERE = Path(__file__).parent
SIZES = (5, 20)

# For each of zadu's measures: its parameters, and corank's name for each of its outputs.
PLAIN = [
    ("srho", {}, {"spearman_rho": "spearman_r"}),
    ("nm_stress", {}, {"non_metric_stress": "non_metric_stress"}),
    ("kl_div", {}, {"kl_divergence": "kl_divergence"}),
    ("dtm", {}, {"distance_to_measure": "distance_to_measure"}),
    ("gi", {}, {"gap_index": "gap_index"}),
    *(("topo", {"k": k}, {"topographic_product": f"topographic_product@{k}"}) for k in SIZES),
    *(("nd", {"k": k}, {"neighbor_dissimilarity": f"neighbor_dissimilarity@{k}"}) for k in SIZES),
]
WITH_LABELS = [
    ("dsc", {}, {"distance_consistency": "distance_consistency"}),
    ("l_tnc", {}, {name: name for name in ("label_trustworthiness", "label_continuity")}),
    (
        "cadi",
        {"n_triplets": 4_000_000, "random_seed": 0},
        {"class_angular_distortion_index": "class_angular_distortion"},
    ),
    *(
        ("ca_tnc", {"k": k}, {f"ca_{name}": f"class_{name}@{k}" for name in ("trustworthiness", "continuity")})
        for k in SIZES
    ),
]


def values_of(stem):
    data, embedding = (np.loadtxt(f"{stem}.{part}.csv", delimiter=",", ndmin=2) for part in "XY")
    labels = np.loadtxt(f"{stem}.labels.csv", dtype=int) if Path(f"{stem}.labels.csv").exists() else None
    values = {}
    for measure, parameters, names in PLAIN + WITH_LABELS * (labels is not None):
        try:
            [found] = ZADU([{"id": measure, "params": parameters}], data).measure(embedding, labels)
        except ValueError as error:
            found = dict.fromkeys(names, str(error))
        values |= {ours: found[theirs] for theirs, ours in names.items()}
    return values


if __name__ == "__main__":
    stems = [
        path.with_suffix("").with_suffix("") for part in ("cases", "gallery") for path in HERE.glob(f"{part}/*.X.csv")
    ]
    cases = {stem.relative_to(HERE).as_posix(): values_of(stem) for stem in sorted(stems)}
    (HERE / "zadu.json").write_text(json.dumps({"version": version("zadu"), "cases": cases}, indent=1) + "\n")
