"""Writes a file's rows again, with the answers in new columns, so that a spreadsheet runs nothing in them."""

import codecs
import csv
import json
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from hdflow_lab.batch.columns import Column, Quotes
from hdflow_lab.errors import LabError
from hdflow_lab.rows.objects import Numeral, dumped
from hdflow_lab.rows.row import Row, is_blank, name_of
from hdflow_lab.rows.workbook import Cell

MAX_CELL_CHARS = 32_767
CUT = " [cut: a cell holds no more]"

# What a spreadsheet would take for a formula: `=A1`, `@SUM(A1)` or `-2+3`, but not the number `-2.5`.
_FORMULA = re.compile(
    r"""(?! [-+]\d[\d.,]*%? \Z )
    (?: [\t\r] | [\s\0-\x1f]* [-=+@\uff0d\uff1d\uff0b\uff20] )""",
    re.VERBOSE,
)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class _Table:
    rows: Sequence[Row]
    columns: Sequence[Column]
    separator: str
    encoding: str

    def added(self) -> list[str]:
        """The new headings. One that the file has already gets `hdflow_` before it."""
        taken = {name_of(heading) for row in self.rows for heading, _ in row.cells}
        headings = []
        for heading, _ in self.columns:
            while name_of(heading) in taken:
                heading = f"hdflow_{heading}"
            taken.add(name_of(heading))
            headings.append(heading)
        return headings

    def answers(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(values for _, values in self.columns), strict=True)

    def lines(self) -> Iterator[tuple[list[Any], Sequence[Any]]]:
        """The header and then each row, all of one width: the file's own cells, and the new ones."""
        if self.rows[0].in_table:
            filled = (at for row in self.rows for at, cell in enumerate(row.cells, 1) if not all(map(is_blank, cell)))
            width = max(filled)
            padded = [(row.cells + [("", "")] * width)[:width] for row in self.rows]
            headings, values = [heading for heading, _ in padded[0]], ([value for _, value in row] for row in padded)
        else:
            headings = list(dict.fromkeys(heading for row in self.rows for heading, _ in row.cells))
            values = (list(map(dict(row.cells).get, headings)) for row in self.rows)
        yield headings, self.added()
        yield from zip(values, self.answers(), strict=True)


def write(source: Path, out: Path, rows: Sequence[Row], columns: Sequence[Column], path: Path) -> None:
    """Writes `path` in the format that the name of `out` picks.

    A CSV file keeps its separator. It has a byte-order mark, which Excel needs, if Excel's own files gave it.
    """
    with source.open("rb") as file:
        is_excels = file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, b"PK\x03"))
    own = rows[0].separator if source.suffix.lower() != ".tsv" else None
    separator = "\t" if out.suffix.lower() == ".tsv" else own or ","
    writer_of(out)(_Table(rows, columns, separator, "utf-8-sig" if is_excels else "utf-8"), path)


def writer_of(out: Path) -> Callable[[_Table, Path], None]:
    writers = {".csv": _delimited, ".tsv": _delimited, ".xlsx": _workbook, ".jsonl": _json_lines, ".json": _json}
    if out.suffix.lower() not in writers:
        raise LabError(f"The name of {out} must end in one of {', '.join(writers)}, which picks its format.")
    return writers[out.suffix.lower()]


def _delimited(table: _Table, path: Path) -> None:
    """Cells that came from such a file go back as they came."""
    own_text = str if table.rows[0].separator else _inert
    with path.open("w", encoding=table.encoding, errors="backslashreplace", newline="") as file:
        # A spreadsheet may split at another separator than the file's, and find a formula after it.
        writer = csv.writer(file, delimiter=table.separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([*map(own_text, own), *map(_inert, added)] for own, added in table.lines())


def _inert(value: Any) -> Any:
    if isinstance(value, Quotes):
        value = str(value)
    if isinstance(value, bool | list | dict):
        return dumped(value)
    is_formula = isinstance(value, str) and not isinstance(value, Cell | Numeral) and _FORMULA.match(value)
    return f"'{value}" if is_formula else value


def _workbook(table: _Table, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Answers")
    sheet.freeze_panes = "A2"
    for own, added in table.lines():
        sheet.append([_cell(sheet, value) for value in (*own, *added)])
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, Quotes) or (isinstance(value, int) and abs(value) >= 10**15):  # A cell keeps 15 digits.
        value = str(value)
    if isinstance(value, Cell):
        cell: Any = WriteOnlyCell(sheet, value.value)
        cell.number_format = value.number_format
    elif isinstance(value, Numeral) and len(value) <= 15:
        cell = json.loads(value)
    elif value and isinstance(value, str | list | dict):
        text = _NOT_XML.sub("\ufffd", value if isinstance(value, str) else dumped(value))
        cell = WriteOnlyCell(sheet, text if len(text) <= MAX_CELL_CHARS else text[: MAX_CELL_CHARS - len(CUT)] + CUT)
        cell.data_type, cell.number_format = "s", "@" if _FORMULA.match(text) else "General"
    else:
        cell = value if isinstance(value, int | float) else None
    return cell


def _json_lines(table: _Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(f"{row}\n" for row in _objects(table))


def _json(table: _Table, path: Path) -> None:
    path.write_text("[\n" + ",\n".join(_objects(table)) + "\n]\n", encoding="utf-8", errors="backslashreplace")


def _objects(table: _Table) -> Iterator[str]:
    added = table.added()
    for row, answer in zip(table.rows, table.answers(), strict=True):
        fields: dict[str, Any] = {}
        for heading, value in row.cells:
            if heading or not is_blank(value):
                fields[_free(heading, fields)] = value
        yield dumped(fields | dict(zip(added, answer, strict=True)))


def _free(name: str, taken: Container[str]) -> str:
    while name in taken:
        name = f"_{name}"
    return name
