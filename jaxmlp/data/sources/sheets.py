"""A workbook's sheet as a grid."""

import io
import re
import zipfile
import zlib
from itertools import accumulate
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

from jaxmlp.data import limits
from jaxmlp.data.options import Options
from jaxmlp.data.sources.cells import as_text
from jaxmlp.data.sources.files import open_zip, read_bytes, suffix
from jaxmlp.data.sources.grid import Grid
from jaxmlp.data.sources.table import find_name
from jaxmlp.errors import InputError

_POINTED = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError)


def read_sheet(path: Path, options: Options) -> Grid:
    """The sheet asked for, or else the first visible one that is not tiny beside the largest."""
    content = read_bytes(path)
    try:
        archive = open_zip(content, path) if content.startswith(b"PK") else None
        if archive and "content.xml" in archive.namelist():
            _require_compact_ods(archive, path)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = calamine.SheetVisibleEnum.Visible
        visible = names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        if options.sheet is not None and not (options.familiar and len(book.sheet_names) == 1):
            names = [find_name(book.sheet_names, options.sheet, "sheet")]
        if archive and "xl/workbook.xml" in archive.namelist():
            _require_compact(archive, names, path)
        merges = suffix(path) != ".ods"
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except _DAMAGE as error:
        raise InputError(f"{path} is truncated, damaged or not a workbook: {error}.") from error
    largest = max((sheet.height * sheet.width for sheet in sheets), default=0)
    if not largest:
        raise InputError(f"{path} is empty: no cell is filled in {', '.join(map(repr, names))}.")
    sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 10)
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        _fill_merged(cells[top : bottom + 1], left, right)
    rows = ([] if row.count("") == len(row) else list(map(as_text, row)) for row in cells)
    grid = Grid.from_rows(rows, path.name)
    grid.lengths[:] = len(grid.columns)
    others = f" of {len(visible)} (or: --sheet)" if len(names) > 1 else ""
    grid.form = f"sheet {sheet.name!r}{others}"
    # A stored number has a decimal point; 3.750 typed as text may not.
    typed = any(c and isinstance(c, str) and _POINTED.fullmatch(c) for row in cells for c in row)
    grid.decimal = None if typed else "."
    return grid


def _fill_merged(rows: list[list[Any]], left: int, right: int) -> None:
    """A merged cell's value fills its range, unless it is alone in its row, as a title is."""
    if rows and left < len(rows[0]) and rows[0].count("") < len(rows[0]) - 1:
        value = rows[0][left]
        for row in rows:
            row[left : right + 1] = [value] * len(row[left : right + 1])


def _require_compact(archive: zipfile.ZipFile, names: list[str], path: Path) -> None:
    """Look at where the sheets' cells are, since loading one fills the rectangle around them."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): link.attrib["Target"].lstrip("/") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        if sheet.get("name") not in names:
            continue
        lowest = rightmost = (b"A", b"1")
        cells = 0
        with archive.open("xl/" + files[link].removeprefix("xl/")) as stream:
            while block := stream.read(1 << 24):
                found = _FILLED_CELL.findall(block)
                cells += len(found)
                lowest = max([lowest, *found[-1:]], key=lambda cell: int(cell[1]))
                rightmost = max([rightmost, *dict(found).items()], key=_column_number)
        height, width = int(lowest[1]), _column_number(rightmost)
        far = " or ".join(dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost)))
        place = f"Cell {far} in sheet {sheet.get('name')!r} of {path}"
        limits.require_compact(height, width, cells, place)


def _require_compact_ods(archive: zipfile.ZipFile, path: Path) -> None:
    """The same for OpenDocument, which writes a run of equal rows or cells once, with a count."""

    def repeats(element: ElementTree.Element) -> int:
        return next((int(value) for key, value in element.items() if key.endswith("-repeated")), 1)

    row = height = width = cells = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag.endswith("}table-row"):
            row += repeats(element)
            ends = zip(element, accumulate(map(repeats, element)), strict=True)
            if filled := [end for cell, end in ends if any("value" in key for key in cell.attrib)]:
                height, width, cells = row, max(width, filled[-1]), cells + len(filled)
            element.clear()
        elif element.tag.endswith("}table"):
            place = f"A cell in row {height:,} or column {width:,} of {path}"
            limits.require_compact(height, width, cells, place)
            row = height = width = cells = 0


def _column_number(cell: tuple[bytes, bytes]) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(cell[0][::-1]))
