"""How often a planted cause comes first, and how often one is named where there is none.

    python benchmarks/causes.py [CASES] [--tuning]

Use --tuning while you change a threshold. Without it the cases are others, and those are the ones to report.
"""

import sys

import numpy as np
import pandas as pd
from scipy import sparse

from corank._explaining.dominance import dominant_column
from corank._explaining.explain import explain
from corank._explaining.metadata import causes
from corank._explaining.naming import names_of
from corank._explaining.sources import Sources


def log_uniform(random, low, high):
    return int(np.exp(random.uniform(np.log(low), np.log(high))))


def two_groups(random, fewest=30):
    """Of any sizes, in blocks of rows as files often have them."""
    n_a, n_b = log_uniform(random, fewest, 500), log_uniform(random, fewest, 2000)
    return np.arange(n_a + n_b) < n_a


def explained(is_a, **sources):
    everything = Sources(kept=np.arange(len(is_a)), n_rows=len(is_a), **sources)
    return explain(everything, np.flatnonzero(is_a), None, ("a", "b"), "separate", "")


def idle_metadata(random, n, count):
    """Columns of every kind that have nothing to do with the groups. The row number is among them."""
    makers = [
        lambda: random.integers(log_uniform(random, 2, n), size=n).astype(str),
        lambda: random.zipf(1.5, n) % 1000,
        lambda: random.random(n) < random.uniform(0.01, 0.5),
        lambda: np.where(random.random(n) < random.uniform(0, 0.9), np.nan, random.lognormal(size=n)),
        lambda: np.datetime64("2020-01-01") + random.integers(400, size=n),
    ]
    columns = {f"idle {number}": makers[number % len(makers)]() for number in range(count)}
    return pd.DataFrame({"row": np.arange(n), "barcode": [f"cell{row}" for row in range(n)]} | columns)


def idle_features(random, n):
    """Measurements in unlike units, or sparse counts."""
    width = log_uniform(random, 5, 1000)
    if random.random() < 0.5:
        noise = random.standard_t(random.choice([4, 30]), (n, width))
        return noise * 10 ** random.uniform(-2, 3, width), False
    return np.log1p(random.poisson(random.lognormal(-1.5, 1.2, width) * random.gamma(2, 0.5, (n, width)))), True


def idle_texts(random, n):
    lengths = random.poisson(random.uniform(4, 30), n) * (random.random(n) > 0.05)
    return [" ".join(f"w{word % 5000}" for word in random.zipf(1.2, length)) for length in lengths]


def planted_feature(random):
    is_a = two_groups(random)
    features, are_counts = idle_features(random, len(is_a))
    column = random.integers(features.shape[1])
    if are_counts:
        features[:, column] = np.log1p(random.poisson(np.where(is_a ^ (random.random() < 0.5), 2.5, 0.3)))
        features = sparse.csr_array(features)
    else:
        features[is_a, column] += random.choice([-1, 1]) * random.uniform(1.5, 3) * features[:, column].std()
    return explained(is_a, features=features).features.index[0] == column


def with_planted_column(random, kind):
    """Up to a tenth of the rows have the other side's value. Each batch is made of many samples."""
    is_a = two_groups(random)
    n, side = len(is_a), is_a ^ (random.random(len(is_a)) < random.uniform(0, 0.1))
    metadata = idle_metadata(random, n, log_uniform(random, 3, 100))
    if kind == "batch":
        batch = 2 * random.integers(random.integers(1, 4), size=n) + side
        metadata["sample"] = [
            f"{own}-{each}" for own, each in zip(batch, random.integers(n // 10, size=n), strict=True)
        ]
        metadata["planted"] = batch if random.random() < 0.5 else batch.astype(str)
    else:
        values = random.normal(size=n) + random.uniform(4, 6) * side
        metadata["planted"] = values if random.random() < 0.5 else pd.to_datetime(values * 1e6 + 1.6e9, unit="s")
    return explained(is_a, metadata=metadata).metadata


def planted_batch(random):
    return with_planted_column(random, "batch").index[0] == "planted"


def planted_batch_is_followed(random):
    return with_planted_column(random, "batch").loc["planted", "follows"]


def planted_number_or_date(random):
    return with_planted_column(random, "number").index[0] == "planted"


def planted_word(random):
    is_a = two_groups(random)
    has_it = random.random(len(is_a)) < np.where(is_a, random.uniform(0.4, 0.9), 0.02)
    texts = [text + " planted" * int(own) for text, own in zip(idle_texts(random, len(is_a)), has_it, strict=True)]
    return list(explained(is_a, texts=texts).words.index[:1]) == ["planted"]


def column_in_a_larger_unit(random):
    points = random.normal(size=(log_uniform(random, 50, 3000), log_uniform(random, 2, 100)))
    points[:, 0] *= 10 ** random.uniform(1.5, 4) * np.sqrt(points.shape[1])
    return dominant_column(points, "euclidean") is not None


def feature_named(random):
    is_a = two_groups(random, fewest=10)
    return not explained(is_a, features=idle_features(random, len(is_a))[0]).notes


def metadata_named(random):
    is_a = two_groups(random, fewest=10)
    return explained(
        is_a, metadata=idle_metadata(random, len(is_a), log_uniform(random, 3, 200))
    ).metadata.follows.any()


def many_islands(random):
    sizes = [log_uniform(random, 5, 100) for _ in range(random.integers(5, 40))]
    return sum(sizes), np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])


def metadata_named_for_any_of_many_gaps(random):
    n, islands = many_islands(random)
    sources = Sources(kept=np.arange(n), n_rows=n, metadata=idle_metadata(random, n, 40))
    return any(causes(sources, [(islands[i], islands[i - 1]) for i in range(len(islands))]))


def word_named(random):
    is_a = two_groups(random, fewest=10)
    return not explained(is_a, texts=idle_texts(random, len(is_a))).words.empty


def any_of_many_islands_named(random):
    n, islands = many_islands(random)
    idle = {"texts": idle_texts(random, n), "metadata": idle_metadata(random, n, 20)}
    return any(names_of(Sources(kept=np.arange(n), n_rows=n, **idle), islands))


def column_said_to_decide(random):
    """Clusters lie apart along one column, and there is one wild value."""
    points = random.normal(size=(log_uniform(random, 50, 3000), log_uniform(random, 2, 100)))
    points[:, 0] += random.uniform(0, 30) * random.integers(random.integers(2, 5), size=len(points))
    points[0, 1] = 1e9
    return dominant_column(points, "euclidean") is not None


PLANTED = (
    planted_feature, planted_batch, planted_batch_is_followed, planted_number_or_date, planted_word,
    column_in_a_larger_unit,
)  # fmt: skip
WITHOUT_A_CAUSE = (
    feature_named, metadata_named, metadata_named_for_any_of_many_gaps, word_named, any_of_many_islands_named,
    column_said_to_decide,
)  # fmt: skip


def main(count=300, is_tuning=False):
    for trials, aim in ((PLANTED, "at least 95%"), (WITHOUT_A_CAUSE, "at most 5%")):
        for trial in trials:
            hits = sum(bool(trial(np.random.default_rng([1 if is_tuning else 2, case]))) for case in range(count))
            print(
                f"{trial.__name__.replace('_', ' '):<40}{hits:>4} of {count}  {hits / count:6.1%}  ({aim})", flush=True
            )


if __name__ == "__main__":
    main(*(int(each) for each in sys.argv[1:] if each.isdigit()), is_tuning="--tuning" in sys.argv)
