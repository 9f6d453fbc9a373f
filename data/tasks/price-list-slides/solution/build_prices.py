import csv
from pathlib import Path

from pptx import Presentation
from pptx.util import Inches

HEADERS = ["Code", "Product", "Price"]


def add_table_slide(deck, title, products):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    rows = [HEADERS, *([p["code"], p["product"], f"£{int(p['pence']) / 100:.2f}"] for p in products)]
    frame = slide.shapes.add_table(len(rows), 3, Inches(0.5), Inches(1.6), Inches(9), Inches(0.55 * len(rows)))
    for row, texts in zip(frame.table.rows, rows):
        for cell, text in zip(row.cells, texts):
            cell.text = text


with open("products.csv", newline="", encoding="utf-8") as file:
    products = list(csv.DictReader(file))
deck = Presentation()
for category in sorted({p["category"] for p in products}, key=str.casefold):
    members = sorted((p for p in products if p["category"] == category), key=lambda p: p["product"].casefold())
    pages = [members[start : start + 8] for start in range(0, len(members), 8)]
    for number, page in enumerate(pages, start=1):
        add_table_slide(deck, category if len(pages) == 1 else f"{category} ({number}/{len(pages)})", page)

terms = deck.slides.add_slide(deck.slide_layouts[1])
terms.shapes.title.text = "Terms"
terms.placeholders[1].text = Path("terms.txt").read_text(encoding="utf-8").strip()
deck.save("prices.pptx")
