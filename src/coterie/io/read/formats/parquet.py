"""Parquet tables of edges."""

from statistics import median
from typing import Any

from coterie.io.edges.frame_columns import columns_of
from coterie.io.edges.frames import frame_rows
from coterie.io.edges.rows import Rows
from coterie.io.errors import decoding
from coterie.io.limits import check_cell_lengths, check_size
from coterie.io.request import Request
from coterie.runtime.cores import usable_cores
from coterie.runtime.threads import Team

# The size of a row is estimated from this many.
_SAMPLE_ROWS = 15


def read_parquet(data: bytes, request: Request) -> Rows:
    """Read a table of edges. Names keep the types that their columns have."""
    return frame_rows(*columns_of(parquet_table(data, request.team)), request)


def parquet_table(data: bytes, team: Team) -> Any:
    """Return the Arrow table that a Parquet file holds."""
    import pyarrow as pa
    from pyarrow import parquet

    with decoding("Parquet file"):
        # Reading ahead would start Arrow's I/O threads, and gains nothing from memory.
        file = parquet.ParquetFile(pa.BufferReader(data), pre_buffer=False)
        _check_decoded_size(file)
        # Arrow decodes each column on a thread of its pool, and a call cannot set the pool's size.
        arrow_threads = min(file.metadata.num_columns, usable_cores())
        table = file.read(use_threads=1 < arrow_threads <= team.size)
        table.validate(full=True)
    check_cell_lengths(table)
    return table


def _check_decoded_size(file: Any) -> None:
    """Refuse a table that would be too large once its runs and dictionaries are expanded."""
    metadata = file.metadata
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    rows, size = sum(group.num_rows for group in groups), sum(g.total_byte_size for g in groups)
    check_size(size, rows, rows * metadata.num_columns)
    if rows > _SAMPLE_ROWS:
        top = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False))
        # The rows of a categorical column share one dictionary.
        columns = [getattr(column, "indices", column) for column in top.columns]
        row_bytes = median(
            sum(column.slice(row, 1).nbytes for column in columns) for row in range(len(top))
        )
        check_size(rows * row_bytes, rows, verb="decodes to about")
