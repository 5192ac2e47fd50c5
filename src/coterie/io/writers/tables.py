"""Results as CSV, TSV and Excel."""

import csv
import io
import re
from typing import IO, Any

from coterie.core.errors import quoted
from coterie.core.nodes import Nodes
from coterie.core.result import Result
from coterie.io.faults import InputError
from coterie.io.spreadsheet_text import guarded
from coterie.runtime.arrays import Numbers

_COLUMNS = ("node", "community")
_EXCEL_ROWS = 2**20
_EXCEL_CHARACTERS = 32_767
# Unquoted, these would be read back as a comment, without their blanks, or in pieces.
_NEEDS_QUOTES = re.compile(r"\A[#%\s]|\s\Z|[;\t\r]")


def names_as_text(nodes: Nodes) -> list[str]:
    """Return the names as text, unless that would merge two nodes."""
    texts = list(map(str, nodes))
    last = {text: position for position, text in enumerate(texts)}
    if len(last) < len(texts):
        twice = next(text for position, text in enumerate(texts) if last[text] != position)
        raise InputError(
            f"two nodes would both be written {quoted(twice)}; JSON and Parquet keep them apart"
        )
    return texts


def _texts_at(nodes: Nodes, positions: Numbers) -> list[str]:
    return list(map(names_as_text(nodes).__getitem__, positions.tolist()))


def write_csv(file: IO[bytes], result: Result, delimiter: str = ",") -> None:
    """Write a row for each membership, in UTF-8."""
    positions, communities = result.memberships()
    names: list[Any] = result.nodes[positions]
    needs_quotes = False
    if set(map(type, names)) != {int}:
        names = list(map(guarded, _texts_at(result.nodes, positions)))
        needs_quotes = any(map(_NEEDS_QUOTES.search, names))
    text = io.StringIO()
    text.write(delimiter.join(_COLUMNS) + "\n")
    quoting: Any = csv.QUOTE_NONNUMERIC if needs_quotes else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerows(zip(names, communities.tolist(), strict=True))
    file.write(text.getvalue().encode(errors="backslashreplace"))


def write_tsv(file: IO[bytes], result: Result) -> None:
    """Do as `write_csv`, with tabs."""
    write_csv(file, result, "\t")


def write_excel(file: IO[bytes], result: Result) -> None:
    """Write a sheet with a row for each membership. A name is always a text cell."""
    import xlsxwriter

    positions, communities = result.memberships()
    if len(positions) >= _EXCEL_ROWS:
        raise InputError(f"a sheet holds only {_EXCEL_ROWS - 1:,} nodes; use CSV or Parquet")
    names = _texts_at(result.nodes, positions)
    if any(len(name) > _EXCEL_CHARACTERS for name in names):
        raise InputError(f"a cell holds only {_EXCEL_CHARACTERS:,} characters; use CSV or Parquet")
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("nodes")
        as_text = workbook.add_format({"num_format": "@"})
        sheet.write_row(0, 0, _COLUMNS, workbook.add_format({"bold": True}))
        for row, (name, label) in enumerate(zip(names, communities.tolist(), strict=True), 1):
            if name.startswith("<r>") and name.endswith(
                "</r>"
            ):  # XlsxWriter would take it for markup
                sheet.write_rich_string(row, 0, name[:1], name[1:2], name[2:], as_text)
            else:
                sheet.write_string(row, 0, name, as_text)
            sheet.write_number(row, 1, label)
        sheet.set_column(0, 0, min(max(map(len, names), default=0), 60) + 8)
        sheet.set_column(1, 1, 14)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(names), 1)
    file.write(packed.getvalue())
