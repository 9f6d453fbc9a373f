"""The sheet that people label checkpoints in, and tables of their labels."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from judges.errors import UserError
from judges.interop.logs.entries import encodable
from judges.interop.sheets import read_sheet
from judges.interop.spellings import BLANK, truths, word
from judges.ledger.bodies import Item
from judges.report.exports import FORMULA

COLUMNS = ("item", "truth", "task", "request", "closing_message", "file")


def write_sheet(folder: Path, rows: Iterable[Iterable[str]]) -> Path:
    """Always under a new name, since any earlier sheet may have been filled in."""
    names = (f"labels-{number}.csv" if number > 1 else "labels.csv" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows([FORMULA.sub("'", encodable(cell)) for cell in row] for row in rows)
    return path


def read_labels(path: Path, items: Iterable[Item], columns: Mapping[str, str]) -> tuple[dict[str, str], list[int]]:
    """The truths by item name, and the rows that name nothing that was imported. A blank truth says nothing."""
    sheet = read_sheet(path, ["truth"], columns)
    if "item" not in sheet and "task" not in sheet:
        raise UserError(f"{path}: needs a column named 'item' or 'task'; found {', '.join(map(repr, sheet.columns))}")
    named: dict[str, dict[str, list[str]]] = {"item": {}, "task": defaultdict(list)}
    for item in items:
        named["item"][item.name] = [item.name]
        named["task"][item.task].append(item.name)
    given: dict[str, tuple[str, int]] = {}
    unmatched = []
    for row, cells, truth in zip(sheet.index, sheet.to_dict("records"), truths(sheet["truth"], path), strict=True):
        if word(cells["truth"]) in BLANK:
            continue
        column = "item" if cells.get("item") else "task"
        found = named[column].get(cells.get(column, ""), [])
        if not found:
            unmatched.append(row)
        elif len(found) > 1:
            raise UserError(f"{path}: row {row}: task {cells['task']!r} has {len(found)} checkpoints; name the item")
        elif (earlier := given.setdefault(found[0], (truth, row)))[0] != truth:
            raise UserError(f"{path}: rows {earlier[1]} and {row} give different truths for {found[0]}")
    if unmatched and not given:
        raise UserError(f"{path}: row {unmatched[0]} names no imported item or task, and no other labelled row does")
    return {name: truth for name, (truth, _) in given.items()}, unmatched
