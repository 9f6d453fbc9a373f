import json

import openpyxl
import pandas as pd
import pytest

from judges.errors import UserError
from judges.interop import sheets
from judges.interop.sheets import read_sheet
from judges.interop.tables import read_verdicts

HEADER = "task,judge,verdict,truth\n"
CLEAN = HEADER + "007,a,accept,done\nNA,a,reject,not_done\n7,a,accept,not_done\n"
ROWS = [["007", "a", "accept", "done"], ["NA", "a", "reject", "not_done"], ["7", "a", "accept", "not_done"]]
NAMES = ["task", "judge", "verdict", "truth"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="verdicts.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_verdicts(tmp_path / name, **options)

    return read


def rows(table):
    return table[NAMES].to_numpy().tolist()


def workbook(path, **pages):
    book = openpyxl.Workbook()
    for title, lines in pages.items():
        page = book.create_sheet(title)
        for line in lines:
            page.append(line)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",a,", ', "a",\u00a0'),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("done\n", "done,\n"),
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        "\n\nVerdicts, March\n\n" + CLEAN,
        CLEAN.replace(HEADER, "Task ID,JUDGE, Verdict ,Ground truth\n"),
        CLEAN.replace("NA,", HEADER + "NA,"),
        CLEAN.rstrip(),
    ],
)
def test_ordinary_ways_of_saving_give_the_same_rows(read, text):
    assert rows(read(text)) == ROWS


@pytest.mark.parametrize(
    "pair", ["TRUE/False", "yes/No", "1/0", "1.0/0.0", "Pass/FAIL", "passed/failed", "met/Not met", "✓/✗"]
)
def test_usual_spellings(read, pair):
    good, bad = pair.split("/")
    assert rows(read(HEADER + f"007,a,{good},{good}\nNA,a,{bad},{bad}\n7,a,{good},{bad}\n")) == ROWS


def test_accents_and_full_width_letters_are_normalised(read):
    assert rows(read(HEADER + "caf\u00e9,a,1,1\ncafe\u0301,a,ｙｅｓ,1\n")) == [["caf\u00e9", "a", "accept", "done"]] * 2


def test_every_format_gives_the_same_rows(read, tmp_path):
    typed = [["007", "a", True, 1], ["NA", "a", False, 0], [7, "a", True, 0.0]]
    records = [dict(zip(NAMES, row, strict=True)) for row in typed]
    records[1] = {key.upper(): value for key, value in records[1].items()}
    assert rows(read("\n\n".join(map(json.dumps, records)), "v.jsonl")) == ROWS
    assert rows(read(json.dumps(records, indent=1), "v.json")) == ROWS
    book = workbook(tmp_path / "v.xlsx", Notes=[["Read me"]], Data=[["Title"], [], NAMES, typed[0], [], *typed[1:]])
    assert rows(read_verdicts(book)) == ROWS
    frame = pd.DataFrame(typed, columns=NAMES).astype({"task": str, "judge": "category"})
    frame.assign(tags=[["x", "y"], [], None]).set_index("task").to_parquet(tmp_path / "v.parquet")
    table = read_verdicts(tmp_path / "v.parquet")
    assert (rows(table), table["tags"].tolist()) == (ROWS, ["x;y", "", ""])


def test_two_sheets_with_tables_need_a_choice(tmp_path):
    book = workbook(tmp_path / "v.xlsx", March=[NAMES, ROWS[0]], April=[NAMES, *ROWS])
    with pytest.raises(UserError, match="'March', 'April'"):
        read_verdicts(book)
    assert rows(read_verdicts(book, sheet="April")) == ROWS


def test_mapped_columns_replace_their_namesakes(read):
    table = read(
        "task,Case no,judge,said,truth,cost\nx,1,a,yes,no,high\n",
        columns={"task": "case NO", "verdict": "said", "cost": ""},
    )
    assert rows(table) == [["1", "a", "accept", "not_done"]]
    assert "cost" not in table
    assert table["provenance"].tolist() == ["imported"]
    with pytest.raises(UserError, match="no column named 'attempt'"):
        read(CLEAN, columns={"item": "attempt"})
    with pytest.raises(UserError, match="cannot map a column to 'tusk'"):
        read(CLEAN, columns={"tusk": "task"})


def test_blanks_stay_in_the_count_and_an_item_is_labelled_once(read):
    table = read(HEADER + "1,a,,done\n1,b,yes,\n2,a,no,\n3,a,no,done\n3,a,no,\n")
    assert table["verdict"].tolist()[:2] == ["error", "accept"]
    assert table["truth"].tolist() == ["done", "done", "unknown", "done", "unknown"]


def test_failed_is_an_abstention_only_among_a_graders_statuses(read):
    table = read(HEADER + "1,g,failed,no\n2,g,needs_revision,no\n3,g,satisfied,yes\n1,c,failed,no\n")
    assert table["verdict"].tolist() == ["abstain", "reject", "accept", "reject"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("cost", ["0.5", "1e-05", ""], [0.5, 0.00001, None]),
        ("cost", ["0,5", "1,234", "1.234,5"], [0.5, 1.234, 1234.5]),
        ("cost", ["$1,234", "$0.50", "n/a"], [1234, 0.5, None]),
        ("tokens", ["1,234", "12", "1 234 567"], [1234, 12, 1234567]),
        ("tokens", ["1.234", "12"], [1234, 12]),
        ("tokens", ["1234.0", "12.0"], [1234, 12]),
    ],
)
def test_amounts(read, name, cells, expected):
    text = f"task;judge;verdict;truth;{name}\n" + "".join(f"1;a;1;1;{cell}\n" for cell in cells)
    assert read(text)[name].equals(pd.Series(expected, dtype=float))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("Title\n\n" + CLEAN + "\n8,a,maybe,done\n", "v.csv", "row 8: cannot read the verdict 'maybe'"),
        (CLEAN + "8,a,-1,done\n", "v.csv", "row 5: cannot read the verdict '-1'"),
        (CLEAN + "8,a,1,0.5\n", "v.csv", "row 5: cannot read the truth '0.5'"),
        (CLEAN + "007,b,accept,not_done\n", "v.csv", "row 5: conflicting truths for task '007'.* row 2"),
        ("item," + HEADER + "x,1,a,1,1\nx,1,a,1,0\n", "v.csv", "row 3: conflicting truths for task '1', item 'x'"),
        (CLEAN + ",a,1,1\n", "v.csv", "row 5 has no task"),
        (CLEAN + "8,A,1,1\n", "v.csv", "row 5: the judge 'A' differs"),
        (CLEAN + "8,a,1,1,1\n", "v.csv", "row 5 has more cells"),
        (CLEAN + '8,a,"1,1\n', "v.csv", "check the quotes"),
        (HEADER + "1,g,satisfied,1\n2,g,failed,0\n", "v.csv", "row 3: beside 'satisfied'"),
        ("cost," + HEADER + '"1,234",1,a,1,1\n', "v.csv", "row 2: .* decimals or thousands"),
        ("cost," + HEADER + "-1,1,a,1,1\n", "v.csv", "row 2: cannot read the cost"),
        ("Truth," + HEADER + "0,1,a,1,1\n", "v.csv", "two columns are named"),
        ("task;judge;result;truth\n1;a;1;1\n", "v.csv", "no column named 'verdict'; found 'task', 'judge', 'result'"),
        (HEADER, "v.csv", "no rows"),
        ("", "v.csv", "empty"),
        ("", "v.jsonl", "empty"),
        (CLEAN.encode("utf-16"), "v.csv", "not UTF-8"),
        ('{"task": 1}\n{"task": \n', "v.jsonl", "line 2 is not valid JSON"),
        ("3\n", "v.jsonl", "row 1 is not a JSON object"),
        pytest.param('{"a":' * 100_000, "v.jsonl", "nested too deeply", id="nesting"),
        (CLEAN, "v.xlsx", "not a readable xlsx"),
        (CLEAN, "v.parquet", "not a readable Parquet"),
        (CLEAN, "v.xls", "cannot be read"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(read, content, name, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(content, name)


def test_a_missing_file_or_a_folder_is_a_user_error(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(UserError, match=path.name):
            read_verdicts(path)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
def test_limits(tmp_path, monkeypatch, limit, suffix):
    frame, path = pd.DataFrame(ROWS, columns=NAMES), tmp_path / f"v.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
    assert rows(read_verdicts(path)) == ROWS
    monkeypatch.setattr(sheets, limit, 3)
    with pytest.raises(UserError, match="the limit"):
        read_verdicts(path)


def test_a_label_sheet_is_text_indexed_by_the_row_that_the_user_sees(tmp_path):
    (tmp_path / "labels.csv").write_text('Labels\nTask;Truth;My note\n\n007;;"two\nlines"\n8;yes;\n')
    sheet = read_sheet(tmp_path / "labels.csv", ["task", "truth"])
    assert sheet.to_dict("index") == {
        4: {"task": "007", "truth": "", "my_note": "two\nlines"},
        5: {"task": "8", "truth": "yes", "my_note": ""},
    }


def with_confidences(cells, title="Confidence"):
    return f"task;judge;verdict;truth;{title}\n" + "".join(f"{n};a;yes;yes;{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("confidence", ["0.855", ".07", "1", ""]),
        ("Confidence", ["0,855", "7e-2", "1,00", "n/a"]),
        ("Confidence", ["85.5%", "7 %", "100\u00a0%", "-"]),
        ("Confidence", ["85,5％", "0.07", "100%", "#N/A"]),
        ("Confidence (%)", ["85,5", "7", "100", "NaN"]),
        ("Confidence %", ["0.855", "0.07", "1", ""]),
    ],
)
def test_confidences_are_read_as_people_type_them(read, title, cells):
    assert read(with_confidences(cells, title))["confidence"].fillna(-1).tolist() == [0.855, 0.07, 1, -1]


@pytest.mark.parametrize("cells", [["high", "low"], ["1", "5"], ["85", "0.5"], ["0.5", "120%"], ["0.5", "-0.5"]])
def test_a_confidence_column_with_no_probabilities_stays_text(read, cells):
    assert read(with_confidences(cells))["confidence"].tolist() == cells


def test_a_json_object_that_is_no_table_is_not_called_invalid(read):
    with pytest.raises(UserError, match="one JSON object, and no table"):
        read(json.dumps({"results": {"accuracy": 0.9}}, indent=2), "verdicts.json")
