"""Time corank beside other packages and against its targets: python benchmarks/run.py [SECTION ...]

The exit status is 1 if any values disagree. A missed target is marked, but timings are too noisy to fail on.
"""

import sys

import inputs
from turns import best_in_turns

N, MILLION = 10_000, 1_000_000
DEPTHS = {"every k": {}, "max_k=20": {"max_k": 20}}
COLUMNS = {"components": 50, "pixels": 784}
AWKWARD = ("a far outlier", "tight clusters", "a Unix-time column", "binary data", "a collapsed embedding")
OPTIONS = (
    ("labels in both spaces", {"labels": True}, 1.6),
    ("cosine", {"metric": "cosine"}, 1.2),
    ("the three distance measures", {"extra": ["stress", "scale_normalized_stress", "pearson_r"]}, 1.3),
    ("triplet accuracy", {"extra": "triplet_accuracy"}, 2.5),
    ("max_k=20", {"max_k": 20}, None),
)

disagreements = []


def case(title, function, rows=N, **arguments):
    return title, [function, rows, arguments]


def run(*cases, **limits):
    results = best_in_turns([request for _, request in cases], **limits)
    for (title, _), result in zip(cases, results, strict=True):
        print(f"  {title:<66}{result.seconds:8.2f} s {result.megabytes:7.0f} MB", flush=True)
    return results


def target(title, value, at_least=None, at_most=None):
    goal = f"at least {at_least:g}" if at_least else f"at most {at_most:g}" if at_most else "no target"
    short = (at_least and value < at_least) or (at_most and value > at_most)
    print(f"    -> {title}: {value:,.2f} ({goal}){'  SHORT' * bool(short)}", flush=True)


def agree(ours, theirs, tolerance):
    gap = max(abs(ours.values[name] - value) for name, value in theirs.values.items())
    print(f"    values differ by {gap:.1e} (allowed: {tolerance:g})")
    if not gap <= tolerance:
        disagreements.append((ours.values, theirs.values))


def peers():
    for name, columns in COLUMNS.items():
        narrow = columns == 50
        ours, single, zadu, sklearn, floor = run(
            case(f"corank, every measure at every k, {columns} columns", "every_k", name=name),
            case("corank.trustworthiness at k = 20", "one_number", name=name),
            case("zadu: tnc, mrre and lcmc at k = 20", "zadu", name=name),
            case("scikit-learn: trustworthiness at k = 20", "sklearn", name=name),
            case("the bare float64 matrix product", "product", name=name),
        )
        agree(ours, single, 0)
        # Pixels have exact ties, which each package rounds and breaks in its own way.
        agree(ours, zadu, 1e-12 if narrow else 1e-5)
        agree(ours, sklearn, 1e-9 if narrow else 1e-5)
        target("times faster than zadu", zadu.seconds / ours.seconds, 35 if narrow else None)
        target("every k, times faster than scikit-learn", sklearn.seconds / ours.seconds, 15 if narrow else 3.5)
        target("k = 20, times faster than scikit-learn", sklearn.seconds / single.seconds, 35 if narrow else 8)
        target("every k, as a multiple of the product", ours.seconds / floor.seconds, at_most=None if narrow else 1.4)


def threads():
    one, two = run(*(case(f"n_jobs={count}", "every_k", n_jobs=count) for count in (1, 2)))
    agree(one, two, 0)
    target("times faster on two threads", one.seconds / two.seconds, 1.7)


def options():
    plain, *others = run(
        case("the plain pass", "every_k"), *(case(title, "every_k", **arguments) for title, arguments, _ in OPTIONS)
    )
    for (title, _, limit), other in zip(OPTIONS, others, strict=True):
        target(f"{title}, as a multiple of the plain pass", other.seconds / plain.seconds, at_most=limit)
    one, five = run(
        case("one embedding, 784 columns", "every_k", name="pixels"), case("five embeddings", "five_embeddings")
    )
    agree(one, five, 0)
    target("multiple of one embedding", five.seconds / one.seconds, at_most=2)


def awkward():
    for name, columns in COLUMNS.items():
        clean, *others = run(
            case(f"clean, {columns} columns", "every_k", name=name),
            *(case(kind, "every_k", name=name, kind=kind) for kind in AWKWARD),
        )
        for kind, other in zip(AWKWARD, others, strict=True):
            target(f"{kind}, as a multiple of clean", other.seconds / clean.seconds, at_most=4)


def labels():
    ours, loop = run(
        case("corank.roc_auc and corank.pr_auc", "both_aucs"), case("a loop over scikit-learn", "sklearn_aucs")
    )
    agree(ours, loop, 1e-9)
    target("times faster", loop.seconds / ours.seconds, 20)


def texts():
    ours, theirs = run(
        case("corank, TF-IDF of 20,000 definitions", "texts", 20_000),
        case("scikit-learn, 10,000 of them", "sklearn", name="texts"),
    )
    target("share of scikit-learn's time", ours.seconds / theirs.seconds, at_most=1)
    target("peak MB", ours.megabytes, at_most=600)


def scale():
    small, whole, million, zadu, wide = run(
        case("10,000 x 50, every k", "every_k"),
        case("70,000 x 50, every k", "every_k", 70_000),
        case("1,000,000 x 50, 1,000 queries, every k", "every_k", 1_000_000, name="million", n_queries=1000),
        case("zadu, 12,000 x 50", "zadu", 12_000),
        case("70,000 x 784, max_k=20", "every_k", 70_000, name="pixels", max_k=20),
    )
    per_pair = small.seconds / N**2
    target("70,000 x 50, peak MB", whole.megabytes, at_most=500)
    target("70,000 x 50, cost of a pair relative to 10,000", whole.seconds / 70_000**2 / per_pair, at_most=1.3)
    target("a million, MB beyond the input", million.megabytes - 8 * 52, at_most=1000)
    target("a million, cost of a pair relative to 10,000", million.seconds / 1e9 / per_pair, at_most=2)
    target("a million, share of zadu's time", million.seconds / zadu.seconds, at_most=1)
    target("70,000 x 784, peak MB", wide.megabytes, at_most=1500)


def new_points():
    for depth, options in DEPTHS.items():
        new, sample = run(
            case(f"1,000 new points against 999,000, {depth}", "new_points", MILLION, **options),
            case("n_queries=1000 of the million", "every_k", MILLION, name="million", n_queries=1000, **options),
        )
        target("multiple of n_queries", new.seconds / sample.seconds, at_most=1.25)


def bits():
    for depth, options in DEPTHS.items():
        packed, unpacked = run(
            case(f"784 packed bits, {depth}", "binary_vectors", is_packed=True, **options),
            case("the same, unpacked", "binary_vectors", is_packed=False, **options),
        )
        agree(packed, unpacked, 0)
        target("times faster", unpacked.seconds / packed.seconds, 1)


def estimates():
    tenth, million, few, more = run(
        *(
            case(f"approximate=True, {n:,} x 50", "every_k", n, name="million", approximate=True)
            for n in (100_000, MILLION)
        ),
        *(
            case(f"the exact pass, max_k=20, {n:,} queries", "every_k", MILLION, name="million", max_k=20, n_queries=n)
            for n in (1000, 11_000)
        ),
    )
    exact = (more.seconds - few.seconds) / 10_000 * MILLION
    print(f"    the whole exact pass would take {exact:,.0f} s")
    target("times faster than that", exact / million.seconds, 30)
    target("peak MB", million.megabytes, at_most=3000)
    target("time for ten times the points", million.seconds / tenth.seconds)
    target("memory for ten times the points", million.megabytes / tenth.megabytes)


def umap():
    [both] = run(case("umap-learn and then diagnose, 300,000 x 50", "beside_umap", 300_000))
    print(f"    fitting takes {both.values['fitting']:.1f} s, and diagnosing {both.values['diagnosing']:.1f} s")
    target("diagnosing, as a share of fitting", both.values["diagnosing"] / both.values["fitting"], at_most=0.1)


def structure():
    h0, _, ours, theirs = run(
        case("topological_h0, 20,000 x 50", "topology", 20_000, dimension=0),
        case("topological_h1, 2,000 x 50", "topology", 2000, dimension=1),
        case("steadiness and cohesiveness, 5,000 x 50", "clusters", 5000),
        case("zadu with k-means", "zadu_clusters", 5000),
    )
    target("topological_h0, peak MB", h0.megabytes, at_most=500)
    agree(ours, theirs, 0.03)
    target("times faster than zadu", theirs.seconds / ours.seconds, 3)


def files():
    ours, theirs = run(
        *(case(f"{name} reads a 100,000 x 50 CSV", "read_csv", reader=name) for name in ("corank", "pandas")),
    )
    agree(ours, theirs, 1e-6)
    target("multiple of pandas.read_csv", ours.seconds / theirs.seconds, at_most=2)


def engines():
    compiled, array = run(*(case(f"the {name} engine", "every_k", engine=name) for name in ("compiled", "array")))
    agree(compiled, array, 0)
    target("the array engine, as a multiple of the compiled one", array.seconds / compiled.seconds)


def diagnosis():
    plain, whole, half = run(
        case("analyze(max_k=20), 70,000 x 50", "diagnosis", 70_000, is_diagnosed=False),
        *(
            case(f"diagnose with labels, {rows:,} x 50", "diagnosis", rows, is_diagnosed=True)
            for rows in (70_000, 35_000)
        ),
    )
    agree(plain, whole, 0)
    target("multiple of analyze", whole.seconds / plain.seconds, at_most=2)
    target("memory, as a multiple of that for half the points", whole.megabytes / half.megabytes, at_most=2)


def sweep():
    [whole] = run(case("a sweep of 12 UMAP runs, 10,000 x 50", "sweep"))
    print(f"    fitting takes {whole.values['fitting']:.1f} s, and scoring {whole.values['scoring']:.1f} s")
    target("scoring, as a share of fitting", whole.values["scoring"] / whole.values["fitting"], at_most=0.1)


def startup():
    compiling, warm, empty, usage = run(
        case("a new process that has to compile", "new_process", 150, task="compile", cache="empty"),
        *(
            case(f"a new process, 1,500 x 50, {cache} cache", "new_process", 1500, task="score", cache=cache)
            for cache in ("warm", "empty")
        ),
        case("corank --help", "new_process", task="help"),
    )
    target("compiling, seconds", compiling.seconds, at_most=20)
    target("an empty cache, as a multiple of a warm one", empty.seconds / warm.seconds, at_most=2)
    target("help, seconds", usage.seconds, at_most=0.5)


SECTIONS = {
    each.__name__: each
    for each in (
        peers, threads, options, awkward, labels, texts, scale, new_points, bits, estimates, umap, structure,
        files, engines, startup, diagnosis, sweep,
    )
}  # fmt: skip


def main(sections):
    if unknown := set(sys.argv[1:]) - set(sections):
        sys.exit(f"Unknown section {unknown.pop()!r}. Choose from: {', '.join(sections)}.")
    inputs.prepare()
    for section in sys.argv[1:] or sections:
        print(section)
        sections[section]()
    if disagreements:
        sys.exit(f"Values disagree: {disagreements}")


if __name__ == "__main__":
    main(SECTIONS)
