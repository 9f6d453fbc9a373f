"""Reading a table as people save it, into plain text cells."""

import csv
import json
import re
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from judges.errors import UserError

MAX_BYTES = 2**30
MAX_CELLS = 100_000_000
MAX_COLUMNS = 1000
HEADER_ROWS = 100
SEPARATORS = ",;\t|"
ALIASES = {
    "task": ("task_id", "task_name"),
    "item": ("item_id",),
    "judge": ("judge_id", "judge_name"),
    "truth": ("ground_truth",),
    "cost": ("cost_usd",),
    "tags": ("tag",),
}


def fold(text: str) -> str:
    """The form in which headers and labels are compared: `Not  done` and `not-done` are `not_done`."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


@dataclass(frozen=True)
class Header:
    """What the header row must hold, and how its cells are renamed."""

    required: Sequence[str]
    mapping: Mapping[str, str]

    def names(self, cells: Iterable[str]) -> list[str]:
        """Our name for each cell; '' for a column to leave out."""
        folded = [fold(cell) for cell in cells]
        renamed = {alias: name for name, aliases in ALIASES.items() if name not in folded for alias in aliases}
        renamed = {alias: name for alias, name in renamed.items() if name not in self.mapping}
        renamed |= dict.fromkeys(self.mapping, "") | {
            fold(theirs): ours for ours, theirs in self.mapping.items() if theirs
        }
        return [renamed.get(name, name) for name in folded]

    def missing(self, cells: Iterable[str]) -> list[str]:
        """The titles that this row lacks."""
        names = self.names(cells)
        wanted = dict.fromkeys([*self.required, *(ours for ours, theirs in self.mapping.items() if theirs)])
        return [self.mapping.get(name) or name for name in wanted if name not in names]

    def find(self, rows: Sequence[Sequence[str]]) -> int | None:
        """The position of the first row that lacks none."""
        return next((number for number, row in enumerate(rows) if not self.missing(row)), None)

    def refusal(self, rows: Iterable[Sequence[str]]) -> UserError:
        """The error for when no row is a header. It describes the closest."""
        filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
        if not any(filled):
            return UserError("the table is empty")
        closest = min(filled, key=lambda row: (len(self.missing(row)), -len(row)))
        found = ", ".join(repr(cell[:40]) for cell in closest[:20])
        return UserError(
            f"no column named {', '.join(map(repr, self.missing(closest)))}; found {found}. "
            f"Rename or map the columns; the header must be within the first {HEADER_ROWS} rows"
        )


def read_sheet(
    path: str | Path,
    required: Sequence[str],
    columns: Mapping[str, str] | None = None,
    *,
    sheet: str | None = None,
    categorical: Container[str] = (),
) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines, xlsx or Parquet as stripped text, indexed by the row number that the user sees.

    `columns` maps our name for a column to the file's, or to '' to leave it out. A blank cell is ''.
    In the `categorical` columns, later work is done once for each distinct cell. `attrs["titles"]` holds the
    file's own title for each column.
    """
    path, header = Path(path), Header(required, columns or {})
    try:
        if len(theirs := [fold(name) for name in header.mapping.values() if name]) > len(set(theirs)):
            raise UserError("one column is mapped to two names")
        return _tidy(_load(path, header, sheet), header, categorical)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: the text is not UTF-8; save it as 'CSV UTF-8' or as .xlsx") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from error


def _load(path: Path, header: Header, sheet: str | None) -> pd.DataFrame:
    """The cells under the header, with the file's own column names."""
    if path.exists() and not path.is_file():
        raise UserError("this is not a regular file")
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(path, header, sheet)
    if sheet is not None:
        raise UserError("only a workbook has sheets")
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise UserError(f"{suffix} files cannot be read; use CSV, TSV, JSON Lines, xlsx or Parquet")
    if suffix in (".parquet", ".pq"):
        return _parquet(path)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json(path)
    return _delimited(path, header)


def _tidy(cells: pd.DataFrame, header: Header, categorical: Container[str]) -> pd.DataFrame:
    titles = [str(title).strip() for title in cells.columns]
    if header.missing(titles):
        raise header.refusal([titles])
    table: dict[str, pd.Series] = {}
    for position, name in enumerate(header.names(titles)):
        if name:
            column = (_categorical if name in categorical else _stripped)(cells.iloc[:, position])
            if name in table and not column.equals(table[name]):
                raise UserError(f"two columns are named {titles[position]!r}; rename one")
            table[name] = column
    blank = repeated_header = pd.Series(True, index=cells.index)
    for title, name in zip(titles, header.names(titles), strict=True):
        if name:
            if blank.any():
                blank = blank & (table[name] == "")
            # Files joined end to end keep their headers.
            if repeated_header.any():
                repeated_header = repeated_header & (table[name] == title)
    kept = pd.DataFrame(table, copy=False)
    if (dropped := blank | repeated_header).any():
        kept = kept[~dropped]
        for name in filter(categorical.__contains__, table):
            kept[name] = kept[name].cat.remove_unused_categories()
    if kept.empty:
        raise UserError("the table has a header and no rows")
    kept.attrs["titles"] = dict(zip(header.names(titles), titles, strict=True))
    return kept


def _stripped(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.removeprefix("\ufeff")


def _categorical(column: pd.Series) -> pd.Series:
    codes, cells = pd.factorize(column if column.dtype == object else column.fillna(""))
    texts = pd.Series(cells, dtype="str")
    stripped = _stripped(texts)
    if not stripped.str.isascii().all():
        # An accent stored as a separate character would split one task in two.
        stripped = stripped.str.normalize("NFC")
    if not stripped.equals(texts):
        merged, cells = pd.factorize(stripped)
        codes, texts = merged[codes], pd.Series(cells)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(texts)), index=column.index)


def _delimited(path: Path, header: Header) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = file.read(2**17 - 1).replace("\0", " ")
    opening = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", lines)
    readings = {
        separator: list(islice(csv.reader(opening, delimiter=separator, skipinitialspace=True), HEADER_ROWS))
        for separator in SEPARATORS
    }
    for separator, rows in readings.items():
        if (start := header.find(rows)) is not None:
            return _rows_under(path, separator, start, rows[start], max(map(len, rows)))
    raise header.refusal(chain.from_iterable(readings.values()))


def _rows_under(path: Path, separator: str, start: int, titles: list[str], width: int) -> pd.DataFrame:
    _limit(width, MAX_COLUMNS, "columns")
    most_rows = MAX_CELLS // width
    try:
        cells = pd.read_csv(
            path,
            sep=separator,
            header=None,
            names=range(width),
            nrows=most_rows + 1,
            dtype=object,
            encoding="utf-8-sig",
            compression=None,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise UserError(f"{str(error).split('C error: ')[-1].strip()}; check the quotes and separators") from error
    _limit(cells.size, MAX_CELLS, "cells")
    cells = cells.set_axis(cells.index + 1).iloc[start + 1 :]
    for extra in range(len(titles), width):
        if (spilt := cells[extra].str.strip() != "").any():
            raise UserError(f"row {spilt.idxmax()} has more cells than the header; quote cells that hold {separator!r}")
    return cells.iloc[:, : len(titles)].set_axis(titles, axis="columns")


def _workbook(path: Path, header: Header, sheet: str | None) -> pd.DataFrame:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _limit(sum(entry.file_size for entry in archive.infolist()), MAX_BYTES, "bytes when unpacked")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            return _worksheet({page.title: page for page in book.worksheets}, header, sheet)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"this is not a readable xlsx workbook ({error})") from error


def _worksheet(pages: dict[str, Any], header: Header, sheet: str | None) -> pd.DataFrame:
    if sheet is not None and sheet not in pages:
        raise UserError(f"there is no sheet {sheet!r}; the sheets are {', '.join(map(repr, pages))}")
    rows = {title: _worksheet_rows(page) for title, page in pages.items() if sheet in (None, title)}
    openings = {title: list(islice(remaining, HEADER_ROWS)) for title, remaining in rows.items()}
    starts = {title: start for title, opening in openings.items() if (start := header.find(opening)) is not None}
    if not starts:
        raise header.refusal(chain.from_iterable(openings.values()))
    if len(starts) > 1:
        raise UserError(f"the sheets {', '.join(map(repr, starts))} each hold a table; choose one sheet")
    [(title, start)] = starts.items()
    titles = openings[title][start]
    _limit(len(titles), MAX_COLUMNS, "columns")
    filled = {}
    for number, row in enumerate(chain(openings[title][start + 1 :], rows[title]), start + 2):
        if row:
            filled[number] = (row + [""] * len(titles))[: len(titles)]
            _limit(len(filled) * len(titles), MAX_CELLS, "cells")
    return pd.DataFrame(list(filled.values()), index=list(filled), columns=titles)


def _worksheet_rows(page: Any) -> Iterator[list[str]]:
    # Some writers record the wrong extent, which would cut rows off.
    page.reset_dimensions()
    for row in page.iter_rows(values_only=True):
        cells = [_text(value) for value in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import parquet

    def text(column: Any) -> Any:
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return pa.array(map(_text, column.to_pylist()), pa.large_string())
        return column.cast(pa.large_string())

    try:
        with parquet.ParquetFile(path) as file:
            shape = file.metadata
            _limit(shape.num_columns, MAX_COLUMNS, "columns")
            _limit(shape.num_rows * shape.num_columns, MAX_CELLS, "cells")
            unpacked = sum(shape.row_group(group).total_byte_size for group in range(shape.num_row_groups))
            _limit(unpacked, MAX_BYTES, "bytes when unpacked")
            table = file.read()
        cells: pd.DataFrame = pa.table([text(column) for column in table.columns], table.column_names).to_pandas()
    except pa.ArrowException as error:
        raise UserError(f"this is not a readable Parquet file ({error})") from error
    return cells.set_axis(cells.index + 1)


def _json(path: Path) -> pd.DataFrame:
    name_of = cache(fold)
    numbers: list[int] = []
    columns: dict[str, list[str]] = {}
    for number, record in _json_records(path):
        if not isinstance(record, dict):
            raise UserError(f"row {number} is not a JSON object")
        for key, value in record.items():
            column = columns.setdefault(name_of(key), [])
            if len(column) != len(numbers):
                if len(column) > len(numbers):
                    raise UserError(f"row {number} has two keys named {key!r}")
                column.extend([""] * (len(numbers) - len(column)))
            column.append(value if type(value) is str else _text(value))
        numbers.append(number)
        _limit(len(columns), MAX_COLUMNS, "columns")
        _limit(len(numbers) * len(columns), MAX_CELLS, "cells")
    return pd.DataFrame({name: cells + [""] * (len(numbers) - len(cells)) for name, cells in columns.items()}, numbers)


def _json_records(path: Path) -> Iterator[tuple[int, Any]]:
    """One object a line, or one array of objects."""
    decode = json.JSONDecoder(parse_int=str).decode
    number = 0
    with path.open(encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(file, 1):
                if line.lstrip().startswith("["):
                    yield from enumerate(decode(line + file.read()), 1)
                elif not line.isspace():
                    yield number, decode(line)
        except json.JSONDecodeError as error:
            if _is_one_document(path):
                raise UserError(
                    "this is one JSON object, and no table; give an array of rows, or one row a line"
                ) from error
            line_number = number + error.doc.rstrip().count("\n", 0, error.pos)
            raise UserError(f"line {line_number} is not valid JSON ({error.msg}); write one object a line") from error
        except RecursionError as error:
            raise UserError(f"line {number} is nested too deeply") from error


def _is_one_document(path: Path) -> bool:
    try:
        return isinstance(json.loads(path.read_text("utf-8-sig"), parse_int=str), dict)
    except (ValueError, RecursionError):
        return False


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ";".join(map(str, value))
    return value.decode() if isinstance(value, bytes) else str(value)


def _limit(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise UserError(f"the table has more than {most:,} {unit}, which is the limit; drop unused columns or split it")
