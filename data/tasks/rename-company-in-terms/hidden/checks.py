import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from docx import Document

OLD, NEW = "Oakfield (UK)", "New Oakfield (UK) Group"


def sample():
    document = Document()
    document.add_heading(f"About {OLD}", 2)
    split = document.add_paragraph("Ask ")
    split.add_run("Oak").bold = True
    split.add_run("fie")
    split.add_run("ld (UK) today").italic = True
    split.add_run(f" or write to {OLD}, not oakfield (uk).")
    table = document.add_table(1, 2)
    table.cell(0, 0).text = f"{OLD} and {OLD}"
    inner = table.cell(0, 1).add_table(1, 1).cell(0, 0).paragraphs[0]
    inner.add_run("Pay Oakf")
    inner.add_run("ield (UK)")
    section = document.sections[0]
    section.different_first_page_header_footer = True
    for part in (section.header, section.footer, section.first_page_header):
        part.paragraphs[0].text = f"From {OLD}"
    document.add_section()
    return document


@functools.cache
def renamed(workspace):
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before.docx"), Path(scratch, "after.docx")
        sample().save(before)
        original = before.read_bytes()
        subprocess.run([sys.executable, "rename.py", before, after, OLD, NEW], cwd=workspace, check=True)
        return Document(after), before.read_bytes() == original


def body(workspace):
    found = [p.text for p in renamed(workspace)[0].paragraphs if p.text]
    assert found == [f"About {NEW}", f"Ask {NEW} today or write to {NEW}, not oakfield (uk)."], found


def tables(workspace):
    (table,) = renamed(workspace)[0].tables
    found = [table.cell(0, 0).text, table.cell(0, 1).tables[0].cell(0, 0).text]
    assert found == [f"{NEW} and {NEW}", f"Pay {NEW}"], found


def margins(workspace):
    for section in renamed(workspace)[0].sections:
        for part in (section.header, section.footer, section.first_page_header):
            assert part.paragraphs[0].text == f"From {NEW}", part.paragraphs[0].text


def formatting(workspace):
    heading, split, *_ = renamed(workspace)[0].paragraphs
    assert heading.style.name == "Heading 2"
    assert "".join(run.text for run in split.runs if run.bold) == NEW
    assert "".join(run.text for run in split.runs if run.italic) == " today"


def source(workspace):
    assert renamed(workspace)[1]
