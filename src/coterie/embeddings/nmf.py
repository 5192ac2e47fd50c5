"""Non-negative factors of a symmetric matrix, by coordinate descent (Cichocki and Phan, 2009)."""

import numpy as np

from coterie.core.adjacency import Adjacency
from coterie.runtime.arrays import Floats, Integers, Numbers
from coterie.runtime.jit import kernel
from coterie.runtime.lanes import LANES, add_product, load, store, zeroed_lanes
from coterie.runtime.progress import Report
from coterie.runtime.threads import CHUNKS_PER_RUN, Team, chunk_of, claim_range
from coterie.vectors.products import as_block, multiply
from coterie.vectors.singular import principal_scores

_MOST_ROUNDS = 200
# Rounds end when they explain less than this share more.
_TOLERANCE = 1e-5
_START_TOLERANCE = 0.1
_SWEEPS = 2


def nonnegative_scores(
    team: Team, report: Report, rows: Adjacency, count: int, seed: int
) -> Numbers:
    """Return W, where the matrix is near W @ H and each row of H has length 1. Largest first."""
    singular = principal_scores(
        team, report, rows, rows, count, seed, is_centred=False, tolerance=_START_TOLERANCE
    )
    # The start is the larger of each singular vector's two signs (Boutsidis and Gallopoulos, 2008).
    signs = np.where(np.einsum("ij,ij->j", singular, np.abs(singular)) < 0, -1, 1)
    parts = as_block((singular * signs.astype(np.float32)).clip(0))
    scores, slopes = (zeroed_lanes((len(parts), parts.shape[1] // LANES), np.float32) for _ in "ab")
    explained, gains = 0.0, np.zeros(CHUNKS_PER_RUN)
    for done in range(_MOST_ROUNDS):
        report("Factorising", done / _MOST_ROUNDS)
        earlier = explained
        for free, fixed in ((scores, parts), (parts, scores)):
            multiply(team, rows, fixed, slopes)
            team.run(free.size, _descend, free, fixed.T @ fixed, slopes, gains)
            explained += gains.sum()
        if explained - earlier <= _TOLERANCE * explained:
            break
    scores *= np.linalg.norm(parts, axis=0)
    order = np.argsort(-np.einsum("ij,ij->j", scores, scores), kind="stable")
    return scores[:, order[: singular.shape[1]]]


@kernel
def _descend(
    counters: Integers,
    _worker: int,
    free: Numbers,
    overlaps: Numbers,
    slopes: Numbers,
    gains: Floats,
) -> None:
    """Give each entry its best value in turn. Most are zero and stay so, which costs nothing."""
    width, across = free.shape[1], free.shape[1] // LANES
    while True:
        first, last = claim_range(counters, len(free))
        if first == last:
            return
        gain = 0.0
        for node in range(first, last):
            row, slope = free[node], slopes[node]
            # Sweep 0 only takes the present values off the slopes.
            for sweep in range(_SWEEPS + 1):
                for part in range(width):
                    change = row[part]
                    if sweep:
                        curvature = overlaps[part, part]
                        if curvature < 1e-30 or (not change and slope[part] <= 0):
                            continue
                        change = max(slope[part] / curvature, -row[part])
                        row[part] += change
                        gain += change * (2 * slope[part] - change * curvature)
                    for lanes in range(across if change else 0):
                        overlap = load(overlaps, part * across + lanes)
                        store(slope, lanes, add_product(load(slope, lanes), overlap, -change))
        gains[chunk_of(first, len(free))] = gain
