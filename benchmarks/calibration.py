"""How often a diagnosis is right, on pictures whose truth is known.

python benchmarks/calibration.py [real | cuts | planted] [tuning | held-out] [CASES] [MOST POINTS] [KIND ...]

"real" takes what UMAP, t-SNE and PaCMAP draw of known shapes, "cuts" asks about clusters that were cut from one
Gaussian, and "planted" takes faults that were put into honest pictures. The thresholds were set on the tuning shapes
and seeds. The manual reports the held-out ones.
"""

import sys
from collections import Counter
from itertools import combinations, product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

import corank
import planted
import shapes

FIRST_SEED = {"tuning": 0, "held-out": 2_000_000}


def show(title, diagnosis):
    print(f"  {title}: {diagnosis.claims['clusters'].verdict}. {diagnosis.claims['clusters'].text}")
    for finding in diagnosis.findings:
        print(f"    {finding.kind}: {finding.text}")


def counts_of(diagnosis, picture, truth):
    """Set a diagnosis against the gaps that the truth alone gives."""
    # Two pieces are called one if a split holds most of each, and in different islands.
    split, island = np.full((2, len(truth)), -1)
    for number, finding in enumerate(each for each in diagnosis.findings if each.kind == "split"):
        split[finding.rows] = number
        for place, mark in enumerate(finding.marks):
            island[mark.rows] = place

    def called(piece):
        number = np.bincount(split[piece] + 1).argmax() - 1
        return (number, np.bincount(island[piece] + 1).argmax()) if number >= 0 else None

    of_groups, true_gaps = shapes.gaps(picture, truth)
    false = sum(max(0, len(own) - 1) for own in of_groups)
    named = [set(filter(None, map(called, own))) for own in of_groups]
    is_yes, is_honest = diagnosis.claims["clusters"].verdict == "yes", _is_honest(of_groups, true_gaps)
    return Counter(
        {
            "pictures": 1,
            "false gaps": false,
            "named": sum(len(own) - len({number for number, _ in own}) for own in named),
            "torn pictures": false > 0,
            "torn with yes": false > 0 and is_yes,
            "true gaps": len(true_gaps),
            "called false": sum(bool(called(a) and called(b)) and called(a)[0] == called(b)[0] for a, b in true_gaps),
            "honest pictures": is_honest,
            "honest with yes": is_honest and is_yes,
        }
    )


def _is_honest(of_groups, true_gaps):
    """Each of several groups is one piece of its own."""
    count = len(of_groups)
    return count > 1 and all(len(own) == 1 for own in of_groups) and len(true_gaps) == count * (count - 1) // 2


def real(which):
    total = Counter()
    for case in shapes.cases(which):
        picture = case.picture
        diagnosis = corank.diagnose(case.data, picture)
        total.update(own := counts_of(diagnosis, picture, case.truth))
        missed = own["false gaps"] - own["named"]
        if missed or own["torn with yes"] or own["called false"] or own["honest pictures"] > own["honest with yes"]:
            show(f"{case.name}, {case.method}, {missed} missed, {own['called false']} called false", diagnosis)
    print(f"{total['pictures']} pictures")
    for part, whole in (
        ("named", "false gaps"),
        ("torn with yes", "torn pictures"),
        ("called false", "true gaps"),
        ("honest with yes", "honest pictures"),
    ):
        print(f"{part:<18}{total[part]:d} of {total[whole]:d} {whole}")


def _leiden(data):
    import igraph
    import leidenalg

    graph = igraph.Graph(np.transpose(kneighbors_graph(data, 15).nonzero()).tolist())
    return np.array(leidenalg.find_partition(graph, leidenalg.ModularityVertexPartition, seed=0).membership)


def _verdicts(data, labels, most):
    diagnosis, pairs = corank.diagnose(data, data[:, -2:], labels), list(combinations(np.unique(labels).tolist(), 2))
    return Counter(diagnosis.between(*pair).verdict for pair in pairs[:: -(-len(pairs) // most)])


def cuts(which):
    random, total = np.random.default_rng(FIRST_SEED[which]), {"Leiden": Counter(), "k-means": Counter()}
    for n, columns in product((300, 1000, 5000), (2, 5, 20, 100)):
        data = random.normal(size=(n, columns))
        kmeans = KMeans(random.integers(2, 11), random_state=0).fit_predict(data)
        for name, labels in (("Leiden", _leiden(data)), ("k-means", kmeans)):
            total[name].update(own := _verdicts(data, labels, 12))
            if set(own) != {"continuous"}:
                print(f"  {name}, {n} x {columns}: {dict(own)}")
    pixels, digits = load_digits(return_X_y=True)
    for name, own in (total | {"digits": _verdicts(pixels, digits, 45)}).items():
        print(f"{name:<10}{dict(own)}")


def diagnosed(case, seed):
    return corank.diagnose(case.data, planted.as_drawn(case, seed), labels=case.labels)


def of_planted(which, count, largest, only):
    rates = {}
    for number, kind in enumerate(planted.KINDS):
        if only and kind not in only:
            continue
        found = alone = with_yes = 0
        for seed in range(start := FIRST_SEED[which] + 10_000 * number, start + count):
            case = planted.planted(kind, seed, largest)
            diagnosis = diagnosed(case, seed)
            is_found = any(each.kind == kind and planted.is_located(case, each) for each in diagnosis.findings)
            found, alone = found + is_found, alone + (is_found and len(diagnosis.findings) == 1)
            if not is_found:
                with_yes += not diagnosis.findings and diagnosis.claims["clusters"].verdict == "yes"
                show(f"{kind} missed, seed {seed}, {case.about}", diagnosis)
        rates[kind] = f"{found} of {count} found and located, {alone} as the only finding, {with_yes} missed with yes"
    alarms = 0
    for seed in range(start := FIRST_SEED[which] + 100_000, start + 2 * count):
        case = planted.honest(seed, largest=largest)
        if (diagnosis := diagnosed(case, seed)).findings:
            alarms += 1
            show(f"false alarm, seed {seed}, {case.about}", diagnosis)
    rates["honest"] = f"{alarms} of {2 * count} with any finding"
    for kind, rate in rates.items():
        print(f"{kind:<10}{rate}")


def main(part="real", which="held-out", count=100, largest=20_000, *only):
    if part == "planted":
        of_planted(which, int(count), int(largest), only)
    else:
        {"real": real, "cuts": cuts}[part](which)


if __name__ == "__main__":
    main(*sys.argv[1:])
