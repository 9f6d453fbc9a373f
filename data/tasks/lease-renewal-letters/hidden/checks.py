import functools
import io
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
        (folder / "letters.docx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_letters.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "letters.docx").read_bytes()


def load(workspace):
    return Document(io.BytesIO(output(workspace)))


LETTERS = {
    "Gull Bakery": ("D02", "4 March 2026", "£825.13", "11 February 2026", "£950.50"),
    "Beacon Tools": ("D05", "22 March 2026", "£2,050.00", "1 March 2026", "£4,000.00"),
    "Rope & Rigging": ("D09", "31 March 2026", "£1,231.03", "10 March 2026", "£2,402.00"),
}


def letters(workspace):
    found = []
    for text in filter(None, (p.text.strip() for p in load(workspace).paragraphs)):
        if text.startswith("Dear "):
            found.append([])
        if found:
            found[-1].append(text)
    return found


def expected(workspace):
    found = {letter[0]: letter for letter in letters(workspace)}
    return [(found[f"Dear {name},"], *fields) for name, fields in LETTERS.items()]


def recipients(workspace):
    assert [letter[0] for letter in letters(workspace)] == [f"Dear {name}," for name in LETTERS]


def wording(workspace):
    for letter, unit, _, _, _, deposit in expected(workspace):
        assert "$" not in "".join(letter), letter
        starts = [f"The lease of unit {unit} runs until ", "From then the monthly rent will be ", "Kindly answer by "]
        assert all(map(str.startswith, letter[1:4], starts)), letter
        assert letter[4] == f"We continue to hold {deposit} for unit {unit}."


def amounts(workspace):
    for letter, _, _, rent, _, _ in expected(workspace):
        assert f"will be {rent}." in " ".join(letter), letter


def dates(workspace):
    for letter, _, end, _, reply, _ in expected(workspace):
        assert f"until {end}." in " ".join(letter) and f"by {reply}." in " ".join(letter), letter


def pages(workspace):
    sheets = [""]
    for paragraph in load(workspace).paragraphs:
        form = paragraph.paragraph_format.page_break_before
        if form is None:
            form = paragraph.style.paragraph_format.page_break_before
        if form and sheets[-1]:
            sheets.append("")
        for node in paragraph._p.xpath('.//w:t | .//w:br[@w:type="page"]'):
            if node.tag.endswith("}br"):
                sheets.append("")
            else:
                sheets[-1] += node.text or ""
        if paragraph._p.xpath('./w:pPr/w:sectPr[not(w:type/@w:val="continuous")]'):
            sheets.append("")
    assert all(sheet.count("Dear ") == 1 for sheet in sheets), sheets
