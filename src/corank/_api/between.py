"""Whether two groups are apart in the data. That needs no picture."""

from typing import Any, Unpack

import numpy as np

from corank._api.diagnose import diagnose
from corank._api.inquiry import gap_between, graph_without_a_picture
from corank._api.ranked_data import RankedData, neighbors_for
from corank._api.stages.check import Request
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.options import Options, PairOptions, RunOptions, TieOptions
from corank._core.selection import Selector
from corank._results.gap import Gap


class BetweenOptions(PairOptions, TieOptions, RunOptions):
    """Only these bear on a gap."""


@documented(
    embedding_metric="The metric of `embedding`, if that is given.",
    client="A `dask.distributed.Client` to rank `embedding` and the data on, if `embedding` is given.",
)
def between(
    data: Any, a: Any, b: Any, labels: Any = None, embedding: Any = None, **options: Unpack[BetweenOptions]
) -> Gap:
    """Tell whether two groups are separate, touching or continuous in the data.

    Parameters
    ----------
    data
        The points, one a row. Give all of them: two groups are also continuous if other points lead from one to the
        other with no thinning.
    a, b
        Each is the name of a class or an island, a list of such names, a boolean mask, or row positions.
    labels
        A class for each point, so that classes can be named.
    embedding
        A picture of the points, so that its islands can be named.

    Returns
    -------
    Gap
        The verdict, a sentence, and the figures with their intervals.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(600, 5))
    >>> corank.between(data, data[:, 0] < 0, data[:, 0] > 0).verdict
    'continuous'
    """
    if embedding is not None:
        return diagnose(data, embedding, labels, **options).between(a, b)
    request = Request.check(data, {}, Options.of(options, labels=labels, reference=None, n_queries=None))
    inputs = request.inputs
    if request.options.metric == "dot":
        raise InputError("The test of a gap needs distances. Use cosine in place of dot.")
    if request.options.approximate:
        raise InputError("Without a picture, the neighbors are exact. Leave approximate=True out, or pass embedding=.")
    named = (
        {str(name): (inputs.labels.codes, code) for code, name in enumerate(inputs.labels.classes)}
        if inputs.labels
        else {}
    )
    one, other = Selector(named, inputs.kept, inputs.n_rows, inputs.index).pair(a, b)
    ranked, everyone = RankedData.of(request), np.arange(request.n)
    nearest = ranked.nearest_among(everyone, everyone, max(2, neighbors_for(request.n)))
    return gap_between(ranked, graph_without_a_picture(ranked, nearest), one, other)
