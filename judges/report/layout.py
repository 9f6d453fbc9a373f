"""A table of worded cells, which the terminal, the page, Markdown and LaTeX each set in their own way."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from judges.report import words
from judges.report.words import Row


@dataclass(frozen=True)
class Cell:
    """One worded value."""

    text: str
    detail: str = ""
    """A second line, such as the counts behind a rate."""
    rows: dict[str, str] = field(default_factory=dict)
    """The filter that finds what was counted."""
    shade: float = 0.0
    """From 0 to 1: how strongly the page colours it."""


@dataclass(frozen=True)
class ReportTable:
    """Rows of cells, with all the words that a reader needs beside them."""

    title: str
    caption: str
    headers: list[str]
    rows: list[list[Cell]]
    names: int = 1
    """How many leading columns hold words. The others hold numbers."""


Column = Callable[[Row], Cell | str]


def records(frame: pd.DataFrame) -> list[Row]:
    """The frame's rows. On wide frames this takes a fraction of the time of `to_dict`."""
    names = frame.columns.tolist()
    return [dict(zip(names, values, strict=True)) for values in frame.to_numpy(object).tolist()]


def table_of(title: str, caption: str, frame: pd.DataFrame, columns: dict[str, Column], names: int = 1) -> ReportTable:
    """A row for each of the frame's, and a column for each header in `columns`."""
    cells = [[column(row) for column in columns.values()] for row in records(frame)]
    rows = [[Cell(words.one_line(cell)) if isinstance(cell, str) else cell for cell in row] for row in cells]
    return ReportTable(title, caption, list(columns), rows, names)


def shown(name: str, word: Callable[[float], str] | type[str] = str) -> Column:
    """A column that words one value of each row."""
    return lambda row: word(row[name])
