"""What release 4d7cf0c offered and computed still holds. Run as a script under a release, this records it."""

import inspect
import json
import warnings

import numpy as np
import pytest
import typer
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist

import corank
from corank._cli.app import app
from support import DATA, blobs, on_both_engines

RECORDED = DATA / "released.json"
POINTS, EMBEDDING, LABELS = blobs(130, 12)
OF_THE_PASS = ["triplet_accuracy", "stress", "scale_normalized_stress", "pearson_r", "coranking"]
OF_THE_WHOLE_SET = ["topological_h0", "topological_h1", "steadiness"]
TIED = np.rint(POINTS[:, :3]), np.rint(EMBEDDING)

CALLS = {
    "everything": (POINTS, EMBEDDING, {"labels": LABELS, "extra": OF_THE_PASS + OF_THE_WHOLE_SET, "landmarks": 40}),
    "sampled": (POINTS, POINTS[:, :9], {"labels": LABELS, "n_queries": 40, "seed": 3, "extra": OF_THE_PASS}),
    "max_k": (POINTS, EMBEDDING, {"labels": LABELS, "max_k": 3, "metric": "cosine"}),
    "ties by row": (*TIED, {"labels": LABELS, "local_k": [3, 11], "ties": "index"}),
    "random ties": (*TIED, {"labels": LABELS, "ties": "random", "seed": 5, "extra": "steadiness"}),
    "sparse": (sparse.csr_array(np.maximum(POINTS, 0)), EMBEDDING, {"metric": "correlation", "extra": "stress"}),
    "precomputed": (pdist(POINTS), EMBEDDING, {"metric": "precomputed", "embedding_metric": "cityblock"}),
}


def interface():
    def parameters(function):
        return [f"{each.name} {each.kind.name}" for each in inspect.signature(function).parameters.values()]

    found = {name: getattr(corank, name) for name in corank.__all__}
    found |= {
        f"{part}.{name}": getattr(found[part], name) for part in ("plot", "sneer") for name in found[part].__all__
    }
    for owner in ("Analysis", "Comparison"):
        found |= {f"{owner}.{name}": value for name, value in vars(found[owner]).items() if name[0] != "_"}
    offered = {name: parameters(value) if inspect.isfunction(value) else [] for name, value in found.items()}
    for name, command in typer.main.get_command(app).commands.items():
        offered[f"corank {name}"] = [flag for parameter in command.params for flag in parameter.opts if flag[0] == "-"]
    for name, row in corank.MEASURES.items():
        fields = "range", "direction", "needs", "takes_k", "has_curve", "per_point"
        offered[f"measure {name}"] = [f"{field} {getattr(row, field)}" for field in fields]
    return offered


def numbers(call):
    data, embedding, options = CALLS[call]
    with warnings.catch_warnings(action="ignore"):
        analysis = corank.analyze(data, embedding, **options)
        alone = {name: value for name, value in options.items() if "metric" in name or name in ("ties", "seed")}
        found = {name: [getattr(corank, name)(data, embedding, k=3, **alone)] for name in ("continuity", "mrre_false")}
    found |= {f"{row.measure} {row.k}": list(row[3:]) for row in analysis.summary().itertuples()}
    found |= {name: column.dropna()[:4].tolist() for name, column in analysis.points().items()}
    found["warnings"] = [len(analysis.warnings)]
    found["neighbors"] = analysis.neighbors(int(analysis.queries[7])).missing_embedding_ranks.tolist()
    if "coranking" in options.get("extra", ()):
        found["coranking"] = analysis.coranking().counts.diagonal().tolist()
    return found


def test_every_name_argument_and_flag_is_still_there():
    offered = interface()
    for name, parts in json.loads(RECORDED.read_text())["interface"].items():
        # Signatures now spell out what `**options` took.
        assert {part for part in parts if not part.endswith("VAR_KEYWORD")} <= set(offered[name]), name


@on_both_engines
@pytest.mark.parametrize("call", CALLS)
def test_every_number_is_the_same(call):
    found = numbers(call)
    for name, recorded in json.loads(RECORDED.read_text())["numbers"][call].items():
        assert_allclose(found[name], recorded, rtol=0, atol=1e-12, err_msg=name)


if __name__ == "__main__":
    RECORDED.write_text(json.dumps({"interface": interface(), "numbers": {call: numbers(call) for call in CALLS}}))
