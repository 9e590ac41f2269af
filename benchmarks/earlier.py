"""Time this corank in turns with an earlier one: BASELINE=<its src folder> python benchmarks/earlier.py"""

import os

from run import agree, case, main, run, target

CASES = {
    "every k, 10,000 x 50": ("every_k", 10_000, {}),
    "every k, 10,000 x 784": ("every_k", 10_000, {"name": "pixels"}),
    "every k with labels, 10,000 x 50": ("every_k", 10_000, {"labels": True}),
    "every k, 1,500 x 50": ("every_k", 1500, {}),
    "trustworthiness at k = 20, 10,000 x 50": ("one_number", 10_000, {"warm_up": 6000}),
    "diagnose a PCA picture, 70,000 x 50": ("diagnosis", 70_000, {"is_diagnosed": True, "warm_up": 6000}),
}


def both():
    for title, (function, rows, arguments) in CASES.items():
        now, before = run(
            case(title, function, rows, **arguments),
            case("the same, earlier", function, rows, source=os.environ["BASELINE"], **arguments),
            rounds=20,
            seconds=15,
        )
        agree(now, before, 1e-5 if "784" in title else 1e-12)  # Pixels have ties, whose default order may differ.
        target("multiple of the earlier one", now.seconds / before.seconds, at_most=1.05)


if __name__ == "__main__":
    main({"both": both})
