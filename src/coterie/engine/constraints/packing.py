"""Fill communities with pieces of others, and cut as few pieces as is easy."""

import numpy as np

from coterie.runtime.arrays import NO_INDEX, Indices, Integers, identity
from coterie.runtime.grouping import find_root
from coterie.runtime.jit import kernel


def pack_pieces(piece: Indices, demands: Integers) -> Indices:
    """Return a community for each node, such that each community gets as many as it demands.

    `piece` is each node's piece. Communities first take whole pieces. The nodes of the pieces that
    fit nowhere are then dealt out in their order.
    """
    sizes = np.bincount(piece)
    largest_first, demands = np.argsort(-sizes, kind="stable"), demands.copy()
    taken_by = np.full(len(sizes), NO_INDEX)
    _take_whole_pieces(-sizes[largest_first], demands, identity(len(sizes) + 1), taken_by)
    community_of_piece = np.empty_like(taken_by)
    community_of_piece[largest_first] = taken_by
    community = community_of_piece[piece]
    community[community == NO_INDEX] = np.repeat(identity(len(demands)), demands)
    return community


@kernel
def _take_whole_pieces(
    negated_sizes: Integers, demands: Integers, next_free: Indices, taken_by: Indices
) -> None:
    """Let each community take the largest piece that fits, for as long as one does.

    `next_free` is a union-find forest that leads from a piece to the next that is not yet taken.
    """
    for community in range(demands.size):
        while demands[community]:
            piece = find_root(next_free, np.searchsorted(negated_sizes, -demands[community]))
            if piece == negated_sizes.size:
                break
            taken_by[piece], next_free[piece] = community, piece + 1
            demands[community] += negated_sizes[piece]
