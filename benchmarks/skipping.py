"""Time the exact pass under max_k on real UMAP pictures: python benchmarks/skipping.py [SECTION ...]

To compare with an earlier corank as well, set BASELINE to its src folder. The first run makes the pictures.
"""

import os

from run import MILLION, agree, case, main, run, target

ALL_IMAGES, WARM_UP = 70_000, {"warm_up": 6000}  # which is enough to load the kernels that skip
BRIEFLY = {"rounds": 3, "seconds": 15}
BASELINE = os.environ.get("BASELINE")


def ours(title, rows, call, name="components", **arguments):
    return case(title, "on_a_map", rows, call=call, name=name, **WARM_UP, **arguments)


def product():
    kept, whole, floor, flat = run(
        ours("corank.qnx at k = 20, 70,000 x 50", ALL_IMAGES, "qnx"),
        ours("analyze(max_k=20)", ALL_IMAGES, "analyze"),
        case("the bare float32 matrix product", "product", ALL_IMAGES, dtype="float32"),
        case("Faiss's flat index, for the data's neighbors alone", "faiss_flat", ALL_IMAGES),
        **BRIEFLY,
    )
    agree(whole, kept, 0)
    target("qnx, as a multiple of the product", kept.seconds / floor.seconds, at_most=0.3)
    target("analyze, as a multiple of the product", whole.seconds / floor.seconds, at_most=0.8)
    target("qnx, times faster than Faiss", flat.seconds / kept.seconds)


def umap():
    exact, estimated, fit = run(
        ours("diagnose with labels, 70,000 x 50", ALL_IMAGES, "diagnose"),
        ours("the same with approximate=True", ALL_IMAGES, "diagnose", approximate=True),
        case("umap-learn's fit", "umap_fit", ALL_IMAGES, **WARM_UP),
        **BRIEFLY,
    )
    agree(exact, estimated, 0.002)
    target("the exact diagnosis, as a share of the fit", exact.seconds / fit.seconds, at_most=0.15)
    target("the approximate one, as a share of the fit", estimated.seconds / fit.seconds, at_most=0.1)


def zadu():
    own, *theirs = run(
        ours("analyze(max_k=20), 10,000 x 50", 10_000, "analyze"),
        *(case(f"zadu's five scores, on {name}", "zadu", backend=name, on_umap=True) for name in ("numpy", "torch")),
        rounds=8,
        seconds=5,
    )
    agree(own, theirs[0], 1e-5)  # the picture is in float32, so it has a few ties
    target("times faster than zadu's fastest", min(each.seconds for each in theirs) / own.seconds, 100)


def unskippable():
    for name, metric in (("noise", "euclidean"), ("text vectors", "cosine")):
        sources = {"now": None} | ({"baseline": BASELINE} if BASELINE else {})
        now, *before = run(
            *(
                ours(
                    f"analyze(max_k=20), 20,000 rows of {name}, {when}",
                    20_000,
                    "analyze",
                    name,
                    metric=metric,
                    source=source,
                )
                for when, source in sources.items()
            )
        )
        for baseline in before:
            agree(now, baseline, 1e-6)
            target("multiple of the baseline", now.seconds / baseline.seconds, at_most=1.05)


def million():
    [whole] = run(ours("an exact diagnose, 1,000,000 x 50", MILLION, "diagnose", "million"), rounds=1)
    if BASELINE:
        few, more = run(
            *(
                ours(
                    f"the baseline's pass, {count:,} queries",
                    MILLION,
                    "analyze",
                    "million",
                    n_queries=count,
                    source=BASELINE,
                )
                for count in (1000, 5000)
            ),
            rounds=1,
        )
        extrapolated = (more.seconds - few.seconds) / 4000 * MILLION
        print(f"    the baseline's whole pass, without a diagnosis, would take {extrapolated:,.0f} s")
        target("share of that", whole.seconds / extrapolated, at_most=0.15)


if __name__ == "__main__":
    main({each.__name__: each for each in (product, umap, zadu, unskippable, million)})
