"""The state of greedy merging."""

from typing import NamedTuple

from coterie.engine.merging.limits import MergeLimits
from coterie.runtime.arrays import Flags, Floats, Indices, Integers, Numbers


class Rows(NamedTuple):
    """Symmetric rows, which merging overwrites. The arrays have the length from `row_capacity`.

    The values must be positive, except with GAIN.
    """

    start: Indices
    stop: Indices
    neighbours: Indices
    values: Floats


class Groups(NamedTuple):
    """The state of merging. As in a linkage matrix, merge i forms the group `node_count + i`."""

    rule: int
    resolution: float
    # A row may name groups that have since merged. `parent` leads to the groups they are now in.
    rows: Rows
    # How long each group's row can grow where it lies.
    capacity: Indices
    parent: Indices
    # One node of each group. A union takes that of the group with the longer row.
    member: Indices
    # With GAIN, the mass as in a `Level`. With the other rules, the number of nodes.
    mass: Numbers
    # Each group's best partner, and a tournament of the groups by their score with that partner.
    partner: Indices
    scores: Floats
    # How often each group's long row has been scanned, and whether it has an index; see `long_row`.
    scans: Numbers
    is_indexed: Flags
    # The merges so far, and the entries of the rows in use.
    counts: Integers
    limits: MergeLimits


def row_capacity(entry_count: int, node_count: int) -> int:
    """Return the length of `neighbours` and `values` that rows with this many entries need."""
    return entry_count + entry_count // 8 + 2 * node_count
