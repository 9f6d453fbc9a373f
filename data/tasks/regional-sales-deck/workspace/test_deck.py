import subprocess
import sys

from pptx import Presentation


def build():
    subprocess.run([sys.executable, "build_deck.py"], check=True)
    return Presentation("sales.pptx")


def test_opening_slide():
    assert build().slides[0].shapes.title.text == "Sales review"


def test_second_slide_has_a_chart():
    assert any(shape.has_chart for shape in build().slides[1].shapes)
