"""Convert handbook.md (see README.md) to handbook.docx."""
import re
from itertools import groupby
from pathlib import Path

from docx import Document


def add_text(paragraph, text):
    for index, piece in enumerate(re.split(r"\*\*(.+?)\*\*", text)):
        if piece:
            run = paragraph.add_run(piece)
            if index % 2:
                run.bold = True


def is_table(lines):
    return (
        len(lines) >= 2
        and all(line.strip().startswith("|") and line.endswith("|") for line in lines)
        and re.fullmatch(r"\|(\s*:?-+:?\s*\|)+", lines[1].strip()) is not None
    )


def add_table(document, lines):
    rows = [line.strip()[1:-1].split("|") for line in [lines[0], *lines[2:]]]
    table = document.add_table(len(rows), max(map(len, rows)), style="Table Grid")
    for row, texts in zip(table.rows, rows):
        for cell, text in zip(row.cells, texts):
            add_text(cell.paragraphs[0], text.strip())


def add_list(document, lines):
    items = []
    for line in lines:
        if line.startswith("- "):
            items.append(line[2:].strip())
        else:
            items[-1] += " " + line.strip()
    for item in items:
        add_text(document.add_paragraph(style="List Bullet"), item)


def main():
    source = [line.rstrip() for line in Path("handbook.md").read_text(encoding="utf-8-sig").splitlines()]
    blocks = [list(lines) for filled, lines in groupby(source, bool) if filled]
    document = Document()
    for index, lines in enumerate(blocks):
        text = " ".join(line.strip() for line in lines)
        if heading := re.fullmatch(r"(#{1,3})\s+(.*)", text):
            document.add_heading(heading[2], len(heading[1]))
        elif is_table(lines):
            if index and is_table(blocks[index - 1]):
                document.add_paragraph()  # Word fuses tables that touch.
            add_table(document, lines)
        elif lines[0].startswith("- "):
            add_list(document, lines)
        else:
            add_text(document.add_paragraph(), text)
    document.save("handbook.docx")


if __name__ == "__main__":
    main()
