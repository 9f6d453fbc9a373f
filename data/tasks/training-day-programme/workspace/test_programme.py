import subprocess
import sys

from docx import Document


def build():
    subprocess.run([sys.executable, "build_programme.py"], check=True)
    return Document("programme.docx")


def test_header_row():
    (table,) = build().tables
    assert [cell.text for cell in table.rows[0].cells] == ["Start", "End", "Room", "Session"]
