"""Copy a block of rows into one run of labels and weights, ready to be tallied.

Reading the neighbours' labels is what misses the cache. In a loop that does nothing else, and that
has no branch at the end of each row, many of those misses overlap.
"""

from typing import Any, NamedTuple

import numpy as np

from coterie.engine.level import Level, prefetch_rows
from coterie.runtime.arrays import Indices, Numbers
from coterie.runtime.jit import compilable, inlined
from coterie.runtime.simd import LANES, load_from, store_from

# A block ends with the row that takes it past this many edges, or at this many rows.
_BLOCK_EDGES, _BLOCK_ROWS = 2048, 512
# Vectors read and write past the end of the last row. This also keeps the buffers of two workers
# out of each other's cache lines.
_PADDING = 4 * LANES


class Block(NamedTuple):
    """Buffers for a block of rows: one of each for every worker, or those of one worker.

    Attributes:
        offsets: Row r of the block is the entries `offsets[r]:offsets[r + 1]`.
        labels: For each entry, the neighbour's label.
        weights: For each entry, the edge's weight; see `weight_of`.
        weight_step: That of the level.
    """

    offsets: Indices
    labels: Indices
    weights: Numbers
    weight_step: int


@compilable
def new_blocks(workers: int, level: Level, max_degree: int) -> Block:
    """Return buffers for each worker, for rows of at most `max_degree` edges."""
    entries = min(_BLOCK_EDGES, level.work) + max_degree
    return Block(
        np.empty((workers, min(_BLOCK_ROWS, len(level.mass)) + _PADDING), np.uint32),
        np.empty((workers, entries + _PADDING), np.uint32),
        np.empty((workers, entries * level.weight_step + _PADDING), level.weights.dtype),
        level.weight_step,
    )


@inlined
def block_of(blocks: Block, worker: int) -> Block:
    """Return one worker's buffers."""
    return Block(
        blocks.offsets[worker], blocks.labels[worker], blocks.weights[worker], blocks.weight_step
    )


@inlined
def gather_rows(
    block: Block, level: Level, nodes: Indices, first: Any, last: Any, labels: Indices
) -> np.uint32:
    """Fill the block from `nodes[first:last]`, and return the position where it ends in `nodes`.

    The entries then hold the neighbours themselves; `look_up_labels` replaces them.
    """
    position, limit = np.uint32(first), np.uint32(min(last, first + _BLOCK_ROWS))
    block.offsets[0] = entries = np.uint32(0)
    if not level.weight_step:
        block.weights[0] = level.weights[0]
    while position < limit and entries < _BLOCK_EDGES:
        prefetch_rows(level, nodes, position, last, labels)
        start, stop = level.start[nodes[position]], level.stop[nodes[position]]
        _copy(level.neighbours, start, stop, block.labels, entries)
        if level.weight_step:
            _copy(level.weights, start, stop, block.weights, entries)
        position, entries = np.uint32(position + 1), np.uint32(entries + stop - start)
        block.offsets[np.uint32(position - first)] = entries
    return position


@inlined
def _copy(source: Numbers, start: Any, stop: Any, out: Numbers, offset: Any) -> None:
    """Copy a row, and perhaps some of what follows it. Most rows take one vector and no loop."""
    while start + LANES <= source.size:
        store_from(out, offset, load_from(source, start))
        start, offset = np.uint32(start + LANES), np.uint32(offset + LANES)
        if start >= stop:
            return
    while start < stop:
        out[offset] = source[start]
        start, offset = np.uint32(start + 1), np.uint32(offset + 1)


@inlined
def look_up_labels(block: Block, row_count: Any, labels: Indices) -> np.uint32:
    """Replace the block's neighbours by their labels, and return a bound on those labels."""
    all_bits = np.uint32(0)
    for entry in range(block.offsets[np.uint32(row_count)]):
        block.labels[entry] = label = labels[block.labels[entry]]
        all_bits = np.uint32(all_bits | label)
    return all_bits
