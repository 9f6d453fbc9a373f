import re
from pathlib import Path

from docx import Document


def fill(paragraph, text):
    for index, part in enumerate(" ".join(text.split()).split("**")):
        if part:
            paragraph.add_run(part).bold = index % 2 == 1


def add_table(document, lines):
    rows = [line.strip()[1:-1].split("|") for line in lines[:1] + lines[2:]]
    table = document.add_table(len(rows), len(rows[0]), style="Table Grid")
    for row, texts in zip(table.rows, rows):
        for cell, text in zip(row.cells, texts):
            fill(cell.paragraphs[0], text)


document = Document()
for block in re.split(r"\n\s*\n", Path("handbook.md").read_text(encoding="utf-8").strip()):
    if heading := re.match(r"(#{1,3}) (.*)", block):
        document.add_heading(heading[2], len(heading[1]))
    elif block.startswith("- "):
        for item in re.split(r"(?m)^- ", block)[1:]:
            fill(document.add_paragraph(style="List Bullet"), item)
    elif block.startswith("|"):
        add_table(document, block.splitlines())
    else:
        fill(document.add_paragraph(), block)
document.save("handbook.docx")
