import functools
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from docx import Document


@functools.cache
def output(workspace):
    """Run the script in a copy of the workspace and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        (folder / "programme.docx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_programme.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "programme.docx").read_bytes()


def load(workspace):
    return Document(io.BytesIO(output(workspace)))


LENGTHS = {
    "Knife skills": 90,
    "Allergen labelling": 60,
    "Bread shaping": 120,
    "Stock rotation": 45,
    "Sauce bases": 75,
    "Till and refunds": 60,
    "Pastry basics": 90,
    "Fire safety": 45,
    "Deep cleaning": 60,
}
NEED_KITCHEN = {"Knife skills", "Bread shaping", "Sauce bases", "Pastry basics", "Deep cleaning"}


def minutes(text):
    return int(text[:2]) * 60 + int(text[3:])


def slots(workspace):
    (table,) = load(workspace).tables
    rows = [[cell.text for cell in row.cells] for row in table.rows[1:]]
    assert rows
    return [(minutes(start), minutes(end), room, title) for start, end, room, title in rows]


def sessions(workspace):
    found = sorted((title, end - start) for start, end, _, title in slots(workspace))
    assert found == sorted(LENGTHS.items()), found


def rooms(workspace):
    free_from = {"Test kitchen": 0, "Boardroom": 0}
    for start, end, room, title in sorted(slots(workspace)):
        assert room == "Test kitchen" or title not in NEED_KITCHEN, title
        assert start >= free_from[room], title
        free_from[room] = end


def hours(workspace):
    for start, end, _, title in slots(workspace):
        assert 540 <= start < end <= 750 or 810 <= start < end <= 1020, title


def order(workspace):
    starts = [slot[0] for slot in slots(workspace)]
    assert starts == sorted(starts)
