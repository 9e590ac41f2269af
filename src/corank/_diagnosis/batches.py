"""What a picture of several batches is meant to mix: groups that differ by nothing but their batch."""

import numpy as np

from corank._core.types import Array
from corank._diagnosis.contacts import Contacts
from corank._diagnosis.groups import evenly, members_of
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import NEARLY_ALL, NEARLY_RIGHT, SMALLEST_GROUP

_SAMPLED = 24


def are_counterparts(scene: Scene, contacts: Contacts) -> Array:
    """Tell for each pair whether it is one group in two batches.

    Such groups come from different batches, and each is the other's nearest in its batch. They are also about as far
    apart as the closest groups of those two batches, which tells them from two kinds that each occur in one batch.
    """
    is_counterpart = np.zeros(len(contacts.a), bool)
    if scene.batches.max() < 1 or not contacts.links_in_picture.any():
        return is_counterpart
    members = members_of(contacts.groups)
    counts = np.array([np.bincount(scene.batches[own] + 1, minlength=scene.batches.max() + 2)[1:] for own in members])
    shares, main = counts / np.maximum(1, counts.sum(axis=1, keepdims=True)), counts.argmax(axis=1)

    def away(group: int, batch: int, other_batch: int) -> dict[int, float]:
        """From a group's points in one batch, to each group's in another."""
        own = members[group][scene.batches[members[group]] == batch]
        others = np.flatnonzero(counts[:, other_batch] >= min(SMALLEST_GROUP, counts[:, other_batch].max())).tolist()
        return {each: _apart(scene, own, members[each][scene.batches[members[each]] == other_batch]) for each in others}

    is_disjoint = np.minimum(shares[contacts.a], shares[contacts.b]).sum(axis=1) <= 1 - NEARLY_ALL
    for place in np.flatnonzero(is_disjoint & (contacts.links_in_picture > contacts.links_in_data)).tolist():
        a, b = int(contacts.a[place]), int(contacts.b[place])
        if not (counts[a].any() and counts[b].any()):
            continue
        there, back = away(a, main[a], main[b]), away(b, main[b], main[a])
        if min(there, key=there.__getitem__) == b and min(back, key=back.__getitem__) == a:
            shift = min(min(away(each, main[a], main[b]).values()) for each in back)
            is_counterpart[place] = there[b] <= NEARLY_RIGHT * shift
    return is_counterpart


def _apart(scene: Scene, one: Array, other: Array) -> float:
    """Give the distance between two centers, net of the groups' spreads."""
    one, other = evenly(one, _SAMPLED), evenly(other, _SAMPLED)
    both = np.concatenate([one, other])
    squares, count = np.square(scene.graph.lengths(both, both)), len(one)
    within = squares[:count, :count].mean() + squares[count:, count:].mean()
    return float(np.sqrt(max(0, squares[:count, count:].mean() - within / 2)))
