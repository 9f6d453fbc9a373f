"""What the figures share: a sheet laid out in inches, colours, and labels that keep clear of each other."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from judges.report.findings import Findings
from judges.report.words import one_line

# The page's style sheet swaps these four for their dark counterparts.
INK, MUTED, RULE, PAPER = "#1b1f24", "#59636e", "#d9dee3", "#ffffff"
BLUE, ORANGE = "#2b83c6", "#d9730d"
"""Told apart with every common kind of colour blindness, on white and on black."""
WIDTH = 5.2
"""Inches. At this width the text is still legible on a phone."""
SIZE = 9
LINE = SIZE * 1.25 / 72
LETTER = SIZE * 0.6 / 72
TEXT: dict[str, Any] = {"fontsize": SIZE, "color": INK, "parse_math": False, "usetex": False}
LONGEST_NAME = 120
DOT = 7
"""A marker's width in points."""


def wrapped(text: str, letters: int) -> str:
    line = one_line(text)
    return "\n".join(textwrap.wrap(line, letters))


def name_lines(name: str, letters: int) -> str:
    """The names in a sweep differ at their ends, so it is the middle of a very long one that gives way."""
    half = LONGEST_NAME // 2
    return wrapped(name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}", letters)


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1)


class Sheet(Figure):
    """A figure with its title above, and below it a key and where the replies came from."""

    def frame(self, findings: Findings, title: str, height: float, notes: Sequence[str], width: float = WIDTH) -> None:
        """Leave `height` inches for panels."""
        letters = int(width / LETTER)
        source = f"Replies came from {findings.sources}."
        source += " No evidence about judges." * ("scripted" in findings.comparison.provenance)
        below = [line for note in (*notes, source) for line in wrapped(note, letters).split("\n")]
        self.floor = LINE * len(below) + 0.14
        self.set_size_inches(width, self.floor + height + 0.35)
        self.set_facecolor(PAPER)
        self.set_layout_engine("none")
        self.set_label(title)
        inches = self.dpi_scale_trans
        heading: dict[str, Any] = TEXT | {"fontsize": SIZE + 2, "weight": "bold"}
        self.text(0.05, self.floor + height + 0.12, title, transform=inches, **heading)
        quiet: dict[str, Any] = TEXT | {"color": MUTED}
        for number, line in enumerate(reversed(below)):
            self.text(0.05, 0.08 + LINE * number, line, transform=inches, **quiet)

    def panel(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.get_size_inches()
        axes = self.add_axes((left / across, (self.floor + bottom) / up, width / across, height / up), facecolor="none")
        for side, spine in axes.spines.items():
            spine.set(visible=side in ("left", "bottom"), color=RULE)
        axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=SIZE, length=0)
        axes.set_axisbelow(True)
        return axes

    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot has been used."""
        self.savefig(picture := io.BytesIO(), format="png", dpi=130)
        return picture.getvalue()


def share_axis(axes: Axes, which: str, highest: float, label: str = "") -> None:
    axis, top = getattr(axes, f"{which}axis"), min(1.0, max(highest, 0.01) * 1.05)
    getattr(axes, f"set_{which}lim")(-0.04 * top, 1.09 * top)
    axis.set_ticks([tick for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top) if tick <= 1.001 * top])
    axis.set_major_formatter(PercentFormatter(1, decimals=int(top < 0.06)))
    axis.set_label_text(label, **TEXT)
    axis.grid(color=RULE, linewidth=0.6)


def stretch_low_shares(axes: Axes, which: str) -> None:
    functions = (lambda share: np.sign(share) * np.sqrt(np.abs(share)), lambda root: root * np.abs(root))
    getattr(axes, f"set_{which}scale")("function", functions=functions)
    getattr(axes, f"set_{which}lim")(-0.008, 1.2)
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks([0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def short_names(findings: Findings, judges: Sequence[str], letters: int) -> tuple[dict[str, str], list[str]]:
    """What each judge is called in a panel, and the key: names if they are few and short, and numbers if not."""
    labels = {judge: one_line(findings.label(judge)) for judge in judges}
    mark = ["* Shares the agent's model or conversation."] * any(j in findings.marks["not_independent"] for j in judges)
    if len(labels) <= 8 and all(len(label) <= letters for label in labels.values()):
        return labels, mark
    numbers = {judge: str(number) for number, judge in enumerate(labels, 1)}
    key = [f"{numbers[judge]}: {name_lines(label, LONGEST_NAME + 1)}" for judge, label in labels.items()]
    return numbers, key + mark


def label_points(axes: Axes, points: Sequence[tuple[float, float, str]]) -> None:
    """Join each label to its dot by a line. Dots that cannot be told apart share one label."""
    pixels = axes.transData.transform([point[:2] for point in points])
    dot = DOT * axes.figure.dpi / 72
    first_alike = (np.linalg.norm(pixels[:, None] - pixels, axis=2) < 0.7 * dot).argmax(axis=1)
    names = defaultdict(list)
    for (*_, name), number in zip(points, first_alike, strict=True):
        if name:
            names[number].append(name.replace(" ", "\u00a0"))
    # textalloc draws the figure before it measures, which takes no time while the panel is hidden.
    axes.set_visible(False)
    textalloc.allocate(
        axes,
        [points[number][0] for number in names],
        [points[number][1] for number in names],
        [wrapped(", ".join(shared), 30) for shared in names.values()],
        x_scatter=[x for x, _, _ in points],
        y_scatter=[y for _, y, _ in points],
        scatter_sizes=[dot / 2] * len(points),
        min_distance=0.03,
        max_distance=0.45,
        nbr_candidates=300,
        direction=["northeast", "southeast", "northwest", "southwest"],
        avoid_label_lines_overlap=True,
        avoid_crossing_label_lines=True,
        textsize=SIZE,
        textcolor=INK,
        linecolor=INK,
        linewidth=0.6,
        plot_kwargs={"zorder": 1.9},
        va="bottom",
        parse_math=False,
        usetex=False,
    )
    axes.set_visible(True)


def named_rows(
    findings: Findings, title: str, names: Sequence[str], notes: Sequence[str], label: str
) -> tuple[Sheet, Axes]:
    """A panel with a row for each name, the first at the top."""
    left = LETTER * max(len(line) for name in names for line in name.split("\n")) + 0.2
    height = len(names) * (max(map(height_of, names)) + 0.12)
    sheet = Sheet()
    sheet.frame(findings, title, height + 0.5, notes)
    axes = sheet.panel(left, 0.5, WIDTH - left - 0.2, height)
    axes.set_yticks(range(len(names)), names, **TEXT)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(label, **TEXT)
    axes.xaxis.grid(color=RULE, linewidth=0.6)
    return sheet, axes
