import subprocess
import sys

from docx import Document


def build():
    subprocess.run([sys.executable, "build_letters.py"], check=True)
    return Document("letters.docx")


def test_a_tenant_is_addressed():
    assert any(p.text.strip() == "Dear Tidewater Prints," for p in build().paragraphs)
