import subprocess
import sys

from docx import Document


def build():
    subprocess.run([sys.executable, "build_handbook.py"], check=True)
    return Document("handbook.docx")


def test_title():
    first = build().paragraphs[0]
    assert (first.style.name, first.text) == ("Heading 1", "Kitchen handbook")
