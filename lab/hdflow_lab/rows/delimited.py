"""Tables that are text: cells between commas, semicolons, tabs or bars."""

import csv
import io
from collections.abc import Iterator

from hdflow_lab.rows.row import MAX_FILE_BYTES, MAX_LINES_ABOVE_HEADER, Row, below, header_among, is_blank

SEPARATORS = ",;\t|"


def read(text: str, key: str) -> Iterator[Row]:
    if not text.strip():
        return
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text).readlines()
    ways = [(above, separator) for above in range(min(len(lines), MAX_LINES_ABOVE_HEADER)) for separator in SEPARATORS]
    tops = [next(csv.reader([lines[above]], delimiter=separator, skipinitialspace=True)) for above, separator in ways]
    if (found := header_among(tops, key)) is None:
        raise ValueError(f"line 1: no column is headed `{key}`. The file starts with {lines[0].strip()[:80]!r}")
    (above, separator), header = ways[found], tops[found]
    first_named = next(column for column, heading in enumerate(header) if not is_blank(heading))
    for row in below(header, _split(lines, above + 1, separator), separator):
        if any(is_blank(heading) and not is_blank(value) for heading, value in row.cells[first_named:]):
            raise ValueError(f"line {row.line}: a cell has no heading. Put quotes around text that holds {separator!r}")
        yield row


def _split(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + 1 + reader.line_num
    except csv.Error as error:
        raise ValueError(f'line {line}: {error}. Close each quote, and double a quote (") inside a cell') from error
