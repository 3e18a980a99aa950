"""One sheet of an xlsx workbook, as lines of text."""

import io
import warnings
import zipfile
import zlib
from pathlib import Path

import openpyxl

from optenrich.biology.readers.files import MEGABYTE, Kind, check_size
from optenrich.biology.readers.tables import cell_text
from optenrich.errors import InputError
from optenrich.runtime.progress import notice

WORKBOOK = Kind("workbook", 200 * MEGABYTE)
_MOST_COLUMNS = 1000


def _line(row: tuple[object, ...]) -> str:
    cells = (" ".join(cell_text(value).replace('"', "").split()) for value in row[:_MOST_COLUMNS])
    return "\t".join(cells).rstrip("\t")


def _read(path: Path, content: io.BytesIO, sheet: str | None) -> list[str]:
    with zipfile.ZipFile(content) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()), WORKBOOK)
    book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    titles = ", ".join(page.title for page in book.worksheets)
    for page in book.worksheets:
        if sheet == page.title or (sheet is None and page.sheet_state == "visible"):
            page.reset_dimensions()  # type: ignore[attr-defined]
            lines = [_line(row) for row in page.iter_rows(values_only=True)]
            if any(lines):
                if sheet is None and len(book.worksheets) > 1:
                    notice(f"{path} has the sheets {titles}. Read {page.title}; see --sheet.")
                return lines
    if sheet is not None:
        raise InputError(f"{path} has no sheet {sheet!r} with content. Its sheets are {titles}.")
    return []


def sheet_lines(path: Path, stream: io.BufferedReader, sheet: str | None) -> list[str]:
    """Return the rows of the named sheet, or of the first that has any, joined by tabs."""
    content = io.BytesIO(stream.read(WORKBOOK.limit + 1))
    check_size(path, content.getbuffer().nbytes, WORKBOOK)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            return _read(path, content, sheet)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError):
        raise InputError(
            f"{path} is a zip archive but not a readable xlsx workbook. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from None
