import functools
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pptx import Presentation

INPUTS = Path(__file__).parent / "inputs"


@functools.cache
def output(workspace):
    """Run the script on other inputs of the same form and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "induction.pptx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_slides.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "induction.pptx").read_bytes()


def load(workspace):
    return Presentation(io.BytesIO(output(workspace)))


def pages(workspace):
    bodies = [next(p for p in slide.placeholders if p.placeholder_format.idx) for slide in load(workspace).slides]
    return [[(p.level, p.text) for p in body.text_frame.paragraphs if p.text] for body in bodies]


def titles(workspace):
    found = [slide.shapes.title.text for slide in load(workspace).slides]
    assert found == ["Lifting", *["Lifting (continued)"] * max(1, len(found) - 3), "Forklifts", "Breaks"], found


def bullets(workspace):
    lines = (INPUTS / "outline.txt").read_text(encoding="utf-8").splitlines()
    wanted = [(int(line[0] == " "), line.strip()[2:]) for line in lines if line.strip().startswith("- ")]
    assert [line for page in pages(workspace) for line in page] == wanted


def splitting(workspace):
    assert [len(page) for page in pages(workspace)] == [6, 4, 3, 2, 1], pages(workspace)


def notes(workspace):
    deck = load(workspace)
    found = [slide.notes_slide.notes_text_frame.text if slide.has_notes_slide else "" for slide in deck.slides]
    assert "Demonstrate first." in found[0] and "Then let pairs practise." in found[0], found
    assert "Point out the lockers." in found[-1] and not "".join(found[1:-1]).strip(), found
