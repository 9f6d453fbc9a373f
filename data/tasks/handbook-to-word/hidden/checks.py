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
        (folder / "handbook.docx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_handbook.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "handbook.docx").read_bytes()


def load(workspace):
    return Document(io.BytesIO(output(workspace)))


ITEMS = ["Ask for the receipt", "Refund to the same card that was used - never in cash", "Sign slip #2"]


def styled(workspace, prefix):
    return [(p.style.name, p.text) for p in load(workspace).paragraphs if p.style.name.startswith(prefix)]


def headings(workspace):
    wanted = [(1, "Counter guide"), (2, "Till"), (3, "Refunds"), (2, "Breaks")]
    assert styled(workspace, "Heading") == [(f"Heading {level}", text) for level, text in wanted]


def paragraphs(workspace):
    found = [getattr(block, "text", "TABLE").replace("**", "") for block in load(workspace).iter_inner_content()]
    opening = ["Counter guide", "Greet every customer and keep the queue moving.", "Till", "TABLE", "Refunds"]
    assert list(filter(None, found)) == [*opening, *ITEMS, "Then file the slip.", "TABLE", "Breaks"], found


def lists(workspace):
    assert styled(workspace, "List") == [("List Bullet", item) for item in ITEMS]


def tables(workspace):
    found = [[[c.text.replace("**", "") for c in row.cells] for row in table.rows] for table in load(workspace).tables]
    till = [["Coin", "Float", "Note"], ["50p", "", "top-up weekly"], ["£1", "40", ""]]
    assert found == [till, [["Day", "Bank run"], ["Friday", "yes"]]], found


def emphasis(workspace):
    document = load(workspace)
    body = [p for p in document.paragraphs if not p.style.name.startswith("Heading")]
    body += [p for table in document.tables for row in table.rows[1:] for cell in row.cells for p in cell.paragraphs]
    assert not any("*" in p.text for p in body)
    bold = " ".join(run.text for p in body for run in p.runs if run.bold or run.style.font.bold)
    assert bold.split() == ["every", "queue", "same", "card", "weekly"], bold
