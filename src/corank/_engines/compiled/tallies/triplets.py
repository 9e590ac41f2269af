"""The share of all pairs of neighbors that both spaces order alike, from a count of inversions."""

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper, kernel

_ONE = np.uint64(1)
_WORD_SHIFT = np.uint64(6)


@helper
def _count_bits(word: np.uint64) -> np.uint64:
    """The compiler knows this pattern, and emits one instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def _count_agreements(in_embedding: Array, seen: Array, tree: Array, out: Floats) -> None:
    """For each neighbor in data order, count the earlier ones that are also nearer in the embedding.

    `seen` has a bit for each rank. Each node of `tree` counts the ranks seen under its left child.
    """
    neighbors = in_embedding.shape[1] - 1
    for row in range(len(in_embedding)):
        for i in range(len(seen)):
            seen[i], tree[i] = 0, 0
        agreements = np.uint64(0)
        for t in range(1, neighbors + 1):
            rank = np.uint64(in_embedding[row, t])
            word, bit = rank >> _WORD_SHIFT, _ONE << (rank & np.uint64(63))
            agreements += _count_bits(seen[word] & (bit - _ONE))
            seen[word] |= bit
            node = word + np.uint64(len(seen))
            while node > _ONE:
                is_right = node & _ONE
                node >>= _ONE
                on_the_left = np.uint64(tree[node])
                agreements += on_the_left * is_right
                tree[node] = on_the_left + _ONE - is_right
        out[row] = agreements / (neighbors * (neighbors - 1) // 2)


def triplet_shares(in_embedding: Array, out: Floats) -> None:
    words = 1 << (in_embedding.shape[1] // 64).bit_length()
    _count_agreements(in_embedding, np.empty(words, np.uint64), np.empty(words, np.uint32), out)
