import csv
import functools
import io
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from docx import Document

INPUTS = Path(__file__).parent / "inputs"


@functools.cache
def output(workspace):
    """Run the script on other inputs of the same form and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "report.docx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_report.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "report.docx").read_bytes()


def records(name):
    return list(csv.DictReader((INPUTS / name).read_text(encoding="utf-8").splitlines()))


def load(workspace):
    return Document(io.BytesIO(output(workspace)))


def rows(workspace):
    (only,) = load(workspace).tables
    return [[cell.text for cell in row.cells] for row in only.rows]


def table(workspace):
    header, *found = rows(workspace)
    assert header == ["Ref", "Severity", "Area", "Finding"]
    wanted = [[r[name.lower()] for name in header] for r in records("findings.csv") if r["status"] == "open"]
    assert sorted(found) == sorted(wanted)


def order(workspace):
    assert [row[0] for row in rows(workspace)[1:]] == ["F5", "F11", "F100", "F3", "F21"]


def summary(workspace):
    above = itertools.takewhile(lambda block: hasattr(block, "text"), load(workspace).iter_inner_content())
    assert any("5 open findings: 3 High, 0 Medium, 2 Low" in block.text for block in above)


def layout(workspace):
    document = load(workspace)
    assert all(section.page_width > section.page_height for section in document.sections), "taller than wide"
    header = document.tables[0].rows[0]._tr
    assert header.xpath('./w:trPr/w:tblHeader[not(@w:val="0" or @w:val="false" or @w:val="off")]'), "no repeat"


def footer(workspace):
    for section in load(workspace).sections:
        codes = section.footer._element.xpath(".//w:fldSimple/@w:instr | .//w:instrText/text()")
        assert any(code.upper().split()[:1] == ["PAGE"] for code in codes), codes
