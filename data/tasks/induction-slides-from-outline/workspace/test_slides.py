import subprocess
import sys

from pptx import Presentation


def build():
    subprocess.run([sys.executable, "build_slides.py"], check=True)
    return Presentation("induction.pptx")


def test_first_slide():
    slide = build().slides[0]
    assert slide.shapes.title.text == "Welcome"
    assert "site map" in slide.notes_slide.notes_text_frame.text
