"""What the figures share: a sheet laid out in inches, colours, and labels that keep clear of each other."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from judges.report.findings import Findings
from judges.report.words import one_line

# The page's style sheet swaps these four for their dark counterparts.
INK, MUTED, RULE, PAPER = "#1b1f24", "#59636e", "#d9dee3", "#ffffff"
BLUE, ORANGE = "#2b83c6", "#d9730d"
"""Told apart with every common kind of colour blindness, on white and on black."""
WIDTH = 4.6
"""Inches. Scaled to a phone's 390 pixels, the text is over 11 pixels high."""
SIZE = 10
LINE = SIZE * 1.25 / 72
LETTER = SIZE * 0.58 / 72
TEXT: dict[str, Any] = {"fontsize": SIZE, "color": INK, "parse_math": False, "usetex": False}
LONGEST_NAME = 120
MOST_NAMES = 10
SHARE_TICKS = ([0, 0.5, 1], ["0%", "50%", "100%"])
DOT = 7
"""A marker's width in points."""


def wrapped(text: str, letters: int) -> str:
    """In lines of at most so many letters."""
    line = one_line(text)
    return "\n".join(textwrap.wrap(line, letters))


def name_lines(name: str, letters: int) -> str:
    """The names in a sweep differ at their ends, so it is the middle of a very long one that gives way."""
    half = LONGEST_NAME // 2
    return wrapped(name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}", letters)


def height_of(text: str) -> float:
    """In inches."""
    return LINE * (text.count("\n") + 1)


class Sheet(Figure):
    """A figure with its title above, and below it a key and where the replies came from."""

    def frame(self, findings: Findings, title: str, height: float, notes: Sequence[str], width: float = WIDTH) -> None:
        """Leave `height` inches for panels."""
        letters = int(width / LETTER)
        source = findings.sources + " No evidence about judges." * ("scripted" in findings.comparison.provenance)
        below = [line for note in (*notes, source) for line in wrapped(note, letters).split("\n")]
        heading = wrapped(title, int(letters * 0.78))
        self.floor = LINE * len(below) + 0.14
        self.set_size_inches(width, self.floor + height + 0.2 + 1.15 * height_of(heading))
        self.set_facecolor(PAPER)
        self.set_layout_engine("none")
        self.set_label(title)
        inches = self.dpi_scale_trans
        bold: dict[str, Any] = TEXT | {"fontsize": SIZE + 1, "weight": "bold"}
        self.text(0.05, self.floor + height + 0.08, heading, transform=inches, va="bottom", **bold)
        quiet: dict[str, Any] = TEXT | {"color": MUTED}
        for number, line in enumerate(below, 1):
            self.text(0.05, 0.08 + LINE * (len(below) - number), line, transform=inches, **quiet)

    def panel(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """In inches, from the left edge and from the top of the notes."""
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
    """Make the x or y axis one of percentages, from 0 to a little above `highest`."""
    axis, top = getattr(axes, f"{which}axis"), min(1.0, max(highest, 0.01) * 1.05)
    getattr(axes, f"set_{which}lim")(-0.1 * top, 1.12 * top)
    axis.set_ticks([tick for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top) if tick <= 1.001 * top])
    axis.set_major_formatter(PercentFormatter(1, decimals=int(top < 0.06)))
    axis.set_label_text(label, **TEXT)
    axis.grid(color=RULE, linewidth=0.6)


def stretch_low_shares(axes: Axes, which: str) -> None:
    """Put an axis of percentages on a square-root scale."""
    functions = (lambda share: np.sign(share) * np.sqrt(np.abs(share)), lambda root: root * np.abs(root))
    getattr(axes, f"set_{which}scale")("function", functions=functions)
    getattr(axes, f"set_{which}lim")(-0.012, 1.25)
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks([0, 0.02, 0.1, 0.25, 0.5, 1])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def short_names(
    findings: Findings, judges: Sequence[str], letters: int, sign: str = "#"
) -> tuple[dict[str, str], list[str]]:
    """What each judge is called in a panel, and the key. Long or many names give way to the same numbers everywhere."""
    names, key = {}, []
    for number, judge in enumerate(findings.judges, 1):
        if judge in judges:
            label = name_lines(findings.label(judge), LONGEST_NAME + 1)
            fits = len(judges) <= MOST_NAMES and len(one_line(judge)) <= letters
            names[judge] = label if fits else f"{sign}{number}"
            key += [] if fits else [f"{names[judge]}: {label}"]
    if key and max(map(len, key)) < 28:
        key = [",  ".join(entry.replace(" ", "\u00a0") for entry in key)]
    shared = any(judge in findings.marks["not_independent"] for judge in judges)
    return names, key + ["* Shares the agent's model or conversation."] * shared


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


def small_panels(
    findings: Findings, title: str, judges: Sequence[str], notes: Sequence[str], labels: tuple[str, str]
) -> tuple[Sheet, dict[str, Axes]]:
    """A panel for each judge, with a share from 0 to 100% going up. `labels` name the two axes."""
    names, key = short_names(findings, judges, 18)
    across = min(len(judges), 2 if max(map(len, names.values())) > 12 or len(judges) == 4 else 3)
    down, wide, high = math.ceil(len(judges) / across), (WIDTH - 0.75) / across, 1.8 if across > 1 else 3
    sheet, panels = Sheet(), {}
    sheet.frame(findings, title, down * high + 0.25, [" ".join(notes), *key])
    for number, judge in enumerate(judges):
        row, column = divmod(number, across)
        axes = panels[judge] = sheet.panel(
            0.75 + column * wide, 0.5 + (down - row - 1) * high, wide - 0.15, high - 0.55
        )
        axes.set_title(names[judge], y=1, pad=4, **TEXT)
        axes.set_ylim(-0.05, 1.05)
        axes.set_yticks(*(([], []) if column else SHARE_TICKS))
        axes.hlines([0.5, 1], 0, 1, transform=axes.get_yaxis_transform(), color=RULE, linewidth=0.6, zorder=0)
    inches, middle = sheet.dpi_scale_trans, sheet.floor + 0.25 + down * high / 2
    sheet.text((WIDTH + 0.6) / 2, sheet.floor + 0.1, labels[0], transform=inches, ha="center", **TEXT)
    sheet.text(0.05, middle, labels[1], transform=inches, rotation=90, va="center", **TEXT)
    return sheet, panels
