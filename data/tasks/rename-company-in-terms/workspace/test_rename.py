import subprocess
import sys

from docx import Document


def test_heading_is_renamed(tmp_path):
    target = str(tmp_path / "out.docx")
    subprocess.run([sys.executable, "make_sample.py"], check=True)
    subprocess.run([sys.executable, "rename.py", "terms.docx", target, "Millbrook Foods", "Harvest Lane"], check=True)
    assert Document(target).paragraphs[0].text == "Harvest Lane supply terms"
