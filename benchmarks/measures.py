"""Time the measures that papers report, beside zadu and scikit-learn: python benchmarks/measures.py [--only ...]

Each case has its own process and a warm-up, as in run.py. Short cases count their best run, and long ones run once.
The exit status is 1 if any values disagree.
"""

import argparse
import json
import subprocess
import sys
from types import SimpleNamespace

import cases
import corank
import inputs
from run import N, agree, disagreements, target

# corank's name for each measure that both have: zadu's name for it, its parameters, its output, and the tolerance.
SHARED = {
    "trustworthiness": ("tnc", {}, "trustworthiness", 1e-12),
    "continuity": ("tnc", {}, "continuity", 1e-12),
    "mrre_false": ("mrre", {}, "mrre_false", 1e-12),
    "mrre_missing": ("mrre", {}, "mrre_missing", 1e-12),
    "lcmc": ("lcmc", {}, "lcmc", 1e-12),
    "neighborhood_hit": ("nh", {}, "neighborhood_hit", 1e-12),
    "class_trustworthiness": ("ca_tnc", {}, "ca_trustworthiness", 1e-12),
    "class_continuity": ("ca_tnc", {}, "ca_continuity", 1e-12),
    "label_trustworthiness": ("l_tnc", {}, "label_trustworthiness", 1e-12),
    "label_continuity": ("l_tnc", {}, "label_continuity", 1e-12),
    "neighbor_dissimilarity": ("nd", {}, "neighbor_dissimilarity", 1e-9),
    "topographic_product": ("topo", {}, "topographic_product", 1e-9),
    "distance_to_measure": ("dtm", {}, "distance_to_measure", 1e-9),
    "kl_divergence": ("kl_div", {}, "kl_divergence", 1e-9),
    "stress": ("stress", {}, "stress", 1e-9),
    "scale_normalized_stress": ("sn_stress", {}, "scale_normalized_stress", 1e-9),
    "non_metric_stress": ("nm_stress", {}, "non_metric_stress", 1e-3),
    "pearson_r": ("pr", {}, "pearson_r", 1e-9),
    "spearman_r": ("srho", {}, "spearman_rho", 1e-4),
    "gap_index": ("gi", {}, "gap_index", 1e-9),
    "distance_consistency": ("dsc", {}, "distance_consistency", 0),
    "class_angular_distortion": ("cadi", {"random_seed": 0}, "class_angular_distortion_index", 2e-3),
    **{name: ("ivm", {"measure": name}, name, 1e-9) for name in ("silhouette", "calinski_harabasz", "davies_bouldin")},
    "cluster_ari": ("c_evm", {"measure": "arand"}, "kmeans_arand", 1e-9),
    "cluster_nmi": ("c_evm", {"measure": "nmi"}, "kmeans_nmi", 1e-9),
    **{
        name: ("snc", {"clustering_strategy": "kmeans", "random_state": 0}, name, 0.03)
        for name in ("steadiness", "cohesiveness")
    },
}


def _input(rows):
    return *inputs.pair("components", rows), inputs.load("labels", rows)


def ours(rows, names, **options):
    data, embedding, labels = _input(rows)
    labels = labels if any("labels" in corank.MEASURES[name].needs for name in names) else None

    def work():
        analysis = corank.analyze(data, embedding, labels=labels, extra=names, **options)
        return {name: analysis.score(name) for name in names}

    return work


def everything(rows):
    data, embedding, labels = _input(rows)
    extra = "all" if rows > cases.WARM_UP_ROWS else "distances"  # on few points, "all" would add topological_h1
    return lambda: {"measures": len(corank.analyze(data, embedding, labels=labels, extra=extra).summary())}


def zadu(rows, names):
    from zadu import ZADU

    data, embedding, labels = _input(rows)
    wanted = {repr(SHARED[name][:2]): {"id": SHARED[name][0], "params": SHARED[name][1]} for name in names}

    def work():
        parts = ZADU(list(wanted.values()), data).measure(embedding, labels)
        found = {key: value for part in parts for key, value in part.items()}
        return {name: found[SHARED[name][2]] for name in names}

    return work


def sklearn(rows, names):
    from sklearn.metrics import silhouette_score

    data, embedding, labels = _input(rows)
    return lambda: {name: silhouette_score(data if "data" in name else embedding, labels) for name in names}


def timed(title, case, rounds=1, rows=N, **arguments):
    command = [sys.executable, __file__, "--case", json.dumps([case.__name__, rows, arguments])]
    lines = subprocess.run(command, input="\n" * rounds, stdout=subprocess.PIPE, text=True, check=True).stdout
    runs = [SimpleNamespace(**json.loads(line)) for line in lines.splitlines()]
    runs[-1].seconds = min(run.seconds for run in runs)
    print(f"  {title:<66}{runs[-1].seconds:8.2f} s {runs[-1].megabytes:7.0f} MB", flush=True)
    return runs[-1]


def beside_zadu(title, names, at_least):
    own, theirs = timed(f"corank: {title}", ours, 3, names=names), timed(f"zadu: {title}", zadu, names=names)
    for tolerance in sorted({SHARED[name][3] for name in names}):
        values = {name: value for name, value in theirs.values.items() if SHARED[name][3] == tolerance}
        agree(own, SimpleNamespace(values=values), tolerance)
    target("times faster than zadu", theirs.seconds / own.seconds, at_least)


def single():
    for name in ("spearman_r", "non_metric_stress"):
        beside_zadu(name, [name], 10)


def silhouette():
    names = ["silhouette", "silhouette_data"]
    whole = timed("corank: both spaces, and the default measures at every k", ours, 5, names=names)
    short = timed("corank: both spaces, and the default measures with max_k=20", ours, 5, names=names, max_k=20)
    both = timed("scikit-learn: both spaces", sklearn, 5, names=names)
    one = timed("scikit-learn: the embedding alone", sklearn, 5, names=names[:1])
    agree(whole, both, 1e-9)
    target("every k, times faster than scikit-learn on both spaces", both.seconds / whole.seconds, 1)
    target("max_k=20, times faster than scikit-learn on the embedding alone", one.seconds / short.seconds, 1)


def together():
    beside_zadu(f"all {len(SHARED)} measures that both have", list(SHARED), 20)


def memory():
    whole = timed('extra="all" with labels, 50,000 x 50', everything, rows=50_000)
    print(f"    {whole.values['measures']} scores")
    target("peak MB", whole.megabytes, at_most=2000)


SECTIONS = {each.__name__: each for each in (single, silhouette, together, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--case", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.case:
        cases.serve(globals()[given.case[0]], *given.case[1:])
    else:
        inputs.prepare()
        for section in given.only:
            print(section)
            SECTIONS[section]()
        sys.exit(f"Values disagree: {disagreements}" if disagreements else None)
