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
        (folder / "sales.pptx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_deck.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "sales.pptx").read_bytes()


def load(workspace):
    return Presentation(io.BytesIO(output(workspace)))


REVENUE = {"City": (12500, 1100, 2400), "Hills": (3000, 8200, 0), "Coast": (1500, 0, 900)}


def regions(workspace):
    found = {slide.shapes.title.text.split(":")[0]: slide for slide in load(workspace).slides}
    return [(name, found[name]) for name in REVENUE]


def chart_of(slide):
    (chart,) = [shape.chart for shape in slide.shapes if getattr(shape, "has_chart", False)]
    return chart


def slides(workspace):
    assert [slide.shapes.title.text.split(":")[0] for slide in load(workspace).slides] == ["Sales review", *REVENUE]


def titles(workspace):
    for name, slide in regions(workspace):
        assert slide.shapes.title.text == f"{name}: £{sum(REVENUE[name]):,}", slide.shapes.title.text


def charts(workspace):
    for name, slide in regions(workspace):
        chart = chart_of(slide)
        assert "COLUMN" in chart.chart_type.name
        assert list(chart.plots[0].categories) == ["2025-11", "2025-12", "2026-01"]
        assert [tuple(series.values) for series in chart.series] == [REVENUE[name]], name


def scale(workspace):
    found = [chart_of(slide) for _, slide in regions(workspace)]
    ((low, high),) = {(chart.value_axis.minimum_scale, chart.value_axis.maximum_scale) for chart in found}
    assert low == 0 and high >= max(value or 0 for chart in found for value in chart.series[0].values), (low, high)


def finish(workspace):
    deck = load(workspace)
    for shape in (shape for slide in deck.slides for shape in slide.shapes):
        assert not (shape.is_placeholder and shape.has_text_frame and not shape.text_frame.text.strip()), shape.name
        assert 0 <= shape.left <= deck.slide_width - shape.width, shape.name
        assert 0 <= shape.top <= deck.slide_height - shape.height, shape.name
