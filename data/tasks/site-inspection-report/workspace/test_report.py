import subprocess
import sys

from docx import Document


def build():
    subprocess.run([sys.executable, "build_report.py"], check=True)
    return Document("report.docx")


def test_header_row():
    (table,) = build().tables
    assert [cell.text for cell in table.rows[0].cells] == ["Ref", "Severity", "Area", "Finding"]
